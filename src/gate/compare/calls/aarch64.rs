//! The AAPCS64, sections 6.8.2 and 6.9. A result goes where a first parameter of its type would.

use super::{Passed, Passing, Register};
use crate::gate::compare::bytes::{Run, is_covered};
use crate::model::surface::ScalarKind;

pub fn passing(value: &Passed) -> Passing {
    if value.size == 16 && is_quadword(value) && homogeneous_members(value).is_none() {
        return Passing::Registers(vec![(0, Register::EvenInteger), (8, Register::Integer)]);
    }
    passing_on_apple(value)
}

/// Apple lets a pair of registers start at an odd one.
pub fn passing_on_apple(value: &Passed) -> Passing {
    if let Some((size, count)) = homogeneous_members(value) {
        return Passing::Registers((0..count).map(|index| (index * size, Register::Vector)).collect());
    }
    if value.size > 16 { Passing::HiddenPointer } else { Passing::in_words(value.size, 8) }
}

/// Rule C.10 goes by the alignment of the members, and not by one that the class itself asks for.
fn is_quadword(value: &Passed) -> bool {
    let has_wide_scalar = || value.runs.iter().any(|run| run.unit == 128 && run.kind != ScalarKind::Pointer);
    value.align >= 16 && value.traits.natural_align.map_or_else(has_wide_scalar, |align| align >= 16)
}

/// Section 5.10.5: up to four floating-point numbers or short vectors of one size, and nothing else. Gives that size and their count.
fn homogeneous_members(value: &Passed) -> Option<(u64, u64)> {
    let first = *value.runs.first().filter(|_| !value.traits.irregular)?;
    let is_fundamental = match first.kind {
        ScalarKind::Float => true,
        ScalarKind::Vector => matches!(first.unit, 64 | 128),
        _ => false,
    };
    let is_uniform = value.runs.iter().all(|run| (run.kind, run.unit) == (first.kind, first.unit));
    let count = 8 * value.size / first.unit;
    let has_no_padding = is_covered(&Run { start: 0, count, ..first }, &value.runs, |_| true);
    (is_fundamental && is_uniform && has_no_padding && (1..=4).contains(&count)).then_some((first.unit / 8, count))
}
