//! A class's layout as a list of rows: subobjects nested, with gaps and cache lines between them.

mod gaps;
mod row;

use std::collections::BTreeMap;

use gaps::{gaps, interleave};
pub use row::{LayoutRow, Occupant};

use crate::model::{Class, Expansion, Inspection};

/// The rows of a class, in the order of their offsets as far as nesting allows.
pub fn rows(inspection: &Inspection, cache_line: u64) -> Vec<LayoutRow<'_>> {
    let mut rows = opened(&inspection.class, inspection.expanded.as_deref().unwrap_or_default());
    if inspection.expanded.is_some() && cache_line > 0 {
        mark_rival_atomics(&mut rows, cache_line);
    }
    match inspection.class.size {
        Some(size) if cache_line > 0 && size > cache_line => with_cache_lines(rows, cache_line),
        _ => rows,
    }
}

/// The rows of a class, with those of each opened member below it. The model bounds the depth.
fn opened<'a>(class: &'a Class, expansions: &'a [Expansion]) -> Vec<LayoutRow<'a>> {
    let plain = interleave(contents(class), gaps(class));
    if expansions.is_empty() {
        return plain;
    }
    let expansions: BTreeMap<_, _> = expansions.iter().map(|expansion| (expansion.member, expansion)).collect();
    let mut rows = Vec::new();
    for (position, &outer) in plain.iter().enumerate() {
        let expansion = if let Occupant::Member(index, _) = outer.item { expansions.get(&index) } else { None };
        rows.push(LayoutRow { is_open: expansion.is_some(), ..outer });
        let Some(expansion) = expansion else { continue };
        let shift = |offset: Option<u64>| offset?.checked_add(outer.offset?);
        let next = plain.get(position + 1).and_then(|next| next.offset).filter(|&next| Some(next) > outer.offset);
        let more = expansion.count.and_then(|count| count.checked_sub(1)).filter(|more| *more > 0);
        let stride = more.and(expansion.class.size);
        let inner = opened(&expansion.class, &expansion.expanded).into_iter().map(|row| LayoutRow {
            offset: shift(row.offset),
            origin: shift(row.origin),
            depth: outer.depth + 1 + row.depth,
            subobject: outer.subobject,
            inside: row.inside.or(Some(&expansion.class)),
            stride: row.stride.or(stride),
            ..row
        });
        rows.extend(inner.filter_map(|row| row.unused_before(next)));
        if let Some((more, stride)) = more.zip(stride) {
            let rest = LayoutRow::new(Occupant::MoreElements(more), shift(Some(stride)), more.checked_mul(stride));
            rows.push(LayoutRow { depth: outer.depth + 1, subobject: outer.subobject, ..rest });
        }
    }
    rows
}

/// A subobject, and an anonymous union or struct within it.
type Holder = (Option<usize>, Option<usize>);

/// Bases, vptrs and members, each under what holds it.
fn contents(class: &Class) -> Vec<LayoutRow<'_>> {
    let mut children = BTreeMap::<Holder, Vec<LayoutRow>>::new();
    let mut add =
        |holder: Holder, row| children.entry(holder).or_default().push(LayoutRow { subobject: holder.0, ..row });
    for vptr in &class.vptrs {
        add((vptr.base, None), LayoutRow::new(Occupant::Vptr(class.abi, vptr), Some(vptr.offset), Some(vptr.size)));
    }
    for vbptr in class.vbptrs() {
        add((vbptr.base, None), LayoutRow::new(Occupant::Vbptr, Some(vbptr.offset), Some(vbptr.size)));
    }
    for vtordisp in class.vtordisps() {
        add(
            (None, None),
            LayoutRow::new(Occupant::Vtordisp(vtordisp), Some(vtordisp.offset), Some(vtordisp.span().size)),
        );
    }
    for ((index, base), holder) in class.bases.iter().enumerate().zip(holders(class)) {
        add((holder, None), LayoutRow::new(Occupant::Base(index, base), base.offset, base.size));
    }
    for (index, member) in class.members.iter().enumerate() {
        let stride = member.count.filter(|count| *count > 1).and_then(|count| Some(member.size? / count));
        let row = LayoutRow::new(Occupant::Member(index, member), member.offset, member.size);
        add((member.base, member.anonymous), LayoutRow { stride, ..row });
    }
    for access in class.accessed() {
        add((access.base, None), LayoutRow::new(Occupant::Accessed(access), Some(access.offset), access.size));
    }
    for (index, group) in class.anonymous.iter().enumerate() {
        add((group.base, group.anonymous), LayoutRow::new(Occupant::Anonymous(index, group), group.offset, group.size));
    }

    let mut take = |holder| {
        let mut rows = children.remove(&holder).unwrap_or_default();
        rows.sort_by_key(|row| (row.first_bit().unwrap_or(u64::MAX), row.size != Some(0), declared_position(row)));
        rows.into_iter()
    };
    let mut rows = Vec::new();
    let mut path = vec![take((None, None))];
    while let Some(siblings) = path.last_mut() {
        let Some(row) = siblings.next() else {
            path.pop();
            continue;
        };
        let inside = match row.item {
            Occupant::Base(index, _) => Some((Some(index), None)),
            Occupant::Anonymous(index, group) => Some((group.base, Some(index))),
            _ => None,
        };
        let subobject = inside.map_or(row.subobject, |(base, _)| base);
        rows.push(LayoutRow { depth: path.len() - 1, subobject, is_open: inside.is_some(), ..row });
        path.extend(inside.map(&mut take));
    }
    rows
}

