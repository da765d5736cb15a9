//! The files that would be loaded together.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::loader::Needed;
use crate::model::linkage::Linkage;
use crate::model::machine::Machine;

/// An index into [`Processes::files`].
pub type FileIndex = usize;

pub struct Loaded {
    pub path: PathBuf,
    pub linkage: Linkage,
    pub is_audited: bool,
    /// Whether it is an argument itself, and not only in a folder or a package.
    pub is_named: bool,
}

/// One audited file with its libraries.
pub struct Process {
    /// In the order of lookup, the audited one first.
    pub files: Vec<FileIndex>,
    /// By the name that each is needed by.
    pub libraries: FxHashMap<String, FileIndex>,
    /// The libraries that the dynamic linker would not find, or could not load.
    pub faults: Vec<Needed>,
    /// The libraries that lie in the same folder or package, where only `LD_LIBRARY_PATH` would find them.
    pub off_the_path: Vec<String>,
    /// Whether every library is there, be it as a stand-in.
    pub is_complete: bool,
    pub is_program: bool,
    pub machine: Machine,
    /// The kind of processor that it is loaded on, if another kind gets other files.
    pub processor: Option<&'static str>,
    /// Whether the dynamic linker is musl's, which binds every reference to the current version.
    pub ignores_versions: bool,
}

impl Process {
    /// The names by which it needs its libraries, found or not.
    pub fn needed_names(&self) -> impl Iterator<Item = &String> {
        self.libraries.keys().chain(self.faults.iter().map(|fault| &fault.name))
    }
}

pub struct Processes {
    pub files: Vec<Loaded>,
    /// One for each program on each kind of processor that gets its own files, and then one for each library that no program loads.
    pub processes: Vec<Process>,
}
