//! The role of each slot, and a name for each function that has none.

use super::owners::BasesAlone;
use crate::code::ClassCode;
use crate::model::{Class, Destructor, Entry, SlotCode, SlotRole, SlotState, SubTable};
use crate::names;

pub fn label_slots(class: &mut Class, code: &ClassCode, bases: &BasesAlone) {
    let Some(vtable) = &mut class.vtable else { return };
    for entry in &mut vtable.entries {
        let index = vtable.tables.partition_point(|table| table.offset <= entry.offset).saturating_sub(1);
        let Some((number, table)) = entry.slot.as_ref().map(|slot| slot.number).zip(vtable.tables.get(index)) else {
            continue;
        };
        let role = code.role(index, number);
        let label = is_unnamed(entry).then(|| {
            inherited_label(entry, number, table, bases).unwrap_or_else(|| own_label(&class.name, table, number, role))
        });
        let Some(slot) = &mut entry.slot else { continue };
        slot.destructor = slot.destructor.or(match role {
            Some(SlotRole::Destructor) => Some(Destructor::Complete),
            Some(SlotRole::DeletingDestructor) => Some(Destructor::Deleting),
            _ => None,
        });
        slot.code = Some(SlotCode { role, label });
    }
}

fn is_unnamed(entry: &Entry) -> bool {
    let is_function = entry.slot.as_ref().is_some_and(|slot| slot.state == SlotState::Function);
    is_function && entry.address.is_some() && entry.name.is_none() && entry.symbol.is_none()
}

/// The label that a base has for the same function in the same slot. A destructor is never inherited, only folded.
fn inherited_label(entry: &Entry, number: usize, table: &SubTable, bases: &BasesAlone) -> Option<String> {
    let mut sharers = bases.iter().flatten().filter(|base| table.classes.contains(&base.name));
    sharers.find_map(|base| {
        let slots = base.vtable.as_ref()?.entries_of(0);
        let theirs = slots.get(slots.iter().position(|entry| entry.slot.is_some())? + number)?;
        let slot = theirs.slot.as_ref().filter(|slot| theirs.address == entry.address && slot.destructor.is_none())?;
        slot.code.as_ref()?.label.clone()
    })
}

fn own_label(class: &str, table: &SubTable, number: usize, role: Option<SlotRole>) -> String {
    match (role, table.classes.first()) {
        (Some(SlotRole::Destructor | SlotRole::DeletingDestructor), _) => format!("{class}::~{}", names::stem(class)),
        _ if table.vptr_offset == 0 => format!("{class}::slot_{number}"),
        (_, Some(base)) => format!("{class}::slot_{number}_of_{}", names::stem(base)),
        (_, None) => format!("{class}::slot_{number}_at_{}", table.vptr_offset),
    }
}
