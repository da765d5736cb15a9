//! The classes that one binary defines in more than one way.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::sight::{Sight, StandardLibrary};
use super::walk::Walk;
use crate::base::limits;
use crate::classes::{Catalog, Found, Origin, Shown};
use crate::debug::definitions::{ClassId, DebugInfo};
use crate::model::linkage::Variant;
use crate::names;
use crate::symbols::itanium::MangledName;
use crate::symbols::{NamedClasses, is_mangled, may_mention};

/// The first variant has each such class's first definition, the second its second, and so on.
pub fn variants(catalog: &Catalog) -> Vec<Variant> {
    let Some(debug) = catalog.program.debug_info() else { return Vec::new() };
    let has_cxx = catalog.program.own().image.symbols().any(|(_, symbol)| is_mangled(&symbol.name));
    let mut layers = vec![Vec::new(); limits::CLASS_VARIANTS];
    for namesakes in repeated_names(catalog, debug).chunk_by(|a, b| a.class.name == b.class.name) {
        let first = &namesakes[0];
        let rivals: Vec<_> = namesakes[1..].iter().filter(|other| are_one_type(debug, has_cxx, first, other)).collect();
        if rivals.is_empty() {
            continue;
        }
        for (layer, found) in layers.iter_mut().zip([first].into_iter().chain(rivals)) {
            // The binary's one vtable is that of whichever definition the linker met first.
            layer.push(Found { table: None, ..found.clone() });
        }
    }

    let variant = |layer: Vec<Found>| {
        let unit = |found: &Found| Some((found.class.name.to_string(), debug.unit_label(found.definition?)));
        let units = layer.iter().filter_map(unit).collect();
        let walk = Walk::new(catalog, Sight::Everything, StandardLibrary::Foreign);
        Variant { units, surface: walk.of_only(layer, Vec::new()) }
    };
    layers.into_iter().filter(|layer| !layer.is_empty()).map(variant).collect()
}

/// The distinct definitions of each name that all units share and that has several, by name and then in file order.
fn repeated_names(catalog: &Catalog, debug: &dyn DebugInfo) -> Vec<Found> {
    let mut by_name = FxHashMap::<Arc<str>, Vec<_>>::default();
    for candidate in catalog.candidates(None, Shown::Own) {
        if matches!(candidate.origin, Origin::Definition(class) if !debug.outline(class).is_internal)
            && !names::is_internal(&candidate.name)
        {
            by_name.entry(candidate.name.clone()).or_default().push(candidate);
        }
    }
    let mut found = catalog.decode(by_name.into_values().filter(|same| same.len() > 1).flatten().collect());
    found.sort_by_key(|found| (found.class.name.clone(), found.definition));
    found
}

/// Whether a symbol that units can share has the class in its name.
pub fn links_by(catalog: &Catalog, class: &str) -> bool {
    let stem = names::stem(class);
    let may_mention = may_mention(stem);
    let names = catalog.program.own().image.symbols().map(|(_, symbol)| &*symbol.name);
    let shared = names.filter(|name| may_mention(name) && !MangledName::parse(name).is_local_to_file);
    NamedClasses::in_symbols(shared).contains(stem)
}

/// C lets each unit have its own `struct node`, and an ABI tag tells classes apart only in their symbols.
fn are_one_type(debug: &dyn DebugInfo, has_cxx: bool, a: &Found, b: &Found) -> bool {
    let Some((first, second)) = a.definition.zip(b.definition) else { return false };
    let file = |found: &Found| Some(Path::new(&found.class.source()?.file).file_name()?.to_owned());
    match [first, second].map(|class| debug.is_in_c(class).unwrap_or(!has_cxx)) {
        [true, true] => false,
        [false, false] => !differ_in_tags(debug, first, second),
        _ => file(a) == file(b),
    }
}

fn differ_in_tags(debug: &dyn DebugInfo, first: ClassId, second: ClassId) -> bool {
    let [first, second] = [first, second].map(|class| debug.mangled_types(class).unwrap_or_default());
    !first.is_empty() && !second.is_empty() && !first.iter().any(|ty| second.contains(ty))
}
