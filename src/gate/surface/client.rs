//! Reads what a binary takes its libraries to be, for `audit`.

use std::collections::{BTreeMap, BTreeSet};

use super::sight::{Sight, StandardLibrary};
use super::walk::Walk;
use crate::abi::seam::{BasesFrom, ClassSource, RttiRef, Trace, Traced};
use crate::classes::{Candidate, Catalog, Found, Origin, Shown};
use crate::debug::definitions::EntityId;
use crate::loader::Image;
use crate::model::linkage::{Linkage, OwnRtti};
use crate::model::surface::Surface;
use crate::names;

/// The imports that a binary's debug information declares with their types.
#[derive(Default)]
pub struct DeclaredImports<'a>(BTreeMap<&'a str, EntityId>);

impl<'a> DeclaredImports<'a> {
    pub fn of(catalog: &Catalog, linkage: &'a Linkage) -> Self {
        let Some(debug) = catalog.program.debug_info() else { return Self::default() };
        let imports = linkage.imports.iter().map(|import| &*import.name).collect();
        Self(debug.declared_entities(&imports).into_iter().collect())
    }
}

/// What a client's imports from one library lead to there.
pub struct SharedNames<'a> {
    pub symbols: &'a BTreeSet<&'a str>,
    /// The library's classes and enums.
    pub shaped: BTreeSet<&'a str>,
    /// The types of the C and C++ runtimes.
    pub of_runtime: BTreeSet<&'a str>,
}

/// How a binary sees a library: its declarations of the symbols, its definitions of the types, and its subclasses.
pub fn view_of(catalog: &Catalog, declared: &DeclaredImports, shared: &SharedNames) -> Surface {
    let declared = shared.symbols.iter().filter_map(|symbol| Some((*symbol, *declared.0.get(symbol)?)));
    let walk = Walk::new(catalog, Sight::Everything, StandardLibrary::Foreign)
        .with_imports(&declared.collect::<Vec<_>>())
        .with_runtime_types(shared.of_runtime.iter().copied());
    let wanted = &shared.shaped;
    if wanted.is_empty() {
        return walk.of_only(Vec::new(), Vec::new());
    }

    let stems: BTreeSet<_> = wanted.iter().map(|name| names::stem(name)).collect();
    let enums = catalog.program.debug_info().map(|debug| debug.enums(&|stem| stems.contains(stem))).unwrap_or_default();
    let enums = enums.into_iter().filter(|(name, _)| wanted.contains(&**name)).map(|(_, ty)| ty).collect();
    walk.of_only(with_subclasses(catalog, wanted), enums)
}

fn with_subclasses(catalog: &Catalog, wanted: &BTreeSet<&str>) -> Vec<Found> {
    let may_have_bases = |candidate: &Candidate| match (candidate.origin, catalog.program.debug_info()) {
        (Origin::Definition(class), Some(debug)) => debug.outline(class).may_be_dynamic,
        _ => true,
    };
    let mut candidates = catalog.candidates(None, Shown::Own);
    candidates.retain(|candidate| wanted.contains(&*candidate.name) || may_have_bases(candidate));

    let mut found = catalog.decode(candidates);
    found.retain(|Found { class, .. }| {
        wanted.contains(&*class.name) || class.bases.iter().any(|base| wanted.contains(&*base.class.name))
    });
    found
}

/// The classes whose typeinfo a binary holds itself, exported or not. One that cannot be read costs a warning.
pub fn own_rtti(catalog: &Catalog) -> BTreeMap<String, OwnRtti> {
    let (abi, resolver) = (catalog.program.abi(), &catalog.program.resolver);
    let read = |Traced { name, trace }| {
        let class = match trace {
            Trace::Table(table) => abi.class_of_table(table),
            Trace::Rtti(address) => resolver.described(&RttiRef::At(address), BasesFrom::Rtti),
        };
        let class = class.map_err(|damage| catalog.warn_of(&name, &damage)).ok()?;
        let bases = class.bases.iter().map(|base| base.class.name.to_string()).collect();
        Some((name.to_string(), OwnRtti { has_vtable: matches!(trace, Trace::Table(_)), bases }))
    };
    if abi.has_rtti() { abi.traced(None, None).into_iter().filter_map(read).collect() } else { BTreeMap::new() }
}

/// The C strings in a binary's data, as far as they are printable.
pub fn strings_in_data(image: &Image) -> impl Iterator<Item = &str> {
    let strings = image.data().flat_map(|(_, bytes)| bytes.split(|byte| *byte == 0));
    let ends = strings.filter_map(|text| text.rsplit(|byte| !byte.is_ascii_graphic()).next());
    ends.filter(|end| !end.is_empty()).filter_map(|end| std::str::from_utf8(end).ok())
}

/// The word that ends each of those.
pub fn identifiers_in_data(image: &Image) -> impl Iterator<Item = &str> {
    strings_in_data(image).filter_map(|text| text.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next())
}
