//! What `audit` judges: what a binary gives to the dynamic linker and asks of it, and how its units differ.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::surface::Surface;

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
    /// For a copy relocation, the room that the program reserves.
    pub copy_size: Option<u64>,
}

#[derive(Debug)]
pub struct Definition {
    pub version: Option<Arc<str>>,
    /// Whether it is an older version, which new links do not get.
    pub superseded: bool,
    pub weak: bool,
    pub size: u64,
}
