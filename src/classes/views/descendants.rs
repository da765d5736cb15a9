//! The classes derived from one class, and which of them override each of its virtual functions.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::slots::{is_used, slots, table_at, target};
use crate::model::{
    Class, Derived, Descendants, Destructor, Entry, Inheritance, Overrider, Overrides, Provenance, Slot, SlotState,
};

/// `derived` holds every class that has `class` as a base.
pub fn descendants(class: &Class, derived: &[&Class]) -> Descendants {
    let family: FxHashMap<&str, &Class> =
        derived.iter().copied().chain([class]).map(|c| (c.name.as_str(), c)).collect();
    let describe = |descendant: &Class| {
        let direct = descendant.direct_bases.iter().filter_map(|&index| descendant.bases.get(index));
        let through = direct.filter(|base| family.contains_key(base.name.as_str()));
        let through = through.map(|base| Inheritance { name: base.name.clone(), is_virtual: base.is_virtual });
        let size_source = descendant.code.as_ref().and_then(|code| code.size_source);
        Derived { name: descendant.name.clone(), size: descendant.size, size_source, through: through.collect() }
    };
    let mut listed: Vec<_> = derived.iter().copied().map(describe).collect();
    listed.sort_by(|a, b| a.name.cmp(&b.name));
    Descendants { derived: listed, overrides: Family { root: class, derived, by_name: family }.overrides() }
}

struct Family<'a> {
    root: &'a Class,
    derived: &'a [&'a Class],
    by_name: FxHashMap<&'a str, &'a Class>,
}

/// What an overrider shares with the function that it overrides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Overridable<'a> {
    Destructor,
    Named(&'a str),
}

fn function(slot: &Slot) -> Option<Overridable<'_>> {
    if slot.destructor.is_some() {
        Some(Overridable::Destructor)
    } else {
        slot.signature.as_deref().map(Overridable::Named)
    }
}

/// A slot of the root class, in terms that also hold in a derived class.
#[derive(Clone, Copy)]
struct SlotPosition<'a> {
    /// The virtual base that holds the vptr, if any does.
    virtual_base: Option<&'a str>,
    /// The vptr's distance from that base, or else from the root class.
    distance: u64,
    slot: usize,
}

impl<'a> Family<'a> {
    fn overrides(&self) -> Vec<Overrides> {
        let Some(vtable) = self.root.any_vtable() else { return Vec::new() };
        let by_function = self.named_overriders();
        let mut seen = FxHashSet::default();
        let mut rows = Vec::new();
        for (index, table) in vtable.tables.iter().enumerate() {
            let Ok(vptr) = u64::try_from(table.vptr_offset) else { continue };
            for (entry, slot) in slots(vtable.entries_of(index)) {
                let repeats = function(slot).is_some_and(|function| !seen.insert(function));
                let is_second_half =
                    slot.destructor == Some(Destructor::Deleting) && self.root.abi.has_two_destructor_slots();
                if repeats || is_second_half || !is_used(slot) {
                    continue;
                }
                let named = function(slot).and_then(|function| by_function.get(&function));
                let mut overriders = named.cloned().unwrap_or_default();
                if let Some(place) = self.place(vptr, slot.number) {
                    overriders.extend(self.derived.iter().filter_map(|class| self.overrider_at(class, place)));
                }
                let mut overridden_by: Vec<_> = overriders.into_iter().collect();
                overridden_by.dedup_by(|a, b| a.name == b.name);
                let target = target(entry, slot);
                rows.push(Overrides { entry: entry.offset, vptr, slot: slot.number, target, overridden_by });
            }
        }
        rows
    }

    /// Any vtable of the family may name a class as an overrider, even one that has no vtable itself.
    fn named_overriders(&self) -> FxHashMap<Overridable<'a>, BTreeSet<Overrider>> {
        let mut found = FxHashMap::<_, BTreeSet<_>>::default();
        for (entry, slot) in self.derived.iter().filter_map(|class| class.any_vtable()).flat_map(|v| slots(&v.entries))
        {
            if let Some((function, overrider)) = function(slot).zip(self.named_overrider(entry, slot)) {
                found.entry(function).or_default().insert(overrider);
            }
        }
        found
    }

    fn named_overrider(&self, entry: &Entry, slot: &Slot) -> Option<Overrider> {
        let name = slot.overrider.as_ref().filter(|name| **name != self.root.name)?;
        let source = if entry.inferred { Provenance::Inferred } else { Provenance::Read };
        self.by_name.contains_key(name.as_str()).then(|| Overrider { name: name.clone(), source })
    }

    fn place(&self, vptr: u64, slot: usize) -> Option<SlotPosition<'a>> {
        let innermost = self.root.vptrs.iter().find(|candidate| candidate.offset == vptr)?.base;
        // A derived class may part a virtual primary base from the class whose table this is.
        let sharers = std::iter::successors(Some(innermost), |&inner| self.outer_sharer(inner?, vptr));
        let holder = sharers.take(self.root.bases.len() + 1).last()?;
        let virtual_base = self.root.virtual_root(holder);
        let distance = vptr.checked_sub(self.root.offset_of(virtual_base)?)?;
        Some(SlotPosition { virtual_base: virtual_base.map(|base| self.root.name_of(Some(base))), distance, slot })
    }

    /// A subobject that has `inner` among its bases and starts at the same vptr.
    fn outer_sharer(&self, inner: usize, vptr: u64) -> Option<Option<usize>> {
        let mut others = self.root.subobjects().filter(|&outer| outer != Some(inner));
        others.find(|&outer| self.root.offset_of(outer) == Some(vptr) && self.root.bases_within(outer).contains(&inner))
    }

    /// What fills a place in a class of the family: once for each copy of the root that it holds.
    fn filling<'c>(&self, class: &'c Class, place: SlotPosition) -> Vec<(&'c Entry, &'c Slot)> {
        let is_anchor = |subobject: &Option<usize>| match place.virtual_base {
            Some(name) => subobject.is_some_and(|base| class.bases[base].is_virtual && class.bases[base].name == name),
            None => class.name_of(*subobject) == self.root.name,
        };
        let filling = |anchor| {
            let vtable = class.any_vtable()?;
            let table = table_at(vtable, class.offset_of(anchor)?.checked_add(place.distance)?)?;
            slots(vtable.entries_of(table)).nth(place.slot).filter(|(_, slot)| slot.state != SlotState::Null)
        };
        class.subobjects().filter(is_anchor).filter_map(filling).collect()
    }

    /// Goes by position, for a function that the root or the derived class does not name.
    fn overrider_at(&self, class: &Class, place: SlotPosition) -> Option<Overrider> {
        self.filling(class, place).into_iter().find_map(|(entry, slot)| {
            if slot.overrider.is_some() {
                return self.named_overrider(entry, slot);
            }
            let ancestors = class.bases.iter().filter_map(|base| self.by_name.get(base.name.as_str()));
            let mut inherited = ancestors.flat_map(|ancestor| self.filling(ancestor, place));
            let is_same = |other: &Entry| other.address == entry.address && other.symbol == entry.symbol;
            let is_new = slot.state == SlotState::Function && !inherited.any(|(other, _)| is_same(other));
            is_new.then(|| Overrider { name: class.name.clone(), source: Provenance::Inferred })
        })
    }
}
