//! The facts of a finding of `audit`.

use super::Change;
use crate::model::surface::ExportKind;

/// What two parts of one process disagree about.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    /// Two files or units define one type differently.
    Definitions {
        holders: [String; 2],
        in_string_abi: bool,
        differences: Vec<PartChange>,
    },
    /// A client's subclass shows that it took the library's class for another.
    Subclass {
        client: String,
        library: String,
        subclass: String,
        clash: SubclassClash,
    },
    /// The client gives one of the library's constructors too little room.
    Allocation {
        client: String,
        library: String,
        allocated: u64,
        size: u64,
    },
    /// The library lacks a version that the client needs.
    Version {
        client: String,
        library: String,
        has_others: bool,
    },
    CopySize {
        client: String,
        library: String,
        reserved: u64,
        size: u64,
    },
    /// The client uses a symbol as one kind of thing, and the library defines another.
    Kind {
        client: String,
        library: String,
        used: ExportKind,
        defined: ExportKind,
    },
    /// The program has a copy of a variable that the library binds to its own.
    TwoObjects {
        client: String,
        library: String,
    },
    /// A function's parameters or result, or a variable's type, as each of the two spells it.
    Declaration {
        client: String,
        library: String,
        declared: String,
        defined: String,
    },
    /// Each has its own typeinfo for a class, and the dynamic linker does not make them one.
    TwoTypeinfos {
        client: String,
        library: String,
    },
    /// No file defines an import. The loader is the program, unless that is the client itself.
    Undefined {
        client: String,
        version: Option<String>,
        loader: Option<String>,
        /// The kind of processor, if another gets other libraries.
        processor: Option<&'static str>,
    },
    /// What the undefined imports of a library that no program loads have in common.
    Plugin,
    /// A library is not found, or only for another machine.
    Library {
        users: Vec<String>,
        rival: Option<ForeignLibrary>,
        is_interpreter: bool,
    },
    /// The flags are the client's and the library's.
    ImportsStringAbi {
        client: String,
        library: String,
        flags: [String; 2],
    },
    LibrarysStringAbi {
        library: String,
        flags: [String; 2],
    },
    UnitsStringAbi,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ForeignLibrary {
    pub path: String,
    pub machine: String,
    pub wanted: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartChange {
    /// The member, function or enumerator. There is none where the type as a whole differs.
    pub part: Option<String>,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum SubclassClash {
    OtherFunction {
        slot: usize,
        wanted: String,
        held: String,
    },
    TooFewSlots {
        wanted: usize,
        held: usize,
    },
    /// The library uses so many bytes of the base, and a member of the subclass lies among them.
    Overwritten {
        used: u64,
        member: String,
        offset: u64,
    },
    Overrun {
        used: u64,
        size: u64,
    },
}

impl From<Conflict> for Change {
    fn from(conflict: Conflict) -> Self {
        Self::Conflict(conflict)
    }
}
