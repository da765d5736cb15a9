//! Looks for an order of a class's own members that makes it smaller.
//!
//! An order is offered only if these rules also give the layout that the compiler chose for the present
//! one. That rules out what DWARF does not show: packing, unnamed bitfields and `[[no_unique_address]]`.

use std::cmp::Reverse;
use std::sync::Arc;

use super::extent::{Doubt, Extent};
use super::{ClassDef, ClassParts, Field, Object};
use crate::definitions::{Bits, Pod};
use crate::limits;
use crate::model::{ClassKind, Knowledge};

pub struct SmallerOrder {
    pub size: u64,
    /// Indices into the class's `fields`.
    pub fields: Vec<usize>,
}

/// What placing a member depends on, in bits.
#[derive(Clone, Copy)]
struct Footprint {
    width: u64,
    align: u64,
    /// For a bitfield, the size of its type.
    unit: Option<u64>,
}

impl Footprint {
    fn of(field: &Field) -> Option<Self> {
        let (size, align) = (8 * field.size?, 8 * field.align()?);
        match field.width {
            Some(_) if field.stated_align.is_some() => None,
            Some(width) => Some(Self { width: width.0, align, unit: Some(size) }),
            None => Some(Self { width: size, align, unit: None }),
        }
    }

    /// Where it starts, if the bits before `free` are taken.
    fn start(self, free: u64) -> u64 {
        let fits_unit = self.unit.is_some_and(|unit| free % self.align + self.width <= unit);
        if fits_unit { free } else { free.next_multiple_of(self.align) }
    }

    fn end(self, free: u64) -> u64 {
        self.start(free) + self.width
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LastMember {
    Movable,
    /// It is an array that the program may run past.
    Pinned,
}

pub fn smaller_order(class: &Arc<ClassDef>, last: LastMember) -> Option<SmallerOrder> {
    let (size, alignment) = (class.size?, class.alignment?);
    let is_movable = class.is_defined && class.kind != Some(ClassKind::Union) && !alignment.is_packed;
    if !is_movable || !(2..=limits::REORDER_MEMBERS).contains(&class.fields.len()) || size > u64::from(u32::MAX) {
        return None;
    }
    let footprints: Vec<_> = class.fields.iter().map(Footprint::of).collect::<Option<_>>()?;
    let pins_last = last == LastMember::Pinned || ends_in_flexible_array(class);
    let movable = &footprints[..footprints.len() - usize::from(pins_last)];
    // An array of no length before the end marks a place, which moving its neighbours would spoil.
    if movable.iter().any(|footprint| footprint.width == 0 || footprint.width > 8 * size || footprint.align > 8 * size)
    {
        return None;
    }

    let trial = Trial {
        class,
        footprints: &footprints,
        bases_end: with_fields(class, Vec::new())?.extents.as_ref()?.data.clone(),
    };
    let present: Vec<_> = (0..footprints.len()).collect();
    let mut guesses = trial.guesses()?;
    guesses.retain(|guess| {
        trial.starts(&present, guess).eq(class.fields.iter().map(|field| field.start))
            && trial.size(&present, guess) == Some(size)
    });
    let mut frees: Vec<_> = guesses.iter().map(|guess| 8 * trial.bases_end.given(guess)).collect();
    frees.sort_unstable();
    frees.dedup();
    let orders = frees.into_iter().flat_map(|free| [greedy(movable, free)].into_iter().chain(best(movable, free)));
    let promise = |mut fields: Vec<usize>| {
        fields.extend(movable.len()..footprints.len());
        let size = trial.size(&fields, guesses.first()?)?;
        guesses[1..]
            .iter()
            .all(|guess| trial.size(&fields, guess) == Some(size))
            .then_some(SmallerOrder { size, fields })
    };
    orders.filter_map(promise).filter(|order| order.size < size).min_by_key(|order| order.size)
}

fn ends_in_flexible_array(class: &ClassDef) -> bool {
    let mut last_members = std::iter::successors(class.fields.last(), |field| field.class()?.fields.last());
    last_members.any(|field| field.is_array() && field.size == Some(0))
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

/// The class with its bases as they are, and other members.
fn with_fields(class: &ClassDef, fields: Vec<Field>) -> Option<Arc<ClassDef>> {
    let mut parts = ClassParts::named(class.name.clone(), Knowledge::Dwarf, class.word);
    parts.size = class.size;
    parts.stated_align = Some(class.alignment?.whole);
    parts.compiler = class.compiler;
    parts.pod = Pod::No;
    parts.has_own_vptr = class.is_dynamic;
    parts.bases = class.bases.clone();
    parts.fields = fields;
    ClassDef::new(parts).ok()
}

struct Trial<'a> {
    class: &'a Arc<ClassDef>,
    footprints: &'a [Footprint],
    /// Where the first member may start.
    bases_end: Extent,
}

impl Trial<'_> {
    /// Every combination of answers to whether a base keeps its tail padding, where the file does not tell.
    fn guesses(&self) -> Option<Vec<Vec<Doubt>>> {
        let object = Object::new(self.class).ok()?;
        let known = object.answers();
        let mut doubts = object.doubts(&known);
        doubts.retain(|doubt| doubt.class != self.class.name);
        let is_open = |doubt: &Doubt| !known.iter().chain(&doubts).any(|other| other.class == doubt.class);
        doubts.extend(self.bases_end.doubt.clone().filter(is_open));
        let guess = |pods: usize| {
            let answer = |(bit, doubt): (usize, &Doubt)| Doubt { is_pod: pods >> bit & 1 == 1, ..doubt.clone() };
            known.iter().cloned().chain(doubts.iter().enumerate().map(answer)).collect()
        };
        (doubts.len() <= limits::REORDER_DOUBTS).then(|| (0..1 << doubts.len()).map(guess).collect())
    }

    fn starts(&self, order: &[usize], guess: &[Doubt]) -> impl Iterator<Item = Bits> {
        order.iter().scan(8 * self.bases_end.given(guess), |free, &index| {
            let start = self.footprints[index].start(*free);
            *free = self.footprints[index].end(*free);
            Some(Bits(start))
        })
    }

    fn size(&self, order: &[usize], guess: &[Doubt]) -> Option<u64> {
        let moved = |(&index, start): (&usize, Bits)| Field { start, ..self.class.fields[index].clone() };
        let fields = order.iter().zip(self.starts(order, guess)).map(moved).collect();
        Object::new(&with_fields(self.class, fields)?).ok()?.size_by_rules(guess)
    }
}
