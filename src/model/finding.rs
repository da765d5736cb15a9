//! What `diff`, `check` and `audit` have to say.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Source;
use crate::names::printable;

/// Declares each id once, with its meaning. `docs/findings.md` is tested against this table.
macro_rules! finding_ids {
    ($($variant:ident $id:literal $meaning:literal,)*) => {
        /// The stable name of a kind of finding.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub enum FindingId {
            $(#[doc = $meaning] #[serde(rename = $id)] $variant,)*
        }

        impl FindingId {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

// Within a class, findings are listed in this order: causes before their effects.
// Those of `diff` come first, then those of `check`, then those of `audit`.
finding_ids! {
    FileDamaged "file-damaged" "Part of a file could not be read",
    EvidenceLost "evidence-lost" "The new file lacks debug information or RTTI that the old one had",
    SonameChanged "soname-changed" "The library's `SONAME` differs",
    ClassRemoved "class-removed" "A class that was asked for is gone",
    ClassAdded "class-added" "A class that was asked for is new",
    ClassHidden "class-hidden" "A class's definition moved out of clients' sight",
    VptrAdded "vptr-added" "A class gained its first vptr",
    VptrRemoved "vptr-removed" "A class lost its vptr",
    BaseAdded "base-added" "A class gained a base",
    BaseRemoved "base-removed" "A class lost a base",
    BaseVirtualityChanged "base-virtuality-changed" "A base became virtual, or stopped being so",
    BaseMoved "base-moved" "A base lies at another offset",
    MemberAdded "member-added" "A class gained a data member",
    MemberRemoved "member-removed" "A class lost a data member",
    MemberRenamed "member-renamed" "A member kept its place and type under another name",
    MemberTypeChanged "member-type-changed" "A member has another type",
    BitfieldChanged "bitfield-changed" "A bitfield has another width",
    MemberMoved "member-moved" "A member lies at another offset",
    SizeChanged "size-changed" "A class has another `sizeof`",
    AlignmentChanged "alignment-changed" "A class has another `alignof`",
    DataSizeChanged "data-size-changed" "Derived classes start their members at another offset",
    PassingChanged "passing-changed" "Calls pass a class in another way",
    SlotAdded "slot-added" "A vtable gained a slot",
    SlotRemoved "slot-removed" "A vtable lost a slot",
    SlotReplaced "slot-replaced" "A slot holds a function of another name or signature",
    SlotMoved "slot-moved" "A virtual function has another slot",
    SlotMadePure "slot-made-pure" "A virtual function became pure",
    VbaseOffsetMoved "vbase-offset-moved" "The vtable keeps the offset of a virtual base in another entry",
    EnumSizeChanged "enum-size-changed" "An enum has another width",
    EnumeratorChanged "enumerator-changed" "An enumerator has another value",
    EnumeratorRemoved "enumerator-removed" "An enumerator is gone",
    EnumeratorRenamed "enumerator-renamed" "A value has another name",
    EnumeratorAdded "enumerator-added" "An enum gained an enumerator",
    ResultTypeChanged "result-type-changed" "A function or a virtual function returns another type",
    ParametersChanged "parameters-changed" "A function's parameters differ, but its symbol does not",
    VariableTypeChanged "variable-type-changed" "An exported variable has another type",
    SymbolSizeChanged "symbol-size-changed" "Exported data has another size",
    SymbolKindChanged "symbol-kind-changed" "A symbol changed between function, data and thread-local data",
    SymbolVersionChanged "symbol-version-changed" "A symbol is no longer exported under its version",
    SymbolRemoved "symbol-removed" "An exported symbol is gone",
    SymbolMadeInline "symbol-made-inline" "A symbol survives only as an incidental copy of inline code",
    SymbolAdded "symbol-added" "A symbol is newly exported",
    RuleUnmatched "rule-unmatched" "A rule names a class, member, base or function that is not there",
    RuleUndecided "rule-undecided" "The file does not tell whether a rule holds",
    RuleSize "rule-size" "`size` or `max-size` does not hold",
    RuleAlign "rule-align" "`align` does not hold",
    RulePadding "rule-padding" "`max-padding` does not hold",
    RuleOffset "rule-offset" "An entry of `offsets` does not hold",
    RuleSlot "rule-slot" "An entry of `slots` does not hold",
    RuleVptr "rule-vptr" "`no-vptr` does not hold",
    RuleCacheLines "rule-cache-lines" "`max-cache-lines` does not hold",
    AllowUnused "allow-unused" "An allowance matches no finding",
    OdrViolation "odr-violation" "One file has two layouts for one class",
    LayoutMismatch "layout-mismatch" "A binary and a library that it uses lay out a type differently",
    VtableMismatch "vtable-mismatch" "A binary and a library that it uses disagree about a vtable",
    CopySizeMismatch "copy-size-mismatch" "A copy relocation has another size than the library's object",
    StringAbiMix "string-abi-mix" "Both ABIs of `std::string` meet",
    SymbolMissing "symbol-missing" "No loaded file defines a vtable, typeinfo, function or variable that is needed",
    LibraryMissing "library-missing" "A needed library was not found",
}

impl FindingId {
    pub fn parse(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| known.as_str() == id)
    }

    pub fn is_from_diff(self) -> bool {
        self < Self::RuleUnmatched
    }

    pub fn is_from_audit(self) -> bool {
        self >= Self::OdrViolation
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// No old client notices.
    Compatible,
    /// It breaks only some clients, and the files cannot tell which.
    Risky,
    Breaking,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Compatible => "compatible",
            Self::Risky => "risky",
            Self::Breaking => "breaking",
        }
    }
}

/// The worst severity among the findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Unchanged,
    Compatible,
    Risky,
    Breaking,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub id: FindingId,
    pub severity: Severity,
    /// The class, member, function or file that it is about.
    pub subject: String,
    /// What differs, and what that does to a client.
    pub message: String,
    /// The class or enum that the subject belongs to.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// The mangled names of the symbols concerned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub symbols: Vec<String>,
    pub source: Option<Source>,
    /// The steps from an exported symbol to the type.
    pub exposed_by: Vec<String>,
    /// The classes and symbols that change as a result.
    pub affected: Vec<String>,
    /// For an allowed finding, why it is allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Finding {
    pub fn new(id: FindingId, severity: Severity, subject: impl Into<String>, message: impl Into<String>) -> Self {
        let (subject, message) = (subject.into(), message.into());
        let (type_name, symbols, source, exposed_by, affected, reason) = Default::default();
        Self { id, severity, subject, message, type_name, symbols, source, exposed_by, affected, reason }
    }

    pub fn at(self, source: Option<&Source>) -> Self {
        Self { source: source.cloned(), ..self }
    }

    pub fn of_type(self, name: &str) -> Self {
        Self { type_name: Some(name.to_owned()), ..self }
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let lists = self.symbols.iter_mut().chain(&mut self.exposed_by).chain(&mut self.affected);
        let file = self.source.as_mut().map(|source| &mut source.file);
        lists
            .chain([&mut self.subject, &mut self.message])
            .chain(&mut self.type_name)
            .chain(&mut self.reason)
            .chain(file)
    }
}

