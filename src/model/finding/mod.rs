//! What `diff`, `check` and `audit` have to say.

mod breach;
mod change;
mod conflict;
mod harm;
mod instances;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

pub use breach::{Breach, RuleMeasure};
pub use change::{Change, MirrorPart, PartPlace, Property, ScalarSort};
pub use conflict::*;
pub use harm::{Harm, Leniency, Severity};

pub use super::coverage::{ComparedCounts, ExportAccount, PrivacyReason};
use super::programs::{LibraryUsage, ProgramVerdict};
use super::{Coverage, FindingId, Gap, Source};
use crate::base::ledger::FileGroup;
use crate::names::printable;

/// The worst severity among the findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Unchanged,
    Compatible,
    Risky,
    Breaking,
}

/// What the exit code says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunOutcome {
    /// It was checked, and nothing failed.
    Passed,
    /// A finding is bad enough to fail the run.
    Failed,
    /// Nothing failed, but a gap that has a cure may hide something that would.
    Undecided,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub id: FindingId,
    pub severity: Severity,
    /// The class, member, function or file that it is about.
    pub subject: String,
    /// What differs, and what that does to a client.
    // It is empty until `report/findings/wording/` makes it from the facts below.
    pub message: String,
    /// Where several files are judged, the one that it is in: a library's path within its folder or package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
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
    /// The other instances of its template that changed in the same way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<String>,
    /// For an allowed finding, why it is allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The rules without which it would be worse.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub lowered_by: BTreeSet<Leniency>,
    #[serde(skip)]
    pub change: Change,
    /// What the change does to a client.
    #[serde(skip)]
    pub effect: Option<Cow<'static, str>>,
    #[serde(skip)]
    pub context: FindingContext,
}

/// What allowances, the gate and the wording go by, beside what a finding shows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FindingContext {
    /// The paths and SONAMEs of its library.
    pub file_names: Vec<String>,
    /// The versions of its symbols, or of those that lead to its type. An empty one stands for none.
    pub versions: BTreeSet<String>,
    /// Whether the installed headers, which were not named, might show that it concerns no client.
    pub may_be_private: bool,
    /// Whether it only follows from members that its class gained at its end.
    pub is_growth_at_end: bool,
    /// The findings that share one become one, once the allowances have taken theirs.
    pub cause: Option<SharedCause>,
    /// The affected classes and symbols that raised its severity, each with how far.
    pub worse_for: Vec<(Severity, String)>,
    /// The binary, where two of its own units disagree.
    pub within: Option<String>,
    /// Where its class is defined, if its own source is that of a member.
    pub class_source: Option<Source>,
}

/// One change that gives many symbols another name or version.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedCause {
    pub subject: String,
    pub change: Change,
}

impl Verdict {
    pub fn of(worst: Option<Severity>) -> Self {
        match worst {
            None => Self::Unchanged,
            Some(Severity::Compatible) => Self::Compatible,
            Some(Severity::Risky) => Self::Risky,
            Some(Severity::Breaking) => Self::Breaking,
        }
    }
}

impl Finding {
    pub fn new(id: FindingId, severity: Severity, subject: impl Into<String>, change: impl Into<Change>) -> Self {
        Self {
            id,
            severity,
            subject: subject.into(),
            message: String::new(),
            file: None,
            type_name: None,
            symbols: Vec::new(),
            source: None,
            exposed_by: Vec::new(),
            affected: Vec::new(),
            instances: Vec::new(),
            reason: None,
            lowered_by: BTreeSet::new(),
            change: change.into(),
            effect: None,
            context: FindingContext::default(),
        }
    }

    /// A finding that also says what the change does to a client.
    pub fn judged(id: FindingId, subject: impl Into<String>, change: impl Into<Change>, harm: Harm) -> Self {
        let lowered_by = harm.lowered_by.into_iter().collect();
        Self { effect: Some(harm.effect), lowered_by, ..Self::new(id, harm.severity, subject, change) }
    }

    /// The only way to make a finding milder, so that the report can name the rule.
    pub fn lower_to(&mut self, severity: Severity, rule: Leniency) {
        if self.severity > severity {
            self.severity = severity;
            self.lowered_by.insert(rule);
        }
    }

    pub fn at(self, source: Option<&Source>) -> Self {
        Self { source: source.cloned(), ..self }
    }

    pub fn of_type(self, name: &str) -> Self {
        Self { type_name: Some(name.to_owned()), ..self }
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let lists =
            self.symbols.iter_mut().chain(&mut self.exposed_by).chain(&mut self.affected).chain(&mut self.instances);
        let file = self.source.iter_mut().chain(&mut self.context.class_source).map(|source| &mut source.file);
        lists
            .chain([&mut self.subject])
            .chain(&mut self.type_name)
            .chain(&mut self.file)
            .chain(&mut self.reason)
            .chain(file)
    }
}

