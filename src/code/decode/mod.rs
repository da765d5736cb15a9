//! Turns the instructions of each machine into neutral events. It knows bytes and addresses, and no file.

mod aarch64;
mod event;
pub mod search;
mod stubs;
mod x86;

pub use event::{Event, MemoryOperand, Operand, Reg, Usage};
pub use stubs::stub_cell;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    X86_64,
    I386,
    Aarch64,
}

/// Bytes of code, and where they lie.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub set: InstructionSet,
    pub address: u64,
    pub bytes: &'a [u8],
}

impl Text<'_> {
    fn address_of(&self, position: usize) -> u64 {
        self.address.wrapping_add(position as u64)
    }

    /// What is left from a position on.
    fn skip(self, position: usize) -> Self {
        Self { address: self.address_of(position), bytes: self.bytes.get(position..).unwrap_or_default(), ..self }
    }

    /// Gives each instruction's address, length and events to `visit`, for as long as that returns true.
    pub fn decode(self, mut visit: impl FnMut(u64, usize, &[Event]) -> bool) {
        match self.set {
            InstructionSet::X86_64 | InstructionSet::I386 => x86::decode(self, &mut visit),
            InstructionSet::Aarch64 => aarch64::decode(self, &mut visit),
        }
    }

    /// The events of the first instruction.
    pub fn first_events(self) -> Vec<Event> {
        let mut first = Vec::new();
        self.decode(|_, _, events| {
            first.extend(events);
            false
        });
        first
    }
}

type InstructionVisitor<'a> = &'a mut dyn FnMut(u64, usize, &[Event]) -> bool;
