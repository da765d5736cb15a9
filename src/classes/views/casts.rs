//! What converting a pointer to each base does, and how virtual calls through it go.

use rustc_hash::FxHashMap;

use super::slots::{is_used, slots, table_of, target};
use crate::model::{Call, Cast, Class, Entry, EntryKind, MemberPointer, Slot, SlotState, VtableRead};

/// Where a pointer to a member function keeps the bit that says "virtual".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VirtualBit {
    InPtr,
    /// On ARM, where a function's address may be odd.
    InAdj,
}

impl VirtualBit {
    fn member_pointer(self, slot_offset: u64) -> MemberPointer {
        match self {
            Self::InPtr => MemberPointer { ptr: slot_offset + 1, adj: 0 },
            Self::InAdj => MemberPointer { ptr: slot_offset, adj: 1 },
        }
    }

    fn adj_step(self, offset: u64) -> Option<u64> {
        offset.checked_mul(if self == Self::InAdj { 2 } else { 1 })
    }
}

pub fn casts(class: &Class, virtual_bit: Option<VirtualBit>) -> Vec<Cast> {
    let mut copies = FxHashMap::<&str, usize>::default();
    for base in &class.bases {
        *copies.entry(&base.name).or_default() += 1;
    }
    let cast = |subobject: Option<usize>| {
        let (name, offset) = (class.name_of(subobject), class.offset_of(subobject));
        let root = class.virtual_root(subobject);
        Cast {
            to: name.to_owned(),
            base: subobject,
            adjustment: offset,
            from_vtable: root.map(|root| vtable_read(class, root, offset)),
            ambiguous: subobject.is_some() && copies[name] > 1,
            member_pointer_adjustment: offset.filter(|_| root.is_none()).and_then(|at| virtual_bit?.adj_step(at)),
            calls: calls(class, subobject, virtual_bit),
        }
    };
    class.subobjects().map(cast).collect()
}

/// The first sub-table has an entry for every virtual base, direct or not.
fn vtable_read(class: &Class, virtual_base: usize, offset: Option<u64>) -> VtableRead {
    let root = &class.bases[virtual_base];
    let then = offset.zip(root.offset).and_then(|(offset, root)| offset.checked_sub(root));
    if let Some(vbptr) = class.main_vbptr() {
        let entry = vbptr.entries.iter().skip(1).find(|entry| entry.base == root.name).map(|entry| entry.offset);
        return VtableRead {
            virtual_base,
            vbptr: Some(vbptr.offset),
            entry,
            from_address_point: None,
            inferred: false,
            then,
        };
    }
    let found = class.any_vtable().and_then(|vtable| {
        let mut entries = vtable.entries_of(0).iter();
        let entry = entries.find(|e| e.kind == EntryKind::VbaseOffset && e.base.as_ref() == Some(&root.name))?;
        Some((entry, vtable.tables.first()?.address_point))
    });
    VtableRead {
        virtual_base,
        vbptr: None,
        entry: found.map(|(entry, _)| entry.offset),
        from_address_point: found.map(|(entry, address_point)| entry.offset.wrapping_sub(address_point) as i64),
        inferred: found.is_some_and(|(entry, _)| entry.inferred),
        then,
    }
}

fn calls(class: &Class, subobject: Option<usize>, virtual_bit: Option<VirtualBit>) -> Option<Vec<Call>> {
    let vptr = class.offset_of(subobject)?;
    let Some(vtable) = class.any_vtable() else {
        // A definition without a vptr has no calls, where mere typeinfo may have lost its vtable.
        return (class.size.is_some() && class.vptrs.is_empty()).then(Vec::new);
    };
    let Some(table) = table_of(class, subobject) else { return Some(Vec::new()) };
    let sharers = &vtable.tables[table].classes;
    let mut visible = slots_seen_by(class.name_of(subobject), sharers, vtable.entries_of(table))?;
    if class.abi.extends_secondary_tables() && subobject.is_some() {
        let within: Vec<_> = class.bases_within(subobject).into_iter().map(|base| class.name_of(Some(base))).collect();
        visible.retain(|(_, slot)| slot.introduced_by.as_deref().is_none_or(|name| within.contains(&name)));
    }

    let call = |(entry, slot): (_, &Slot)| {
        let has_address = slot.destructor.is_none() && slot.state != SlotState::Deleted;
        let slot_offset = slot.number as u64 * vtable.entry_size;
        Call {
            vptr,
            slot: slot.number,
            target: target(entry, slot),
            entry: entry.offset,
            thunk: slot.thunk,
            member_pointer: virtual_bit.filter(|_| has_address).map(|bit| bit.member_pointer(slot_offset)),
        }
    };
    Some(called_slots(visible).into_iter().map(call).collect())
}

