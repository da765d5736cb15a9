//! The constants that the binary's debug information states, as far as clients see them.

use std::collections::BTreeMap;

use crate::debug::definitions::StatedConstant;
use crate::model::surface::Constant;
use crate::names::conventions::is_version_name;
use crate::names::{is_internal, unqualified};

/// The first definition of a name stays.
pub fn note_constants(stated: impl IntoIterator<Item = StatedConstant>, into: &mut BTreeMap<String, Constant>) {
    // The constants of a template's instances are computed, and no promise of the library's.
    let is_promise = |name: &str| !name.contains('<') && !is_internal(name) && !is_version_name(unqualified(name));
    for StatedConstant { name, value, source } in stated.into_iter().filter(|constant| is_promise(&constant.name)) {
        into.entry(name.to_string()).or_insert(Constant { value: value.to_string(), source });
    }
}
