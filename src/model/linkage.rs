//! What `audit` judges: what a binary gives to the dynamic linker and asks of it, and how its units differ.

use std::collections::BTreeMap;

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
    /// Nothing loads a program, so it has only its own libraries to draw on.
    pub is_program: bool,
    pub imports: Vec<Import>,
    /// By name, each version of it.
    pub exports: BTreeMap<String, Vec<Definition>>,
}

#[derive(Debug)]
pub struct Import {
    pub name: String,
    pub version: Option<String>,
    pub is_optional: bool,
    /// For a copy relocation, the room that the program reserves.
    pub copy_size: Option<u64>,
}

#[derive(Debug)]
pub struct Definition {
    pub version: Option<String>,
    pub size: u64,
}

impl Linkage {
    /// What an import would bind to here. A side without a version takes any.
    pub fn definition(&self, import: &Import) -> Option<&Definition> {
        let fits =
            |own: &&Definition| own.version.is_none() || import.version.is_none() || own.version == import.version;
        self.exports.get(&import.name)?.iter().find(fits)
    }
}
