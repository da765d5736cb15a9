//! Splits a vtable group into its tables, and places the virtual bases that it tells of.

use std::sync::Arc;

use super::frame::{Frame, PrefixReading};
use crate::abi::graph::{ClassDef, Object, Subobject};
use crate::abi::itanium::layout::{HEADER_ENTRIES, Position, Prefix, PrefixEntry};
use crate::abi::itanium::scanner::{Group, Words};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::loader::{Image, Word};

/// What is known of a group's two ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ends {
    Exact,
    /// The words may end in zeros that are not the group's.
    Padded,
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

impl Ends {
    /// For a group that is named or has been closed.
    pub fn of(group: &Group, image: &Image) -> Self {
        if group.may_end_in_padding(image) { Self::Padded } else { Self::Exact }
    }
}

impl Split {
    /// `vtt_points` are the address points that a VTT holds.
    pub fn new(mut read: Words, class: &Arc<ClassDef>, vtt_points: &[usize], ends: Ends) -> Parsed<Self> {
        let object = Object::new(class)?;
        let mut points = std::mem::take(&mut read.address_points);
        if points.is_empty() {
            points = predicted_address_points(&object, &read, ends)?;
        }
        let is_guessed = points.is_empty();
        if is_guessed {
            points = read.guess_address_points(vtt_points);
        }

        let frames = points.into_iter().map(|point| frame_at(&read.words, point)).collect::<Parsed<_>>()?;
        let mut split = Self { words: read.words, entry_size: read.entry_size, object, frames, is_guessed };
        split.place_virtual_bases();

        let owners = split.object.outermost_by_offset();
        for index in 0..split.frames.len() {
            split.frames[index].owner = owners.get(&split.frames[index].offset).copied();
            if let Some(reading) = split.read_prefix(index, ends)? {
                split.frames[index].set_prefix(reading);
            }
        }

        // A table's slots end where the next one's prefix starts, so all prefixes come first.
        for index in 0..split.frames.len() {
            split.bound_slots(index, ends);
        }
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
        self.words.get(start..self.frames[index].top_offset_index()).unwrap_or_default()
    }

    fn read_prefix(&self, index: usize, ends: Ends) -> Parsed<Option<PrefixReading>> {
        // The first table has an offset for each virtual base. If there is none, no table has a prefix.
        if ends != Ends::Open && self.frames[0].starts_group() {
            return Ok(Some(PrefixReading::certain(Prefix::default())));
        }

        let frame = &self.frames[index];
        let owner = frame.owner.map(|owner| &self.object.subobjects[owner]);
        let Some(owner) = owner.filter(|owner| owner.class.has_known_bases) else { return Ok(None) };
        let room = PrefixRoom {
            object: &self.object,
            owner,
            vptr_offset: frame.offset,
            words: self.room_before(index),
            is_first: index == 0,
            ends,
        };

        let readings = owner.class.possible_prefixes(self.entry_size);
        Ok(room.as_virtual_base(readings)?.or_else(|| room.likeliest(readings)))
    }

    fn bound_slots(&mut self, index: usize, ends: Ends) {
        let next = self.frames.get(index + 1);
        let end = next.map_or(self.words.len(), Frame::known_start);
        let room = self.words.get(self.frames[index].address_point..end).unwrap_or_default();

        let up_to_last_pointer = room.iter().rposition(|word| word.int().is_none()).map_or(0, |last| last + 1);
        let zeros = room[up_to_last_pointer..].iter().take_while(|word| **word == Word::Int(0)).count();
        let zeros_are_slots = next.map_or(ends == Ends::Exact, |next| next.is_whole);

        let frame = &mut self.frames[index];
        frame.most_slots = up_to_last_pointer + zeros;
        frame.fewest_slots = if zeros_are_slots { frame.most_slots } else { up_to_last_pointer };
    }

    /// Where each table's vptr lies, and the outermost subobject there if that is known.
    pub fn vptrs(&self) -> impl Iterator<Item = (i64, Option<usize>)> {
        self.frames.iter().map(|frame| (frame.offset, frame.owner))
    }

    pub fn owner_class(&self, frame: &Frame) -> Option<&Arc<ClassDef>> {
        frame.owner.map(|owner| &self.object.subobjects[owner].class)
    }
}

/// The words that can hold one table's prefix, against which readings are tried.
struct PrefixRoom<'a> {
    object: &'a Object,
    owner: &'a Subobject,
    vptr_offset: i64,
    words: &'a [Word],
    /// The table is the group's primary one.
    is_first: bool,
    ends: Ends,
}

