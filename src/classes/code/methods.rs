//! The functions that symbols place in each class, and the classes that only those name.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::seam::ClassSource;
use crate::base::limits;
use crate::classes::{Catalog, Found, Shown};
use crate::loader::{SymbolId, SymbolKind};
use crate::model::FactSources;
use crate::names;
use crate::symbols::query::Query;
use crate::symbols::{self, MemberFunction};

type ByScope = FxHashMap<Arc<str>, Vec<SymbolId>>;

#[derive(Default)]
pub struct MethodIndex {
    all: OnceLock<ByScope>,
    /// A few classes are quicker to search for than all symbols are to read.
    searches: AtomicUsize,
}

impl Catalog {
    /// The functions that pass a sieve, by the name of their class or namespace.
    fn functions_by_scope(&self, sieve: impl Fn(&str) -> bool) -> ByScope {
        let mut by_key = FxHashMap::<_, Vec<_>>::default();
        for (id, symbol) in self.program.own().image.symbols() {
            // A clone, such as `.isra.0` or `.cold`, takes other arguments than its name says.
            let is_whole_function = symbol.defined && symbol.kind == SymbolKind::Function && !symbol.name.contains('.');
            if is_whole_function && sieve(&symbol.name) {
                MemberFunction::scope(&symbol.name)
                    .into_iter()
                    .for_each(|scope| by_key.entry(scope).or_default().push(id));
            }
        }
        let mut by_name = ByScope::default();
        for (scope, functions) in by_key {
            by_name.entry(scope.name().into()).or_default().extend(functions);
        }
        by_name.values_mut().for_each(|functions| functions.sort_unstable());
        by_name
    }

    fn all_functions_by_scope(&self) -> &ByScope {
        self.methods.all.get_or_init(|| self.functions_by_scope(|_| true))
    }

    pub(in crate::classes) fn methods_of(&self, class: &str) -> Vec<SymbolId> {
        let is_early = self.methods.searches.fetch_add(1, Ordering::Relaxed) < limits::METHOD_SEARCHES;
        let methods = match is_early && self.methods.all.get().is_none() {
            true => self.functions_by_scope(symbols::may_mention(names::stem(class))).remove(class),
            false => self.all_functions_by_scope().get(class).cloned(),
        };
        // Classes in the anonymous namespaces of two units have the same symbols.
        let file = |id: &SymbolId| &self.program.own().image.symbol(*id).file;
        let is_one_class =
            |all: &Vec<SymbolId>| !names::is_internal(class) || all.iter().all(|id| file(id) == file(&all[0]));
        methods.filter(is_one_class).unwrap_or_default()
    }

    /// The classes without tables or RTTI that a query fits, in a file without debug information.
    /// Only a constructor, a destructor or a `const` method tells a class from a namespace.
    pub fn classes_of_methods(&self, typed: &str, shown: Shown) -> Vec<Found> {
        if self.program.debug_info().is_some() || self.program.own().code().is_none() {
            return Vec::new();
        }
        let (query, image) = (Query::parse(typed), &self.program.own().image);
        let stem = (!query.is_glob()).then(|| query.stem());
        let few = stem.map(|stem| self.functions_by_scope(symbols::may_mention(stem)));
        let scopes = few.as_ref().unwrap_or_else(|| self.all_functions_by_scope());
        let traced: FxHashSet<_> =
            self.program.abi().traced(stem, None).into_iter().map(|traced| traced.name).collect();

        let is_class =
            |functions: &[SymbolId]| functions.iter().any(|id| MemberFunction::needs_object(&image.symbol(*id).name));
        let is_shown = |name: &str| match shown {
            Shown::Own => !names::is_standard_library(name) && !names::is_unnamed(name),
            Shown::Named => !names::is_unnamed(name),
            Shown::All => true,
        };
        let wanted = scopes.iter().filter(|(name, all)| is_shown(name) && !traced.contains(*name) && is_class(all));
        let fitting: Vec<_> = wanted.filter_map(|(name, _)| Some((query.fit(name)?, name))).collect();
        let best = fitting.iter().map(|(fit, _)| *fit).min();
        let mut names: Vec<_> =
            fitting.into_iter().filter(|(fit, _)| Some(*fit) == best).map(|(_, name)| name).collect();
        names.sort_unstable();
        let classes =
            names.into_iter().filter_map(|name| self.program.resolver.opaque(name, FactSources::ONLY_NAME).ok());
        classes.map(|class| Found { class, table: None, definition: None }).collect()
    }
}
