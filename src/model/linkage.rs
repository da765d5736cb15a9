//! What `audit` judges: what a binary gives to the dynamic linker and asks of it, and how its units differ.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::surface::{ExportKind, Surface};

/// One definition each of some classes that a file defines in several ways.
pub struct Variant {
    pub surface: Surface,
    /// For each class, a unit that has this definition.
    pub units: BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Linkage {
    /// The file as it is shown.
    pub file: String,
    pub soname: Option<String>,
    pub imports: Vec<Import>,
    /// By name, each version of it.
    pub exports: FxHashMap<Box<str>, Vec<Definition>>,
    /// The versions that it defines, in order.
    pub versions: Vec<String>,
    pub needed_versions: Vec<NeededVersion>,
}

/// A version without which a file does not load.
#[derive(Debug)]
pub struct NeededVersion {
    /// The name by which it needs the library that must define it.
    pub library: String,
    pub name: String,
}

#[derive(Debug)]
pub struct Import {
    pub name: Box<str>,
    pub version: Option<Arc<str>>,
    pub is_optional: bool,
    /// What the definition was that the linker saw, if it saw one.
    pub kind: Option<ExportKind>,
    /// For a copy relocation, the room that the program reserves.
    pub copy_size: Option<u64>,
}

#[derive(Debug)]
pub struct Definition {
    pub version: Option<Arc<str>>,
    /// Whether it is an older version, which new links do not get.
    pub superseded: bool,
    pub weak: bool,
    /// Assembly may not say.
    pub kind: Option<ExportKind>,
    /// Whether the library goes on using it where another file has a definition or a copy.
    pub is_bound_inside: bool,
    pub is_read_only: bool,
    pub size: u64,
}

/// A class whose typeinfo a file holds itself.
#[derive(Debug, Clone)]
pub struct OwnRtti {
    pub has_vtable: bool,
    /// The direct ones.
    pub bases: Vec<String>,
}

impl Linkage {
    pub fn imports_symbol(&self, name: &str) -> bool {
        self.imports.iter().any(|import| *import.name == *name)
    }
}
