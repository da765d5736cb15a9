//! Narrows a list of classes by their figures, their parts and their source.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use wildmatch::WildMatch;

use super::Catalog;
use super::catalog::{Found, Shown};
use crate::abi::graph::ClassDef;
use crate::symbols::query::Query;

/// A class passes if it meets every condition that is set.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    pub min_size: Option<u64>,
    pub min_padding: Option<u64>,
    /// A type that it holds in place, at any depth.
    pub contains: Option<String>,
    /// A glob for the file that defines it.
    pub source: Option<String>,
}

impl Catalog {
    /// A class does not pass by a figure that is unknown.
    pub fn filtered(&self, mut classes: Vec<Found>, filter: &Filter) -> Vec<Found> {
        if filter.min_size.is_some() {
            classes = classes.into_par_iter().filter(|found| self.size_of(found) >= filter.min_size).collect();
        }
        if let Some(glob) = &filter.source {
            let glob = WildMatch::new(glob.trim_start_matches("./"));
            let is_from_there =
                |found: &Found| found.class.source().is_some_and(|source| matches_an_end(&glob, &source.file));
            classes = classes.into_par_iter().filter(is_from_there).collect();
        }
        if let Some(typed) = &filter.contains {
            let mut search = PartSearch::new(self, typed);
            classes.retain(|found| search.is_within(&found.class));
        }
        if filter.min_padding.is_some() {
            let padding = |found: &Found| self.summarise(found)?.padding_bytes;
            classes = classes.into_par_iter().filter(|found| padding(found) >= filter.min_padding).collect();
        }
        classes
    }
}

/// The compiler's path starts in a folder of the build, which the user need not know.
fn matches_an_end(glob: &WildMatch, path: &str) -> bool {
    glob.matches(path) || path.match_indices(['/', '\\']).any(|(at, _)| glob.matches(&path[at + 1..]))
}

/// The search for one type among bases and members.
struct PartSearch {
    query: Query,
    /// The classes that the query means as a `CLASS`, which may be by a typedef.
    classes: FxHashSet<Arc<str>>,
    /// By the address of a definition, which the catalog keeps alive.
    known: FxHashMap<usize, bool>,
}

impl PartSearch {
    fn new(catalog: &Catalog, typed: &str) -> Self {
        let query = Query::parse(typed);
        let meant = if query.is_glob() { Vec::new() } else { catalog.select(typed, Shown::All).unwrap_or_default() };
        Self {
            query,
            classes: meant.into_iter().map(|found| found.class.name.clone()).collect(),
            known: FxHashMap::default(),
        }
    }

    fn is_wanted(&self, name: &str) -> bool {
        self.classes.contains(name) || self.query.fit(name).is_some()
    }

    /// The depth is bounded where classes are built.
    fn is_within(&mut self, class: &Arc<ClassDef>) -> bool {
        if let Some(known) = self.known.get(&Arc::as_ptr(class).addr()) {
            return *known;
        }
        let mut inner =
            class.bases.iter().map(|base| &base.class).chain(class.fields.iter().filter_map(|field| field.class()));
        let holds = inner.any(|part| self.is_wanted(&part.name) || self.is_within(part)) || self.spells_it(class);
        self.known.insert(Arc::as_ptr(class).addr(), holds);
        holds
    }

    /// A member that is no class counts by its type as declared, or by that of its elements.
    fn spells_it(&self, class: &ClassDef) -> bool {
        let declared = class.details().into_iter().flat_map(|details| &details.field_types);
        let mut elements = class.makeup().into_iter().flat_map(|makeup| &makeup.fields);
        declared.map(|ty| ty.type_name()).any(|name| self.is_spelled(&name))
            || elements.any(|field| self.is_spelled(&field.element))
    }

    /// The `*` of `char*` is no wildcard, and a pointer to a class does not hold one.
    fn is_spelled(&self, type_name: &str) -> bool {
        type_name == self.query.text() || !type_name.ends_with(['*', '&', ')']) && self.is_wanted(type_name)
    }
}
