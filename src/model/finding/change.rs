//! The facts of a finding. `report/findings/wording/` puts them into words.

use super::{Breach, Conflict};
use crate::model::surface::ExportKind;

/// What is the matter with a finding's subject.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    // Of a member, a virtual function, an enumerator or a symbol.
    Added(Option<PartPlace>),
    Removed(Option<PartPlace>),
    Renamed {
        to: String,
    },
    Replaced {
        by: String,
    },
    /// The followers come right after it, and moved by as much.
    Moved {
        from: PartPlace,
        to: PartPlace,
        followers: usize,
    },
    Altered {
        property: Property,
        from: String,
        to: String,
    },

    // Of a class.
    VptrGained,
    VptrLost,
    VptrMoved {
        from: i64,
        to: i64,
    },
    VptrCount {
        from: usize,
        to: usize,
    },
    BaseGained(String),
    BaseLost(String),
    BaseMadeVirtual(String),
    BaseMadePlain(String),
    BaseOffset {
        base: String,
        from: u64,
        to: u64,
    },
    /// Where the vtable keeps the offset of a virtual base.
    VbaseEntry {
        base: String,
        from: i64,
        to: i64,
    },
    Vbtable,
    Vtordisps,
    /// A data size that differs though nothing else does.
    Podness {
        from: u64,
        to: u64,
    },
    MadeTrivial,
    MadeNonTrivial,
    /// How a value of it is handed over, as the psABI names the ways.
    Travel {
        as_result: bool,
        from: String,
        to: String,
    },
    DefinitionHidden,
    DefinitionGone,
    DefinitionNew,
    /// The class `by` mirrors it, and has something else in one place.
    Unmirrored {
        original: MirrorPart,
        by: String,
        mirror: MirrorPart,
    },

    // Of a function or a variable.
    SlotHolds {
        slot: PartPlace,
        function: String,
    },
    MadePure,
    MadeInline,
    NoexceptLost,
    AddedToVersion(String),
    /// Of a vtable or a typeinfo.
    Unexported,
    MadeStatic,
    MadeNonStatic,
    MadeReadOnly,
    MadeConst,
    MadeWritable,
    MadeProtected,
    Ordinal {
        from: u32,
        to: u32,
    },
    Kind {
        from: ExportKind,
        to: ExportKind,
    },
    Version {
        from: Option<String>,
        to: Option<String>,
    },

    // Of many symbols at once.
    ScopeRenamed {
        to: String,
    },
    ScopeEntered {
        inner: String,
    },
    StringAbi {
        flag: String,
    },
    RttiGone,
    Module,
    /// One of the above, with the number of symbols that show it.
    Shared {
        change: Box<Change>,
        symbols: usize,
    },

    // Of a file or a config.
    Soname {
        to: String,
    },
    /// Of a library or a symbol version. The old side needed that earlier one, if any.
    Needed {
        library: String,
        before: Option<String>,
    },
    /// The refusal that `check --update` gives for the same loss.
    EvidenceGone(String),
    Unreadable {
        first_cause: String,
        others: usize,
    },
    AllowanceUnused,
    OpaqueUnused,

    Breach(Breach),
    Conflict(Conflict),
    /// Words that come whole from elsewhere, as those of an error do.
    Stated(String),
}

/// What one of two classes has where a mirror and its original differ.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum MirrorPart {
    Size(u64),
    Alignment(u64),
    Padding,
    /// One of a type that C lacks has no sort.
    Scalar {
        name: String,
        sort: Option<ScalarSort>,
        bits: u64,
        offset: u64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ScalarSort {
    Integer,
    Float,
    Pointer,
}

/// Where a part lies in its whole.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum PartPlace {
    Offset(u64),
    Bit(u64),
    /// In the primary table, or in the one for a base.
    Slot {
        number: usize,
        base: Option<String>,
    },
    /// Of an enumerator.
    Value(i128),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    Size,
    Alignment,
    DataSize,
    BitWidth,
    Type,
    Result,
    Parameters,
    Convention,
    AbiTags,
    Value,
    /// Of the parameter with this number, from 1.
    Default {
        parameter: usize,
    },
    Body,
}

impl Change {
    pub fn altered(property: Property, from: impl ToString, to: impl ToString) -> Self {
        Self::Altered { property, from: from.to_string(), to: to.to_string() }
    }
}

impl From<String> for Change {
    fn from(words: String) -> Self {
        Self::Stated(words)
    }
}

impl From<&str> for Change {
    fn from(words: &str) -> Self {
        Self::Stated(words.to_owned())
    }
}
