//! Looks for an order of a class's own members that makes it smaller.
//!
//! An order is offered only if these rules also give the layout that the compiler chose for the present
//! one. That rules out what DWARF does not show: packing, unnamed bitfields and `[[no_unique_address]]`.

use std::cmp::Reverse;
use std::sync::Arc;

use super::alignment::greatest_alignment_for;
use super::extent::{Doubt, Extent};
use super::sharing::newly_shared;
use super::{ClassDef, ClassParts, Field, Object};
use crate::base::limits;
use crate::debug::definitions::{Bits, Compiler, Pod};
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
            // A class that is packed and does not show it has at most the alignment of its place.
            None if field.class().is_some() && field.offset() > 0 => {
                Some(Self { width: size, align: align.min(8 * greatest_alignment_for(field.offset())), unit: None })
            }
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

pub fn smaller_order(class: &Arc<ClassDef>, last: LastMember) -> Result<SmallerOrder, NoOrder> {
    let (size, footprints) = measure(class)?;
    let pins_last = last == LastMember::Pinned || class.ends_in_flexible_array();
    let movable = &footprints[..footprints.len() - usize::from(pins_last)];
    if movable.iter().any(|footprint| footprint.width == 0) {
        return Err(NoOrder::MarkedPlace);
    }

    let without_members = with_fields(class, Vec::new()).ok_or(NoOrder::Irregular)?;
    let bases_end = without_members.extents.as_ref().ok_or(NoOrder::Undefined)?.data.clone();
    let trial = Trial { class, footprints: &footprints, bases_end };
    let guesses = trial.guesses_that_give_the_present(size).ok_or(NoOrder::Irregular)?;

    let mut frees: Vec<_> = guesses.iter().map(|guess| 8 * trial.bases_end.given(guess)).collect();
    frees.sort_unstable();
    frees.dedup();
    let orders = frees.iter().flat_map(|&free| [greedy(movable, free)].into_iter().chain(best(movable, free)));
    let with_pinned = orders.map(|order| order.into_iter().chain(movable.len()..footprints.len()).collect());
    let mut smaller: Vec<_> =
        with_pinned.filter_map(|order| trial.promise(order, &guesses)).filter(|order| order.size < size).collect();
    smaller.sort_by_key(|order| order.size);

    let mut refusal = match movable.len() <= limits::REORDER_EXHAUSTIVE_MEMBERS || trial.is_full(frees[0], size) {
        true => NoOrder::Smallest,
        false => NoOrder::NoneFound,
    };
    for order in smaller {
        match newly_shared(class, &trial.places(&order.fields, &guesses[0])) {
            Some(member) => refusal = NoOrder::FalseSharing(member),
            None => return Ok(order),
        }
    }
    Err(refusal)
}

/// The size of a class whose members can move, and their footprints.
fn measure(class: &ClassDef) -> Result<(u64, Vec<Footprint>), NoOrder> {
    let (size, alignment) = class.size.zip(class.alignment).filter(|_| class.is_defined).ok_or(NoOrder::Undefined)?;
    match class.fields.len() {
        _ if class.kind == Some(ClassKind::Union) => return Err(NoOrder::Union),
        _ if alignment.is_packed => return Err(NoOrder::Packed),
        _ if class.compiler == Compiler::Rustc || size > u64::from(u32::MAX) => return Err(NoOrder::Irregular),
        _ if class.dialect.has_whole_bitfield_units() && class.fields.iter().any(|field| field.width.is_some()) => {
            return Err(NoOrder::Irregular);
        }
        0 | 1 => return Err(NoOrder::TooFewMembers),
        count if count > limits::REORDER_MEMBERS => return Err(NoOrder::TooManyMembers),
        _ => {}
    }
    let fits = |footprint: &Footprint| footprint.width <= 8 * size && footprint.align <= 8 * size;
    let footprints: Option<_> = class.fields.iter().map(|field| Footprint::of(field).filter(fits)).collect();
    Ok((size, footprints.ok_or(NoOrder::Irregular)?))
}

impl ClassDef {
    pub fn ends_in_flexible_array(&self) -> bool {
        let mut last_members = std::iter::successors(self.fields.last(), |field| field.class()?.fields.last());
        last_members.any(|field| field.is_array() && field.size == Some(0))
    }
}

/// The orders worth trying for members of these sizes and alignments, if the bytes before `free` are taken.
pub fn promising_orders(members: &[(u64, u64)], free: u64) -> Vec<Vec<usize>> {
    let footprints: Vec<_> =
        members.iter().map(|(size, align)| Footprint { width: *size, align: *align.max(&1), unit: None }).collect();
    [greedy(&footprints, free)].into_iter().chain(best(&footprints, free)).collect()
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

    /// Those answers under which the rules give the offsets and the size that the class has. There is at least one.
    fn guesses_that_give_the_present(&self, size: u64) -> Option<Vec<Vec<Doubt>>> {
        let present: Vec<_> = (0..self.footprints.len()).collect();
        let mut guesses = self.guesses()?;
        guesses.retain(|guess| {
            self.starts(&present, guess).eq(self.class.fields.iter().map(|field| field.start))
                && self.size(&present, guess) == Some(size)
        });
        Some(guesses).filter(|guesses| !guesses.is_empty())
    }

    /// An order with its size, if that is the same under every guess.
    fn promise(&self, fields: Vec<usize>, guesses: &[Vec<Doubt>]) -> Option<SmallerOrder> {
        let size = self.size(&fields, guesses.first()?)?;
        guesses[1..]
            .iter()
            .all(|guess| self.size(&fields, guess) == Some(size))
            .then_some(SmallerOrder { size, fields })
    }

    /// Whether the members would need this size even without a hole.
    fn is_full(&self, first_free_bit: u64, size: u64) -> bool {
        let end = first_free_bit + self.footprints.iter().map(|footprint| footprint.width).sum::<u64>();
        self.class.alignment.is_some_and(|alignment| end.div_ceil(8).next_multiple_of(alignment.whole) >= size)
    }

    /// Where each member starts in an order, by its present index.
    fn places(&self, order: &[usize], guess: &[Doubt]) -> Vec<Bits> {
        let mut places = vec![Bits(0); order.len()];
        order.iter().zip(self.starts(order, guess)).for_each(|(&index, start)| places[index] = start);
        places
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
