//! What an instruction does, in terms that are the same for every machine.

/// A general register, or one 8-byte lane of a vector register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reg(u8);

impl Reg {
    pub const COUNT: usize = 99;
    /// Holds a value between two events of one instruction.
    pub const TEMPORARY: Self = Self(96);
    /// Never has a known value. It is the base of an address that has an index.
    pub const UNKNOWN: Self = Self(97);
    /// No instruction touches it. The analysis keeps in it what was called last.
    pub const LAST_CALLEE: Self = Self(98);

    /// By the number that the machine's encoding gives it.
    pub const fn general(number: u8) -> Self {
        Self(number % 32)
    }

    /// The low lane, and the one above it.
    pub const fn lanes(number: u8) -> [Self; 2] {
        [Self(32 + number % 32), Self(64 + number % 32)]
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    /// A constant or an address.
    Number(i64),
    Unknown,
}

/// A place in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemoryOperand {
    /// `None` for a fixed address.
    pub base: Option<Reg>,
    pub displacement: i64,
    pub width: u8,
    pub usage: Usage,
}

impl MemoryOperand {
    /// The same width, right behind it.
    pub fn next(self) -> Self {
        Self { displacement: self.displacement.wrapping_add(self.width.into()), ..self }
    }
}

/// What an instruction takes a value for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// It is moved, compared or added to, as an integer or a pointer may be.
    Plain,
    Integer,
    Float,
    /// It is a lane of a vector, which may span several members.
    Lane,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Set(Reg, Operand),
    Add(Reg, Operand, Operand),
    Subtract(Reg, Operand, Operand),
    Load(Reg, MemoryOperand),
    Store(MemoryOperand, Operand),
    /// The register is an operand that shows what its value is.
    UseAs(Reg, Usage),
    Compare(Operand, Operand),
    /// `value & 1`.
    TestLowestBit(Reg),
    Call(Operand),
    Jump(Operand),
    /// A jump that may not be taken.
    Branch(u64),
    /// On i386 a function may take its arguments off the stack.
    Return {
        popped: u16,
    },
    /// A trap, or bytes that are no instruction.
    Stop,
}

impl Event {
    pub fn ends_path(self) -> bool {
        matches!(self, Self::Jump(_) | Self::Return { .. } | Self::Stop)
    }

    /// Where a jump or a branch leads, if the instruction says.
    pub fn destination(self) -> Option<u64> {
        match self {
            Self::Branch(to) => Some(to),
            Self::Jump(Operand::Number(to)) => Some(to as u64),
            _ => None,
        }
    }
}
