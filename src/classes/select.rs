//! Finds the classes that a `CLASS` argument means.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Catalog;
use super::catalog::{Candidate, Decoded, Found, Origin, Shown};
use crate::base::error::{Error, ErrorKind, Parsed, Result};
use crate::base::limits;
use crate::debug::definitions::{ClassId, TypeId, TypedefScope};
use crate::loader::Platform;
use crate::names::{self, printable};
use crate::symbols::query::{self, Fit, Query, best_by};

impl Catalog {
    /// `shown` limits only what a glob matches.
    pub fn select(&self, typed: &str, shown: Shown) -> Result<Vec<Found>> {
        let query = Query::parse(&printable(typed.as_bytes()));
        let mut found = self.select_by_name(&query, shown)?;
        // `T<1>` and `T<1L>` have one name, and so have two classes that differ in an ABI tag.
        if let Some(mangled) = query.mangled_type() {
            found.retain(|found| self.may_have_type(found, mangled));
        }
        if found.is_empty() { Err(self.no_such_class(&query)) } else { Ok(found) }
    }

    fn may_have_type(&self, found: &Found, mangled: &str) -> bool {
        if let Some(table) = found.table {
            return self.program.abi().mangled_type(table) == mangled;
        }
        let stated = self.program.debug_info().zip(found.definition).map(|(debug, class)| debug.mangled_types(class));
        let stated = stated.and_then(Parsed::ok).unwrap_or_default();
        stated.is_empty() || stated.iter().any(|own| own == mangled)
    }

    fn select_by_name(&self, query: &Query, shown: Shown) -> Result<Vec<Found>> {
        let damaged =
            |damage| Error::file(self.program.path(), format!("class {} cannot be read: {damage}", query.text()));
        if let Some(class) = self.quick_answer(query).filter(|_| query.mangled_type().is_none()) {
            return Ok(vec![self.found(class).map_err(damaged)?]);
        }

        let (fit, mut candidates) = self.best_candidates(query, shown);
        let is_exact = self.weigh_rust(query, shown, fit, &mut candidates) == Some(Fit::Exact);
        if candidates.is_empty() && query.may_be_name() {
            candidates = self.instances_spelled(query);
        }
        if !is_exact && !query.is_glob() {
            if let Some(typedefs) = self.typedefs_that_beat(fit, query) {
                self.refuse_ambiguity(
                    query,
                    typedefs.iter().map(|(name, _)| names::without_inline_namespaces(name, &[])),
                )?;
                return self.behind_typedefs(typedefs).map_err(damaged);
            }
            if let Some(class) = names::standard_typedef(query.text()).filter(|_| candidates.is_empty()) {
                return self.select(&class, shown);
            }
            self.refuse_ambiguity(query, candidates.iter().map(|candidate| self.name_in_source(candidate)))?;
        }

        if let [Candidate { origin: Origin::Definition(only), .. }] = candidates[..] {
            return Ok(vec![self.found(only).map_err(damaged)?]);
        }
        match self.decode_all(candidates) {
            Decoded { found, .. } if !found.is_empty() => Ok(found),
            Decoded { has_skipped: true, .. } => Err(damaged("see the warning".into())),
            _ => Err(self.no_such_class(query)),
        }
    }

    /// A glob that is also the name of a class means that class, so the others need not be read.
    fn best_candidates(&self, query: &Query, shown: Shown) -> (Option<Fit>, Vec<Candidate>) {
        let best_of = |candidates: Vec<_>| best_by(candidates, |candidate| self.fit(query, candidate));
        let by_stem = query.may_be_name().then(|| best_of(self.candidates(Some(query.stem()), Shown::All)));
        by_stem.filter(|(fit, _)| !query.is_glob() || *fit == Some(Fit::Exact)).unwrap_or_else(|| {
            let pool = &self.class_names[shown as usize];
            best_of(pool.likely(query, || self.candidates(None, shown), |candidate| &candidate.name))
        })
    }

    /// An inline namespace hides no class, though an exact name still wins.
    fn fit(&self, query: &Query, candidate: &Candidate) -> Option<Fit> {
        match query.fit(&candidate.name) {
            None | Some(Fit::Partial) if !query.is_glob() => {
                let in_source = query.fit(&self.name_in_source(candidate)).map(|fit| fit.max(Fit::Template));
                in_source.or(query.fit(&candidate.name))
            }
            fit => fit,
        }
    }

    fn name_in_source(&self, candidate: &Candidate) -> String {
        let inline = match (candidate.origin, self.program.debug_info()) {
            (Origin::Definition(class), Some(debug)) => debug.inline_namespaces(class),
            _ => Vec::new(),
        };
        names::without_inline_namespaces(&candidate.name, &inline)
    }

