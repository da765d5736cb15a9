//! Narrows a list of classes by their figures, their parts and their source.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use wildmatch::WildMatch;

use super::Catalog;
use super::catalog::{Found, Shown};
use crate::abi::graph::ClassDef;
use crate::base::limits;
use crate::names::{self, canonical};
use crate::symbols::query::{Query, split_qualifiers};

/// A class passes if it meets every condition that is set.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    pub min_size: Option<u64>,
    pub max_size: Option<u64>,
    pub min_padding: Option<u64>,
    /// A type that it holds in place, at any depth.
    pub contains: Option<String>,
    /// A type that it holds a pointer or a reference to, at any depth.
    pub points_to: Option<String>,
    /// A glob for the file that defines it.
    pub source: Option<String>,
}

impl Catalog {
    /// A class does not pass by a figure that is unknown.
    pub fn filtered(&self, mut classes: Vec<Found>, filter: &Filter) -> Vec<Found> {
        if filter.min_size.or(filter.max_size).is_some() {
            let sizes = filter.min_size.unwrap_or(0)..=filter.max_size.unwrap_or(u64::MAX);
            let has_such_size = |found: &Found| self.size_of(found).is_some_and(|size| sizes.contains(&size));
            classes = classes.into_par_iter().filter(has_such_size).collect();
        }
        if let Some(glob) = &filter.source {
            let glob = WildMatch::new(glob.trim_start_matches("./"));
            let is_from_there =
                |found: &Found| found.class.source().is_some_and(|source| matches_an_end(&glob, &source.file));
            classes = classes.into_par_iter().filter(is_from_there).collect();
        }
        for (typed, holding) in [(&filter.contains, Holding::InPlace), (&filter.points_to, Holding::ByPointer)] {
            if let Some(mut search) = typed.as_ref().map(|typed| PartSearch::new(self, typed, holding)) {
                classes.retain(|found| search.is_within(&found.class));
            }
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

#[derive(Clone, Copy)]
enum Holding {
    InPlace,
    ByPointer,
}

/// The search for one type among bases and members.
struct PartSearch {
    holding: Holding,
    /// The type with its qualifiers, which the query leaves out.
    spelling: String,
    query: Query,
    /// The classes that the query means as a `CLASS`, which may be by a typedef.
    classes: FxHashSet<Arc<str>>,
    /// By the address of a definition, which the catalog keeps alive.
    known: FxHashMap<usize, bool>,
}

impl PartSearch {
    fn new(catalog: &Catalog, typed: &str, holding: Holding) -> Self {
        let query = Query::parse(typed);
        let meant = if query.is_glob() { Vec::new() } else { catalog.select(typed, Shown::All).unwrap_or_default() };
        Self {
            holding,
            spelling: canonical(typed.trim()),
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
        let holds = match self.holding {
            Holding::InPlace => {
                inner.any(|part| self.is_spelled(&part.name) || self.is_within(part)) || self.spells_it(class)
            }
            Holding::ByPointer => {
                self.points_to_it(class) || self.is_owned_by(&class.name, 0) || inner.any(|part| self.is_within(part))
            }
        };
        self.known.insert(Arc::as_ptr(class).addr(), holds);
        holds
    }

    fn points_to_it(&self, class: &ClassDef) -> bool {
        let elements = class.makeup().into_iter().flat_map(|makeup| &makeup.fields);
        let mut types = elements.map(|field| split_qualifiers(&field.element));
        types.any(|(name, [_, after])| after.contains(['*', '&']) && self.is_wanted(name))
    }

    /// A standard container or smart pointer points to its elements, though its members may only say that they are nodes.
    fn is_owned_by(&self, class: &str, depth: usize) -> bool {
        const ENDINGS: [&str; 6] = ["vector", "deque", "list", "map", "set", "_ptr"];
        let is_owner = depth > 0 || ENDINGS.iter().any(|ending| names::stem(class).ends_with(ending));
        let mut arguments = names::arguments(names::unqualified(class)).into_iter().map(|it| split_qualifiers(it).0);
        is_owner
            && depth < limits::TYPE_DEPTH
            && names::is_standard_library(class)
            && arguments.any(|argument| self.is_wanted(argument) || self.is_owned_by(argument, depth + 1))
    }

    /// A member that is no class counts by its type as declared, or by that of its elements.
    fn spells_it(&self, class: &ClassDef) -> bool {
        let declared = class.details().into_iter().flat_map(|details| &details.field_types);
        let mut elements = class.makeup().into_iter().flat_map(|makeup| &makeup.fields);
        // A pointer to a function ends in its parameters.
        let is_it = |name: &str| name == self.spelling || !name.ends_with(')') && self.is_spelled(name);
        declared.map(|ty| ty.type_name()).any(|name| is_it(&name)) || elements.any(|field| is_it(&field.element))
    }

    /// The `*` of `char*` is no wildcard, and a pointer to a class does not hold one.
    fn is_spelled(&self, type_name: &str) -> bool {
        // `Shape *` is a class to the query, but here it asks for the pointer.
        let asks_for_pointer = self.spelling.ends_with(['*', '&']) && !self.query.is_glob();
        type_name == self.spelling || !asks_for_pointer && !type_name.ends_with(['*', '&']) && self.is_wanted(type_name)
    }
}
