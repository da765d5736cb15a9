//! The data members of a complete object, and the bytes between them.

use std::collections::BTreeSet;

use crate::abi::graph::{ClassDef, Field, Object};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{Bits, FieldMakeup};
use crate::model::{Anonymous, ClassKind, Span};

/// A named member, or one of an anonymous union or struct, which counts as the class's own.
pub struct Leaf<'a> {
    pub subobject: usize,
    /// The class whose `fields` has it, and at which index.
    pub holder: (&'a ClassDef, usize),
    /// Where that class lies in the object.
    pub start: Option<u64>,
    /// Its place in the order of declaration.
    pub position: usize,
    /// The innermost anonymous union or struct that holds it.
    pub anonymous: Option<usize>,
}

impl<'a> Leaf<'a> {
    pub fn field(&self) -> &'a Field {
        &self.holder.0.fields[self.holder.1]
    }

    pub fn makeup(&self) -> Parsed<&'a FieldMakeup> {
        Ok(self.holder.0.makeup()?.fields.get(self.holder.1).ok_or("a member has no type")?)
    }

    pub fn first_bit(&self) -> Option<Bits> {
        Some(Bits(Bits::of_bytes(self.start?).0 + self.field().start.0))
    }
}

/// By offset. Those of a virtual base that could not be placed come last.
pub fn leaves(object: &Object) -> Parsed<Vec<Leaf<'_>>> {
    Ok(leaves_and_groups(object)?.0)
}

/// Also gives the anonymous unions and structs, each before those within it.
pub fn leaves_and_groups(object: &Object) -> Parsed<(Vec<Leaf<'_>>, Vec<Anonymous>)> {
    let (mut leaves, mut groups, mut position) = (Vec::new(), Vec::new(), 0);
    for (subobject, part) in object.subobjects.iter().enumerate() {
        let mut open = vec![(&*part.class, part.offset.and_then(|offset| u64::try_from(offset).ok()), None, 0)];
        while let Some((class, start, anonymous, index)) = open.pop() {
            let Some(field) = class.fields.get(index) else { continue };
            open.push((class, start, anonymous, index + 1));
            match field.anonymous_class() {
                Some(inner) => {
                    let offset = start.map(|start| start + field.offset());
                    open.push((inner, offset, Some(groups.len()), 0));
                    let (kind, base) = (inner.kind.unwrap_or(ClassKind::Struct), subobject.checked_sub(1));
                    groups.push(Anonymous { kind, offset, size: inner.size, base, anonymous, position });
                }
                None => leaves.push(Leaf { subobject, holder: (class, index), start, position, anonymous }),
            }
            position += 1;
            if position > limits::MEMBERS {
                return Err(Damage::past_limit("members", position, limits::MEMBERS));
            }
        }
    }
    leaves.sort_by_key(|leaf| leaf.first_bit().unwrap_or(Bits(u64::MAX)));
    Ok((leaves, groups))
}

#[derive(Default)]
pub struct Gaps {
    pub padding: Vec<Span>,
    /// What a class without a definition may use, or something that DWARF leaves out.
    pub opaque: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Member,
    /// It runs on to the next member.
    Unknown,
    Vptr,
}

/// Bytes that something occupies.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Occupied {
    start: u64,
    usage: Use,
    end: u64,
}

impl Occupied {
    fn unknown_from(start: u64) -> Self {
        Self { start, usage: Use::Unknown, end: start }
    }

    fn by_member(leaf: &Leaf) -> Option<Self> {
        let (holder, field) = (leaf.start?, leaf.field());
        let start = holder + field.offset();
        Some(field.end().map_or(Self::unknown_from(start), |end| Self { start, usage: Use::Member, end: holder + end }))
    }
}

/// `hidden` has the vptrs, and whatever else the compiler added.
pub fn gaps(object: &Object, leaves: &[Leaf], hidden: &[Span]) -> Gaps {
    let class = object.class();
    let Some(size) = class.size else { return Gaps::default() };

    let mut occupied: Vec<_> = hidden
        .iter()
        .map(|span| Occupied { start: span.offset, usage: Use::Vptr, end: span.offset + span.size })
        .collect();
    occupied.extend(leaves.iter().filter_map(Occupied::by_member));
    let undefined = object.subobjects.iter().filter(|part| !part.class.sources.has_members());
    occupied.extend(undefined.filter_map(|part| u64::try_from(part.offset?).ok()).map(Occupied::unknown_from));
    occupied.sort_unstable();
    occupied.push(Occupied { start: size, usage: Use::Member, end: size });

    let undescribed = undescribed_starts(object, leaves);
    let unplaced_from = start_of_unplaced_bases(object, leaves).unwrap_or(u64::MAX);
    let (mut gaps, mut reached, mut is_unknown) = (Gaps::default(), 0, false);
    for Occupied { start, usage, end } in occupied {
        if reached < start.min(size) {
            let is_opaque =
                is_unknown || reached >= unplaced_from || undescribed.range(reached..start).next().is_some();
            let runs = if is_opaque { &mut gaps.opaque } else { &mut gaps.padding };
            runs.push(Span { offset: reached, size: start.min(size) - reached });
        }
        reached = reached.max(end).max(start);
        // An undefined base goes on behind its vptr.
        is_unknown = usage == Use::Unknown || is_unknown && usage == Use::Vptr;
    }
    gaps
}

/// Where the gaps start that alignment does not explain, in bases and in anonymous members too.
fn undescribed_starts(object: &Object, leaves: &[Leaf]) -> BTreeSet<u64> {
    let parts = object.subobjects.iter().filter_map(|part| Some((u64::try_from(part.offset?).ok()?, &*part.class)));
    let first_leaves = leaves.iter().filter(|leaf| leaf.anonymous.is_some() && leaf.holder.1 == 0);
    let anonymous = first_leaves.filter_map(|leaf| Some((leaf.start?, leaf.holder.0)));
    parts
        .chain(anonymous)
        .flat_map(|(start, class)| class.undescribed.iter().map(move |gap| start + gap.start))
        .collect()
}

/// Virtual bases that are unplaced or unknown may be anywhere after the non-virtual part.
fn start_of_unplaced_bases(object: &Object, leaves: &[Leaf]) -> Option<u64> {
    let is_incomplete = !object.class().has_known_bases || object.subobjects.iter().any(|part| part.offset.is_none());
    let non_virtual = leaves.iter().filter(|leaf| object.subobjects[leaf.subobject].root == 0);
    is_incomplete.then(|| non_virtual.filter_map(|leaf| Some(leaf.start? + leaf.field().end()?)).max().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::examples::with_virtual_base;

    fn offsets(runs: &[Span]) -> Vec<(u64, u64)> {
        runs.iter().map(|run| (run.offset, run.offset + run.size)).collect()
    }

    #[test]
    fn bytes_are_padding_only_once_every_base_is_placed() {
        let vptr = |offset| Span { offset, size: 8 };
        let mut object = Object::new(&with_virtual_base()).unwrap();
        let unplaced = gaps(&object, &leaves(&object).unwrap(), &[0].map(vptr));
        assert_eq!((offsets(&unplaced.padding), offsets(&unplaced.opaque)), (vec![], vec![(12, 32)]));

        object.compute_offsets();
        let placed = gaps(&object, &leaves(&object).unwrap(), &[0, 16].map(vptr));
        assert_eq!((offsets(&placed.padding), offsets(&placed.opaque)), (vec![(12, 16), (28, 32)], vec![]));
    }
}
