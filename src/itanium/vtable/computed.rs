//! The vtable that the ABI prescribes for a class whose own is not in the file.

use super::functions::{declared_slot, status};
use super::labels::offset_entry;
use crate::error::Parsed;
use crate::itanium::layout::{Object, Overriders, PrefixEntry};
use crate::limits;
use crate::model::{Adjustment, Entry, EntryKind, Provenance, SlotState, SubTable, Thunk, Vtable};

/// `None` unless the class is dynamic, defined and wholly placed.
pub fn computed_vtable(object: &Object) -> Parsed<Option<Vtable>> {
    let (class, parts) = (object.class(), &object.subobjects);
    let offsets: Option<Vec<_>> = parts.iter().map(|part| part.offset).collect();
    let Some(offsets) = offsets.filter(|_| class.is_dynamic && class.is_defined) else { return Ok(None) };
    let (overriders, entry_size) = (Overriders::new(object)?, entry_size(object));
    let inferred = parts.iter().any(|part| part.source == Provenance::Inferred);
    let (mut tables, mut entries) = (Vec::new(), Vec::<Entry>::new());
    for owner in object.table_owners() {
        let next = |entries: &Vec<Entry>| entries.len() as u64 * entry_size;
        let start = next(&entries);
        for label in parts[owner].class.prefix(parts[owner].is_virtual)?.entries.iter().rev() {
            let target = match label {
                PrefixEntry::Vbase(name) => object.virtual_base(name),
                PrefixEntry::Vcall(function) => {
                    function.as_ref().and_then(|(base, signature)| overriders.vcall_target(base, signature))
                }
            };
            entries.push(Entry {
                value: target.map(|target| offsets[target] - offsets[owner]),
                inferred,
                ..offset_entry(next(&entries), label)
            });
        }
        entries.push(Entry {
            value: Some(-offsets[owner]),
            inferred: inferred && parts[owner].root != 0,
            ..Entry::new(next(&entries), EntryKind::TopOffset)
        });
        entries.push(Entry::new(next(&entries), EntryKind::Typeinfo));
        let sharers = object.primary_chain(owner).take_while(|link| offsets[*link] == offsets[owner]);
        let classes = sharers.map(|link| parts[link].class.name.to_string()).collect();
        tables.push(SubTable { offset: start, address_point: next(&entries), vptr_offset: offsets[owner], classes });
        let declared = overriders.slots(owner)?;
        for number in 0..parts[owner].class.slot_count().unwrap_or(0) {
            let mut slot = declared_slot(object, number, declared.get(&number));
            let this =
                declared.get(&number).and_then(|resolved| overriders.this_adjustment(owner, resolved, entry_size));
            slot.thunk = this
                .filter(|this| *this != Adjustment::default() && slot.state == SlotState::Unknown)
                .map(|this| Thunk { this, result: None });
            slot.status = status(&slot, &class.name, owner == 0);
            entries.push(Entry { slot: Some(slot), ..Entry::new(next(&entries), EntryKind::Function) });
        }
        if entries.len() > limits::TABLE_ENTRIES {
            return Err("its vtable is longer than the limit".into());
        }
    }
    Ok(Some(Vtable {
        symbol: None,
        address: None,
        class: class.name.to_string(),
        base_offset: None,
        inferred: false,
        entry_size,
        tables,
        entries,
    }))
}

/// Where a class says its virtual bases' offsets are gives clang's relative vtables away.
fn entry_size(object: &Object) -> u64 {
    let word = object.class().word;
    let is_misaligned = |base: &crate::itanium::layout::BaseDef| matches!(base.placement, crate::definitions::Placement::Virtual { vtable_offset } if vtable_offset > -3 * word as i64);
    if object.subobjects.iter().any(|part| part.class.bases.iter().any(is_misaligned)) { 4 } else { word }
}
