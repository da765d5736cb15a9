//! Labels each entry of a split vtable group.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Binary;
use super::lengths::{Lengths, SlotCount};
use super::resolver::Sources;
use super::split::{Ends, Frame, Split};
use super::targets::{self, Expected, Namer};
use crate::abi::{ClassDef, DESTRUCTOR, Object, Overriders, PrefixEntry, Resolved};
use crate::error::Parsed;
use crate::loader::{Address, Word};
use crate::model::{Entry, EntryKind, Slot, SlotState, SlotStatus, SubTable, Thunk, Vtable};
use crate::names::{self, mangled};
use crate::scanner::Group;

impl Binary {
    fn lengths(&self) -> &Lengths {
        let directory = self.directory();
        self.lengths.get_or_init(|| {
            let groups = directory.tables().flat_map(|(_, table)| table.construction.iter().chain([&table.group]));
            let split = |group: &Group| {
                let read = group.read(&self.own().image).ok()?;
                let class = self.resolver.described(read.typeinfo.as_ref()?, Sources::Rtti).ok()?;
                Split::new(read, &class, &[], Ends::Exact).ok()
            };
            Lengths::learn(&groups.filter_map(split).collect::<Vec<_>>())
        })
    }

    pub(super) fn slot_count(&self, split: &Split, index: usize, is_construction: bool) -> SlotCount {
        let frame = &split.frames[index];
        let declared = split.owner_class(frame).and_then(|class| class.slot_count());
        match declared.filter(|count| (frame.fewest_slots..=frame.most_slots).contains(count)) {
            Some(count) => SlotCount { count, is_sure: true },
            None if frame.fewest_slots == frame.most_slots => SlotCount { count: frame.most_slots, is_sure: true },
            None => self.lengths().slot_count(&self.own().image, split, index, is_construction),
        }
    }

    pub(super) fn label(&self, group: &Group, split: &Split, is_construction: bool) -> Parsed<Vtable> {
        let (image, class) = (&self.own().image, split.object.class());
        let hierarchy = class.has_known_bases.then(|| split.object.subobjects.iter().map(|part| &*part.class.name));
        let mut labeller = Labeller {
            binary: self,
            split,
            overriders: Overriders::new(&split.object)?,
            namer: Namer::new(image, &class.name, hierarchy),
            entries: Vec::with_capacity(split.words.len()),
        };
        let mut tables = Vec::new();
        for (index, frame) in split.frames.iter().enumerate() {
            tables.push(SubTable {
                offset: labeller.next_offset(),
                address_point: frame.address_point as u64 * split.entry_size,
                vptr_offset: frame.offset,
                classes: frame.owner.map(|owner| sharers(&split.object, owner, frame)).unwrap_or_default(),
            });
            let doubtful =
                index.checked_sub(1).filter(|before| !self.slot_count(split, *before, is_construction).is_sure);
            labeller.offsets(frame, is_construction && index == 0, doubtful.map(|before| &split.frames[before]));
            labeller.functions(frame, &self.slot_count(split, index, is_construction))?;
        }
        while let Some(word) = split.words.get(labeller.entries.len()) {
            labeller.entries.push(Entry { value: word.int(), ..labeller.pointer(EntryKind::Unknown, *word) });
        }
        labeller.name_vcalls_by_thunks();
        Ok(Vtable {
            symbol: group.symbol.map(|id| image.symbol(id).plain_name().to_owned()),
            address: image.shown_address(group.start),
            class: class.name.to_string(),
            base_offset: None,
            inferred: group.symbol.is_none(),
            entry_size: split.entry_size,
            tables,
            entries: labeller.entries,
        })
    }
}

/// The classes that share a table's vptr, most derived first.
fn sharers(object: &Object, owner: usize, frame: &Frame) -> Vec<String> {
    let chain = object.primary_chain(owner).map(|link| &object.subobjects[link]);
    chain.take_while(|link| link.offset == Some(frame.offset)).map(|link| link.class.name.to_string()).collect()
}

pub(super) fn offset_entry(offset: u64, label: &PrefixEntry) -> Entry {
    match label {
        PrefixEntry::Vbase(name) => {
            Entry { base: Some(name.to_string()), ..Entry::new(offset, EntryKind::VbaseOffset) }
        }
        PrefixEntry::Vcall(function) => {
            let spell = |(class, signature): &(Arc<str>, Arc<str>)| match &**signature {
                DESTRUCTOR => format!("~{}()", names::stem(class)),
                signature => signature.to_owned(),
            };
            Entry { function: function.as_ref().map(spell), ..Entry::new(offset, EntryKind::VcallOffset) }
        }
    }
}

