//! Looks for an order of a class's own members that makes it smaller.
//!
//! An order is offered only if these rules also give the layout that the compiler chose for the present
//! one. That rules out what DWARF does not show: packing, unnamed bitfields and `[[no_unique_address]]`.

use std::sync::Arc;

use super::extent::{Doubt, Extent};
use super::undefined_base::order_behind_undefined_base;
use crate::abi::graph::{
    ClassDef, ClassParts, Field, Footprint, LastMember, NoOrder, Object, SmallerOrder, newly_shared, promising_orders,
};
use crate::base::limits;
use crate::debug::definitions::{Bits, Compiler, Pod};
use crate::model::{ClassKind, FactSources};

pub fn smaller_order(class: &Arc<ClassDef>, last: LastMember) -> Result<SmallerOrder, NoOrder> {
    let (size, footprints) = measure(class)?;
    let pins_last = last == LastMember::Pinned || class.ends_in_flexible_array();
    let movable = &footprints[..footprints.len() - usize::from(pins_last)];
    if movable.iter().any(|footprint| footprint.width == 0) {
        return Err(NoOrder::MarkedPlace);
    }
    if !class.is_defined {
        return order_behind_undefined_base(class, size, &footprints, movable.len());
    }

    let without_members = with_fields(class, Vec::new()).ok_or(NoOrder::Irregular)?;
    let bases_end = without_members.extents().ok_or(NoOrder::Undefined)?.data.clone();
    let trial = Trial { class, footprints: &footprints, bases_end };
    let guesses = trial.guesses_that_give_the_present(size).ok_or(NoOrder::Irregular)?;

    let mut frees: Vec<_> = guesses.iter().map(|guess| 8 * trial.bases_end.given(guess)).collect();
    frees.sort_unstable();
    frees.dedup();
    let orders = frees.iter().flat_map(|&free| promising_orders(movable, free));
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
    let are_members_known = || class.fields.iter().all(|field| field.size.and(field.align()).is_some());
    let is_known = if class.is_defined { class.alignment.is_some() } else { are_members_known() };
    let size = class.size.filter(|_| class.sources.has_members() && is_known).ok_or(NoOrder::Undefined)?;
    match class.fields.len() {
        _ if class.kind == Some(ClassKind::Union) => return Err(NoOrder::Union),
        _ if class.alignment.is_some_and(|alignment| alignment.is_packed) => return Err(NoOrder::Packed),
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

/// The class with its bases as they are, and other members.
fn with_fields(class: &ClassDef, fields: Vec<Field>) -> Option<Arc<ClassDef>> {
    let mut parts = ClassParts::named(class.name.clone(), FactSources::DEBUG_INFO, class.word);
    parts.size = class.size;
    parts.stated_align = Some(class.alignment?.whole);
    parts.compiler = class.compiler;
    parts.pod = Pod::No;
    parts.has_own_vptr = class.is_dynamic;
    parts.bases = class.bases.clone();
    parts.fields = fields;
    super::class(parts).ok()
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
        guesses[1..].iter().all(|guess| self.size(&fields, guess) == Some(size)).then_some(SmallerOrder {
            size,
            fields,
            is_inferred: false,
        })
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
