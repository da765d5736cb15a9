//! Reads what a binary promises its clients: its exports, and the types that they lead to.

pub mod client;
pub mod code_sizes;
mod constants;
mod deliberate;
mod entities;
mod exports;
mod hidden;
mod interface;
mod namesakes;
mod privacy;
mod role;
mod scalars;
mod shape;
mod sight;
mod special;
mod triviality;
mod units;
mod walk;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use hidden::hidden_tables;
pub use interface::Interface;
pub use namesakes::{links_by, variants};
use sight::{Sight, StandardLibrary};
use walk::Walk;

use crate::base::error::{Error, ErrorKind, Result};
use crate::classes::{Catalog, Found, Shown};
use crate::debug::definitions::TypeId;
use crate::model::surface::{Inlined, Role, Selection, Surface, Type};
use crate::symbols::query::Query;
use crate::{names, symbols};

/// A surface with what each query named, and the error for each that named nothing.
pub struct Selected {
    pub surface: Surface,
    pub selection: Vec<Selection>,
    pub misses: Vec<(String, Error)>,
}

/// The exports, and all that clients can see of the types that they lead to.
pub fn whole(catalog: &Catalog) -> Surface {
    let exports = exports::read(&catalog.program);
    // A program's classes count as much with a stray export as with none.
    if catalog.program.own().input.is_program()
        && exports.symbols.iter().any(|(_, signs)| signs.role() != Role::Incidental)
    {
        let classes = select_own(catalog, "*").unwrap_or_default();
        return Walk::new(catalog, Sight::Everything, exports.standard_library).through(&exports, classes, Vec::new());
    }

    let walk = |sight| Walk::new(catalog, sight, exports.standard_library).through(&exports, Vec::new(), Vec::new());
    let surface = walk(Sight::Headers);
    // With no type in any header, the clients may well be compiled from the same source file.
    let is_headerless = surface.classes.is_empty() && surface.enums.is_empty();
    let hides_types = surface.types.values().any(|ty| *ty == Type::Private);
    if is_headerless && hides_types { walk(Sight::Doubtful) } else { surface }
}

/// The exports and the types of the installed headers. `None` if those are not this binary's headers.
pub fn public(catalog: &Catalog, interface: Interface) -> Option<Surface> {
    let mut exports = exports::read(&catalog.program);
    interface.require_declared_instances(&mut exports);
    let types = interface.public_types(catalog);

    let walk = Walk::new(catalog, Sight::Headers, exports.standard_library).within(interface);
    let mut surface = walk.through(&exports, types.classes, types.enums);
    // One that is a member's type goes by that member already.
    let entered: BTreeSet<_> = surface.enums.values().map(|shape| shape.source.clone()).collect();
    surface.enums.extend(types.unnamed_enums.into_iter().filter(|(_, shape)| !entered.contains(&shape.source)));
    surface.headers = Some(interface.headers.record());
    let mut built_constants = surface.inlined.built_constants;
    constants::note_constants(interface.namespace_constants(catalog), &mut built_constants);
    surface.inlined = Inlined { built_constants, ..interface.headers.inlined() };
    interface.fits(&surface, types.has_installed).then_some(surface)
}

/// The surface with the classes that the queries name, whether clients see them or not.
pub fn with_classes(catalog: &Catalog, queries: &[String]) -> Result<Selected> {
    let (mut named, mut enums, mut selection, mut misses) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for query in queries {
        let own_enums = own_enums(catalog, query);
        let found = match select_own(catalog, query) {
            Err(miss) if miss.kind() == ErrorKind::NoSuchClass => {
                misses.extend(own_enums.is_empty().then(|| (query.clone(), miss)));
                Vec::new()
            }
            found => found?,
        };
        let names = found.iter().map(|found| &found.class.name).chain(own_enums.iter().map(|(name, _)| name));
        let classes: BTreeSet<_> = names.map(|name| name.to_string()).collect();
        selection.push(Selection { query: query.clone(), classes: classes.into_iter().collect() });
        named.extend(found);
        enums.extend(own_enums.into_iter().map(|(_, ty)| ty));
    }

    let exports = exports::read(&catalog.program);
    let names_standard = named.iter().any(|found| names::is_standard_library(&found.class.name));
    let standard_library = if names_standard { StandardLibrary::Own } else { exports.standard_library };
    let walk = Walk::new(catalog, Sight::Everything, standard_library);
    let walk = if named.iter().any(|found| found.definition.is_some()) { walk.in_any_language() } else { walk };
    let surface = walk.through(&exports, named, enums);
    Ok(Selected { surface, selection, misses })
}

/// The definitions of the enums that a query fits best. A glob leaves out those of the system's headers.
fn own_enums(catalog: &Catalog, typed: &str) -> Vec<(Arc<str>, TypeId)> {
    let query = Query::parse(typed);
    catalog.enums_fitting(&query, |name, ty| {
        let Some(Ok(definition)) = catalog.program.debug_info().map(|debug| debug.read_enum(ty)) else { return false };
        let is_foreign =
            names::is_standard_library(name) || definition.source.as_ref().is_some_and(sight::is_system_header);
        definition.enumerators.is_some() && !names::is_internal(name) && !(query.is_glob() && is_foreign)
    })
}

/// Of some instances of templates, those that a binary has inlined but does not export.
pub fn inlined_among(catalog: &Catalog, symbols: &[&str]) -> BTreeSet<String> {
    let Some(debug) = catalog.program.debug_info().filter(|_| !symbols.is_empty()) else { return BTreeSet::new() };
    // A constructor or destructor is inlined under the name of any of its variants.
    let names: Vec<_> =
        symbols.iter().map(|symbol| [vec![symbol.to_string()], symbols::variants(symbol)].concat()).collect();
    let defined = debug.entities(&names.iter().flatten().map(String::as_str).collect());
    let is_defined = |names: &&Vec<String>| names.iter().any(|name| defined.contains_key(name.as_str()));
    names.iter().filter(is_defined).map(|names| names[0].clone()).collect()
}

/// As [`Catalog::select`], but a glob leaves out the classes of the system's headers, unless it asks for `std::`.
pub fn select_own(catalog: &Catalog, typed: &str) -> Result<Vec<Found>> {
    let query = Query::parse(typed);
    if !query.is_glob() || names::is_standard_library(query.text()) {
        return catalog.select(typed, Shown::Named);
    }
    let found = catalog.select(typed, Shown::Own)?;
    let is_own = |found: &&Found| !found.class.source().is_some_and(sight::is_system_header);
    let own: Vec<_> = found.iter().filter(is_own).cloned().collect();
    Ok(if own.is_empty() { found } else { own })
}
