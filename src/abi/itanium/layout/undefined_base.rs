//! Orders the members of a class whose base only another library defines.
//!
//! The first member's offset tells about where the base ends, and the class's size about how it is aligned. Where
//! the saving depends on what that leaves open, it is inferred.

use crate::abi::graph::{
    ClassDef, Footprint, NoOrder, SmallerOrder, greatest_alignment_for, newly_shared, promising_orders,
};
use crate::base::limits;
use crate::debug::definitions::Bits;

/// One reading of what the bases are like.
#[derive(Clone, Copy)]
struct BaseGuess {
    first_free_bit: u64,
    align: u64,
    /// The room of the virtual bases, which lie behind the members.
    tail: u64,
}

impl BaseGuess {
    fn data_end(self, footprints: &[Footprint], order: &[usize]) -> u64 {
        order.iter().fold(self.first_free_bit, |free, index| footprints[*index].end(free)).div_ceil(8)
    }

    fn size(self, footprints: &[Footprint], order: &[usize]) -> u64 {
        self.data_end(footprints, order).next_multiple_of(self.align) + self.tail
    }

    /// Where each member starts, by its present index.
    fn places(self, footprints: &[Footprint], order: &[usize]) -> Vec<Bits> {
        let (mut places, mut free) = (vec![Bits(0); order.len()], self.first_free_bit);
        for &index in order {
            places[index] = Bits(footprints[index].start(free));
            free = footprints[index].end(free);
        }
        places
    }

    /// The members from `movable` on stay last.
    fn best_order(self, footprints: &[Footprint], movable: usize) -> Vec<usize> {
        let orders = promising_orders(&footprints[..movable], self.first_free_bit);
        let whole = orders.map(|order| order.into_iter().chain(movable..footprints.len()).collect::<Vec<_>>());
        whole.min_by_key(|order| self.size(footprints, order)).unwrap_or_default()
    }
}

/// There are at least two `footprints`, of which the first `movable` may move.
pub fn order_behind_undefined_base(
    class: &ClassDef,
    size: u64,
    footprints: &[Footprint],
    movable: usize,
) -> Result<SmallerOrder, NoOrder> {
    let present: Vec<_> = (0..footprints.len()).collect();
    let guesses = guesses(class, size, footprints, &present);
    let likeliest = *guesses.first().ok_or(NoOrder::Irregular)?;
    let fields = likeliest.best_order(footprints, movable);
    let new_size = likeliest.size(footprints, &fields);
    // A virtual base can also lie in what looks like padding at the end.
    let may_hide_base = class.may_have_virtual_bases() && likeliest.data_end(footprints, &present) < size;

    if new_size >= size {
        let saves_nothing = |guess: &BaseGuess| guess.size(footprints, &guess.best_order(footprints, movable)) >= size;
        let is_sure = movable <= limits::REORDER_EXHAUSTIVE_MEMBERS && guesses.iter().all(saves_nothing);
        return Err(if is_sure { NoOrder::Smallest } else { NoOrder::Undefined });
    }
    if let Some(member) = newly_shared(class, &likeliest.places(footprints, &fields)) {
        return Err(NoOrder::FalseSharing(member));
    }
    let is_inferred = may_hide_base || guesses.iter().any(|guess| guess.size(footprints, &fields) != new_size);
    Ok(SmallerOrder { size: new_size, fields, is_inferred })
}

/// The outermost readings that give the present offsets and size, the likeliest first. All others lie between them.
fn guesses(class: &ClassDef, size: u64, footprints: &[Footprint], present: &[usize]) -> Vec<BaseGuess> {
    let latest_end = class.fields[0].start.0 / 8 * 8;
    let earliest_end = (latest_end + 8).saturating_sub(footprints[0].align);
    let vptr = class.is_dynamic.then_some(class.word_align);
    let least_align = footprints.iter().map(|footprint| footprint.align / 8).chain(vptr).max().unwrap_or(1);
    let aligns = match class.stated_align {
        Some(stated) => stated..=stated,
        None => least_align..=greatest_alignment_for(size),
    };
    // A base that another library defines most likely holds a pointer.
    let mut aligns: Vec<_> = (0..u64::BITS).map(|power| 1 << power).filter(|align| aligns.contains(align)).collect();
    aligns.sort_by_key(|align| (*align > class.word, align.abs_diff(class.word)));

    let mut guesses = Vec::new();
    for align in aligns {
        for first_free_bit in [latest_end, earliest_end] {
            let guess = BaseGuess { first_free_bit, align, tail: 0 };
            let tail = size.checked_sub(guess.size(footprints, present));
            let has_places =
                guess.places(footprints, present).into_iter().eq(class.fields.iter().map(|field| field.start));
            let tail = tail.filter(|tail| has_places && (*tail == 0 || class.may_have_virtual_bases()));
            guesses.extend(tail.map(|tail| BaseGuess { tail, ..guess }));
        }
    }
    guesses
}
