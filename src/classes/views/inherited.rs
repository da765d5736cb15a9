//! Names the slots that no symbol names, from the same slot of a base. An overrider has the signature of what it overrides.

use std::sync::Arc;

use super::slots::slots;
use crate::model::{Class, Entry, Slot, SlotState, SlotStatus};
use crate::names;

fn is_unnamed(entry: &Entry) -> bool {
    let lacks_name =
        |slot: &Slot| slot.signature.is_none() && slot.aliases.is_empty() && slot.state != SlotState::Unknown;
    entry.slot.as_ref().is_some_and(lacks_name)
}

/// `base` gives a base of the class as a class of its own.
pub fn name_slots(class: &mut Class, base: impl Fn(&str) -> Option<Arc<Class>>) {
    let Some(vtable) = &mut class.vtable else { return };
    let ends = vtable.tables.iter().skip(1).map(|table| table.offset).chain([u64::MAX]);
    for (table, end) in vtable.tables.iter().zip(ends) {
        let [first, last] = [table.offset, end].map(|at| vtable.entries.partition_point(|entry| entry.offset < at));
        let entries = vtable.entries.get_mut(first..last).unwrap_or_default();
        if !entries.iter().any(is_unnamed) {
            continue;
        }
        let sharers: Vec<_> = table.classes.iter().filter(|name| **name != class.name).map(|name| base(name)).collect();
        let their_slots: Vec<Vec<_>> =
            sharers.iter().map(|sharer| sharer.as_deref().map(primary_slots).unwrap_or_default()).collect();
        // Any class of the object may be the one that overrides a function of a virtual or a further base.
        let is_only_heir = table.vptr_offset == 0 && !class.bases.iter().any(|base| base.is_virtual);

        for entry in entries.iter_mut().filter(|entry| is_unnamed(entry)) {
            let number = entry.slot.as_ref().map_or(0, |slot| slot.number);
            let above: Vec<_> = their_slots.iter().map(|slots| slots.get(number).copied()).collect();
            let overrider = is_only_heir.then(|| overrider(entry, &table.classes, &above)).flatten();
            if let Some((_, model)) = above.iter().flatten().find(|(_, slot)| slot.signature.is_some()) {
                name_after(entry, model, &class.name, overrider);
            }
        }
    }
}

fn primary_slots(class: &Class) -> Vec<(&Entry, &Slot)> {
    class.any_vtable().map(|vtable| slots(vtable.entries_of(0)).collect()).unwrap_or_default()
}

/// The last class of a chain whose table holds this function, if the table of the next is there to show another.
fn overrider<'a>(entry: &Entry, chain: &'a [String], above: &[Option<(&Entry, &Slot)>]) -> Option<&'a str> {
    let is_same = |other: &Entry| other.address == entry.address;
    let inheriting = above.iter().take_while(|other| other.is_some_and(|(other, _)| is_same(other))).count();
    let is_settled = entry.address.is_some() && above.get(inheriting).is_some_and(Option::is_some);
    chain.get(inheriting).filter(|_| is_settled).map(String::as_str)
}

fn name_after(entry: &mut Entry, model: &Slot, class: &str, overrider: Option<&str>) {
    let Some((slot, signature)) = entry.slot.as_mut().zip(model.signature.clone()) else { return };
    // A class has a destructor of its own, declared or not.
    let (signature, overrider) = match model.destructor {
        Some(_) => (format!("~{}()", names::stem(class)), Some(class)),
        None => (signature, overrider),
    };
    if slot.state == SlotState::Function {
        entry.name = Some(overrider.map_or(signature.clone(), |class| format!("{class}::{signature}")));
    }
    slot.status = overrider.map(|name| if name == class { SlotStatus::Overridden } else { SlotStatus::Inherited });
    (slot.signature, slot.overrider, slot.destructor) =
        (Some(signature), overrider.map(str::to_owned), model.destructor);
    entry.inferred = true;
}
