//! The x64 calling convention of Windows: a value goes in one register if it has a register's size, and else by pointer.

use super::{Direction, Passed, Passing, Register, is_trivial};
use crate::gate::compare::bytes::size_of;
use crate::model::surface::{ScalarKind, Surface};

pub fn passing(value: &Passed, direction: Direction) -> Passing {
    let scalar = value.runs.first().filter(|run| !value.is_class && run.count == 1);
    match (scalar.map(|run| run.kind), value.size) {
        (Some(ScalarKind::Float), 4 | 8) => Passing::Registers(vec![(0, Register::Vector)]),
        (Some(ScalarKind::Vector | ScalarKind::Integer), 16) if direction == Direction::Result => {
            Passing::Registers(vec![(0, Register::Vector)])
        }
        (_, 1 | 2 | 4 | 8) => Passing::in_words(value.size, 8),
        _ => Passing::HiddenPointer,
    }
}

/// Under Microsoft's ABI a class must also be plain enough, which for a result is the stricter test.
pub fn class_under_microsofts_abi(surface: &Surface, name: &str, direction: Direction) -> Option<Passing> {
    let size = size_of(surface, name)?;
    if !matches!(size, 1 | 2 | 4 | 8) {
        return Some(Passing::HiddenPointer);
    }
    let is_plain = match direction {
        Direction::Parameter => is_trivial(surface, name)?,
        Direction::Result => surface.classes.get(name)?.calls.plain_result?,
    };
    Some(if is_plain { Passing::in_words(size, 8) } else { Passing::HiddenPointer })
}
