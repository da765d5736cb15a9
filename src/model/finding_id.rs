//! The kinds of finding.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
            pub const NAMES: &[&str] = &[$($id),*];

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
    LibraryRemoved "library-removed" "The new folder or package lacks a library",
    LibraryAdded "library-added" "The new folder or package has a further library",
    SonameChanged "soname-changed" "The library's `SONAME` differs",
    ReexportRemoved "reexport-removed" "A dylib no longer re-exports a library",
    OrdinalChanged "ordinal-changed" "An ordinal of a DLL leads to another export",
    LibraryNeeded "library-needed" "The library needs another one that it did not",
    VersionNeeded "version-needed" "The library needs a later version of glibc or of another library",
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
    ConventionChanged "convention-changed" "A function, a virtual function or a callback has another calling convention",
    VariableConstChanged "variable-const-changed" "An exported variable became constant, or stopped being so",
    VariableMadeProtected "variable-made-protected" "The library no longer uses a program's copy of a variable",
    VariableTypeChanged "variable-type-changed" "An exported variable has another type",
    SymbolSizeChanged "symbol-size-changed" "Exported data has another size",
    SymbolKindChanged "symbol-kind-changed" "A symbol changed between function, data and thread-local data",
    SymbolVersionChanged "symbol-version-changed" "A symbol is no longer exported under its version",
    SymbolRemoved "symbol-removed" "An exported symbol is gone",
    TableHidden "table-hidden" "The library still has a weak vtable or typeinfo, but no longer exports it",
    SymbolMadeInline "symbol-made-inline" "A symbol survives only as an incidental copy of inline code",
    SymbolAdded "symbol-added" "A symbol is newly exported",
    ConstantChanged "constant-changed" "A constant or a macro has another value",
    DefaultChanged "default-changed" "A default argument has another value",
    InlineChanged "inline-changed" "An inline function or a template has another body",
    CallbackChanged "callback-changed" "The typedef of a callback stands for another type",
    NoexceptLost "noexcept-lost" "A function is no longer `noexcept`",
    MirrorMismatch "mirror-mismatch" "A struct differs from the one that it mirrors",
    RuleUnmatched "rule-unmatched" "A rule names a class, member, base or function that is not there",
    RuleUndecided "rule-undecided" "The file does not tell whether a rule holds",
    RuleSize "rule-size" "`size` or `max-size` does not hold",
    RuleAlign "rule-align" "`align` does not hold",
    RulePadding "rule-padding" "`max-padding` does not hold",
    RuleOffset "rule-offset" "An entry of `offsets` does not hold",
    RuleSlot "rule-slot" "An entry of `slots` does not hold",
    RuleVptr "rule-vptr" "`no-vptr` does not hold",
    RuleCacheLines "rule-cache-lines" "`max-cache-lines` does not hold",
    AllowUnused "allow-unused" "An allowance matches no finding, or an opaque type no class",
    OdrViolation "odr-violation" "One file has two layouts for one class",
    LayoutMismatch "layout-mismatch" "A binary and a library that it uses lay out a type differently",
    VtableMismatch "vtable-mismatch" "A binary and a library that it uses disagree about a vtable",
    SignatureMismatch "signature-mismatch" "A binary declares a function or a variable otherwise than its library defines it",
    SymbolKindMismatch "symbol-kind-mismatch" "A binary and its library disagree whether a symbol is a function, data or thread-local",
    TypeinfoDuplicated "typeinfo-duplicated" "Two files that use libc++ each have their own typeinfo for a class that they share",
    CopyIgnored "copy-ignored" "A library does not use a program's copy of its variable",
    CopySizeMismatch "copy-size-mismatch" "A copy relocation has another size than the library's object",
    StringAbiMix "string-abi-mix" "Both ABIs of `std::string` meet",
    SymbolMissing "symbol-missing" "No loaded file defines a vtable, typeinfo, function or variable that is needed",
    VersionMissing "version-missing" "A library lacks a symbol version that is needed",
    LibraryMissing "library-missing" "A needed library or interpreter was not found, or only for another machine",
}

impl FindingId {
    pub fn is_from_diff(self) -> bool {
        self < Self::RuleUnmatched
    }

    /// Whether it is about a library as a whole, and so about each of its clients.
    pub fn is_about_the_file(self) -> bool {
        self < Self::ClassRemoved
    }

    /// Whether it is about what clients compile in, which several libraries may share.
    pub fn is_about_headers(self) -> bool {
        (Self::ConstantChanged..=Self::NoexceptLost).contains(&self)
    }

    pub fn is_from_audit(self) -> bool {
        self >= Self::OdrViolation
    }
}
