//! The function slots of a class's primary table.

use crate::abi::graph::{BaseDef, ClassDef, ClassParts, DESTRUCTOR};
use crate::base::error::Parsed;
use crate::model::Destructor;

/// The slots that a class adds to those of its primary base.
#[derive(Default)]
pub struct OwnSlots {
    first: usize,
    /// With the inherited ones.
    count: usize,
    /// The first slot of the pair, inherited or not.
    destructor: Option<usize>,
}

/// What a slot is for.
#[derive(Debug, Clone, Copy)]
pub enum SlotUse {
    /// An index into the class's `methods`.
    Method(usize),
    Destructor(Destructor),
}

impl OwnSlots {
    pub fn of(parts: &ClassParts, primary: Option<&BaseDef>) -> Self {
        let inherited = primary.map(|base| &base.class.notes().own_slots);
        let first = inherited.map_or(0, |slots| slots.count);
        let mut added: Vec<_> =
            parts.methods.iter().filter_map(|method| method.slot).filter(|slot| *slot >= first).collect();
        added.sort_unstable();
        let count = added.last().map_or(first, |last| last + 1);
        let has_destructor = parts.methods.iter().any(|method| method.is_destructor)
            || parts.bases.iter().any(|base| base.class.has_virtual_destructor());
        match inherited.and_then(|slots| slots.destructor) {
            None if has_destructor => {
                // The pair is where the other numbers leave a gap, or else last.
                let pair =
                    (first..).zip(&added).find(|(expected, slot)| expected != *slot).map_or(count, |(gap, _)| gap);
                Self { first, count: count.max(pair + 2), destructor: Some(pair) }
            }
            destructor => Self { first, count, destructor },
        }
    }
}

impl ClassDef {
    pub fn has_virtual_destructor(&self) -> bool {
        self.notes().own_slots.destructor.is_some()
    }

    pub fn slot_count(&self) -> Option<usize> {
        self.is_defined.then_some(self.notes().own_slots.count)
    }

    /// The slots that it adds. Under an undefined base, those that its functions name, new or not.
    pub(super) fn added_slots(&self) -> impl Iterator<Item = (usize, SlotUse)> {
        let OwnSlots { first, destructor, .. } = self.notes().own_slots;
        let is_added = move |slot: &usize| *slot >= first || !self.is_defined;
        let methods = self
            .methods
            .iter()
            .enumerate()
            .filter_map(move |(index, method)| Some((method.slot.filter(is_added)?, SlotUse::Method(index))));
        let pair = destructor.filter(|pair| self.is_defined && *pair >= first).into_iter();
        methods.chain(pair.flat_map(|pair| {
            [(pair, SlotUse::Destructor(Destructor::Complete)), (pair + 1, SlotUse::Destructor(Destructor::Deleting))]
        }))
    }

    /// The virtual functions that it declares, in order. An implicit destructor is last, and has no index.
    pub(super) fn signatures(&self) -> Parsed<Vec<(&str, Option<usize>)>> {
        let mut signatures = Vec::with_capacity(self.methods.len() + 1);
        for (index, (method, details)) in self.methods.iter().zip(self.method_details()?).enumerate() {
            if !(method.is_destructor && method.is_implicit) {
                signatures
                    .push((if method.is_destructor { DESTRUCTOR } else { details.signature.as_str() }, Some(index)));
            }
        }
        if self.has_virtual_destructor() && signatures.iter().all(|(signature, _)| *signature != DESTRUCTOR) {
            signatures.push((DESTRUCTOR, None));
        }
        Ok(signatures)
    }
}