    /// libstdc++ has its strings and streams twice, and a unit's typedef names only those of its own ABI.
    fn twins_in_other_abi(&self, class: &Candidate) -> Vec<Candidate> {
        if !names::is_standard_library(&class.name) {
            return Vec::new();
        }
        let mut twins = self.candidates(Some(names::stem(&class.name)), Shown::All);
        twins.retain(|twin| twin.name != class.name && self.name_in_source(twin) == self.name_in_source(class));
        twins
    }

    /// The names of Rust's classes: all, or those with one bare identifier.
    pub fn rust_candidates(&self, stem: Option<&str>, shown: Shown) -> Vec<Candidate> {
        let Some(debug) = self.program.debug_info() else { return Vec::new() };
        let named = |class| {
            let name = debug.class_name(class).map_err(|damage| self.warn_of("of Rust", &damage)).ok()?;
            let is_hidden =
                shown < Shown::All && name.contains('{') || shown == Shown::Own && names::is_rust_library(&name);
            (!is_hidden).then_some(Candidate { name, origin: Origin::Definition(class) })
        };
        debug.rust_classes(stem).into_iter().filter_map(named).collect()
    }

    /// Rust's classes answer where they fit better than those of C++, and join them for an exact name or `--all`.
    /// Gives the best fit of both.
    fn weigh_rust(
        &self,
        query: &Query,
        shown: Shown,
        fit: Option<Fit>,
        candidates: &mut Vec<Candidate>,
    ) -> Option<Fit> {
        let pool = match query.is_glob() {
            true => self.rust_candidates(None, shown),
            false => self.rust_candidates(Some(query.stem()), Shown::All),
        };
        let (Some(rust_fit), rust) = best_by(pool, |candidate| query.fit(&candidate.name)) else { return fit };
        let shows_both = rust_fit == Fit::Exact || rust_fit == Fit::Glob && shown == Shown::All;
        match fit {
            Some(fit) if fit == rust_fit && shows_both => candidates.extend(rust),
            Some(fit) if fit <= rust_fit => return Some(fit),
            _ => *candidates = rust,
        }
        Some(rust_fit)
    }

    /// In a large file the first definition answers a name that, by the one-definition rule, only one class has.
    fn quick_answer(&self, query: &Query) -> Option<ClassId> {
        let debug = self.program.debug_info()?;
        let is_worthwhile = !self.program.full_scan && debug.size() > limits::LARGE_DEBUG_BYTES;
        let names_one_class = query.may_be_name() && !names::is_internal(query.text());
        if is_worthwhile && names_one_class { debug.first_named(query.text()) } else { None }
    }

    /// A typedef wins over classes that fit loosely only if it fits exactly.
    fn typedefs_that_beat(&self, class_fit: Option<Fit>, query: &Query) -> Option<Vec<(Arc<str>, TypeId)>> {
        let must_be_global = class_fit.is_some() && names::scopes(query.text()).len() == 1;
        let scope = if must_be_global { TypedefScope::Global } else { TypedefScope::Any };
        let typedefs = self.program.debug_info()?.typedefs_named(query.stem(), scope);
        let fit_of = |name: &str| {
            query.fit(name).into_iter().chain(query.fit(&names::without_inline_namespaces(name, &[]))).min()
        };
        let (fit, typedefs) = best_by(typedefs, |(name, _)| fit_of(name));
        (fit? == Fit::Exact || class_fit.is_none()).then_some(typedefs)
    }

    fn behind_typedefs(&self, typedefs: Vec<(Arc<str>, TypeId)>) -> Parsed<Vec<Found>> {
        let Some(debug) = self.program.debug_info() else { return Ok(Vec::new()) };
        let (mut defined, mut declared) = (BTreeSet::new(), BTreeMap::new());
        for (_, ty) in typedefs {
            match debug.definition_of(ty)? {
                Some(class) => _ = defined.insert(class),
                None => _ = declared.insert(debug.type_name(ty)?, ty),
            }
        }
        let candidate = |class| Ok(Candidate { name: debug.class_name(class)?, origin: Origin::Definition(class) });
        let mut candidates: Vec<_> = defined.into_iter().map(candidate).collect::<Parsed<_>>()?;
        candidates.extend(candidates.iter().flat_map(|class| self.twins_in_other_abi(class)).collect::<Vec<_>>());
        let mut found = self.decode(candidates);
        for (name, ty) in declared {
            let table = self
                .program
                .abi()
                .tables_with_stem(names::stem(&name))
                .iter()
                .find(|(own, _)| **own == *name)
                .map(|(_, table)| *table);
            found.push(Found { class: self.program.resolver.of_type(ty)?, table, definition: None });
        }
        if found.is_empty() { Err("see the warning".into()) } else { Ok(found) }
    }

