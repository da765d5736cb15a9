//! Splits a vtable group into its tables, and places the virtual bases that it tells of.

use std::sync::Arc;

use crate::error::Parsed;
use crate::itanium::layout::{ClassDef, Object, Prefix, PrefixEntry};
use crate::itanium::scanner::Words;
use crate::loader::Word;

/// One table. Positions are indices into the group's words.
pub struct Frame {
    pub address_point: usize,
    /// Where its vptr lies.
    pub offset: i64,
    /// The outermost subobject there.
    pub owner: Option<usize>,
    /// `None` where the owner's bases are not known, or no reading fits.
    pub prefix: Option<Prefix>,
    /// No vcall offsets come before `prefix`.
    pub is_whole: bool,
    /// Another prefix fits as well.
    pub has_rival: bool,
    /// Null slots and vcall offsets of 0 look alike, so the words alone give only a range.
    pub fewest_slots: usize,
    pub most_slots: usize,
}

impl Frame {
    /// The first word that is known to be this table's.
    pub fn known_start(&self) -> usize {
        self.address_point - 2 - self.prefix.as_ref().map_or(0, |prefix| prefix.entries.len())
    }
}

/// What is known of a group's two ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ends {
    Exact,
    /// The words may start too early, and may end in zeros that are not the group's.
    Open,
}

pub struct Split {
    pub words: Vec<Word>,
    pub entry_size: u64,
    pub object: Object,
    pub frames: Vec<Frame>,
    /// With neither typeinfo nor a definition to go by, the address points are guessed.
    pub is_guessed: bool,
}

impl Split {
    /// `vtt_points` are the address points that a VTT holds.
    pub fn new(mut read: Words, class: &Arc<ClassDef>, vtt_points: &[usize], ends: Ends) -> Parsed<Self> {
        let object = Object::new(class)?;
        let mut points = std::mem::take(&mut read.address_points);
        if points.is_empty() {
            points = predicted_address_points(&object, &read)?;
        }
        let is_guessed = points.is_empty();
        if is_guessed {
            points = read.guess_address_points(vtt_points);
        }
        let mut split = Self { words: read.words, entry_size: read.entry_size, object, frames: Vec::new(), is_guessed };
        for address_point in points {
            let top = address_point.checked_sub(2).and_then(|at| split.words[at].int());
            let offset =
                top.and_then(i64::checked_neg).filter(|offset| offset.unsigned_abs() <= crate::limits::OBJECT_BYTES);
            let offset = offset.ok_or("its vtable has a typeinfo with no top offset before it")?;
            split.frames.push(Frame {
                address_point,
                offset,
                owner: None,
                prefix: None,
                is_whole: false,
                has_rival: false,
                fewest_slots: 0,
                most_slots: 0,
            });
        }
        split.place_virtual_bases();
        let owners = split.object.outermost_by_offset();
        for index in 0..split.frames.len() {
            split.frames[index].owner = owners.get(&split.frames[index].offset).copied();
            split.read_prefix(index, ends)?;
        }
        (0..split.frames.len()).for_each(|index| split.bound_slots(index, ends));
        Ok(split)
    }

    fn place_virtual_bases(&mut self) {
        let points: rustc_hash::FxHashMap<_, _> =
            self.frames.iter().map(|frame| (frame.offset, frame.address_point)).collect();
        let (words, entry_size) = (&self.words, self.entry_size as i64);
        self.object.place(|vptr, position| {
            words.get(points.get(&vptr)?.checked_add_signed((position / entry_size) as isize)?)?.int()
        });
    }

    /// The words between the table before and this one's top offset.
    fn room_before(&self, index: usize) -> &[Word] {
        let start = index.checked_sub(1).map_or(0, |before| self.frames[before].address_point);
        self.words.get(start..self.frames[index].address_point - 2).unwrap_or_default()
    }

