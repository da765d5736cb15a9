//! The bytes and bits that no member accounts for, and their places among the other rows.

use std::ops::Range;

use super::{LayoutRow, Occupant};
use crate::model::{Class, Member, Span};

/// What no member accounts for, by offset.
pub fn gaps(class: &Class) -> Vec<LayoutRow<'_>> {
    let row = |item, span: &Span| LayoutRow::new(item, Some(span.offset), Some(span.size));
    let is_tail = |span: &Span| span.offset.checked_add(span.size) == class.size;
    let padding =
        class.padding.iter().map(|span| row(if is_tail(span) { Occupant::TailPadding } else { Occupant::Hole }, span));
    let undescribed = if class.code.is_some() { Occupant::Untouched } else { Occupant::Opaque };
    let opaque = class.opaque.iter().map(|span| row(undescribed, span));
    let mut gaps: Vec<_> = padding.chain(opaque).chain(bit_holes(class)).collect();
    gaps.sort_by_key(LayoutRow::first_bit);
    gaps
}

fn bit_holes(class: &Class) -> Vec<LayoutRow<'_>> {
    if class.members.iter().all(|member| member.bit_size.is_none()) {
        return Vec::new();
    }
    let mut used: Vec<_> = class.members.iter().filter_map(bits_of).collect();
    used.sort_unstable_by_key(|bits| (bits.start, bits.end));
    let hole = |Range { start, end }| {
        LayoutRow::new(Occupant::BitHole { first: start, bits: end - start }, Some(start / 8), None)
    };
    unused_bits(&used).into_iter().map(hole).collect()
}

fn bits_of(member: &Member) -> Option<Range<u64>> {
    let first = member.bit_offset.or(member.offset?.checked_mul(8))?;
    let end = first.checked_add(member.bit_size.or(member.size?.checked_mul(8))?)?;
    (first < end).then_some(first..end)
}

/// The free bits of the bytes that `used`, which is sorted, covers in part.
fn unused_bits(used: &[Range<u64>]) -> Vec<Range<u64>> {
    let byte_end = |bit: u64| bit.checked_next_multiple_of(8).unwrap_or(bit);
    let (mut holes, mut reached) = (Vec::new(), 0);
    for &Range { start, end } in used {
        let rest_of_last_byte = reached..byte_end(reached).min(start);
        let start_of_own_byte = byte_end(reached).max(start - start % 8)..start;
        holes.extend([rest_of_last_byte, start_of_own_byte]);
        reached = reached.max(end);
    }
    holes.push(reached..byte_end(reached));
    holes.retain(|hole| !hole.is_empty());
    holes
}

/// Puts each gap before the first row that starts after it.
pub fn interleave<'a>(contents: Vec<LayoutRow<'a>>, gaps: Vec<LayoutRow<'a>>) -> Vec<LayoutRow<'a>> {
    let mut rows: Vec<LayoutRow> = Vec::with_capacity(contents.len() + gaps.len());
    let mut gaps = gaps.into_iter().peekable();
    for next in contents.into_iter().map(Some).chain([None]) {
        let limit = next.and_then(|row| row.first_bit()).unwrap_or(u64::MAX);
        while let Some(gap) = gaps.next_if(|gap| gap.first_bit().is_none_or(|bit| bit < limit)) {
            let depth = match (gap.item, rows.last()) {
                (Occupant::BitHole { .. }, Some(last)) => last.depth,
                (Occupant::Opaque, Some(last @ LayoutRow { item: Occupant::Base(..), .. })) => last.depth + 1,
                (Occupant::Opaque, Some(last @ LayoutRow { item: Occupant::Vptr(..), .. })) => last.depth,
                _ => next.map_or(0, |row| row.depth),
            };
            rows.push(LayoutRow { depth, ..gap });
        }
        rows.extend(next);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bits_of_partly_used_bytes_are_bit_holes() {
        // struct { char a : 3, : 2, b : 1; char : 8, : 4, c : 4; }, whose second byte is plain padding.
        assert_eq!(unused_bits(&[0..3, 5..6, 20..24]), [3..5, 6..8, 16..20]);
    }

    #[test]
    fn the_widest_member_of_a_union_decides() {
        assert!(unused_bits(&[0..8, 0..3]).is_empty());
        assert_eq!(unused_bits(&[0..5, 0..3, 8..9]), [5..8, 9..16]);
    }
}
