//! What an address is to a class: the value of a vptr, a place in a vtable, or the function in a slot.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Class, Entry, EntryKind, Location, LocationKind, SubTable, Vtable};

/// The addresses that were asked about, each with its place among them.
#[derive(Default)]
pub struct AskedAddresses(BTreeMap<u64, usize>);

impl AskedAddresses {
    pub fn new(addresses: &[u64]) -> Self {
        Self(addresses.iter().copied().enumerate().map(|(place, address)| (address, place)).rev().collect())
    }

    /// What each is to a class, in the order asked. Only those that its tables hold or lead to are tried.
    pub fn locate_in(&self, class: &Class) -> Vec<Location> {
        let mut likely = BTreeSet::new();
        for vtable in class.vtable.iter().chain(&class.construction_vtables).filter(|_| !self.0.is_empty()) {
            let bytes = vtable.entries.len() as u64 * vtable.entry_size;
            let starts = vtable.address.into_iter().chain(vtable.tables.iter().filter_map(|table| table.address));
            let held = starts.flat_map(|start| self.0.range(start..=start.saturating_add(bytes)));
            let targets = vtable.entries.iter().filter_map(|entry| self.0.get_key_value(&entry.address?));
            likely.extend(held.chain(targets).map(|(address, place)| (*place, *address)));
        }
        likely.into_iter().flat_map(|(_, address)| locate(class, address)).collect()
    }
}

pub fn locate(class: &Class, address: u64) -> Vec<Location> {
    let own = class.vtable.iter().map(|vtable| (None, vtable));
    let under_construction = class.construction_vtables.iter().enumerate().map(|(index, vtable)| (Some(index), vtable));
    own.chain(under_construction).flat_map(|(index, vtable)| in_group(vtable, index, address)).collect()
}

/// Under Microsoft's ABI each table has an address of its own.
fn distance_into(vtable: &Vtable, address: u64) -> Option<u64> {
    let within = |(index, table): (usize, &SubTable)| {
        let distance = address.checked_sub(table.address?)?;
        (distance < vtable.entries_of(index).len() as u64 * vtable.entry_size).then(|| table.offset + distance)
    };
    match vtable.tables.iter().any(|table| table.address.is_some()) {
        true => vtable.tables.iter().enumerate().find_map(within),
        false => address.checked_sub(vtable.address?),
    }
}

fn in_group(vtable: &Vtable, construction_vtable: Option<usize>, address: u64) -> Vec<Location> {
    let distance = distance_into(vtable, address);
    let is_address_point = vtable.tables.iter().any(|table| Some(table.address_point) == distance);
    let role = |entry: &Entry| match entry.kind {
        _ if distance.is_some_and(|at| (entry.offset..entry.offset + vtable.entry_size).contains(&at)) => {
            (!is_address_point).then_some(LocationKind::Entry)
        }
        // A construction vtable only repeats the functions of a base's own.
        _ if entry.address != Some(address) || construction_vtable.is_some() => None,
        EntryKind::Typeinfo => Some(LocationKind::Typeinfo),
        _ => Some(LocationKind::Function),
    };

    let mut found = Vec::new();
    for (index, table) in vtable.tables.iter().enumerate() {
        let location = |kind, entry, slot| Location {
            address,
            kind,
            entry,
            construction_vtable,
            vptr_offset: table.vptr_offset.saturating_add_unsigned(vtable.base_offset.unwrap_or(0)),
            classes: table.classes.clone(),
            slot,
        };
        if Some(table.address_point) == distance {
            found.push(location(LocationKind::AddressPoint, table.address_point, None));
        }
        for entry in vtable.entries_of(index) {
            let kind = role(entry).filter(|kind| *kind != LocationKind::Typeinfo || index == 0);
            found.extend(kind.map(|kind| location(kind, entry.offset, entry.slot.as_ref().map(|slot| slot.number))));
        }
    }
    found
}
