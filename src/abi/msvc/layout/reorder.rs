//! Looks for an order of a class's own members that makes it smaller.

use std::collections::BTreeMap;

use super::RecordLayout;
use super::parts::{ClassPieces, Piece};
use super::rules::{Arranger, Assumptions};
use crate::abi::graph::{ClassDef, Footprint, LastMember, NoOrder, SmallerOrder, newly_shared, promising_orders};
use crate::base::limits;
use crate::debug::definitions::Bits;
use crate::model::ClassKind;

/// What moves as one: a member, or all bitfields whose types have one size, since only those share units.
struct Movable {
    fields: Vec<usize>,
    piece: Piece,
}

pub fn smaller_order(
    class: &ClassDef,
    layout: Option<&RecordLayout>,
    last: LastMember,
) -> Result<SmallerOrder, NoOrder> {
    let layout = layout.ok_or(NoOrder::Undefined)?;
    let pins_last = last == LastMember::Pinned || class.ends_in_flexible_array();
    let movables = movables(class, layout)?;
    let free = &movables[..movables.len() - usize::from(pins_last)];
    if free.iter().any(|movable| movable.piece.size == 0) {
        return Err(NoOrder::MarkedPlace);
    }

    // The injected pointers move the members only by multiples of their alignment.
    let bare =
        ClassPieces { has_own_vfptr: false, own_vbptr: None, members: vec![Piece::default()], ..layout.pieces.clone() };
    let start = Arranger::new(&bare, Assumptions::default()).arrange().offsets[bare.bases.len()];
    let footprints: Vec<_> =
        free.iter().map(|movable| Footprint::whole(movable.piece.size, movable.piece.align)).collect();

    let mut refusal =
        if free.len() <= limits::REORDER_EXHAUSTIVE_MEMBERS { NoOrder::Smallest } else { NoOrder::NoneFound };
    let orders = promising_orders(&footprints, start);
    let mut tried: Vec<_> = orders.map(|order| attempt(class, layout, &movables, order)).collect();
    tried.sort_by_key(|(order, _)| order.size);
    for (order, starts) in tried.into_iter().filter(|(order, _)| order.size < layout.pieces.size) {
        match newly_shared(class, &starts) {
            Some(member) => refusal = NoOrder::FalseSharing(member),
            None => return Ok(order),
        }
    }
    Err(refusal)
}

fn movables(class: &ClassDef, layout: &RecordLayout) -> Result<Vec<Movable>, NoOrder> {
    let is_bitfield = |index: usize| class.fields[index].width.is_some();
    let overlaps = |piece: &Piece| {
        piece.fields.len() > 1 && (piece.empty_ends.is_some() || !piece.fields.clone().all(is_bitfield))
    };
    match class.fields.len() {
        _ if class.kind == Some(ClassKind::Union) => return Err(NoOrder::Union),
        _ if layout.is_packed => return Err(NoOrder::Packed),
        0 | 1 => return Err(NoOrder::TooFewMembers),
        count if count > limits::REORDER_MEMBERS => return Err(NoOrder::TooManyMembers),
        _ if layout.assumed != Some(Assumptions::default()) || layout.pieces.size > u64::from(u32::MAX) => {
            return Err(NoOrder::Unrecorded);
        }
        _ if layout.pieces.members.iter().any(overlaps) => return Err(NoOrder::Unrecorded),
        _ => {}
    }

    let (mut movables, mut by_unit) = (Vec::<Movable>::new(), BTreeMap::new());
    for piece in &layout.pieces.members {
        let place = if is_bitfield(piece.fields.start) {
            *by_unit.entry(piece.size).or_insert(movables.len())
        } else {
            movables.len()
        };
        match movables.get_mut(place) {
            Some(bitfields) => bitfields.fields.extend(piece.fields.clone()),
            None => movables.push(Movable {
                fields: piece.fields.clone().collect(),
                piece: Piece { stated: None, ..piece.clone() },
            }),
        }
    }
    for (unit, place) in by_unit {
        let Movable { fields, piece } = &mut movables[place];
        piece.size = unit * (1 + bit_places(class, fields).last().unwrap_or(0) / (8 * unit).max(1));
    }
    Ok(movables)
}

/// The first bit of each. A bitfield that does not fit the rest of a unit starts the next.
fn bit_places(class: &ClassDef, fields: &[usize]) -> impl Iterator<Item = u64> {
    fields.iter().map(|index| &class.fields[*index]).scan(0, |free: &mut u64, field| {
        let (unit, width) = ((8 * field.size?).max(1), field.width.map_or(0, |width| width.0));
        let start = if *free % unit + width <= unit { *free } else { free.next_multiple_of(unit) };
        *free = start + width;
        Some(start)
    })
}

/// Also gives the new start of each member, by its present index.
fn attempt(
    class: &ClassDef,
    layout: &RecordLayout,
    movables: &[Movable],
    mut order: Vec<usize>,
) -> (SmallerOrder, Vec<Bits>) {
    order.extend(order.len()..movables.len());
    let mut pieces = ClassPieces {
        members: order.iter().map(|index| movables[*index].piece.clone()).collect(),
        ..layout.pieces.clone()
    };
    pieces.virtual_bases.iter_mut().for_each(|base| base.piece.stated = None);
    let arranged = Arranger::new(&pieces, Assumptions::default()).arrange();

    let (mut fields, mut starts) = (Vec::new(), vec![Bits(0); class.fields.len()]);
    for (index, offset) in order.into_iter().zip(&arranged.offsets[pieces.bases.len()..]) {
        for (field, bit) in movables[index].fields.iter().zip(bit_places(class, &movables[index].fields)) {
            starts[*field] = Bits(8 * offset + bit);
            fields.push(*field);
        }
    }
    (SmallerOrder { size: arranged.size, fields, is_inferred: false }, starts)
}
