//! The x86-64 psABI, section 3.2.3: each eightbyte of a value gets a class.

use super::{Direction, Passed, Passing, Register};
use crate::gate::compare::bytes::Run;
use crate::model::surface::{CallTraits, ScalarKind};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Eightbyte {
    NoClass,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

use Eightbyte::*;

pub fn passing(value: &Passed, direction: Direction) -> Passing {
    let is_complex_x87 =
        !value.is_class && matches!(value.runs[..], [Run { kind: ScalarKind::Extended, count: 2, .. }]);
    match (classify(value), direction) {
        (_, Direction::Result) if is_complex_x87 => Passing::Registers(vec![(0, Register::X87), (16, Register::X87)]),
        (Some(classes), Direction::Result) => registers(&classes),
        (Some(classes), Direction::Parameter) if !classes.contains(&X87) => registers(&classes),
        (_, Direction::Result) => Passing::HiddenPointer,
        (_, Direction::Parameter) => Passing::Stack { size: value.size.next_multiple_of(8), align: value.align.max(8) },
    }
}

/// `None` for the class MEMORY.
fn classify(value: &Passed) -> Option<Vec<Eightbyte>> {
    let is_misaligned = |run: &Run| !run.is_bitfield && !run.start.is_multiple_of(alignment_in_bits(run));
    if value.size > CallTraits::LARGEST_IN_REGISTERS || value.traits.irregular || value.runs.iter().any(is_misaligned) {
        return None;
    }
    let mut classes = vec![NoClass; value.size.div_ceil(8) as usize];
    for run in &value.runs {
        for (index, class) in (0..).zip(&mut classes) {
            if run.start < 64 * (index + 1) && 64 * index < run.end() {
                *class = merge(*class, class_in(run, 64 * index));
            }
        }
    }
    clean_up(classes)
}

/// A pointer to a member function is two words.
fn alignment_in_bits(run: &Run) -> u64 {
    if run.kind == ScalarKind::Pointer { 64 } else { run.unit }
}

/// The class that a run gives to the eightbyte that starts at this bit.
fn class_in(run: &Run, bit: u64) -> Eightbyte {
    let is_upper_part = !bit.saturating_sub(run.start).is_multiple_of(run.unit);
    match run.kind {
        ScalarKind::Integer | ScalarKind::Pointer => Integer,
        ScalarKind::Vector if run.unit < 64 => Integer,
        ScalarKind::Float | ScalarKind::Vector if is_upper_part => SseUp,
        ScalarKind::Float | ScalarKind::Vector => Sse,
        ScalarKind::Extended if is_upper_part => X87Up,
        ScalarKind::Extended => X87,
    }
}

/// Rule 4 of the classification of aggregates.
fn merge(first: Eightbyte, second: Eightbyte) -> Eightbyte {
    match (first, second) {
        _ if first == second => first,
        (NoClass, other) | (other, NoClass) => other,
        (Memory, _) | (_, Memory) => Memory,
        (Integer, _) | (_, Integer) => Integer,
        (X87 | X87Up, _) | (_, X87 | X87Up) => Memory,
        _ => Sse,
    }
}

/// Rule 5, the post merger cleanup.
fn clean_up(mut classes: Vec<Eightbyte>) -> Option<Vec<Eightbyte>> {
    let is_one_vector = |classes: &[Eightbyte]| classes[0] == Sse && classes[1..].iter().all(|class| *class == SseUp);
    if classes.len() > 2 && !is_one_vector(&classes) {
        return None;
    }
    let mut before = NoClass;
    for class in &mut classes {
        match *class {
            Memory => return None,
            X87Up if before != X87 => return None,
            SseUp if !matches!(before, Sse | SseUp) => *class = Sse,
            _ => {}
        }
        before = *class;
    }
    Some(classes)
}

fn registers(classes: &[Eightbyte]) -> Passing {
    let register = |(index, class): (u64, &Eightbyte)| match class {
        Integer => Some((8 * index, Register::Integer)),
        Sse => Some((8 * index, Register::Vector)),
        X87 => Some((8 * index, Register::X87)),
        NoClass | SseUp | X87Up | Memory => None,
    };
    Passing::Registers((0..).zip(classes).filter_map(register).collect())
}
