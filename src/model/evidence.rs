//! What an answer rests on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much the files tell about one class, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Knowledge {
    /// Only its name.
    Declaration,
    /// Its vtable, but not its bases.
    Symbols,
    /// Its bases and any vtable, but not its members or size.
    Rtti,
    /// Its definition, from DWARF or a PDB.
    Dwarf,
}

/// What was found for one binary.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Evidence {
    pub file: String,
    pub machine: String,
    pub pointer_size: u64,
    /// The files that its DWARF came from, or its PDB; empty if there is none.
    pub dwarf: Vec<String>,
    /// Whether there is a full symbol table, and not only the dynamic one.
    pub symbols: bool,
    /// Whether it holds typeinfo objects.
    pub rtti: bool,
    /// Whether the bytes of its vtables can be read. In a debug file alone they cannot.
    pub vtables: bool,
    /// The libraries that completed one of its classes.
    pub libraries: Vec<String>,
}
