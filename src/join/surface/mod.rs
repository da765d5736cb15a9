//! Reads what a binary promises its clients: its exports, and the types that they lead to.

mod declarations;
mod exports;
mod linkage;
mod namesakes;
mod shape;
mod sight;
mod special;
mod walk;

use std::collections::BTreeSet;

pub use linkage::read_linkage;
use sight::Sight;
use walk::Walk;

use super::{Binary, Found, Shown};
use crate::error::{Error, ErrorKind, Result};
use crate::model::surface::{Selection, Surface, Type};
use crate::names::{self, query::Query};

/// A surface with what each query named, and the error for each that named nothing.
pub struct Selected {
    pub surface: Surface,
    pub selection: Vec<Selection>,
    pub misses: Vec<(String, Error)>,
}

impl Binary {
    pub(crate) fn surface(&self) -> Surface {
        let exports = exports::read(self);
        let walk = |sight| Walk::new(self, sight, exports.owns_standard_library).through(&exports, Vec::new());
        let surface = walk(Sight::Headers);
        // With no type in any header, the clients may well be compiled from the same source file.
        let is_headerless = surface.classes.is_empty() && surface.enums.is_empty();
        let hides_types = surface.types.values().any(|ty| *ty == Type::Private);
        if is_headerless && hides_types { walk(Sight::Doubtful) } else { surface }
    }

    /// The surface with the classes that the queries name, whether clients see them or not.
    pub(crate) fn surface_with(&self, queries: &[String]) -> Result<Selected> {
        let (mut named, mut selection, mut misses) = (Vec::new(), Vec::new(), Vec::new());
        for query in queries {
            let found = match self.select_own(query) {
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
        let exports = exports::read(self);
        let names_standard = named.iter().any(|found| names::is_standard_library(&found.class.name));
        let walk = Walk::new(self, Sight::Everything, names_standard || exports.owns_standard_library);
        Ok(Selected { surface: walk.through(&exports, named), selection, misses })
    }

    /// As [`Self::select`], but a glob leaves out the classes of the system's headers, unless it asks for `std::`.
    pub(crate) fn select_own(&self, typed: &str) -> Result<Vec<Found>> {
        let query = Query::parse(typed);
        if !query.is_glob() || names::is_standard_library(query.text()) {
            return self.select(typed, Shown::Named);
        }
        let found = self.select(typed, Shown::Own)?;
        let is_own = |found: &&Found| !found.class.source().is_some_and(sight::is_system_header);
        let own: Vec<_> = found.iter().filter(is_own).cloned().collect();
        Ok(if own.is_empty() { found } else { own })
    }

    /// How the binary sees some classes and enums of a library: its definitions of them, and its subclasses.
    pub(crate) fn view_of(&self, wanted: &BTreeSet<&str>) -> Surface {
        let is_wanted = |name: &str| wanted.contains(name);
        let mut candidates = self.candidates(None, Shown::Own);
        candidates.retain(|candidate| is_wanted(&candidate.name) || self.may_have_bases(candidate));
        let mut found = self.decode(candidates);
        found.retain(|found| {
            is_wanted(&found.class.name) || found.class.bases.iter().any(|base| is_wanted(&base.class.name))
        });
        Walk::new(self, Sight::Everything, false).of_only(found, declarations::enums_named(self, wanted))
    }

    pub(crate) fn has_dwarf(&self) -> bool {
        self.own().dwarf().is_some()
    }
}
