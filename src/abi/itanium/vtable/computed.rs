//! The vtable that the ABI prescribes for a class whose own is not in the file.

use super::ClassSource;
use super::functions::{declared_slot, declared_thunk};
use super::labels::offset_entry;
use crate::abi::graph::{BaseDef, Object};
use crate::abi::itanium::layout::{Overriders, PrefixEntry, Resolved, prefix_offset};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::Placement;
use crate::model::{Entry, EntryKind, Provenance, SlotState, SubTable, Vtable};

/// `None` unless the class is dynamic, defined and wholly placed.
pub fn computed_vtable(object: &Object, classes: &dyn ClassSource) -> Parsed<Option<Vtable>> {
    let (class, parts) = (object.class(), &object.subobjects);
    let offsets: Option<Vec<_>> = parts.iter().map(|part| part.offset).collect();
    let Some(offsets) = offsets.filter(|_| class.is_dynamic && class.is_defined) else { return Ok(None) };

    let mut builder = GroupBuilder {
        object,
        offsets,
        classes,
        overriders: Overriders::new(object)?,
        entry_size: entry_size(object),
        has_inferred_offsets: parts.iter().any(|part| part.source == Provenance::Inferred),
        entries: Vec::new(),
    };
    let tables = object.table_owners().into_iter().map(|owner| builder.table(owner)).collect::<Parsed<_>>()?;

    Ok(Some(Vtable {
        symbol: None,
        address: None,
        class: class.name.to_string(),
        base_offset: None,
        inferred: false,
        entry_size: builder.entry_size,
        tables,
        entries: builder.entries,
    }))
}

/// Appends tables to a group. Each `owner` is the outermost subobject at a table's vptr.
struct GroupBuilder<'a> {
    object: &'a Object,
    /// Of each subobject.
    offsets: Vec<i64>,
    classes: &'a dyn ClassSource,
    overriders: Overriders<'a>,
    entry_size: u64,
    has_inferred_offsets: bool,
    entries: Vec<Entry>,
}

impl GroupBuilder<'_> {
    fn next_offset(&self) -> u64 {
        self.entries.len() as u64 * self.entry_size
    }

    fn table(&mut self, owner: usize) -> Parsed<SubTable> {
        let offset = self.next_offset();
        self.prefix(owner)?;
        self.header(owner);
        let address_point = self.next_offset();
        self.slots(owner)?;
        if self.entries.len() > limits::TABLE_ENTRIES {
            return Err(Damage::past_limit("vtable entries", self.entries.len(), limits::TABLE_ENTRIES));
        }

        let vptr_offset = self.offsets[owner];
        let sharers = self.object.primary_chain(owner).take_while(|link| self.offsets[*link] == vptr_offset);
        let classes = sharers.map(|link| self.object.subobjects[link].class.name.to_string()).collect();
        Ok(SubTable { offset, address_point, vptr_offset, classes, ..SubTable::default() })
    }

    fn prefix(&mut self, owner: usize) -> Parsed<()> {
        for label in self.object.subobjects[owner].prefix()?.entries.iter().rev() {
            let target = match label {
                PrefixEntry::Vbase(name) => self.object.virtual_base(name),
                PrefixEntry::Vcall(Some((base, signature))) => self.overriders.vcall_target(base, signature),
                PrefixEntry::Vcall(None) => None,
            };
            self.entries.push(Entry {
                value: target.map(|target| self.offsets[target] - self.offsets[owner]),
                inferred: self.has_inferred_offsets,
                ..offset_entry(self.next_offset(), label)
            });
        }
        Ok(())
    }

    fn header(&mut self, owner: usize) {
        let is_in_virtual_base = self.object.subobjects[owner].root != 0;
        self.entries.push(Entry {
            value: Some(-self.offsets[owner]),
            inferred: self.has_inferred_offsets && is_in_virtual_base,
            ..Entry::new(self.next_offset(), EntryKind::TopOffset)
        });
        self.entries.push(Entry::new(self.next_offset(), EntryKind::Typeinfo));
    }

    fn slots(&mut self, owner: usize) -> Parsed<()> {
        let declared = self.overriders.slots(owner)?;
        for number in 0..self.object.subobjects[owner].class.slot_count().unwrap_or(0) {
            let resolved = declared.get(&number);
            let mut slot = declared_slot(self.object, number, resolved);

            // A pure or deleted function needs no thunk.
            let is_called = |_: &&Resolved| slot.state == SlotState::Unknown;
            let thunk = |resolved| {
                let this = self.overriders.this_adjustment(owner, resolved, self.entry_size)?;
                Some(declared_thunk(self.object, resolved, this, self.classes, self.entry_size))
            };
            let (thunk, is_sure) = resolved.filter(is_called).and_then(thunk).unwrap_or((None, true));
            slot.thunk = thunk;
            slot.status = slot.status_in(&self.object.class().name, owner == 0);
            self.entries.push(Entry {
                slot: Some(slot),
                inferred: !is_sure,
                ..Entry::new(self.next_offset(), EntryKind::Function)
            });
        }
        Ok(())
    }
}

/// A vbase offset that is nearer to the address point than whole words allow gives clang's relative vtables away.
fn entry_size(object: &Object) -> u64 {
    let word = object.class().word;
    let is_too_near = |base: &BaseDef| match base.placement {
        Placement::Virtual { vtable_offset } => vtable_offset > prefix_offset(0, word),
        Placement::At(_) => false,
    };
    if object.subobjects.iter().any(|part| part.class.bases.iter().any(is_too_near)) { 4 } else { word }
}