/// A slot as the definitions have it, before its contents are read.
pub(super) fn declared_slot(object: &Object, number: usize, resolved: Option<&Resolved>) -> Slot {
    let name = |index: usize| object.subobjects[index].class.name.to_string();
    Slot {
        number,
        state: match resolved {
            Some(Resolved { is_pure: true, .. }) => SlotState::Pure,
            Some(Resolved { is_deleted: true, .. }) => SlotState::Deleted,
            _ => SlotState::Unknown,
        },
        signature: resolved.map(|resolved| resolved.signature.clone()),
        returns: resolved.and_then(|resolved| resolved.returns).map(str::to_owned),
        overrider: resolved.map(|resolved| name(resolved.overrider)),
        introduced_by: resolved.and_then(|resolved| resolved.introduced_by).map(name),
        status: None,
        destructor: resolved.and_then(|resolved| resolved.destructor),
        thunk: None,
        aliases: Vec::new(),
    }
}

pub(super) fn status(slot: &Slot, class: &str, is_primary: bool) -> Option<SlotStatus> {
    let is_own = |name: &Option<String>| name.as_ref().map(|name| name == class);
    match (is_own(&slot.overrider), is_own(&slot.introduced_by)) {
        (_, Some(true)) => Some(SlotStatus::New),
        (Some(false), _) => Some(SlotStatus::Inherited),
        (Some(true), Some(false)) => Some(SlotStatus::Overridden),
        (Some(true), None) if !is_primary => Some(SlotStatus::Overridden),
        _ => None,
    }
}

struct Labeller<'a> {
    binary: &'a Binary,
    split: &'a Split,
    overriders: Overriders<'a>,
    namer: Namer<'a>,
    entries: Vec<Entry>,
}