    fn read_prefix(&mut self, index: usize, ends: Ends) -> Parsed<()> {
        let (frame, room) = (&self.frames[index], self.room_before(index));
        if self.frames[0].address_point == 2 && ends == Ends::Exact {
            (self.frames[index].prefix, self.frames[index].is_whole) = (Some(Prefix::default()), true);
            return Ok(());
        }
        let Some(owner) =
            frame.owner.map(|owner| &self.object.subobjects[owner]).filter(|owner| owner.class.has_known_bases)
        else {
            return Ok(());
        };
        let offset_of = |name: &str| self.object.subobjects[self.object.virtual_base(name)?].offset;
        let fits = |prefix: &&Prefix| {
            let holds = |(entry, word): (&PrefixEntry, &Word)| match entry {
                PrefixEntry::Vbase(name) => word.int() == offset_of(name).map(|offset| offset - frame.offset),
                PrefixEntry::Vcall(_) => word.int().is_some(),
            };
            prefix.entries.len() <= room.len() && prefix.entries.iter().zip(room.iter().rev()).all(holds)
        };
        let fills_room = |prefix: &Prefix| index == 0 && ends == Ends::Exact && prefix.entries.len() == room.len();
        let readings = owner.class.possible_prefixes(self.entry_size);
        // clang gives a virtual base its vcall offsets in a construction vtable too.
        let as_virtual = (owner.class.is_defined && (owner.is_virtual || index == 0))
            .then(|| owner.class.prefix(true))
            .transpose()?;
        let is_right =
            |whole: &Prefix| readings.iter().any(|part| whole.entries.starts_with(&part.entries)) && fits(&whole);
        let (prefix, is_whole, has_rival) =
            match as_virtual.filter(|whole| (index > 0 || fills_room(whole)) && is_right(whole)) {
                Some(whole) => (Some(whole), true, false),
                None => {
                    let fitting: Vec<_> = readings.iter().filter(fits).collect();
                    let is_here = |name: &Arc<str>| offset_of(name) == Some(frame.offset);
                    let best = fitting
                        .iter()
                        .min_by_key(|prefix| (!fills_room(prefix), !prefix.assumed_primaries.iter().any(is_here)));
                    (best.map(|best| (*best).clone()), best.is_some() && !owner.is_virtual, fitting.len() > 1)
                }
            };
        self.frames[index] = Frame { prefix, is_whole, has_rival, ..self.frames[index] };
        Ok(())
    }

    fn bound_slots(&mut self, index: usize, ends: Ends) {
        let next = self.frames.get(index + 1);
        let room = self
            .words
            .get(self.frames[index].address_point..next.map_or(self.words.len(), Frame::known_start))
            .unwrap_or_default();
        let functions = room.iter().rposition(|word| word.int().is_none()).map_or(0, |last| last + 1);
        let most = functions + room[functions..].iter().take_while(|word| **word == Word::Int(0)).count();
        let is_closed = next.map_or(ends == Ends::Exact, |next| next.is_whole);
        (self.frames[index].fewest_slots, self.frames[index].most_slots) =
            (if is_closed { most } else { functions }, most);
    }

    /// Where each table's vptr lies, and the outermost subobject there if that is known.
    pub fn vptrs(&self) -> impl Iterator<Item = (i64, Option<usize>)> {
        self.frames.iter().map(|frame| (frame.offset, frame.owner))
    }

    pub fn owner_class(&self, frame: &Frame) -> Option<&Arc<ClassDef>> {
        frame.owner.map(|owner| &self.object.subobjects[owner].class)
    }
}

/// Where the ABI puts the tables of a complete object; empty unless the words agree.
fn predicted_address_points(object: &Object, read: &Words) -> Parsed<Vec<usize>> {
    let (mut points, mut end) = (Vec::new(), 0);
    for owner in object.table_owners().into_iter().map(|owner| &object.subobjects[owner]) {
        let Some(slots) = owner.class.slot_count().filter(|_| end <= read.words.len()) else { return Ok(Vec::new()) };
        let address_point = end + owner.class.prefix(owner.is_virtual)?.entries.len() + 2;
        let Some(&[Word::Int(top), Word::Int(0)]) = read.words.get(address_point - 2..address_point) else {
            return Ok(Vec::new());
        };
        if owner.offset.is_some_and(|offset| -offset != top) {
            return Ok(Vec::new());
        }
        points.push(address_point);
        end = address_point + slots;
    }
    Ok(if end == read.words.len() { points } else { Vec::new() })
}
