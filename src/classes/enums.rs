//! Finds enums by name.

use std::sync::Arc;

use super::Catalog;
use super::catalog::Shown;
use crate::base::error::Parsed;
use crate::debug::definitions::{DebugInfo, TypeId};
use crate::model::Enumeration;
use crate::names::{self, printable};
use crate::symbols::query::Query;

impl Catalog {
    /// Of the enums that are wanted, each definition and declaration of those whose names fit best.
    pub fn enums_fitting(&self, query: &Query, is_wanted: impl Fn(&str, TypeId) -> bool) -> Vec<(Arc<str>, TypeId)> {
        let Some(debug) = self.program.debug_info() else { return Vec::new() };
        let mut pool = match query.is_glob() {
            true => self.enum_names.likely(query, || debug.enums(&|_| true), |(name, _)| name),
            false => debug.enums(&|identifier| identifier == query.stem()),
        };
        pool.retain(|(name, ty)| query.fit(name).is_some() && is_wanted(name, *ty));
        query.best(pool, |(name, _)| name)
    }

    /// Those that fit best, by name. `shown` limits only what a glob matches.
    pub fn select_enums(&self, typed: &str, shown: Shown) -> Vec<Enumeration> {
        let Some(debug) = self.program.debug_info() else { return Vec::new() };
        let keywords = ["enum class ", "enum struct ", "enum "];
        let typed = keywords.iter().find_map(|keyword| typed.trim().strip_prefix(keyword)).unwrap_or(typed);
        let query = Query::parse(&printable(typed.as_bytes()));

        let is_shown = |name: &str, _| !query.is_glob() || shown > Shown::Own || !names::is_standard_library(name);
        let read = |(name, ty): (Arc<str>, TypeId)| {
            let warn = |damage| {
                self.program.diagnostics().warn(self.program.path(), format!("enum {name} is skipped: {damage}"))
            };
            enumeration(debug, &name, ty).map_err(warn).ok()
        };
        let mut found: Vec<_> = self.enums_fitting(&query, is_shown).into_iter().filter_map(read).collect();

        // Each unit repeats a definition, and a declaration adds nothing to one.
        found.sort_by_cached_key(|found| (found.name.clone(), found.enumerators.is_none(), found.source.clone()));
        found.dedup_by(|next, kept| {
            next.name == kept.name
                && (next.enumerators.is_none() || (next.size, &next.enumerators) == (kept.size, &kept.enumerators))
        });
        found
    }
}

fn enumeration(debug: &dyn DebugInfo, name: &str, ty: TypeId) -> Parsed<Enumeration> {
    let read = debug.read_enum(ty)?;
    let underlying = read.underlying.map(|ty| debug.spelling(ty)).transpose()?;
    Ok(read.named(name, underlying))
}
