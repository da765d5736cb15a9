//! The places of an object that code uses, each with its likeliest width and kind.

use std::collections::BTreeMap;

use super::ClassCode;
use super::walk::{Visit, walk};
use crate::code::Code;
use crate::code::decode::Usage;
use crate::code::function::{Anchor, Touch, Tracked};
use crate::loader::{Address, ImageKind};
use crate::model::{Access, AccessKind};

/// How well an access shows the width of a member, best first. Compilers merge stores, and copy in lanes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Manner {
    Read,
    Write,
    Lane,
    /// Only its address is passed on.
    Address,
}

/// The least is the best witness of a place; earlier fields weigh more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Witness {
    manner: Manner,
    width: u8,
    instruction: Address,
}

#[derive(Clone, Copy)]
struct Place {
    witness: Witness,
    /// What accesses take it for, with the width that they have.
    kind: (AccessKind, u8),
    /// The widest write. It may set the next members too.
    written: u8,
    /// Only code that guesses at an overrider uses it, so it may be a subclass's.
    is_guessed: bool,
}

#[derive(Clone, Default)]
pub struct Places(BTreeMap<u64, Place>);

fn kind_of(code: &Code, touch: &Touch) -> AccessKind {
    let is_word = u64::from(touch.width) == code.word();
    let stores_pointer = match touch.stored {
        Some(Tracked::Import(_)) => true,
        Some(Tracked::Pointer(pointer)) => matches!(pointer.anchor, Anchor::Argument(0) | Anchor::Stack(_)),
        Some(Tracked::Number(number)) => {
            code.image.kind == ImageKind::Fixed && code.image.is_data(code.address(number))
        }
        _ => false,
    };
    match touch.usage {
        Usage::Float => AccessKind::Float,
        _ if is_word && (touch.is_dereferenced || stores_pointer) => AccessKind::Pointer,
        Usage::Integer => AccessKind::Integer,
        // A `float` is set from an integer's bits as often as not.
        Usage::Plain if !is_word && (touch.stored.is_none() || touch.width < 4) => AccessKind::Integer,
        _ => AccessKind::Unknown,
    }
}

impl Places {
    fn add(&mut self, offset: u64, new: Place) {
        let place = self.0.entry(offset).or_insert(new);
        place.witness = place.witness.min(new.witness);
        place.is_guessed &= new.is_guessed;
        (place.kind, place.written) = (place.kind.max(new.kind), place.written.max(new.written));
    }

    pub fn add_touch(&mut self, code: &Code, offset: i64, touch: &Touch, is_guessed: bool) {
        let manner = match (touch.usage, touch.stored) {
            (Usage::Lane, _) => Manner::Lane,
            (_, Some(_)) => Manner::Write,
            (_, None) => Manner::Read,
        };
        let witness = Witness { manner, width: touch.width, instruction: touch.instruction };
        let written = touch.stored.map_or(0, |_| touch.width);
        if let Ok(offset) = offset.try_into() {
            self.add(offset, Place { witness, kind: (kind_of(code, touch), touch.width), written, is_guessed });
        }
    }

    pub fn add_address(&mut self, offset: i64, instruction: Address) {
        let witness = Witness { manner: Manner::Address, width: 0, instruction };
        if let Ok(offset) = offset.try_into() {
            self.add(offset, Place { witness, kind: Default::default(), written: 0, is_guessed: true });
        }
    }

    /// Adds those of another that lie before `end`.
    fn extend(&mut self, other: &Self, end: u64) {
        other.0.range(..end).for_each(|(offset, place)| self.add(*offset, *place));
    }

    /// The end of the furthest read or write. An address may be that of the end of the object.
    pub fn extent(&self) -> u64 {
        let touched = self.0.iter().filter(|(_, place)| place.witness.manner != Manner::Address);
        touched.map(|(offset, place)| offset + u64::from(place.witness.width)).max().unwrap_or(0)
    }

    /// Leaves out what lies behind the last place that is surely the object's own.
    fn without_guessed_end(mut self) -> Self {
        while self.0.last_key_value().is_some_and(|(_, place)| place.is_guessed) {
            self.0.pop_last();
        }
        self
    }

    /// Each is cut back to where the next starts.
    fn accesses(&self, end: u64) -> Vec<Access> {
        let ends = self.0.range(..end).skip(1).map(|(offset, _)| *offset).chain([end]);
        let mut accesses = Vec::new();
        for ((&offset, place), next) in self.0.range(..end).zip(ends) {
            let Witness { width, instruction, .. } = place.witness;
            let size = u64::from(width).min(next - offset);
            let kind = if u64::from(place.kind.1) == size { place.kind.0 } else { AccessKind::Unknown };
            let size = Some(size).filter(|size| *size > 0);
            accesses.push(Access { offset, size, kind, base: None, instruction: instruction.0 });
        }
        accesses
    }
}

impl ClassCode<'_> {
    /// What all its code uses. `size` is what [`Self::size`] gave.
    fn places(&self, size: Option<u64>) -> Places {
        let mut places = self.used_by_methods().clone();
        let constructors = self.constructors().iter().map(|function| Visit::of(*function, Anchor::THIS));
        if let Some(size) = size {
            let allocations = self.construction().allocations.iter().filter(|allocation| allocation.bytes == size);
            places.extend(&walk(&self.code, constructors.chain(allocations.map(|allocation| allocation.visit))), size);
            return places;
        }

        // One may be the constructor of a larger class that has this one as its first member.
        let each: Vec<_> = constructors.map(|constructor| walk(&self.code, [constructor])).collect();
        places = places.without_guessed_end();
        let end = each.iter().map(Places::extent).min().unwrap_or(0).max(places.extent());
        each.iter().for_each(|own| places.extend(own, end));
        places
    }

    /// The places that its code uses, and the end of the last of them or of its vptrs.
    pub fn accessed(&self, size: Option<u64>) -> (Vec<Access>, u64) {
        let (places, word) = (self.places(size), self.code.word());
        let extent = places.extent().max(self.hidden_end());
        let mut accesses = places.accesses(size.unwrap_or(extent));
        let is_hidden = |offset: u64| self.outline.hidden_fields.iter().any(|at| (*at..at + word).contains(&offset));
        accesses.retain(|access| !is_hidden(access.offset));
        (accesses, extent)
    }

    pub(super) fn hidden_end(&self) -> u64 {
        self.outline.hidden_fields.iter().map(|offset| offset + self.code.word()).max().unwrap_or(0)
    }
}