/// The more derived classes that share a vptr append their slots, which a base cannot see.
/// `None` if the file does not tell where those start.
fn slots_seen_by<'a>(name: &str, sharers: &[String], entries: &'a [Entry]) -> Option<Vec<(&'a Entry, &'a Slot)>> {
    let more_derived = &sharers[..sharers.iter().position(|sharer| sharer == name).unwrap_or(0)];
    let mut visible = Vec::new();
    for (entry, slot) in slots(entries) {
        if !more_derived.is_empty() && more_derived.contains(slot.introduced_by.as_ref()?) {
            break;
        }
        visible.push((entry, slot));
    }
    Some(visible)
}

/// A covariant overrider may own two slots, and callers use the later one.
fn called_slots<'a>(mut slots: Vec<(&'a Entry, &'a Slot)>) -> Vec<(&'a Entry, &'a Slot)> {
    let last: FxHashMap<_, _> = slots.iter().map(|(_, slot)| (identity(slot), slot.number)).collect();
    let is_superseded = |slot: &Slot| identity(slot).is_some() && last[&identity(slot)] != slot.number;
    slots.retain(|(_, slot)| is_used(slot) && !is_superseded(slot));
    slots
}

/// What two slots of one function have in common.
fn identity(slot: &Slot) -> Option<&str> {
    slot.signature.as_deref().filter(|_| slot.destructor.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(number: usize, signature: &str, introduced_by: Option<&str>) -> Entry {
        let slot = Slot {
            number,
            state: SlotState::Function,
            signature: Some(signature.to_owned()),
            returns: None,
            overrider: None,
            introduced_by: introduced_by.map(str::to_owned),
            status: None,
            destructor: None,
            thunk: None,
            code: Default::default(),
            aliases: Vec::new(),
        };
        Entry { slot: Some(slot), ..Entry::new(16 + 8 * number as u64, EntryKind::Function) }
    }

    fn called_through(name: &str, entries: &[Entry]) -> Option<Vec<usize>> {
        let visible = slots_seen_by(name, &["D".to_owned(), "B".to_owned()], entries)?;
        Some(called_slots(visible).iter().map(|(_, slot)| slot.number).collect())
    }

    #[test]
    fn a_base_calls_a_covariant_function_by_its_own_slot_and_the_derived_class_by_the_new_one() {
        let entries =
            [function(0, "clone()", Some("B")), function(1, "f()", Some("B")), function(2, "clone()", Some("D"))];
        assert_eq!(called_through("B", &entries), Some(vec![0, 1]));
        assert_eq!(called_through("D", &entries), Some(vec![1, 2]));
    }

    #[test]
    fn a_bases_calls_are_unknown_if_a_slots_origin_is() {
        assert_eq!(called_through("B", &[function(0, "f()", None)]), None);
    }

    #[test]
    fn arm_keeps_the_virtual_bit_in_the_doubled_adjustment() {
        let fields = |bit: VirtualBit| (bit.member_pointer(16).ptr, bit.member_pointer(16).adj, bit.adj_step(8));
        assert_eq!(fields(VirtualBit::InPtr), (17, 0, Some(8)));
        assert_eq!(fields(VirtualBit::InAdj), (16, 1, Some(16)));
    }
}
