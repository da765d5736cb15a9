//! Labels the tables of a split vtable group, and their offsets.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::lengths::{Lengths, SlotCount};
use super::split::{Ends, Split};
use super::targets::Namer;
use super::{BasesFrom, Purpose, Tables};
use crate::abi::graph::{DESTRUCTOR, Object};
use crate::abi::itanium::layout::{Overriders, PrefixEntry};
use crate::abi::itanium::scanner::Group;
use crate::base::error::Parsed;
use crate::loader::{Address, Word};
use crate::model::{Entry, EntryKind, Slot, SubTable, Thunk, Vtable};
use crate::names;

impl Tables<'_> {
    pub(super) fn lengths(&self) -> &Lengths {
        let directory = self.directory;
        self.lengths.get_or_init(|| {
            let groups = directory.tables().flat_map(|(_, table)| table.construction.iter().chain([&table.group]));
            let split = |group: &Group| {
                let read = group.read(self.image).ok()?;
                let class = self.classes.described(&read.typeinfo.as_ref()?.into(), BasesFrom::Rtti).ok()?;
                Split::new(read, &class, &[], Ends::of(group, self.image)).ok()
            };
            Lengths::learn(&groups.filter_map(split).collect::<Vec<_>>())
        })
    }

    pub fn slot_count(&self, split: &Split, index: usize, purpose: Purpose) -> SlotCount {
        let frame = &split.frames[index];
        let declared = split.owner_class(frame).and_then(|class| class.slot_count());
        match declared.filter(|count| (frame.fewest_slots..=frame.most_slots).contains(count)) {
            Some(count) => SlotCount { count, is_sure: true },
            None if frame.fewest_slots == frame.most_slots => SlotCount { count: frame.most_slots, is_sure: true },
            None => self.lengths().slot_count(self.image, split, index, purpose),
        }
    }

    pub fn label(&self, group: &Group, split: &Split, purpose: Purpose) -> Parsed<Vtable> {
        let (image, class) = (self.image, split.object.class());
        let hierarchy = class.has_known_bases.then(|| split.object.subobjects.iter().map(|part| &*part.class.name));
        let mut labeller = Labeller {
            tables: self,
            split,
            overriders: Overriders::new(&split.object)?,
            namer: Namer::new(self, &class.name, hierarchy),
            entries: Vec::with_capacity(split.words.len()),
        };
        let mut tables = Vec::new();
        for (index, frame) in split.frames.iter().enumerate() {
            tables.push(SubTable {
                offset: labeller.next_offset(),
                address_point: frame.address_point as u64 * split.entry_size,
                vptr_offset: frame.offset,
                classes: frame.owner.map(|owner| sharers(&split.object, owner, frame)).unwrap_or_default(),
                ..SubTable::default()
            });
            let before = index.checked_sub(1);
            let doubtful = before.filter(|before| !self.slot_count(split, *before, purpose).is_sure);
            let doubtful_end = doubtful.map_or(0, |before| split.frames[before].furthest_end());

            labeller.prefix(index, purpose, doubtful_end);
            labeller.header(frame);
            labeller.functions(frame, &self.slot_count(split, index, purpose))?;
        }
        if !group.may_end_in_padding(image) {
            labeller.unexplained_rest();
        }
        labeller.name_vcalls_by_thunks();

        Ok(Vtable {
            symbol: group.symbol.map(|id| image.symbol(id).plain_name().to_owned()),
            address: image.shown_address(group.start),
            class: class.name.to_string(),
            base_offset: None,
            inferred: group.symbol.is_none() || !image.has_sizes() && !image.has_symtab,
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

pub(super) struct Labeller<'a> {
    pub tables: &'a Tables<'a>,
    pub split: &'a Split,
    pub overriders: Overriders<'a>,
    pub namer: Namer<'a>,
    pub entries: Vec<Entry>,
}

impl Labeller<'_> {
    fn next_offset(&self) -> u64 {
        self.entries.len() as u64 * self.split.entry_size
    }

    pub fn pointer(&self, kind: EntryKind, word: Word) -> Entry {
        let image = self.tables.image;
        let is_import = |at: &Address| image.is_copied_in(*at) || image.symbols_at(*at).any(|symbol| !symbol.defined);
        let address = word
            .address()
            .filter(|at| !is_import(at))
            .map(|at| Address(if kind == EntryKind::Function { image.machine.code_address(at.0) } else { at.0 }));
        Entry { address: address.and_then(|at| image.shown_address(at)), ..Entry::new(self.next_offset(), kind) }
    }

    /// The vcall and vbase offsets of a table. Words below `doubtful_end` may be null slots of the table before.
    fn prefix(&mut self, table: usize, purpose: Purpose, doubtful_end: usize) {
        let split = self.split;
        let frame = &split.frames[table];
        let is_virtual = frame.owner.is_some_and(|owner| split.object.subobjects[owner].is_virtual);
        // The base under construction may be a virtual one, whose vcall offsets clang keeps.
        let may_have_vcalls = is_virtual || purpose == Purpose::Construction && table == 0;

        for index in self.entries.len()..frame.top_offset_index() {
            let place = frame.prefix_place(index);
            let label = match &frame.prefix {
                Some(prefix) if place < prefix.entries.len() => Some(prefix.entries[place].clone()),
                Some(_) if may_have_vcalls => Some(PrefixEntry::Vcall(None)),
                _ => self.stated_vbase(frame, place),
            };

            let value = split.words[index].int();
            let inferred = frame.has_rival || index < doubtful_end;
            self.entries.push(match label {
                Some(label) => Entry { value, inferred, ..offset_entry(self.next_offset(), &label) },
                None => self.unlabelled_offset(frame, value),
            });
        }
    }

    fn unlabelled_offset(&self, frame: &Frame, value: Option<i64>) -> Entry {
        let kind = value.map_or(EntryKind::Unknown, |value| self.kind_by_value(frame, value));
        Entry { value, inferred: kind != EntryKind::Unknown, ..Entry::new(self.next_offset(), kind) }
    }

    /// The top offset and the typeinfo pointer.
    fn header(&mut self, frame: &Frame) {
        let (split, image) = (self.split, self.tables.image);
        let inferred = split.is_guessed && !frame.starts_group();
        let top_offset = Entry::new(self.next_offset(), EntryKind::TopOffset);
        self.entries.push(Entry { value: Some(-frame.offset), inferred, ..top_offset });

        let word = split.words[frame.typeinfo_index()];
        let named = word.target().and_then(|target| image.name_of(target));
        let symbol = named.filter(|(_, distance)| *distance == 0).map(|(name, _)| name.to_owned());
        let name = word.target().map(|_| format!("typeinfo for {}", split.object.class().name));
        self.entries.push(Entry { symbol, name, inferred, ..self.pointer(EntryKind::Typeinfo, word) });
    }

    /// The words after the last table's slots.
    fn unexplained_rest(&mut self) {
        while let Some(word) = self.split.words.get(self.entries.len()) {
            self.entries.push(Entry { value: word.int(), ..self.pointer(EntryKind::Unknown, *word) });
        }
    }

    /// Guesses what an offset is where the bases are unknown.
    ///
    /// A number before the first table that equals another table's vptr offset is taken to locate a virtual base.
    /// Vbase offsets lead forward to such a base, and vcall offsets lead back from one.
    fn kind_by_value(&self, frame: &Frame, value: i64) -> EntryKind {
        let (frames, words) = (&self.split.frames, &self.split.words);
        let is_virtual_base = |offset: i64| {
            offset != 0
                && words[..frames[0].top_offset_index()].contains(&Word::Int(offset))
                && frames.iter().any(|other| other.offset == offset)
        };
        match frame.offset.checked_add(value) {
            _ if self.split.object.class().has_known_bases => EntryKind::Unknown,
            Some(target) if value > 0 && is_virtual_base(target) => EntryKind::VbaseOffset,
            _ if value <= 0 && is_virtual_base(frame.offset) => EntryKind::VcallOffset,
            _ => EntryKind::Unknown,
        }
    }

    /// The direct virtual base, of a class at this vptr, whose offset is said to be at this place.
    fn stated_vbase(&self, frame: &Frame, place: usize) -> Option<PrefixEntry> {
        let here = self.split.object.subobjects.iter().filter(|part| part.offset == Some(frame.offset));
        let mut positions = here.flat_map(|part| part.class.direct_vbase_positions(self.split.entry_size));
        positions.find(|(_, stated)| *stated == Some(place)).map(|(name, _)| PrefixEntry::Vbase(name.clone()))
    }

    /// A virtual thunk says which entry it reads, and for which function.
    fn name_vcalls_by_thunks(&mut self) {
        let split = self.split;
        let points: FxHashMap<_, _> = split.frames.iter().map(|frame| (frame.offset, frame.address_point)).collect();
        for frame in &split.frames {
            for index in frame.address_point..frame.furthest_end().min(self.entries.len()) {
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
