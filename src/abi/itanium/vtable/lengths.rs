//! Tells a table's last null slots from the zeros after them, where no definition gives their number.
//!
//! A class has as many slots, and as a virtual base as many vcall offsets, wherever it occurs. So
//! each group in the file narrows down the counts for the others.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Purpose;
use super::frame::Frame;
use super::split::Split;
use super::targets::PURE;
use crate::base::limits;
use crate::loader::{Image, Word};
use crate::names;

#[derive(Debug, Clone, Copy)]
struct Bounds {
    least: usize,
    most: usize,
}

impl Bounds {
    const ANY: Self = Self { least: 0, most: usize::MAX };

    /// Bounds that contradict these are ignored.
    fn within(self, other: Self) -> Self {
        let (least, most) = (self.least.max(other.least), self.most.min(other.most));
        if least <= most { Self { least, most } } else { self }
    }

    fn rest_of(self, total: usize) -> Self {
        Self { least: total.saturating_sub(self.most), most: total.saturating_sub(self.least) }
    }
}

#[derive(Default)]
pub struct Lengths {
    slots: FxHashMap<Arc<str>, Bounds>,
    /// Those that come before the part of a prefix that RTTI explains.
    vcalls: FxHashMap<Arc<str>, Bounds>,
    /// The fewest words that any table of a class, or of one derived from it, has room for.
    ceilings: FxHashMap<Arc<str>, usize>,
}

/// A number of slots, and whether it is the only one that fits.
pub struct SlotCount {
    pub count: usize,
    pub is_sure: bool,
}

fn get(known: &FxHashMap<Arc<str>, Bounds>, name: &str) -> Bounds {
    known.get(name).copied().unwrap_or(Bounds::ANY)
}

fn narrow(known: &mut FxHashMap<Arc<str>, Bounds>, name: &Arc<str>, bounds: Bounds) {
    let entry = known.entry(name.clone()).or_insert(Bounds::ANY);
    *entry = entry.within(bounds);
}

impl Lengths {
    pub fn learn(splits: &[Split]) -> Self {
        let mut lengths = Self::default();
        splits.iter().filter(|split| !split.is_guessed).for_each(|split| lengths.lower_ceilings(split));
        for split in std::iter::repeat_n(splits, limits::LENGTH_ROUNDS).flatten().filter(|split| !split.is_guessed) {
            for (index, frame) in split.frames.iter().enumerate() {
                let Some(class) = split.owner_class(frame) else { continue };
                let slots = lengths.bounds(split, index);
                narrow(&mut lengths.slots, &class.name, slots);
                if let Some(primary) = &class.primary {
                    narrow(&mut lengths.slots, &primary.class.name, Bounds { least: 0, ..slots });
                }
                if let Some((base, total)) = virtual_base_after(split, index) {
                    narrow(&mut lengths.vcalls, base, slots.rest_of(total));
                }
            }
        }
        lengths
    }

    fn lower_ceilings(&mut self, split: &Split) {
        for frame in &split.frames {
            for class in split.owner_class(frame).into_iter().flat_map(|owner| owner.primary_chain()) {
                let ceiling = self.ceilings.entry(class.name.clone()).or_insert(usize::MAX);
                *ceiling = frame.most_slots.min(*ceiling);
            }
        }
    }

    /// A base has no more slots than a class derived from it, whatever functions follow its table.
    pub fn most_slots_of(&self, class: &str) -> Option<usize> {
        // Classes of two units can share such a name.
        self.ceilings.get(class).copied().filter(|most| *most > 0 && !names::is_internal(class))
    }

    /// The number of slots in a class's primary table, if the file tells it.
    pub fn slots_of(&self, class: &str) -> Option<usize> {
        self.slots.get(class).filter(|bounds| bounds.least == bounds.most).map(|bounds| bounds.least)
    }

    fn bounds(&self, split: &Split, index: usize) -> Bounds {
        let frame = &split.frames[index];
        let mut bounds = Bounds { least: frame.fewest_slots, most: frame.most_slots };
        if let Some(class) = split.owner_class(frame) {
            bounds = bounds.within(get(&self.slots, &class.name));
            let inherited = class.primary.as_ref().map_or(0, |primary| get(&self.slots, &primary.class.name).least);
            // Each function of a virtual primary base has a vcall offset and a slot.
            let vcalls = if frame.is_whole && class.is_defined { 0 } else { frame.known_vcalls() };
            // A class has a vptr for its functions or for its virtual bases.
            let for_vptr = usize::from(class.has_known_bases && class.virtual_bases.is_empty());
            bounds = bounds.within(Bounds { least: inherited.max(vcalls).max(for_vptr), ..Bounds::ANY });
        }
        if let Some((base, total)) = virtual_base_after(split, index) {
            bounds = bounds.within(get(&self.vcalls, base).rest_of(total));
            bounds = bounds.within(Bounds { least: 0, most: most_vcalls(split, index + 1) }.rest_of(total));
        }
        bounds
    }

    pub fn slot_count(&self, image: &Image, split: &Split, index: usize, purpose: Purpose) -> SlotCount {
        let Bounds { least, most } = self.bounds(split, index);
        let frame = &split.frames[index];
        let slots = &split.words[frame.address_point..];
        // g++ leaves both destructors null in an abstract class, and while a base is being built.
        let may_lack_destructors =
            purpose == Purpose::Construction || split.words.iter().any(|word| is_pure(image, *word));
        let pair = slots[..most].windows(2).position(|pair| pair == [Word::Int(0); 2]);
        let count = match pair.filter(|_| may_lack_destructors) {
            Some(pair) if pair + 2 > least && self.has_null_destructors(split, index) => pair + 2,
            _ => least,
        };
        SlotCount { count, is_sure: least == most }
    }

    /// Whether two zeros at the end of a table are likelier destructors than vcall offsets.
    fn has_null_destructors(&self, split: &Split, index: usize) -> bool {
        let Some((_, total)) = virtual_base_after(split, index) else { return true };
        // Without them the base after it would have about one vcall offset for each of its slots.
        let vcalls = total - split.frames[index].fewest_slots;
        let next = &split.frames[index + 1];
        vcalls + next.known_vcalls() > self.bounds(split, index + 1).least
    }
}

fn is_pure(image: &Image, word: Word) -> bool {
    word.target().and_then(|target| image.name_of(target)).is_some_and(|(name, _)| name == PURE)
}

/// The virtual base whose table comes next, and the words that its vcall offsets share with these slots.
fn virtual_base_after(split: &Split, index: usize) -> Option<(&Arc<str>, usize)> {
    let next = split.frames.get(index + 1).filter(|next| next.prefix.is_some() && !next.is_whole)?;
    Some((&split.owner_class(next)?.name, next.known_start().checked_sub(split.frames[index].address_point)?))
}

/// A virtual base has at most one vcall offset for each slot in the tables of its non-virtual part.
fn most_vcalls(split: &Split, index: usize) -> usize {
    let (frame, parts) = (&split.frames[index], &split.object.subobjects);
    let is_inside = |other: &&Frame| other.owner.is_none_or(|owner| Some(parts[owner].root) == frame.owner);
    let slots: usize = split.frames[index..].iter().take_while(is_inside).map(|table| table.most_slots).sum();
    slots.saturating_sub(frame.known_vcalls())
}
