//! What the registers and the stack hold at one point of a function.

use super::summary::{Pointer, Tracked};
use crate::base::limits;
use crate::code::decode::{Operand, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
struct StackSlot {
    place: Pointer,
    width: u8,
    value: Tracked,
}

#[derive(Clone)]
pub struct State {
    registers: [Tracked; Reg::COUNT],
    /// A bit for each register that was last set before a call.
    ///
    /// Such a register keeps its value: code reads it again only if the compiler knows that the callee leaves it alone.
    /// But it is no argument of a later call.
    set_before_call: u128,
    stack: Vec<StackSlot>,
}

impl State {
    pub fn new() -> Self {
        Self { registers: [Tracked::Unknown; Reg::COUNT], set_before_call: 0, stack: Vec::new() }
    }

    pub fn get(&self, reg: Reg) -> Tracked {
        self.registers[reg.index()]
    }

    pub fn value_of(&self, operand: Operand) -> Tracked {
        match operand {
            Operand::Reg(reg) => self.get(reg),
            Operand::Number(number) => Tracked::Number(number),
            Operand::Unknown => Tracked::Unknown,
        }
    }

    pub fn set(&mut self, reg: Reg, value: Tracked) {
        self.registers[reg.index()] = value;
        self.set_before_call &= !(1 << reg.index());
    }

    pub fn argument_in(&self, reg: Reg) -> Tracked {
        if self.set_before_call >> reg.index() & 1 == 0 { self.get(reg) } else { Tracked::Unknown }
    }

    pub fn note_call(&mut self) {
        self.set_before_call = u128::MAX;
    }

    pub fn load(&self, place: Pointer, width: u8) -> Tracked {
        let slot = self.stack.iter().find(|slot| slot.place == place && width <= slot.width);
        slot.map_or(Tracked::Unknown, |slot| slot.value)
    }

    pub fn store(&mut self, place: Pointer, width: u8, value: Tracked) {
        let ends_before = |a: Pointer, width: u8, b: Pointer| i64::from(a.offset) + i64::from(width) <= b.offset.into();
        self.stack.retain(|slot| {
            slot.place.anchor != place.anchor
                || ends_before(slot.place, slot.width, place)
                || ends_before(place, width, slot.place)
        });
        if value != Tracked::Unknown {
            // The oldest slots hold the arguments, and the newest those of the next call.
            if self.stack.len() == limits::STACK_SLOTS {
                self.stack.remove(limits::STACK_SLOTS / 2);
            }
            self.stack.push(StackSlot { place, width, value });
        }
    }

    /// Keeps what another path to the same place agrees on.
    pub fn meet(&mut self, other: &Self) {
        for (own, other) in self.registers.iter_mut().zip(&other.registers) {
            if own != other {
                *own = Tracked::Unknown;
            }
        }
        self.set_before_call |= other.set_before_call;
        self.stack.retain(|slot| other.stack.contains(slot));
    }
}