/// Two versions of a class, line against line.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SideBySide {
    pub class: String,
    /// What the left and the right side are.
    pub titles: [String; 2],
    pub rows: Vec<Row>,
}

/// One line of each side; empty where a side has no such line.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Row {
    pub old: String,
    pub new: String,
}

/// The result of `diff`, `check` or `audit`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Findings {
    pub schema_version: u32,
    pub verdict: Verdict,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// The findings that an allowance covers. They do not count towards the verdict.
    pub allowed: Vec<Finding>,
    /// What was examined.
    pub checked: Vec<String>,
    /// What could not be examined, and why.
    pub not_checked: Vec<String>,
    /// The classes that findings are about.
    pub classes: Vec<SideBySide>,
}

impl Default for Findings {
    fn default() -> Self {
        let (findings, allowed, checked, not_checked, classes) = Default::default();
        Self { schema_version: 1, verdict: Verdict::Unchanged, findings, allowed, checked, not_checked, classes }
    }
}

impl Findings {
    pub fn extend(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.checked.extend(other.checked);
        self.not_checked.extend(other.not_checked);
        self.classes.extend(other.classes);
    }

    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }

    /// Sorts the findings and gives the verdict. Text from a snapshot or a config is made printable here.
    pub fn concluded(mut self) -> Self {
        for list in [&mut self.findings, &mut self.allowed] {
            list.sort_by_cached_key(|f| (Reverse(f.severity), f.type_name.is_none(), f.type_name.clone(), f.id));
            list.dedup();
        }
        let findings = self.findings.iter_mut().chain(&mut self.allowed).flat_map(Finding::texts);
        let classes = self.classes.iter_mut().flat_map(|SideBySide { class, titles, rows }| {
            rows.iter_mut().flat_map(|row| [&mut row.old, &mut row.new]).chain(titles).chain([class])
        });
        for text in findings.chain(classes).chain(&mut self.checked).chain(&mut self.not_checked) {
            *text = printable(text.as_bytes()).into_owned();
        }
        self.verdict = match self.worst() {
            None => Verdict::Unchanged,
            Some(Severity::Compatible) => Verdict::Compatible,
            Some(Severity::Risky) => Verdict::Risky,
            Some(Severity::Breaking) => Verdict::Breaking,
        };
        self
    }
}
