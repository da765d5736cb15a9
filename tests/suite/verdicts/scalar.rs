//! Built-in types, and the values that client and library agree to exchange in them.

use super::dice::Dice;
use super::platform::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Bool,
    Char,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    Pointer,
    Float,
    Double,
    LongDouble,
    ComplexFloat,
    ComplexDouble,
    TwoFloats,
    FourFloats,
    TwoDoubles,
}

use Builtin::*;

/// What usually fills registers, weighted to mix their two kinds.
pub const COMMON: &[Builtin] = &[Char, Short, Int, Int, Long, Pointer, Float, Float, Float, Double, Double];
pub const PLAIN: &[Builtin] =
    &[Bool, Char, Short, Int, Int, Unsigned, Long, UnsignedLong, LongLong, Pointer, Float, Double, Double, LongDouble];
pub const EXOTIC: &[Builtin] = &[LongDouble, ComplexFloat, ComplexDouble, TwoFloats, FourFloats, TwoDoubles];

impl Builtin {
    /// The header's prelude defines the vectors.
    pub fn spelling(self) -> &'static str {
        match self {
            Bool => "bool",
            Char => "char",
            UnsignedChar => "unsigned char",
            Short => "short",
            UnsignedShort => "unsigned short",
            Int => "int",
            Unsigned => "unsigned",
            Long => "long",
            UnsignedLong => "unsigned long",
            LongLong => "long long",
            Pointer => "void*",
            Float => "float",
            Double => "double",
            LongDouble => "long double",
            ComplexFloat => "_Complex float",
            ComplexDouble => "_Complex double",
            TwoFloats => "two_floats",
            FourFloats => "four_floats",
            TwoDoubles => "two_doubles",
        }
    }

    /// `None` unless it is an integer or a pointer.
    pub fn integer_size(self, target: Target) -> Option<u32> {
        match self {
            Bool | Char | UnsignedChar => Some(1),
            Short | UnsignedShort => Some(2),
            Int | Unsigned => Some(4),
            Long | UnsignedLong => Some(target.long_size()),
            Pointer => Some(target.word_size()),
            LongLong => Some(8),
            _ => None,
        }
    }

    /// On a 64-bit machine.
    pub fn usual_size(self) -> u32 {
        match self {
            Float => 4,
            Double | ComplexFloat | TwoFloats => 8,
            _ => self.integer_size(Target::X86_64).unwrap_or(16),
        }
    }

    pub fn with_other_sign(self) -> Option<Self> {
        let pairs = [(Char, UnsignedChar), (Short, UnsignedShort), (Int, Unsigned), (Long, UnsignedLong)];
        let both_ways = pairs.into_iter().flat_map(|(signed, unsigned)| [(signed, unsigned), (unsigned, signed)]);
        both_ways.into_iter().find(|&(from, _)| from == self).map(|(_, to)| to)
    }

    /// The expressions for the numbers within a variable of this type.
    fn lanes(self, variable: &str) -> Vec<String> {
        let elements = |count| (0..count).map(|lane| format!("{variable}[{lane}]")).collect();
        match self {
            ComplexFloat | ComplexDouble => vec![format!("__real__ {variable}"), format!("__imag__ {variable}")],
            TwoFloats | TwoDoubles => elements(2),
            FourFloats => elements(4),
            _ => vec![variable.to_owned()],
        }
    }
}

/// A type and the number that travels in it. The number stays when the type changes, so
/// only a change that loses or garbles it is a break. It is positive, since a change of
/// sign keeps the bytes, and too large for any narrower type.
#[derive(Clone, Copy, Debug)]
pub struct Datum {
    pub builtin: Builtin,
    whole: u64,
    fraction: &'static str,
    /// Whether neighbours in an array can hold different numbers.
    varies: bool,
}

impl Datum {
    pub fn new(builtin: Builtin, dice: &mut Dice) -> Self {
        let (digits, fraction) = match (builtin, builtin.integer_size(dice.platform.target)) {
            (Bool, _) => (1, ""),
            (_, Some(size)) => (size * 8 - 1, ""),
            (Double | LongDouble | ComplexDouble | TwoDoubles, _) => (40, ".25"),
            _ => (15, ".25"),
        };
        Self { builtin, whole: dice.digits(digits), fraction, varies: builtin != Bool }
    }

    pub fn among(builtins: &[Builtin], dice: &mut Dice) -> Self {
        Self::new(dice.pick(builtins), dice)
    }

    pub fn for_bitfield(builtin: Builtin, width: u32, dice: &mut Dice) -> Self {
        Self { builtin, whole: dice.digits(width), fraction: "", varies: false }
    }

    /// The datum so many elements further along an array.
    pub fn advanced(self, steps: usize) -> Self {
        Self { whole: self.whole + if self.varies { steps as u64 } else { 0 }, ..self }
    }

    pub fn spelling(self) -> &'static str {
        self.builtin.spelling()
    }

    fn literal(self) -> String {
        format!("{}{}", self.whole, self.fraction)
    }

    /// An expression for the number, or for each of its lanes.
    pub fn value(self) -> String {
        let cast = if self.builtin == Pointer { "(void*)(__INTPTR_TYPE__)" } else { "" };
        format!("{cast}{}", self.literal())
    }

    pub fn store(self, variable: &str) -> String {
        let lanes = self.builtin.lanes(variable).into_iter().enumerate();
        lanes.map(|(index, lane)| format!("{lane} = {}; ", self.advanced(index).value())).collect()
    }

    pub fn expect(self, expression: &str) -> String {
        let cast = if self.builtin == Pointer { "(__INTPTR_TYPE__)" } else { "" };
        let lanes = self.builtin.lanes(expression).into_iter().enumerate();
        lanes.map(|(index, lane)| format!("EXPECT({cast}{lane} == {}); ", self.advanced(index).literal())).collect()
    }
}
