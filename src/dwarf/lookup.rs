//! Finds definitions by name, and entries by tag.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use gimli::DwTag;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::index::StemKey;
use super::scan::Scanner;
use super::unit::Unit;
use super::{ClassId, Die, DieId, Dwarf, UnitId};
use crate::definitions::{DebugInfo, TypeId};
use crate::diagnostics::lock;
use crate::error::Parsed;
use crate::{limits, names};

/// The definitions that have been named so far.
#[derive(Default)]
pub struct ByName {
    /// How many of each stem's definitions that is.
    named: FxHashMap<StemKey, usize>,
    first: FxHashMap<Arc<str>, ClassId>,
}

/// One search for a typedef is cheaper than an index of all, which only many searches pay for.
#[derive(Default)]
pub struct TypedefIndex {
    searches: AtomicUsize,
    by_stem: OnceLock<FxHashMap<StemKey, Vec<DieId>>>,
}

impl Dwarf {
    /// The first definition of exactly this name. The scan goes no further than that.
    pub fn scan_for_name(&self, name: &str) -> Option<ClassId> {
        let stem = StemKey::of(names::stem(name));
        let mut known = lock(&self.by_name);
        while !known.first.contains_key(name) {
            let next = *known.named.entry(stem).or_default();
            let class = self.scan_until(|index| index.by_stem.get(&stem)?.get(next).copied())?;
            known.named.insert(stem, next + 1);
            if let Ok(name) = self.class_name(class) {
                known.first.entry(name).or_insert(class);
            }
        }
        known.first.get(name).copied()
    }

    /// The definition of a class that an entry defines or declares.
    pub fn class_behind(&self, die: Die) -> Parsed<Option<ClassId>> {
        if let Some(class) = die.class_id() {
            return Ok(Some(class));
        }
        let name = die.qualified_name()?;
        let is_visible = |class: &ClassId| {
            let unit = self.home(*class);
            unit == die.id.unit || die.unit.facts.is_shared || self.unit(unit).facts.is_shared
        };
        if !names::is_internal(&name) {
            return Ok(self.first_named(&name));
        }
        let has_name = |class: &ClassId| self.class_name(*class).is_ok_and(|own| own == name);
        Ok(self.with_stem(names::stem(&name)).into_iter().filter(is_visible).find(has_name))
    }

    /// Calls `visit` on each entry of C or C++ with one of the tags, in parallel, and keeps the results in file order.
    pub fn search<T: Send>(&self, tags: &[DwTag], visit: impl Fn(Die) -> Parsed<Option<T>> + Sync) -> Vec<T> {
        self.search_units(|unit| !unit.facts.is_foreign, tags, visit)
    }

    pub fn search_any_language<T: Send>(
        &self,
        tags: &[DwTag],
        visit: impl Fn(Die) -> Parsed<Option<T>> + Sync,
    ) -> Vec<T> {
        self.search_units(|_| true, tags, visit)
    }

    fn search_units<T: Send>(
        &self,
        counts: fn(&Unit) -> bool,
        tags: &[DwTag],
        visit: impl Fn(Die) -> Parsed<Option<T>> + Sync,
    ) -> Vec<T> {
        self.scan_all();
        let units = (0..self.units.count() as u32).into_par_iter().map(UnitId).filter(|id| counts(self.unit(*id)));
        units
            .map_init(Scanner::default, |scanner, unit| self.search_unit(scanner, unit, tags, &visit))
            .flatten()
            .collect()
    }

    pub(super) fn search_unit<T>(
        &self,
        scanner: &mut Scanner,
        id: UnitId,
        tags: &[DwTag],
        visit: impl Fn(Die) -> Parsed<Option<T>>,
    ) -> Vec<T> {
        let unit = self.unit(id);
        let warn =
            |damage| self.diagnostics.warn(&unit.file().path, format!("in the unit at {:#x}: {damage}", unit.start));
        let offsets = scanner.search(unit, tags).map_err(warn).unwrap_or_default();
        offsets
            .into_iter()
            .filter_map(|offset| self.die(DieId { unit: id, offset }).and_then(&visit).map_err(warn).ok()?)
            .collect()
    }

    /// The typedefs with this identifier that lead to a class: their names, and those classes.
    pub fn class_typedefs(&self, stem: &str) -> Vec<(Arc<str>, TypeId)> {
        let leads_to_class = |typedef: Die| -> Parsed<_> {
            if typedef.name()?.is_none_or(|name| name != stem) {
                return Ok(None);
            }
            let class = typedef.unqualified()?.filter(|ty| ty.is_class());
            class.map(|class| Ok((typedef.qualified_name()?, class.id.into()))).transpose()
        };
        if self.typedefs.searches.fetch_add(1, Ordering::Relaxed) < limits::TYPEDEF_SEARCHES {
            return self.search(&[gimli::DW_TAG_typedef], leads_to_class);
        }
        let likely = self.typedefs_by_stem().get(&StemKey::of(stem)).into_iter().flatten();
        likely.filter_map(|id| self.die(*id).and_then(leads_to_class).ok()?).collect()
    }

    /// The typedefs outside classes and functions that lead to a class.
    pub fn outer_typedefs(&self) -> Vec<(Arc<str>, TypeId)> {
        let mut found = self.search(&[gimli::DW_TAG_typedef], |typedef| {
            let is_outer = typedef.parent()?.is_none_or(|parent| parent.tag() == gimli::DW_TAG_namespace);
            let class = if is_outer { typedef.unqualified()?.filter(|ty| ty.is_class()) } else { None };
            class.map(|class| Ok((typedef.qualified_name()?, class.id.into()))).transpose()
        });
        found.sort();
        found.dedup_by(|a, b| a.0 == b.0);
        found
    }

    fn typedefs_by_stem(&self) -> &FxHashMap<StemKey, Vec<DieId>> {
        if let Some(known) = self.typedefs.by_stem.get() {
            return known;
        }
        // Not within `get_or_init`, since a worker that waits for the search may take up another lookup.
        let mut by_stem = FxHashMap::<_, Vec<_>>::default();
        let keyed = |typedef: Die| Ok(typedef.name()?.map(|name| (StemKey::of(&name), typedef.id)));
        for (key, id) in self.search(&[gimli::DW_TAG_typedef], keyed) {
            by_stem.entry(key).or_default().push(id);
        }
        self.typedefs.by_stem.get_or_init(|| by_stem)
    }

    /// The typedef that names an unnamed type.
    pub(super) fn alias_of(&self, ty: Die) -> Option<DieId> {
        let aliases = &ty.unit.aliases;
        if let Ok(at) = aliases.binary_search_by_key(&ty.id.offset, |(ty, _)| *ty) {
            return Some(DieId { offset: aliases[at].1, ..ty.id });
        }
        let far = || {
            self.scan_all();
            let typedefs = lock(&self.index).far_typedefs.clone();
            let unnamed = |typedef: DieId| {
                let ty = self.die(typedef).ok()?.ty().ok()??;
                ty.attribute(gimli::DW_AT_name).is_none().then_some((ty.id, typedef))
            };
            // Reversed, so that the first typedef of a type wins.
            typedefs.into_iter().rev().filter_map(unnamed).collect()
        };
        ty.unit.facts.is_shared.then(|| self.far_aliases.get_or_init(far).get(&ty.id).copied())?
    }
}
