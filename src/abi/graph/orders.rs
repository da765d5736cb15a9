//! The search for an order of members with fewer holes. Each ABI checks an order against its own rules.

use std::cmp::Reverse;

use super::{ClassDef, Field, greatest_alignment_for};
use crate::base::limits;

pub struct SmallerOrder {
    pub size: u64,
    /// Indices into the class's `fields`.
    pub fields: Vec<usize>,
    /// The size rests on a guess about a base that the file does not define.
    pub is_inferred: bool,
}

/// What placing a member depends on, in bits.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub width: u64,
    pub align: u64,
    /// For a bitfield, the size of its type.
    unit: Option<u64>,
}

impl Footprint {
    /// Of a member that is no bitfield.
    pub fn whole(width: u64, align: u64) -> Self {
        Self { width, align: align.max(1), unit: None }
    }

    pub fn of(field: &Field) -> Option<Self> {
        let (size, align) = (8 * field.size?, 8 * field.align()?);
        match field.width {
            Some(_) if field.stated_align.is_some() => None,
            Some(width) => Some(Self { width: width.0, align, unit: Some(size) }),
            // A class that is packed and does not show it has at most the alignment of its place.
            None if field.class().is_some() && field.offset() > 0 => {
                Some(Self { width: size, align: align.min(8 * greatest_alignment_for(field.offset())), unit: None })
            }
            None => Some(Self { width: size, align, unit: None }),
        }
    }

    /// Where it starts, if the bits before `free` are taken.
    pub fn start(self, free: u64) -> u64 {
        let fits_unit = self.unit.is_some_and(|unit| free % self.align + self.width <= unit);
        if fits_unit { free } else { free.next_multiple_of(self.align) }
    }

    pub fn end(self, free: u64) -> u64 {
        self.start(free) + self.width
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LastMember {
    Movable,
    /// It is an array that the program may run past.
    Pinned,
}

/// Why no order is offered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoOrder {
    Undefined,
    Union,
    Packed,
    TooFewMembers,
    TooManyMembers,
    /// An array of no length before the end marks a place, which moving its neighbours would spoil.
    MarkedPlace,
    /// The rules do not give the present layout, so they cannot promise another.
    Irregular,
    /// The same under Microsoft's rules.
    Unrecorded,
    /// A smaller one would give the member with this index new neighbours on its cache line.
    FalseSharing(usize),
    /// Every order was weighed, or the members leave no room to save.
    Smallest,
    NoneFound,
}

impl NoOrder {
    /// Whether there may be a smaller order all the same, which only the file's gaps or our limits hide.
    pub fn leaves_saving_open(self) -> bool {
        matches!(self, Self::Undefined | Self::TooManyMembers | Self::Irregular | Self::Unrecorded | Self::NoneFound)
    }
}

impl ClassDef {
    pub fn ends_in_flexible_array(&self) -> bool {
        let mut last_members = std::iter::successors(self.fields.last(), |field| field.class()?.fields.last());
        last_members.any(|field| field.is_array() && field.size == Some(0))
    }
}

/// The orders worth trying, if what lies before `free` is taken.
pub fn promising_orders(footprints: &[Footprint], free: u64) -> impl Iterator<Item = Vec<usize>> + use<> {
    [greedy(footprints, free)].into_iter().chain(best(footprints, free))
}

/// Takes the member that leaves the least gap, and of those the one that is hardest to place.
fn greedy(footprints: &[Footprint], mut free: u64) -> Vec<usize> {
    let mut left: Vec<_> = (0..footprints.len()).collect();
    let mut order = Vec::new();
    let rank = |footprint: Footprint, free| {
        (
            footprint.start(free),
            footprint.unit.is_some(),
            Reverse(footprint.align),
            !footprint.width.is_multiple_of(footprint.align),
        )
    };
    while let Some(next) = (0..left.len()).min_by_key(|&at| rank(footprints[left[at]], free)) {
        free = footprints[left[next]].end(free);
        order.push(left.remove(next));
    }
    order
}

/// An earlier end never hurts what follows, so the best order of a set extends the best of a subset.
fn best(footprints: &[Footprint], free: u64) -> Option<Vec<usize>> {
    let all = (footprints.len() <= limits::REORDER_EXHAUSTIVE_MEMBERS).then(|| (1usize << footprints.len()) - 1)?;
    // For each subset: its earliest end, and the member that then comes last.
    let mut ends = vec![(free, Reverse(0))];
    for set in 1..=all {
        let members = (0..footprints.len()).filter(|member| set >> member & 1 == 1);
        ends.push(members.map(|last| (footprints[last].end(ends[set ^ 1 << last].0), Reverse(last))).min()?);
    }
    let (mut order, mut set) = (Vec::new(), all);
    while set != 0 {
        let (_, Reverse(last)) = ends[set];
        order.insert(0, last);
        set ^= 1 << last;
    }
    Some(order)
}
