//! Where a call puts a parameter or a result, by each machine's psABI.

mod aarch64;
mod i386;
mod windows;
mod x86_64;

use std::fmt;

use super::bytes::{ALL_BITS, Run, runs_in, size_of};
use super::machine::Psabi;
use crate::base::prose::counted;
use crate::model::surface::{CallTraits, Surface, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    Parameter,
    Result,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Passing {
    HiddenPointer,
    Stack {
        size: u64,
        align: u64,
    },
    /// Each with the offset of the bytes that it holds.
    Registers(Vec<(u64, Register)>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Register {
    Integer,
    /// The first of a pair, which must have an even number.
    EvenInteger,
    /// For floating-point numbers and SIMD vectors.
    Vector,
    X87,
}

/// A value as a psABI sees it.
struct Passed<'a> {
    size: u64,
    align: u64,
    is_class: bool,
    traits: CallTraits,
    runs: Vec<Run<'a>>,
}

/// `None` on a machine whose rules are not known, and where the surface does not tell enough.
pub fn passing(surface: &Surface, name: &str, direction: Direction) -> Option<Passing> {
    let psabi = Psabi::of(&surface.machine)?;
    let is_class = is_aggregate(surface, name);
    if psabi == Psabi::Microsoft64 && is_class {
        return windows::class_under_microsofts_abi(surface, name, direction);
    }
    if !is_trivial(surface, name)? {
        return Some(Passing::HiddenPointer);
    }
    let size = size_of(surface, name)?;
    let class = surface.classes.get(name);
    let runs = if size <= CallTraits::LARGEST_IN_REGISTERS { runs_in(surface, name, ALL_BITS)? } else { Vec::new() };
    let natural = runs.iter().map(|run| run.unit / 8).max().unwrap_or(1);
    let value = Passed {
        size,
        align: class.and_then(|class| class.align).unwrap_or(natural),
        is_class,
        traits: class.map(|class| class.calls).unwrap_or_default(),
        runs,
    };
    Some(match psabi {
        Psabi::X86_64 => x86_64::passing(&value, direction),
        Psabi::I386 => i386::passing(&value, direction),
        Psabi::AArch64 => aarch64::passing(&value),
        Psabi::AppleArm64 => aarch64::passing_on_apple(&value),
        Psabi::Windows64 | Psabi::Microsoft64 => windows::passing(&value, direction),
    })
}

pub fn is_aggregate(surface: &Surface, name: &str) -> bool {
    surface.classes.contains_key(name) || matches!(surface.types.get(name), Some(Type::Standard { .. }))
}

/// Whether calls may pass a type as plain bytes.
pub fn is_trivial(surface: &Surface, name: &str) -> Option<bool> {
    match (surface.classes.get(name), surface.types.get(name)) {
        (Some(class), _) => class.trivial_for_calls,
        (_, Some(Type::Standard { trivial_for_calls, .. })) => *trivial_for_calls,
        _ => Some(true),
    }
}

impl Passing {
    /// One integer register for each word.
    fn in_words(size: u64, word: u64) -> Self {
        Self::Registers((0..size.div_ceil(word)).map(|index| (index * word, Register::Integer)).collect())
    }
}

impl fmt::Display for Passing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |(offset, register): &(u64, Register)| match register {
            Register::Integer => format!("integer from byte {offset}"),
            Register::EvenInteger => format!("even integer from byte {offset}"),
            Register::Vector => format!("floating-point from byte {offset}"),
            Register::X87 => format!("x87 from byte {offset}"),
        };
        match self {
            Self::HiddenPointer => write!(f, "by a hidden pointer"),
            Self::Stack { size, align } => write!(f, "in {size} bytes of the stack, aligned to {align}"),
            Self::Registers(registers) if registers.is_empty() => write!(f, "nowhere"),
            Self::Registers(registers) => {
                let names: Vec<_> = registers.iter().map(name).collect();
                write!(f, "in {} ({})", counted(names.len(), "register"), names.join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Register::*;
    use super::*;
    use crate::model::surface::ScalarKind as Kind;

    /// A class of scalars, each with its offset and size.
    fn class(size: u64, scalars: &[(u64, Kind, u64)]) -> Passed<'static> {
        let run = |&(offset, kind, size): &(u64, Kind, u64)| Run {
            start: 8 * offset,
            unit: 8 * size,
            count: 1,
            kind,
            is_bitfield: false,
            type_name: None,
            member: None,
        };
        let align = scalars.iter().map(|(.., size)| *size).max().unwrap_or(1);
        Passed { size, align, is_class: true, traits: CallTraits::default(), runs: scalars.iter().map(run).collect() }
    }

    fn registers(list: &[(u64, Register)]) -> Passing {
        Passing::Registers(list.to_vec())
    }

    /// `struct { int a, b; double d; }` is the example of the x86-64 psABI, figure 3.5.
    #[test]
    fn an_eightbyte_is_an_integer_if_any_of_it_is() {
        let passed = |value| x86_64::passing(&value, Direction::Parameter);
        let example = class(16, &[(0, Kind::Integer, 4), (4, Kind::Integer, 4), (8, Kind::Float, 8)]);
        assert_eq!(passed(example), registers(&[(0, Integer), (8, Vector)]));
        assert_eq!(passed(class(8, &[(0, Kind::Float, 4), (4, Kind::Integer, 4)])), registers(&[(0, Integer)]));
        assert_eq!(passed(class(8, &[(0, Kind::Float, 4), (4, Kind::Float, 4)])), registers(&[(0, Vector)]));
    }

    #[test]
    fn a_long_double_goes_on_the_stack_and_comes_back_in_x87() {
        let value = class(16, &[(0, Kind::Extended, 16)]);
        assert_eq!(x86_64::passing(&value, Direction::Parameter), Passing::Stack { size: 16, align: 16 });
        assert_eq!(x86_64::passing(&value, Direction::Result), registers(&[(0, X87)]));
        let mixed = class(16, &[(0, Kind::Extended, 16), (0, Kind::Integer, 8)]);
        assert_eq!(x86_64::passing(&mixed, Direction::Result), Passing::HiddenPointer);
    }

    #[test]
    fn a_misaligned_member_puts_a_class_in_memory() {
        let packed = class(5, &[(0, Kind::Integer, 1), (1, Kind::Integer, 4)]);
        assert_eq!(x86_64::passing(&packed, Direction::Result), Passing::HiddenPointer);
    }

    #[test]
    fn a_homogeneous_aggregate_has_one_type_and_no_padding() {
        let doubles = [0, 8, 16].map(|offset| (offset, Kind::Float, 8));
        assert_eq!(aarch64::passing(&class(24, &doubles)), registers(&[(0, Vector), (8, Vector), (16, Vector)]));
        assert_eq!(aarch64::passing(&class(32, &doubles)), Passing::HiddenPointer);
        let mixed = class(16, &[(0, Kind::Float, 8), (8, Kind::Float, 4)]);
        assert_eq!(aarch64::passing(&mixed), registers(&[(0, Integer), (8, Integer)]));
    }

    #[test]
    fn i386_returns_every_class_in_memory() {
        let value = class(4, &[(0, Kind::Integer, 4)]);
        assert_eq!(i386::passing(&value, Direction::Result), Passing::HiddenPointer);
        assert_eq!(i386::passing(&Passed { is_class: false, ..value }, Direction::Result), registers(&[(0, Integer)]));
    }
}
