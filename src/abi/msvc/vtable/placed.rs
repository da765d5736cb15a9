//! A complete object with its virtual bases placed, and its vfptrs paired with their tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::MicrosoftTables;
use super::naming::table_named;
use crate::abi::graph::{ClassDef, Object};
use crate::abi::msvc::layout::{PointerPath, RecordLayout, virtual_bases_in_order};
use crate::abi::msvc::scanner::Vftable;
use crate::base::error::Parsed;
use crate::model::{Provenance, Vbptr, Vtordisp};
use crate::symbols::msvc::PointerKind;

/// By the name of the base.
type VirtualOffsets = Vec<(Arc<str>, (u64, Provenance))>;

pub struct Vfptr {
    pub offset: u64,
    /// The innermost subobject that is known to hold it.
    pub holder: usize,
    /// Where the file has it.
    pub table: Option<Vftable>,
}

pub struct MicrosoftObject {
    pub object: Object,
    pub layout: Option<Arc<RecordLayout>>,
    /// Each by offset.
    pub vfptrs: Vec<Vfptr>,
    pub vbptrs: Vec<Vbptr>,
    pub vtordisps: Vec<Vtordisp>,
}

/// Where a subobject lies in the virtual base that holds it, or else in the object.
pub fn offset_in_root(object: &Object, index: usize) -> u64 {
    let hosts = std::iter::successors(object.subobjects[index].host, |(host, _)| object.subobjects[*host].host);
    hosts.map(|(_, offset)| offset as u64).sum()
}

/// The path to the pointer that a subobject introduced.
pub fn path_to<'a>(object: &Object, introducer: usize, paths: &'a [PointerPath]) -> Option<&'a PointerPath> {
    let (root, offset) = (object.subobjects[introducer].root, offset_in_root(object, introducer));
    let root = (root != 0).then(|| &object.subobjects[root].class.name);
    paths.iter().find(|path| path.offset == offset && path.root.as_ref() == root)
}

