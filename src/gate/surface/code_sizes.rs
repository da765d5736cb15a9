//! The sizes that a stripped binary's code gives its classes. Members from code are left out: they change with the optimiser.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::classes::{Catalog, Found, Shown};
use crate::model::surface::{SizeInCode, Surface, split_version};
use crate::symbols::{MemberFunction, owner};

/// The classes of a binary without debug information. Where two share a name, neither is sized.
pub struct UndefinedClasses(FxHashMap<Arc<str>, Option<Found>>);

impl UndefinedClasses {
    pub fn of(catalog: &Catalog) -> Self {
        let mut by_name = FxHashMap::default();
        if catalog.program.debug_info().is_none() {
            for found in catalog.all(Shown::Own).into_iter().chain(catalog.classes_of_methods("*", Shown::Own)) {
                by_name.entry(found.class.name.clone()).and_modify(|first| *first = None).or_insert(Some(found));
            }
        }
        Self(by_name)
    }

    pub fn size(&self, catalog: &Catalog, class: &str) -> Option<SizeInCode> {
        let found = self.0.get(class)?.as_ref()?;
        let size = catalog.size_from_code(found)?;
        let uncertain = !catalog.can_rely_on(size, found);
        Some(SizeInCode { size: size.bytes, uncertain, constructible: false })
    }
}

/// Adds the sizes of the surface's classes, and of those that only an exported constructor shows.
pub fn with_code_sizes(catalog: &Catalog, surface: Surface) -> Surface {
    if catalog.program.debug_info().is_some() {
        return surface;
    }
    let exports = surface.promised_symbols().map(|(key, _)| split_version(key).0);
    let constructible: BTreeSet<_> =
        exports.filter(|name| MemberFunction::is_constructor(name)).filter_map(owner).collect();
    let seen = surface.classes.iter().filter(|(_, class)| !class.maybe_private).map(|(name, _)| name);
    let wanted: BTreeSet<_> = seen.chain(&constructible).collect();
    if wanted.is_empty() {
        return surface;
    }

    let classes = UndefinedClasses::of(catalog);
    let sized = |name: &String| {
        Some((name.clone(), SizeInCode { constructible: constructible.contains(name), ..classes.size(catalog, name)? }))
    };
    let code_sizes = wanted.into_par_iter().filter_map(sized).collect();
    Surface { code_sizes, ..surface }
}