/// Two versions of a class, line against line.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SideBySide {
    pub class: String,
    /// As in a finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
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
    pub outcome: RunOutcome,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// The findings that an allowance covers. They do not count towards the verdict.
    pub allowed: Vec<Finding>,
    /// What was examined.
    pub checked: Vec<String>,
    /// What could not be examined, and why.
    pub not_checked: Vec<String>,
    /// The same as data, with every name.
    pub gaps: Vec<Gap>,
    pub coverage: Coverage,
    /// One for each library that was compared with an older one.
    pub exports: Vec<ExportAccount>,
    /// The types that were judged to be none of the clients' business.
    pub private_types: Vec<String>,
    /// What became of each file of a folder or package, and of each debug file that was looked at.
    pub files: Vec<FileGroup>,
    /// The classes that findings are about.
    pub classes: Vec<SideBySide>,
    /// With `--used-by`: each program, and what the findings mean for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<ProgramVerdict>,
    #[serde(skip)]
    pub usages: Vec<LibraryUsage>,
}

impl Default for Findings {
    fn default() -> Self {
        Self {
            schema_version: 1,
            verdict: Verdict::Unchanged,
            outcome: RunOutcome::Undecided,
            findings: Vec::new(),
            allowed: Vec::new(),
            checked: Vec::new(),
            not_checked: Vec::new(),
            gaps: Vec::new(),
            coverage: Coverage::default(),
            exports: Vec::new(),
            private_types: Vec::new(),
            files: Vec::new(),
            classes: Vec::new(),
            programs: Vec::new(),
            usages: Vec::new(),
        }
    }
}

impl Findings {
    pub fn extend(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.checked.extend(other.checked);
        self.gaps.extend(other.gaps);
        self.exports.extend(other.exports);
        self.coverage.checked += other.coverage.checked;
        self.coverage.not_checked += other.coverage.not_checked;
        self.private_types.extend(other.private_types);
        self.classes.extend(other.classes);
        self.usages.extend(other.usages);
    }

    /// Marks everything so far as being about one of several files.
    pub fn in_file(mut self, file: &str) -> Self {
        let findings = self.findings.iter_mut().map(|finding| &mut finding.file);
        let classes = self.classes.iter_mut().map(|class| &mut class.file);
        let accounts = self.exports.iter_mut().map(|account| &mut account.file);
        for own in findings.chain(classes).chain(accounts).chain(self.gaps.iter_mut().map(|gap| &mut gap.file)) {
            *own = Some(file.to_owned());
        }
        self
    }

    /// Tells allowances by which paths and SONAMEs the library of everything so far goes.
    pub fn known_as(&mut self, names: &[String]) {
        let findings = self.findings.iter_mut().map(|finding| &mut finding.context.file_names);
        findings
            .chain(self.gaps.iter_mut().map(|gap| &mut gap.file_names))
            .for_each(|own| own.extend_from_slice(names));
    }

    /// Keeps the gaps from mattering, where both sides are one build.
    pub fn between_identical_files(&mut self) {
        self.gaps.iter_mut().for_each(|gap| gap.may_hide = None);
    }

    /// Notes a gap, which counts once for each of its subjects.
    pub fn skip(&mut self, gap: Gap) {
        self.coverage.not_checked += gap.subjects.len().max(1);
        self.gaps.push(gap);
    }

    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }

    pub fn reword(&mut self, reword: impl Fn(&str) -> String) {
        let findings = self.findings.iter_mut().chain(&mut self.allowed).flat_map(Finding::texts);
        let classes = self.classes.iter_mut().flat_map(|SideBySide { class, file, titles, rows }| {
            rows.iter_mut().flat_map(|row| [&mut row.old, &mut row.new]).chain(titles).chain(file).chain([class])
        });
        let gaps = self.gaps.iter_mut().flat_map(Gap::texts);
        let findings = findings.chain(self.programs.iter_mut().flat_map(ProgramVerdict::texts));
        for text in findings.chain(classes).chain(gaps).chain(&mut self.checked).chain(&mut self.private_types) {
            *text = reword(text);
        }
    }

    /// Sorts the findings and gives the verdict. Text from a snapshot or a config is made printable here.
    pub fn concluded(mut self) -> Self {
        for list in [&mut self.findings, &mut self.allowed] {
            list.sort_by_cached_key(|f| {
                (Reverse(f.severity), f.file.clone(), f.type_name.is_none(), f.type_name.clone(), f.id)
            });
            list.dedup();
        }
        self.reword(|text| printable(text.as_bytes()).into_owned());
        self.not_checked = self.gaps.iter().map(Gap::to_string).collect();
        self.verdict = Verdict::of(self.worst());
        self
    }
}
