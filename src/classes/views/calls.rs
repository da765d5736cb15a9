//! The function that `call [vptr + offset]` reaches.

use super::slots::{slots, target};
use crate::model::{AtOffset, Class, Descendants, Dispatch, Entry, Overrider, Overrides, Slot};

pub fn call(class: &Class, offset: u64, below: &Descendants) -> AtOffset<Dispatch> {
    let mut found = Vec::new();
    for vtable in class.any_vtable().into_iter() {
        for (index, table) in vtable.tables.iter().enumerate() {
            let wanted = table.address_point.checked_add(offset);
            let Some((entry, slot)) = slots(vtable.entries_of(index)).find(|(entry, _)| Some(entry.offset) == wanted)
            else {
                continue;
            };
            found.push(Dispatch {
                vptr_offset: table.vptr_offset,
                slot: slot.number,
                name: name(entry, slot),
                target: target(entry, slot),
                thunk: slot.thunk,
                inferred: entry.inferred,
                overridden_by: overriders(entry, slot, below),
            });
        }
    }
    AtOffset { offset, found }
}

fn name(entry: &Entry, slot: &Slot) -> Option<String> {
    match (&slot.overrider, &slot.signature) {
        (Some(class), Some(signature)) => Some(format!("{class}::{signature}")),
        (_, signature) => signature.clone().or(entry.name.clone()),
    }
}

/// The descendants list a function once, however many slots it has.
fn overriders(entry: &Entry, slot: &Slot, below: &Descendants) -> Vec<Overrider> {
    let is_same = |row: &&Overrides| {
        row.entry == entry.offset || slot.signature.is_some() && row.target.signature == slot.signature
    };
    below.overrides.iter().find(is_same).map(|row| row.overridden_by.clone()).unwrap_or_default()
}
