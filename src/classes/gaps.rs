//! The data members of a complete object, and the bytes between them.

use crate::definitions::Bits;
use crate::error::Parsed;
use crate::itanium::layout::{ClassDef, Field, Object};
use crate::limits;
use crate::model::{Knowledge, Span};

/// A named member, or one of an anonymous union or struct, which counts as the class's own.
pub struct Leaf<'a> {
    pub subobject: usize,
    /// The class whose `fields` has it, and at which index.
    pub holder: (&'a ClassDef, usize),
    /// Where that class lies in the object.
    pub start: Option<u64>,
    /// Its place in the order of declaration.
    pub position: usize,
}

impl<'a> Leaf<'a> {
    pub fn field(&self) -> &'a Field {
        &self.holder.0.fields[self.holder.1]
    }

    pub fn first_bit(&self) -> Option<Bits> {
        Some(Bits(Bits::of_bytes(self.start?).0 + self.field().start.0))
    }
}

/// By offset. Those of a virtual base that could not be placed come last.
pub fn leaves(object: &Object) -> Parsed<Vec<Leaf<'_>>> {
    let (mut leaves, mut visited) = (Vec::new(), 0);
    for (subobject, part) in object.subobjects.iter().enumerate() {
        let mut open = vec![(&*part.class, part.offset.and_then(|offset| u64::try_from(offset).ok()), 0)];
        while let Some((class, start, index)) = open.pop() {
            let Some(field) = class.fields.get(index) else { continue };
            open.push((class, start, index + 1));
            match field
                .class()
                .filter(|inner| field.name.is_empty() && inner.knowledge == Knowledge::Dwarf && inner.bases.is_empty())
            {
                Some(inner) => open.push((inner, start.map(|start| start + field.offset()), 0)),
                None => leaves.push(Leaf { subobject, holder: (class, index), start, position: visited }),
            }
            visited += 1;
            if visited > limits::MEMBERS {
                return Err(crate::error::Damage(format!("it has more members than the limit of {}", limits::MEMBERS)));
            }
        }
    }
    leaves.sort_by_key(|leaf| leaf.first_bit().unwrap_or(Bits(u64::MAX)));
    Ok(leaves)
}

#[derive(Default)]
pub struct Gaps {
    pub padding: Vec<Span>,
    /// What a class without a definition may use.
    pub opaque: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Member,
    /// It runs on to the next member.
    Unknown,
    Vptr,
}

pub fn gaps(object: &Object, leaves: &[Leaf], vptrs: &[u64]) -> Gaps {
    let class = object.class();
    let Some(size) = class.size else { return Gaps::default() };
    let mut uses: Vec<_> = vptrs.iter().map(|offset| (*offset, Use::Vptr, offset + class.word)).collect();
    for (leaf, start) in leaves.iter().filter_map(|leaf| Some((leaf, leaf.start?))) {
        let (offset, end) = (start + leaf.field().offset(), leaf.field().end().map(|end| start + end));
        uses.push((offset, if end.is_some() { Use::Member } else { Use::Unknown }, end.unwrap_or(offset)));
    }
    let undefined = object.subobjects.iter().filter(|part| part.class.knowledge != Knowledge::Dwarf);
    uses.extend(
        undefined.filter_map(|part| u64::try_from(part.offset?).ok()).map(|offset| (offset, Use::Unknown, offset)),
    );
    // Virtual bases that are unplaced or unknown may be anywhere after the non-virtual part.
    let is_incomplete = !class.has_known_bases || object.subobjects.iter().any(|part| part.offset.is_none());
    let own_ends = leaves
        .iter()
        .filter(|leaf| object.subobjects[leaf.subobject].root == 0)
        .filter_map(|leaf| Some(leaf.start? + leaf.field().end()?));
    let unknown_from = if is_incomplete { own_ends.max().unwrap_or(0) } else { u64::MAX };
    uses.sort_unstable();
    let (mut gaps, mut reached, mut is_unknown) = (Gaps::default(), 0, false);
    for (start, usage, end) in uses.into_iter().chain([(size, Use::Member, size)]) {
        if reached < start.min(size) {
            let runs = if is_unknown || reached >= unknown_from { &mut gaps.opaque } else { &mut gaps.padding };
            runs.push(Span { offset: reached, size: start.min(size) - reached });
        }
        reached = reached.max(end).max(start);
        is_unknown = usage == Use::Unknown || is_unknown && usage == Use::Vptr;
    }
    gaps
}
