//! Finds the sub-table and the slots that serve a subobject.

use crate::model::{Class, Entry, Slot, SlotState, Target, Vtable};

/// The index of the sub-table for the vptr that lies `offset` bytes into the complete object.
pub fn table_at(vtable: &Vtable, offset: u64) -> Option<usize> {
    let wanted = i128::from(offset) - i128::from(vtable.base_offset.unwrap_or(0));
    vtable.tables.iter().position(|table| i128::from(table.vptr_offset) == wanted)
}

/// The sub-table that a subobject's vptr points to. An empty base may lie on a vptr that is not its own.
pub fn table_of(class: &Class, subobject: Option<usize>) -> Option<usize> {
    let vtable = class.any_vtable()?;
    let table = table_at(vtable, class.offset_of(subobject)?)?;
    let name = class.name_of(subobject);
    (subobject.is_none() || vtable.tables[table].classes.iter().any(|sharer| sharer == name)).then_some(table)
}

pub fn slots(entries: &[Entry]) -> impl Iterator<Item = (&Entry, &Slot)> {
    entries.iter().filter_map(|entry| Some((entry, entry.slot.as_ref()?)))
}

/// A null slot serves no call, but g++ also zeroes the destructors of an abstract class.
pub fn is_used(slot: &Slot) -> bool {
    slot.state != SlotState::Null || slot.destructor.is_some()
}

pub fn target(entry: &Entry, slot: &Slot) -> Target {
    let is_unnamed =
        (slot.signature.is_none() || entry.inferred && entry.symbol.is_none()) && slot.state == SlotState::Function;
    Target {
        signature: slot.signature.clone(),
        overrider: slot.overrider.clone(),
        state: slot.state,
        destructor: slot.destructor,
        address: entry.address.filter(|_| is_unnamed),
        label: slot.code.as_ref().and_then(|code| code.label.clone()),
    }
}
