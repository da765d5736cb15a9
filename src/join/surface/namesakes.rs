//! The classes that one binary defines in more than one way.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::sight::Sight;
use super::walk::Walk;
use crate::dwarf::{ClassId, Dwarf};
use crate::join::catalog::{Candidate, Origin};
use crate::join::{Binary, Found, Shown};
use crate::model::linkage::Variant;
use crate::names;

/// A class with more definitions than this is found by the first ones.
const MOST_VARIANTS: usize = 8;

impl Binary {
    /// The first variant has each such class's first definition, the second its second, and so on.
    pub(crate) fn variants(&self) -> Vec<Variant> {
        let Some(dwarf) = self.own().dwarf() else { return Vec::new() };
        let mut by_name = FxHashMap::<Arc<str>, Vec<_>>::default();
        for candidate in self.candidates(None, Shown::Own) {
            if matches!(candidate.origin, Origin::Definition(class) if !dwarf.definition(class).is_internal)
                && !names::is_internal(&candidate.name)
            {
                by_name.entry(candidate.name.clone()).or_default().push(candidate);
            }
        }
        let mut found = self.decode(by_name.into_values().filter(|same| same.len() > 1).flatten().collect());
        found.sort_by_key(|found| (found.class.name.clone(), found.definition));
        let mut layers = vec![Vec::new(); MOST_VARIANTS];
        for same in found.chunk_by(|a, b| a.class.name == b.class.name) {
            let rivals: Vec<_> = same[1..].iter().filter(|other| are_one_type(dwarf, &same[0], other)).collect();
            let all = [&same[0]].into_iter().chain(rivals.iter().copied()).filter(|_| !rivals.is_empty());
            // The binary's one vtable is that of whichever definition the linker met first.
            layers.iter_mut().zip(all).for_each(|(layer, found)| layer.push(Found { table: None, ..found.clone() }));
        }
        let variant = |layer: Vec<Found>| {
            let unit = |found: &Found| Some((found.class.name.to_string(), dwarf.unit_using(found.definition?)));
            let units = layer.iter().filter_map(unit).collect();
            Variant { units, surface: Walk::new(self, Sight::Everything, false).of_only(layer, Vec::new()) }
        };
        layers.into_iter().filter(|layer| !layer.is_empty()).map(variant).collect()
    }

    /// Whether a symbol that units can share has the class in its name.
    pub(crate) fn links_by(&self, class: &str) -> bool {
        let stem = names::stem(class);
        let mention = format!("{}{stem}", stem.len());
        let is_file_local = |name: &str| name.starts_with("_ZL") || name.contains("_GLOBAL__");
        self.own().image.symbols().any(|(_, symbol)| symbol.name.contains(&mention) && !is_file_local(&symbol.name))
    }

    pub(super) fn may_have_bases(&self, candidate: &Candidate) -> bool {
        match (candidate.origin, self.own().dwarf()) {
            (Origin::Definition(class), Some(dwarf)) => dwarf.definition(class).may_be_dynamic,
            _ => true,
        }
    }
}

/// C lets each unit have its own `struct node`, and an ABI tag tells classes apart only in their symbols.
fn are_one_type(dwarf: &Dwarf, a: &Found, b: &Found) -> bool {
    let Some((first, second)) = a.definition.zip(b.definition) else { return false };
    let is_c = |class: ClassId| {
        dwarf.class_die(class).is_ok_and(|die| die.compiler().is_c()) || dwarf.unit_using(class).ends_with(".c")
    };
    let file = |found: &Found| Some(found.class.source()?.file.rsplit('/').next()?.to_owned());
    let tags = |class: ClassId| {
        dwarf.class_die(class).and_then(|die| die.mangled_types()).ok().filter(|types| !types.is_empty())
    };
    let differ_in_tags = tags(first).zip(tags(second)).is_some_and(|(a, b)| !a.iter().any(|ty| b.contains(ty)));
    !differ_in_tags && (file(a) == file(b) || !is_c(first) && !is_c(second))
}