    /// The typedefs outside classes and functions, each with the name of its class.
    pub fn namespace_typedefs(&self) -> Vec<(String, String)> {
        let Some(debug) = self.program.debug_info() else { return Vec::new() };
        let named = |(name, ty): (Arc<str>, TypeId)| Some((name.to_string(), debug.type_name(ty).ok()?.to_string()));
        debug.namespace_typedefs().into_iter().filter_map(named).collect()
    }

    /// All instantiations of one template are one answer. Classes in different scopes are not.
    fn refuse_ambiguity(&self, query: &Query, names: impl Iterator<Item = String>) -> Result<()> {
        let meanings: BTreeSet<_> = names.map(|name| query::template_of(&name)).collect();
        if meanings.len() < 2 {
            return Ok(());
        }
        let mut listed: Vec<_> = meanings.iter().take(limits::NAMES_LISTED).cloned().collect();
        if meanings.len() > limits::NAMES_LISTED {
            listed.push(format!("and {} more", meanings.len() - limits::NAMES_LISTED));
        }
        let cause = format!("{} is ambiguous; name one of these, or all with '*::{}':", query.text(), query.stem());
        Err(Error::new(ErrorKind::Ambiguous, self.program.path(), cause).listing(listed))
    }

    fn no_such_class(&self, query: &Query) -> Error {
        let verb = if query.is_glob() { "matches" } else { "is named" };
        let miss = |advice| {
            Error::new(
                ErrorKind::NoSuchClass,
                self.program.path(),
                format!("no class {verb} {}; {advice}", query.shown()),
            )
        };
        if self.misses.fetch_add(1, Ordering::Relaxed) >= limits::MISSES_ADVISED {
            return miss("ask for it alone to see similar names".to_owned());
        }
        self.program.hint_at_unused_headers();
        if let Some(error) = self.only_declared(query) {
            return error;
        }
        if self.program.debug_info().is_some_and(|debug| debug.has_objective_c_class(query.text())) {
            return miss("the class of Objective-C with that name is laid out only when the program starts".to_owned());
        }
        let mut all = self.candidates(None, Shown::Named);
        all.extend(self.rust_candidates(None, Shown::Named));
        let stems: BTreeSet<_> = all.iter().map(|candidate| names::stem(&candidate.name)).collect();
        let close = query::closest(query.stem(), stems);
        let named = |stem: &str| {
            let names = all
                .iter()
                .map(|candidate| &candidate.name)
                .filter(|name| name.contains(stem) && names::stem(name) == stem);
            // The template is there, so only its arguments can be wrong.
            let has_arguments = stem == query.stem() && query.text().contains('<');
            let names: BTreeSet<_> =
                names.map(|name| if has_arguments { name.to_string() } else { query::template_of(name) }).collect();
            names.into_iter().take(3)
        };
        let suggestions: Vec<_> = close.into_iter().flat_map(named).take(5).collect();
        let advice = match &suggestions[..] {
            _ if all.is_empty() => return self.no_classes(),
            [] if self.program.debug_info().is_none() => {
                "without debug information only classes with a vtable or typeinfo are found".to_owned()
            }
            [] => {
                "compilers leave out a class that the code does not use; leave out CLASS to list those that are there"
                    .to_owned()
            }
            _ => format!("did you mean {}?", suggestions.join(", or ")),
        };
        miss(advice)
    }

    fn only_declared(&self, query: &Query) -> Option<Error> {
        let declared = self.program.debug_info()?.declared_classes(query.stem());
        let (name, compiler) = query.best(declared, |(name, _)| name).into_iter().next()?;
        let flag = compiler.flag_for_whole_classes();
        let cause = format!(
            "the file only declares class {name}; ask the binary that defines it, or if its definition was included, rebuild with {flag}"
        );
        Some(Error::new(ErrorKind::NoSuchClass, self.program.path(), cause))
    }

    /// The error for a file in which no class at all was found.
    pub fn no_classes(&self) -> Error {
        match self.program.diagnostics().warnings().is_empty() {
            true => Error::new(
                ErrorKind::NoSuchClass,
                self.program.path(),
                format!("no classes found: {}", self.why_no_classes()),
            ),
            false => Error::file(self.program.path(), "no class can be read; see the warnings"),
        }
    }

    fn why_no_classes(&self) -> String {
        let advice = match self.program.own().image.machine.platform {
            _ if self.program.debug_info().is_some() => {
                return "its debug information describes no class, as with -g1 or -gline-tables-only; rebuild with -g"
                    .into();
            }
            Platform::SystemV => "rebuild with -g, or give its debug file".to_owned(),
            _ => self.program.way_to_debug_info(),
        };
        format!("it has no debug information, no vtable symbols and no RTTI; {advice}")
    }
}