impl MicrosoftTables<'_> {
    pub fn place(&self, class: &Arc<ClassDef>) -> Parsed<MicrosoftObject> {
        let (mut object, layout) = (Object::new(class)?, self.layout(class));
        let offsets: Vec<_> = match &layout {
            Some(layout) => {
                layout.virtual_bases.iter().filter_map(|base| Some((base.name.clone(), base.offset?))).collect()
            }
            None => self.offsets_without_layout(&object),
        };
        for (name, (offset, source)) in offsets {
            if let Some(index) = object.virtual_base(&name) {
                (object.subobjects[index].offset, object.subobjects[index].source) = (Some(offset as i64), source);
            }
        }
        object.place(|_, _| None);

        let places = layout.iter().flat_map(|layout| layout.virtual_bases.iter().map(|base| (base, layout.is_plain)));
        let vtordisps = places.filter_map(|(base, is_plain)| {
            let is_sure = is_plain && base.offset?.1 != Provenance::Inferred;
            let source = if is_sure { Provenance::Computed } else { Provenance::Inferred };
            Some(Vtordisp { offset: base.vtordisp()?, base: base.name.to_string(), source })
        });
        Ok(MicrosoftObject {
            vfptrs: self.vfptrs(&object),
            vbptrs: self.vbptrs(&object),
            vtordisps: vtordisps.collect(),
            layout,
            object,
        })
    }

    fn offsets_without_layout(&self, object: &Object) -> VirtualOffsets {
        match self.read_virtual_offsets(object.class()) {
            Some(read) => read.into_iter().map(|(name, offset)| (name, (offset, Provenance::Read))).collect(),
            None => self.offsets_by_locators(object).unwrap_or_default(),
        }
    }

    /// The tables of a class by the offsets that their locators give.
    fn located(&self, class: &ClassDef) -> BTreeMap<u64, Vftable> {
        let tables = self.tables_of(class).into_iter().flat_map(|set| &set.vftables);
        tables.rev().filter_map(|table| Some((table.locator?.1, *table))).collect()
    }

    /// The offsets of the vfptrs that lie at the start of no subobject of the non-virtual part, and of those that do.
    fn vfptrs_beyond(&self, object: &Object) -> (Vec<u64>, Vec<u64>) {
        // A base of no size at the end shares its offset with the first virtual base, but has no table.
        let is_explained = |offset: &u64| {
            let mut there =
                object.subobjects.iter().filter(|part| part.root == 0 && part.offset == Some(*offset as i64));
            *offset == 0 || there.any(|part| part.class.is_dynamic)
        };
        self.located(object.class()).into_keys().partition(|offset| !is_explained(offset))
    }

    /// RTTI alone does not place a virtual base. But one that has vfptrs starts with the first, and they lie in order.
    /// So the offsets follow if the tables of the virtual bases themselves account for all the vfptrs.
    fn offsets_by_locators(&self, object: &Object) -> Option<VirtualOffsets> {
        let bases = virtual_bases_in_order(object.class());
        let (beyond, _) = (!bases.is_empty()).then(|| self.vfptrs_beyond(object))?;
        let own_count = |base: &&Arc<ClassDef>| Some(self.vfptrs_beyond(&Object::new(base).ok()?).1.len());
        let mut counts: Vec<_> = bases.iter().map(own_count).collect::<Option<_>>()?;
        // An interface seldom has a table of its own left, but the vfptrs may be as many as there can be.
        if counts.iter().sum::<usize>() != beyond.len() {
            counts = bases.iter().map(|base| most_vfptrs(base)).collect();
        }
        (counts.iter().sum::<usize>() == beyond.len()).then_some(())?;

        let firsts = counts.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count)));
        let placed = bases.iter().zip(firsts).zip(&counts).filter(|(_, count)| **count > 0);
        Some(placed.map(|((base, first), _)| (base.name.clone(), (beyond[first], Provenance::Inferred))).collect())
    }

    fn vfptrs(&self, object: &Object) -> Vec<Vfptr> {
        let class = object.class();
        if !class.is_dynamic && class.is_defined {
            return Vec::new();
        }
        let (located, paths) = (self.located(class), self.layouts.paths(class, PointerKind::Vfptr));
        let tables = self.tables_of(class).map_or(&[][..], |set| &set.vftables);
        let by_symbol = |holder| {
            let unlocated = tables.iter().filter(|table| table.locator.is_none()).filter_map(|table| table.symbol);
            let symbol = table_named(self.image, unlocated, &path_to(object, holder, &paths)?.names)?;
            tables.iter().find(|table| table.symbol == Some(symbol)).copied()
        };

        let nameless =
            self.tables_of(class).filter(|set| set.is_nameless).and_then(|set| set.vftables.first().copied());

        let mut vfptrs = BTreeMap::new();
        for (holder, part) in object.subobjects.iter().enumerate().filter(|(_, part)| part.class.has_own_vptr) {
            if let Some(offset) = part.offset.and_then(|offset| u64::try_from(offset).ok()) {
                let table = located.get(&offset).copied().or(nameless).or_else(|| by_symbol(holder));
                // Without its definition, a class that starts with a vfptr may have that from a base.
                let holder = if part.class.is_defined { holder } else { innermost_at(object, offset) };
                vfptrs.insert(offset, Vfptr { offset, holder, table });
            }
        }
        for (offset, table) in located.into_iter().filter(|_| !class.is_defined) {
            vfptrs.entry(offset).or_insert_with(|| Vfptr {
                offset,
                holder: innermost_at(object, offset),
                table: Some(table),
            });
        }
        vfptrs.into_values().collect()
    }
}

/// In its non-virtual part. The subobjects are bounded where classes are built.
fn most_vfptrs(class: &ClassDef) -> usize {
    class.non_virtual_bases().map(|(_, base)| most_vfptrs(base)).sum::<usize>().max(1)
}

/// A vfptr is at the start of its class, and a base that starts there too must have brought it.
fn innermost_at(object: &Object, offset: u64) -> usize {
    let is_there = |index: &usize| {
        object.subobjects[*index].offset == Some(offset as i64) && !object.subobjects[*index].class.is_empty
    };
    let rank = |index: &usize| (object.subobjects[*index].class.is_dynamic, object.subobjects[*index].class.height);
    let outermost = (0..object.subobjects.len()).filter(is_there).max_by_key(rank);
    let first_base = |index: &usize| object.subobjects[*index].direct_bases.iter().copied().find(is_there);
    std::iter::successors(outermost, first_base).take(object.subobjects.len()).last().unwrap_or(0)
}