fn declared_position(row: &LayoutRow) -> Option<usize> {
    match row.item {
        Occupant::Member(_, member) => Some(member.position),
        Occupant::Anonymous(_, group) => Some(group.position),
        _ => None,
    }
}

/// Threads that write two atomics on one cache line slow each other down. The object is taken to start a line.
fn mark_rival_atomics(rows: &mut [LayoutRow], line_size: u64) {
    let atomic = |(index, row): (usize, &LayoutRow<'_>)| match row.item {
        Occupant::Member(_, member) if member.is_atomic => Some((row.offset?, row.size?.max(1), index)),
        _ => None,
    };
    let mut atomics: Vec<_> = rows.iter().enumerate().filter_map(atomic).collect();
    atomics.sort_unstable();
    for &(_, _, index) in &atomics {
        if rows[index].stride.is_some_and(|stride| stride < line_size) {
            rows[index].rival = rows[index].member();
        }
    }
    for (&(offset, size, first), &(next, _, second)) in atomics.iter().zip(atomics.iter().skip(1)) {
        // The alternatives of a union are no rivals.
        if offset + size <= next && (offset + size - 1) / line_size == next / line_size {
            rows[first].rival = rows[first].rival.or(rows[second].member());
            rows[second].rival = rows[first].member();
        }
    }
}

/// The base inside which each base is shown. A primary virtual base lies in the one whose vptr it shares.
fn holders(class: &Class) -> Vec<Option<usize>> {
    let mut holders: Vec<_> = class.bases.iter().map(|base| base.parent).collect();
    // The primary virtual bases that a base's own bases reach, and that still lack a holder.
    let mut homeless = vec![Vec::new(); class.bases.len()];
    for index in class.bases_within(None) {
        let base = &class.bases[index];
        let mut reached: Vec<usize> =
            base.direct_bases.iter().filter_map(|&direct| homeless.get(direct)).flatten().copied().collect();
        reached.sort_unstable();
        reached.dedup();
        for &primary in &reached {
            if holders[primary].is_none() && class.bases[primary].offset == base.offset {
                holders[primary] = Some(index);
            }
        }
        reached.retain(|&primary| holders[primary].is_none());
        if base.is_virtual && base.primary && base.offset.is_some() {
            reached.push(index);
        }
        homeless[index] = reached;
    }
    holders
}

/// Marks only the lines on which a row starts, so that a huge array adds one mark.
fn with_cache_lines(plain: Vec<LayoutRow>, line_size: u64) -> Vec<LayoutRow> {
    let mut rows = Vec::with_capacity(plain.len());
    let mut current = 0;
    for mut row in plain {
        if let Some(offset) = row.offset {
            let line = offset / line_size;
            if line > current {
                current = line;
                rows.push(LayoutRow::new(Occupant::CacheLine(line), Some(line * line_size), None));
            }
            let room = line_size - offset % line_size;
            row.straddles = matches!(row.item, Occupant::Member(..))
                && !row.is_open
                && row.size.is_some_and(|size| size > room && size <= line_size);
        }
        rows.push(row);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_gap_adds_one_cache_line_mark() {
        let hole = |offset, size| LayoutRow::new(Occupant::Hole, Some(offset), Some(size));
        let rows = with_cache_lines(vec![hole(0, 650), hole(650, 2)], 64);
        assert_eq!(rows.iter().map(|row| row.offset).collect::<Vec<_>>(), [Some(0), Some(640), Some(650)]);
        assert!(matches!(rows[1].item, Occupant::CacheLine(10)));
    }
}