impl Labeller<'_> {
    fn next_offset(&self) -> u64 {
        self.entries.len() as u64 * self.split.entry_size
    }

    fn pointer(&self, kind: EntryKind, word: Word) -> Entry {
        let image = &self.binary.own().image;
        let is_import = |at: &Address| image.is_copied_in(*at) || image.symbols_at(*at).any(|symbol| !symbol.defined);
        let address = word
            .address()
            .filter(|at| !is_import(at))
            .map(|at| Address(if kind == EntryKind::Function { image.machine.code_address(at.0) } else { at.0 }));
        Entry { address: address.and_then(|at| image.shown_address(at)), ..Entry::new(self.next_offset(), kind) }
    }

    /// The entries up to a table's address point. `doubtful` is the table before, if its end is a guess.
    fn offsets(&mut self, frame: &Frame, may_have_vcalls: bool, doubtful: Option<&Frame>) {
        let split = self.split;
        let is_virtual = frame.owner.is_some_and(|owner| split.object.subobjects[owner].is_virtual);
        for index in self.entries.len()..frame.address_point - 2 {
            let place = frame.address_point - 3 - index;
            let label = match &frame.prefix {
                Some(prefix) if place < prefix.entries.len() => Some(prefix.entries[place].clone()),
                Some(_) if is_virtual || may_have_vcalls => Some(PrefixEntry::Vcall(None)),
                _ => self.stated_vbase(frame, place),
            };
            let entry = label.map_or(Entry::new(self.next_offset(), EntryKind::Unknown), |label| {
                offset_entry(self.next_offset(), &label)
            });
            let could_be_slot = doubtful.is_some_and(|before| index < before.address_point + before.most_slots);
            self.entries.push(Entry {
                value: split.words[index].int(),
                inferred: frame.has_rival || could_be_slot,
                ..entry
            });
        }
        let inferred = split.is_guessed && frame.address_point != 2;
        self.entries.push(Entry {
            value: Some(-frame.offset),
            inferred,
            ..Entry::new(self.next_offset(), EntryKind::TopOffset)
        });
        let (image, word) = (&self.binary.own().image, split.words[frame.address_point - 1]);
        let symbol = word
            .target()
            .and_then(|target| image.name_of(target))
            .filter(|(_, distance)| *distance == 0)
            .map(|(name, _)| name.to_owned());
        let name = word.target().map(|_| format!("typeinfo for {}", split.object.class().name));
        self.entries.push(Entry { symbol, name, inferred, ..self.pointer(EntryKind::Typeinfo, word) });
    }

    /// The direct virtual base, of a class at this vptr, whose offset is said to be at this place.
    fn stated_vbase(&self, frame: &Frame, place: usize) -> Option<PrefixEntry> {
        let here = self.split.object.subobjects.iter().filter(|part| part.offset == Some(frame.offset));
        let mut positions = here.flat_map(|part| part.class.direct_vbase_positions(self.split.entry_size));
        positions.find(|(_, stated)| *stated == Some(place)).map(|(name, _)| PrefixEntry::Vbase(name.clone()))
    }

    fn functions(&mut self, frame: &Frame, count: &SlotCount) -> Parsed<()> {
        let split = self.split;
        let class = split.object.class();
        // A definition that does not fit the table, as after an ODR violation, must not name its slots.
        let fits = |owner: &usize| {
            split.object.subobjects[*owner].class.slot_count().is_none_or(|declared| declared == count.count)
        };
        let declared =
            frame.owner.filter(fits).map(|owner| self.overriders.slots(owner)).transpose()?.unwrap_or_default();
        let words = &split.words[frame.address_point..][..count.count];
        for (number, &word) in words.iter().enumerate() {
            let resolved = declared.get(&number);
            let mut slot = declared_slot(&split.object, number, resolved);
            let mut entry = self.pointer(EntryKind::Function, word);
            if let Some(target) = word.target() {
                let this = frame
                    .owner
                    .zip(resolved)
                    .and_then(|(owner, resolved)| self.overriders.this_adjustment(owner, resolved, split.entry_size));
                let expected = resolved.filter(|_| class.is_defined).map(|resolved| Expected {
                    class: &split.object.subobjects[resolved.overrider].class.name,
                    signature: &resolved.signature,
                    destructor: resolved.destructor,
                    this,
                    is_covariant: resolved.is_covariant,
                    is_pure: resolved.is_pure,
                });
                let choice =
                    self.namer.choose(target, expected.as_ref(), words.get(number + 1).and_then(|next| next.target()));
                slot.state = match choice.symbol {
                    Some(targets::PURE) => SlotState::Pure,
                    Some(targets::DELETED) => SlotState::Deleted,
                    None if slot.state != SlotState::Unknown => slot.state,
                    _ => SlotState::Function,
                };
                slot.thunk = match &choice.method {
                    Some(method) => method.thunk,
                    None if slot.state == SlotState::Function => this
                        .filter(|this| *this != Default::default() && class.is_defined)
                        .map(|this| Thunk { this, result: None }),
                    None => None,
                };
                if let Some(method) = choice.method.filter(|_| expected.is_none()) {
                    self.name_by_symbol(&mut slot, method);
                }
                slot.aliases = choice.aliases;
                entry.name = choice.symbol.map(mangled::readable);
                entry.symbol = choice.symbol.map(str::to_owned);
            } else if slot.state != SlotState::Pure {
                slot.state = if word == Word::Int(0) { SlotState::Null } else { SlotState::Unknown };
            }
            if slot.introduced_by.is_none() {
                slot.introduced_by = split
                    .owner_class(frame)
                    .and_then(|owner| self.introducer(owner, number))
                    .map(|class| class.name.to_string());
            }
            slot.status = status(&slot, &class.name, frame.offset == 0);
            self.entries.push(Entry {
                slot: Some(slot),
                inferred: split.is_guessed && split.frames[0].address_point != 2
                    || !count.is_sure && number >= frame.fewest_slots,
                ..entry
            });
        }
        Ok(())
    }

    fn name_by_symbol(&self, slot: &mut Slot, method: mangled::Method) {
        let classes = || self.split.object.subobjects.iter().map(|part| &*part.class.name);
        let class = &*self.split.object.class().name;
        let only_similar = || {
            Some(classes().filter(|name| names::stem(name) == names::stem(&method.class)).collect::<Vec<_>>())
                .filter(|similar| similar.len() == 1)
        };
        let overrider = if classes().any(|name| name == method.class) {
            &method.class
        } else {
            only_similar().map_or(&*method.class, |similar| similar[0])
        };
        // clang puts a base's destructor in place of one that would only call it.
        let (overrider, signature) = if method.destructor.is_some() {
            (class, format!("~{}()", names::stem(class)))
        } else {
            (overrider, method.signature.clone())
        };
        if slot.overrider.as_deref() != Some(overrider) {
            slot.returns = None;
        }
        (slot.overrider, slot.signature) = (Some(overrider.to_owned()), Some(signature));
        slot.destructor = method.destructor;
    }

    /// Without a definition: the innermost class on the primary chain whose own table has this slot.
    fn introducer<'c>(&self, owner: &'c ClassDef, number: usize) -> Option<&'c ClassDef> {
        for class in owner.primary_chain() {
            let Some(primary) = class.primary.as_ref().map(|base| &base.class) else {
                let cannot_share =
                    class.virtual_bases.is_empty() && class.non_virtual_bases().all(|(offset, _)| offset != 0);
                return (class.has_known_bases && cannot_share).then_some(class);
            };
            if primary.slot_count().or_else(|| self.binary.lengths().slots_of(&primary.name))? <= number {
                return Some(class);
            }
        }
        None
    }

    /// A virtual thunk says which entry it reads, and for which function.
    fn name_vcalls_by_thunks(&mut self) {
        let split = self.split;
        let points: FxHashMap<_, _> = split.frames.iter().map(|frame| (frame.offset, frame.address_point)).collect();
        for frame in &split.frames {
            for index in frame.address_point..frame.address_point + frame.most_slots {
                let Some(Slot { thunk: Some(Thunk { this, .. }), signature, .. }) = &self.entries[index].slot else {
                    continue;
                };
                let point = frame.offset.checked_add(this.fixed).and_then(|offset| points.get(&offset));
                let read = point.zip(this.vtable_offset).and_then(|(point, position)| {
                    point.checked_add_signed((position / split.entry_size as i64) as isize)
                });
                let signature = signature.clone();
                if let Some(entry) = read.and_then(|read| self.entries.get_mut(read))
                    && matches!(entry.kind, EntryKind::VcallOffset | EntryKind::Unknown)
                    && entry.function.is_none()
                {
                    (entry.kind, entry.function, entry.inferred) = (EntryKind::VcallOffset, signature, false);
                }
            }
        }
    }
}
