//! What a loader goes by, beyond the names of a library's exports.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All of it is empty for ELF.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadFacts {
    /// The whole path by which dyld loads a dylib.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub install_name: Option<String>,
    /// The ordinals that a DLL's authors chose, each with the names of what it leads to, where those are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ordinals: Vec<Ordinal>,
    /// The install names of the libraries that a dylib re-exports, and whether each could be read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reexports: BTreeMap<String, bool>,
}

/// The libraries that a file asks the dynamic linker for, each with the symbol versions that it must have.
pub type Needs = BTreeMap<String, BTreeSet<String>>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ordinal {
    pub number: u32,
    /// Several, if the linker folded functions.
    pub names: BTreeSet<String>,
    /// Whether the DLL exports it by name too, so that clients may not use the number.
    pub is_named: bool,
}

impl Ordinal {
    /// What stands for the name of an export that has only an ordinal.
    pub fn symbol(number: u32) -> String {
        format!("#{number}")
    }

    pub fn is_symbol(name: &str) -> bool {
        name.strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok())
    }
}
