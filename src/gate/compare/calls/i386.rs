//! The i386 psABI, section 2.2.3: parameters go on the stack, and every class is returned in memory.

use super::{Direction, Passed, Passing, Register};
use crate::model::surface::ScalarKind;

pub fn passing(value: &Passed, direction: Direction) -> Passing {
    let scalar = value.runs.first().filter(|_| !value.is_class);
    match (scalar.map(|run| (run.kind, run.count)), direction) {
        (Some((ScalarKind::Vector, _)), _) => Passing::Registers(vec![(0, Register::Vector)]),
        (_, Direction::Parameter) => on_stack(value),
        // `__float128` is no x87 type.
        (Some((ScalarKind::Float | ScalarKind::Extended, 1)), _) if value.size < 16 => {
            Passing::Registers(vec![(0, Register::X87)])
        }
        (Some(_), _) if value.size <= 8 => Passing::in_words(value.size, 4),
        _ => Passing::HiddenPointer,
    }
}

/// Only a vector or a `__float128` inside gives a value more than four bytes of alignment there.
fn on_stack(value: &Passed) -> Passing {
    let is_wide = value.runs.iter().any(|run| run.unit >= 128);
    Passing::Stack { size: value.size.next_multiple_of(4), align: if is_wide { value.align.max(4) } else { 4 } }
}
