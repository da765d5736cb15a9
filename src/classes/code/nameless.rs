//! The classes that only their code shows: those of vtables that have neither RTTI nor a symbol.

use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::abi::seam::TableId;
use crate::base::diagnostics::lock;
use crate::base::limits;
use crate::classes::{Catalog, Found};
use crate::code::{ClassCode, ClassSketch, Code};
use crate::loader::Address;
use crate::model::{Abi, Base, Class, Provenance};
use crate::symbols::query::Query;

#[derive(Default)]
pub struct NamelessTables {
    by_address_point: OnceLock<FxHashMap<Address, TableId>>,
    nearest_bases: Mutex<FxHashMap<TableId, Option<TableId>>>,
}

impl Catalog {
    pub(super) fn found_with_table(&self, table: TableId) -> Option<Found> {
        Some(Found { class: self.program.abi().class_of_table(table).ok()?, table: Some(table), definition: None })
    }

    /// Those that a query fits. One that is asked for by its name needs no further proof.
    pub(super) fn nameless_classes(&self, query: &Query, code: Code) -> Vec<Found> {
        let all = self.program.abi().nameless_tables();
        let fitting: Vec<_> = all.iter().filter(|table| query.fit(&table.name).is_some()).collect();
        if fitting.is_empty() || !query.is_glob() {
            return fitting.into_iter().filter_map(|table| self.found_with_table(table.id)).collect();
        }

        // Where most are seen in use, the file was built without RTTI, and Itanium's two zeros are proof enough.
        let is_used: FxHashMap<_, _> =
            all.par_iter().map(|table| (table.id, code.is_stored_as_vptr(table.start, table.address_point))).collect();
        let used = is_used.values().filter(|is_used| **is_used).count();
        let are_all_tables = self.program.abi().kind() == Abi::Itanium && 4 * used > 3 * all.len();
        let proven = fitting.into_par_iter().filter(|table| are_all_tables || is_used[&table.id]);
        proven.filter_map(|table| self.found_with_table(table.id)).collect()
    }

    fn nameless_by_address_point(&self) -> &FxHashMap<Address, TableId> {
        let index =
            || self.program.abi().nameless_tables().into_iter().map(|table| (table.address_point, table.id)).collect();
        self.nameless.by_address_point.get_or_init(index)
    }

    pub(super) fn outline_of_table(&self, table: TableId) -> Option<ClassSketch> {
        Some(self.outline(&self.build(&self.found_with_table(table)?).ok()?))
    }

    /// Of the tables that an object's vptr holds just before its own, the longest that is no longer than that.
    fn nearest_base(&self, table: TableId, code: Code) -> Option<TableId> {
        if let Some(known) = lock(&self.nameless.nearest_bases).get(&table) {
            return *known;
        }
        let slots = |outline: &ClassSketch| outline.tables.first().map_or(0, |first| first.slots.len());
        let nearest = self.outline_of_table(table).and_then(|own| {
            let mut points = ClassCode::new(code, &own).tables_of_bases();
            points.sort_unstable();
            points.dedup();
            let bases = points.iter().filter_map(|point| self.nameless_by_address_point().get(point).copied());
            let measured = bases.filter_map(|base| Some((slots(&self.outline_of_table(base)?), base)));
            measured.filter(|(length, base)| *length <= slots(&own) && *base != table).max().map(|(_, base)| base)
        });
        lock(&self.nameless.nearest_bases).insert(table, nearest);
        nearest
    }

    /// The primary bases of a class without a name, nearest first. An optimiser may have left out some between them.
    pub(super) fn inferred_bases(&self, found: &Found, outline: &ClassSketch, code: Code) -> Vec<Found> {
        let is_nameless =
            |first: &crate::code::VtableOutline| self.nameless_by_address_point().contains_key(&first.address_point);
        let Some(table) =
            found.table.filter(|_| !found.class.sources.has_bases() && outline.tables.first().is_some_and(is_nameless))
        else {
            return Vec::new();
        };
        let chain = std::iter::successors(self.nearest_base(table, code), |base| self.nearest_base(*base, code));
        let chain: Vec<_> = chain.take(limits::INFERRED_BASES + 1).collect();
        // One that long goes round in a circle.
        if chain.len() > limits::INFERRED_BASES {
            Vec::new()
        } else {
            chain.into_iter().map_while(|base| self.found_with_table(base)).collect()
        }
    }
}

/// Gives a class a chain of primary bases, nearest first.
pub fn add_bases(class: &mut Class, chain: &[Found]) {
    for (index, found) in chain.iter().enumerate() {
        class.bases.push(Base {
            name: found.class.name.to_string(),
            offset: Some(0),
            is_virtual: false,
            offset_source: Some(Provenance::Inferred),
            size: None,
            primary: true,
            evidence: found.class.sources,
            parent: index.checked_sub(1),
            direct_bases: Vec::from_iter((index + 1 < chain.len()).then_some(index + 1)),
        });
    }
    class.direct_bases.push(0);
    class.vptrs.iter_mut().filter(|vptr| vptr.offset == 0).for_each(|vptr| vptr.base = chain.len().checked_sub(1));
    if let Some(first) = class.vtable.iter_mut().flat_map(|vtable| &mut vtable.tables).next() {
        first.classes = [&class.name].into_iter().chain(class.bases.iter().map(|base| &base.name)).cloned().collect();
    }
}