impl PrefixRoom<'_> {
    /// The prefix with the owner's own vcall offsets, which its definition gives.
    ///
    /// The first table can have them too: clang keeps them in the construction vtable of a virtual base.
    fn as_virtual_base(&self, readings: &[Prefix]) -> Parsed<Option<PrefixReading>> {
        if !self.owner.class.is_defined || !(self.owner.is_virtual || self.is_first) {
            return Ok(None);
        }
        let whole = self.owner.class.prefix(Position::VirtualBase)?;
        let is_right = (!self.is_first || self.is_filled_by(&whole))
            && readings.iter().any(|part| whole.entries.starts_with(&part.entries))
            && self.fits(&whole);
        Ok(is_right.then(|| PrefixReading::certain(whole)))
    }

    /// Prefers a reading that explains every word, then one whose primary base does lie at this vptr.
    fn likeliest(&self, readings: &[Prefix]) -> Option<PrefixReading> {
        let fitting: Vec<_> = readings.iter().filter(|prefix| self.fits(prefix)).collect();
        let best =
            fitting.iter().copied().min_by_key(|prefix| (!self.is_filled_by(prefix), !self.has_primary_of(prefix)))?;
        Some(PrefixReading { prefix: best.clone(), is_whole: !self.owner.is_virtual, has_rival: fitting.len() > 1 })
    }

    /// Every vbase offset leads to its base, and every vcall offset is a number.
    fn fits(&self, prefix: &Prefix) -> bool {
        let holds = |(entry, word): (&PrefixEntry, &Word)| match entry {
            PrefixEntry::Vbase(name) => word.int() == self.distance_to(name),
            PrefixEntry::Vcall(_) => word.int().is_some(),
        };
        prefix.entries.len() <= self.words.len() && prefix.entries.iter().zip(self.words.iter().rev()).all(holds)
    }

    /// Only before the first table is every word known to be part of the prefix.
    fn is_filled_by(&self, prefix: &Prefix) -> bool {
        self.is_first && self.ends != Ends::Open && prefix.entries.len() == self.words.len()
    }

    fn has_primary_of(&self, prefix: &Prefix) -> bool {
        prefix.assumed_primaries.iter().any(|name| self.distance_to(name) == Some(0))
    }

    fn distance_to(&self, virtual_base: &str) -> Option<i64> {
        let offset = self.object.subobjects[self.object.virtual_base(virtual_base)?].offset?;
        Some(offset - self.vptr_offset)
    }
}

/// A table's top offset is minus the offset of its vptr.
fn frame_at(words: &[Word], address_point: usize) -> Parsed<Frame> {
    let top = address_point.checked_sub(HEADER_ENTRIES).and_then(|at| words[at].int());
    let offset = top.and_then(i64::checked_neg).filter(|offset| offset.unsigned_abs() <= limits::OBJECT_BYTES);
    Ok(Frame::new(address_point, offset.ok_or("its vtable has a typeinfo with no top offset before it")?))
}

/// Where the ABI puts the tables of a complete object; empty unless the words agree.
fn predicted_address_points(object: &Object, read: &Words, ends: Ends) -> Parsed<Vec<usize>> {
    let (mut points, mut end) = (Vec::new(), 0);
    for owner in object.table_owners().into_iter().map(|owner| &object.subobjects[owner]) {
        let Some(slots) = owner.class.slot_count().filter(|_| end <= read.words.len()) else { return Ok(Vec::new()) };
        let top_offset_index = end + owner.prefix()?.entries.len();
        let address_point = top_offset_index + HEADER_ENTRIES;

        // Under -fno-rtti the typeinfo pointer is null.
        let Some(&[Word::Int(top), Word::Int(0)]) = read.words.get(top_offset_index..address_point) else {
            return Ok(Vec::new());
        };
        if owner.offset.is_some_and(|offset| -offset != top) {
            return Ok(Vec::new());
        }
        points.push(address_point);
        end = address_point + slots;
    }
    let is_padding = |rest: &[Word]| ends == Ends::Padded && rest.iter().all(|word| *word == Word::Int(0));
    Ok(if end == read.words.len() || read.words.get(end..).is_some_and(is_padding) { points } else { Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::itanium::layout::examples::{base_with_data, with_virtual_base};
    use crate::loader::Word::Int;
    use crate::loader::{Address, Pointee};

    const POINTER: Word = Word::Pointer(Pointee { address: Some(Address(0x1000)), symbol: None });

    fn split(class: &Arc<ClassDef>, words: &[Word], address_points: &[usize], ends: Ends) -> Parsed<Split> {
        let read =
            Words { words: words.to_vec(), entry_size: 8, typeinfo: None, address_points: address_points.to_vec() };
        Split::new(read, class, &[], ends)
    }

    #[test]
    fn a_group_places_its_virtual_base_and_parts_slots_from_vcall_offsets() {
        let words = [Int(16), Int(0), POINTER, POINTER, Int(-16), Int(-16), POINTER, POINTER];
        let split = split(&with_virtual_base(), &words, &[3, 7], Ends::Exact).unwrap();

        let base = split.object.virtual_base("V");
        assert_eq!(split.vptrs().collect::<Vec<_>>(), [(0, Some(0)), (16, base)]);
        assert_eq!((split.frames[0].fewest_slots, split.frames[0].most_slots), (1, 1));
        assert_eq!((split.frames[1].known_start(), split.frames[1].known_vcalls()), (4, 1));
    }

    #[test]
    fn without_rtti_the_definition_gives_the_address_points() {
        let words = [Int(16), Int(0), Int(0), POINTER, Int(-16), Int(-16), Int(0), POINTER];
        let split = split(&with_virtual_base(), &words, &[], Ends::Exact).unwrap();
        assert_eq!(split.frames.iter().map(|frame| frame.address_point).collect::<Vec<_>>(), [3, 7]);
        assert!(!split.is_guessed);
    }

    #[test]
    fn zeros_at_an_open_end_may_or_may_not_be_slots() {
        let words = [Int(0), POINTER, POINTER, Int(0), Int(0)];
        for (ends, fewest) in [(Ends::Exact, 3), (Ends::Open, 1)] {
            let frame = &split(&base_with_data(), &words, &[2], ends).unwrap().frames[0];
            assert_eq!((frame.fewest_slots, frame.most_slots), (fewest, 3));
        }
    }

    #[test]
    fn a_typeinfo_needs_a_top_offset() {
        assert!(split(&base_with_data(), &[POINTER, POINTER], &[1], Ends::Exact).is_err());
    }
}
