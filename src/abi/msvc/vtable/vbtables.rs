//! Finds and reads vbtables. An entry has 32 bits, and counts from the vbptr.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::MicrosoftTables;
use super::naming::table_named;
use super::placed::path_to;
use crate::abi::graph::{ClassDef, Object};
use crate::abi::msvc::layout::{PointerPath, facts, has_own_vbptr};
use crate::loader::SymbolId;
use crate::model::{Vbptr, VbtableEntry};
use crate::symbols::msvc::PointerKind;

pub const ENTRY_BYTES: u64 = 4;

impl MicrosoftTables<'_> {
    fn vbtable(&self, class: &ClassDef, path: &PointerPath) -> Option<SymbolId> {
        table_named(self.image, self.tables_of(class)?.vbtables.iter().copied(), &path.names)
    }

    fn entry(&self, table: SymbolId, index: usize) -> Option<i64> {
        self.image.int(self.image.symbol(table).address?.plus(index as i64 * ENTRY_BYTES as i64), ENTRY_BYTES)
    }

    /// The table of the class's own vbptr, or of the one that it shares, lists all its virtual bases.
    pub(super) fn read_virtual_offsets(&self, class: &Arc<ClassDef>) -> Option<FxHashMap<Arc<str>, u64>> {
        let vbptr = facts(class).vbptr?;
        let (mut introducer, mut start) = (class, 0);
        while let Some((offset, base)) = introducer.non_virtual_bases().find(|(_, base)| facts(base).vbptr.is_some()) {
            (introducer, start) = (base, start + offset);
        }
        let paths = self.layouts.paths(class, PointerKind::Vbptr);
        let table = self.vbtable(class, paths.iter().find(|path| path.root.is_none() && path.offset == start)?)?;

        let offset = |(name, index): &(Arc<str>, usize)| {
            let offset = vbptr.checked_add_signed(self.entry(table, *index)?)?;
            // A table that leads out of the object is that of another definition.
            (offset > vbptr && Some(offset) <= class.size).then(|| (name.clone(), offset))
        };
        facts(class).vbtable.iter().map(offset).collect()
    }

    /// By offset. Those in a virtual base that could not be placed are left out.
    pub(super) fn vbptrs(&self, object: &Object) -> Vec<Vbptr> {
        let introducers = (0..object.subobjects.len()).filter(|index| has_own_vbptr(&object.subobjects[*index].class));
        let mut vbptrs: Vec<_> = introducers.filter_map(|index| self.vbptr(object, index)).collect();
        vbptrs.sort_by_key(|vbptr| vbptr.offset);
        vbptrs
    }

    fn vbptr(&self, object: &Object, introducer: usize) -> Option<Vbptr> {
        let (class, part) = (object.class(), &object.subobjects[introducer]);
        let offset = part.offset?.checked_add_unsigned(facts(&part.class).vbptr?)?;
        let paths = self.layouts.paths(class, PointerKind::Vbptr);
        let table = path_to(object, introducer, &paths).and_then(|path| self.vbtable(class, path));

        let mut listed = facts(&object.subobjects[outermost_sharer(object, introducer)].class).vbtable.clone();
        listed.sort_by_key(|(_, index)| *index);
        let targets = listed.iter().map(|(name, index)| (*index, name, object.virtual_base(name)));
        let entry = |(index, name, target): (usize, &Arc<str>, Option<usize>)| {
            let computed = || Some(object.subobjects[target?].offset? - offset);
            let value = table.map_or_else(computed, |table| self.entry(table, index));
            VbtableEntry { offset: index as u64 * ENTRY_BYTES, value, base: name.to_string() }
        };

        let symbol = table.map(|table| self.image.symbol(table));
        Some(Vbptr {
            offset: u64::try_from(offset).ok()?,
            size: class.word,
            base: introducer.checked_sub(1),
            symbol: symbol.map(|symbol| symbol.name.to_string()),
            address: symbol.and_then(|symbol| Some(symbol.address?.0)),
            entries: [(0, &part.class.name, Some(introducer))].into_iter().chain(targets).map(entry).collect(),
        })
    }
}

/// Each class that shares a vbptr adds its further virtual bases to the table.
fn outermost_sharer(object: &Object, introducer: usize) -> usize {
    let lends = |base: &&usize| {
        !object.subobjects[**base].is_virtual && facts(&object.subobjects[**base].class).vbptr.is_some()
    };
    let borrower = |inner: &usize| {
        let parent = object.subobjects[*inner].parent?;
        (object.subobjects[parent].direct_bases.iter().find(lends) == Some(inner)).then_some(parent)
    };
    std::iter::successors(Some(introducer), borrower).last().unwrap_or(introducer)
}
