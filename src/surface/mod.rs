//! Reads what a binary promises its clients: its exports, and the types that they lead to.

mod entities;
mod exports;
mod namesakes;
mod privacy;
mod shape;
mod sight;
mod special;
mod triviality;
mod walk;

use std::collections::BTreeSet;

pub use namesakes::{links_by, variants};
use sight::{Sight, StandardLibrary};
use walk::Walk;

use crate::classes::{Candidate, Catalog, Found, Origin, Shown};
use crate::error::{Error, ErrorKind, Result};
use crate::model::surface::{Selection, Surface, Type};
use crate::names;
use crate::query::Query;

/// A surface with what each query named, and the error for each that named nothing.
pub struct Selected {
    pub surface: Surface,
    pub selection: Vec<Selection>,
    pub misses: Vec<(String, Error)>,
}

/// The exports, and all that clients can see of the types that they lead to.
pub fn whole(catalog: &Catalog) -> Surface {
    let exports = exports::read(&catalog.program);
    let walk = |sight| Walk::new(catalog, sight, exports.standard_library).through(&exports, Vec::new());
    let surface = walk(Sight::Headers);
    // With no type in any header, the clients may well be compiled from the same source file.
    let is_headerless = surface.classes.is_empty() && surface.enums.is_empty();
    let hides_types = surface.types.values().any(|ty| *ty == Type::Private);
    if is_headerless && hides_types { walk(Sight::Doubtful) } else { surface }
}

/// The surface with the classes that the queries name, whether clients see them or not.
pub fn with_classes(catalog: &Catalog, queries: &[String]) -> Result<Selected> {
    let (mut named, mut selection, mut misses) = (Vec::new(), Vec::new(), Vec::new());
    for query in queries {
        let found = match select_own(catalog, query) {
            Err(miss) if miss.kind() == ErrorKind::NoSuchClass => {
                misses.push((query.clone(), miss));
                Vec::new()
            }
            found => found?,
        };
        let classes: BTreeSet<_> = found.iter().map(|found| found.class.name.to_string()).collect();
        selection.push(Selection { query: query.clone(), classes: classes.into_iter().collect() });
        named.extend(found);
    }

    let exports = exports::read(&catalog.program);
    let names_standard = named.iter().any(|found| names::is_standard_library(&found.class.name));
    let standard_library = if names_standard { StandardLibrary::Own } else { exports.standard_library };
    let surface = Walk::new(catalog, Sight::Everything, standard_library).through(&exports, named);
    Ok(Selected { surface, selection, misses })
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

/// How a binary sees some classes and enums of a library: its definitions of them, and its subclasses.
pub fn view_of(catalog: &Catalog, wanted: &BTreeSet<&str>) -> Surface {
    let debug = catalog.program.debug_info();
    let may_have_bases = |candidate: &Candidate| match (candidate.origin, debug) {
        (Origin::Definition(class), Some(debug)) => debug.outline(class).may_be_dynamic,
        _ => true,
    };
    let mut candidates = catalog.candidates(None, Shown::Own);
    candidates.retain(|candidate| wanted.contains(&*candidate.name) || may_have_bases(candidate));

    let mut found = catalog.decode(candidates);
    found.retain(|Found { class, .. }| {
        wanted.contains(&*class.name) || class.bases.iter().any(|base| wanted.contains(&*base.class.name))
    });
    let enums = debug.map(|debug| debug.enums_named(wanted)).unwrap_or_default();
    Walk::new(catalog, Sight::Everything, StandardLibrary::Foreign).of_only(found, enums)
}
