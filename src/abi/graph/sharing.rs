//! Keeps a new order of members from putting together what the author has kept on separate cache lines.

use std::ops::Range;

use super::{ClassDef, Field};
use crate::debug::definitions::Bits;

/// The commonest size. A class is taken to start a line.
const LINE_BYTES: u64 = 64;

fn lines(field: &Field, start: Bits) -> Range<u64> {
    let offset = start.0 / 8;
    offset / LINE_BYTES..(offset + field.size.unwrap_or(0).max(1)).div_ceil(LINE_BYTES)
}

fn meet(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

fn has_own_line(field: &Field) -> bool {
    field.align().is_some_and(|align| align >= LINE_BYTES)
}

/// As in `char pad[56];`, which keeps its neighbours apart.
fn is_spacer(field: &Field) -> bool {
    field.is_array() && field.size >= Some(LINE_BYTES / 2) && crate::names::conventions::is_spacer(&field.name)
}

/// The index of a member that would get a new neighbour on its cache line, where that may be false sharing: it is
/// aligned to a line, or follows a spacer, or both are atomic. `starts` has the new place of each member.
pub fn newly_shared(class: &ClassDef, starts: &[Bits]) -> Option<usize> {
    let fields = &class.fields;
    let are_new_neighbours = |a: usize, b: usize| {
        meet(&lines(&fields[a], starts[a]), &lines(&fields[b], starts[b]))
            && !meet(&lines(&fields[a], fields[a].start), &lines(&fields[b], fields[b].start))
    };
    let follows_spacer = |index: usize| index.checked_sub(1).is_some_and(|before| is_spacer(&fields[before]));
    let atomics: Vec<_> = (0..fields.len()).filter(|index| fields[*index].is_any_atomic()).collect();

    (0..fields.len()).find(|&index| match has_own_line(&fields[index]) || follows_spacer(index) {
        true => (0..fields.len()).any(|other| !is_spacer(&fields[other]) && are_new_neighbours(index, other)),
        false => atomics.binary_search(&index).is_ok() && atomics.iter().any(|other| are_new_neighbours(index, *other)),
    })
}
