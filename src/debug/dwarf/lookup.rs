//! Finds entries by tag, and the definitions that entries stand for.

use gimli::DwTag;
use rayon::prelude::*;

use super::scan::pass::Scanner;
use super::unit::Unit;
use super::{ClassId, Die, DieId, Dwarf, UnitId};
use crate::base::error::Parsed;
use crate::debug::definitions::DebugInfo;
use crate::names;

impl Dwarf {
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

    pub(super) fn search_units<T: Send>(
        &self,
        mut counts: impl FnMut(&Unit) -> bool,
        tags: &[DwTag],
        visit: impl Fn(Die) -> Parsed<Option<T>> + Sync,
    ) -> Vec<T> {
        self.scan_all();
        let units: Vec<_> = self.unit_ids().filter(|id| counts(self.unit(*id))).collect();
        self.load_bodies(units.iter().copied());
        units
            .into_par_iter()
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
        let warn = |damage| {
            self.diagnostics.warn(&unit.file().path, format!("in the unit at {:#x}: {damage}", unit.header.start))
        };
        let offsets = self.body(unit).and_then(|body| scanner.search(unit, &body.bytes, tags));
        offsets
            .map_err(warn)
            .unwrap_or_default()
            .into_iter()
            .filter_map(|offset| self.die(DieId { unit: id, offset }).and_then(&visit).map_err(warn).ok()?)
            .collect()
    }

    /// The typedef that names an unnamed type.
    pub(super) fn alias_of(&self, ty: Die) -> Option<DieId> {
        let aliases = &ty.body.aliases;
        if let Ok(at) = aliases.binary_search_by_key(&ty.id.offset, |(ty, _)| *ty) {
            return Some(DieId { offset: aliases[at].1, ..ty.id });
        }
        let far = || {
            self.scan_all();
            let in_unit = |unit| self.unit(unit).notes.far_typedefs.iter().map(move |&offset| DieId { unit, offset });
            let unnamed = |typedef: DieId| {
                let ty = self.die(typedef).ok()?.ty().ok()??;
                let is_in_class =
                    |die: Die| die.declaration().and_then(Die::parent).ok().flatten().is_some_and(Die::is_class);
                // A typedef in a class, as in a trait, only mentions a type from outside.
                let is_named_by_it = || !self.die(typedef).is_ok_and(is_in_class) || is_in_class(ty);
                (ty.attribute(gimli::DW_AT_name).is_none() && is_named_by_it()).then_some((ty.id, typedef))
            };
            // Reversed, so that the first typedef of a type wins.
            self.unit_ids().flat_map(in_unit).rev().filter_map(unnamed).collect()
        };
        ty.unit.facts.is_shared.then(|| self.far_aliases.get_or_init(far).get(&ty.id).copied())?
    }
}
