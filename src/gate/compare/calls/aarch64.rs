//! The AAPCS64, sections 6.8.2 and 6.9. A result goes where a first parameter of its type would.

use super::{Passed, Passing, Register};
use crate::gate::compare::bytes::{Run, is_covered};
use crate::model::surface::ScalarKind;

pub fn passing(value: &Passed) -> Passing {
    if let Some((size, count)) = homogeneous_members(value) {
        return Passing::Registers((0..count).map(|index| (index * size, Register::Vector)).collect());
    }
    // The alignment that counts is that of the members, and not one that the class itself asks for.
    let is_quadword =
        value.align >= 16 && value.runs.iter().any(|run| run.unit == 128 && run.kind != ScalarKind::Pointer);
    match value.size {
        17.. => Passing::HiddenPointer,
        16 if is_quadword => Passing::Registers(vec![(0, Register::EvenInteger), (8, Register::Integer)]),
        size => Passing::in_words(size, 8),
    }
}

/// Section 5.10.5: up to four floating-point numbers or short vectors of one size, and nothing else. Gives that size and their count.
fn homogeneous_members(value: &Passed) -> Option<(u64, u64)> {
    let first = *value.runs.first()?;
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
