//! The x64 calling convention of Windows: a value goes in one register if it has a register's size, and else by pointer.

use super::{Direction, Passed, Passing, Register};
use crate::model::surface::ScalarKind;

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
