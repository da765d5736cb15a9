//! The events of AArch64.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Instruction, Opcode, Operand as Raw, SIMDSizeCode, SizeCode};

use super::{Event, InstructionVisitor, MemoryOperand, Operand, Reg, Text, Usage};

pub const INSTRUCTION_BYTES: usize = 4;
const ZERO_REGISTER: u16 = 31;
const PAGE_BYTES: u64 = 4096;

pub fn decode(text: Text, visit: InstructionVisitor) {
    let mut events = Vec::new();
    for (index, bytes) in text.bytes.chunks_exact(INSTRUCTION_BYTES).enumerate() {
        let at = text.address_of(index * INSTRUCTION_BYTES);
        events.clear();
        match InstDecoder::default().decode(&mut U8Reader::new(bytes)) {
            Ok(instruction) => Aarch64Lifter { at, instruction, events: &mut events }.lift(),
            Err(_) => events.push(Event::Stop),
        }
        if !visit(at, INSTRUCTION_BYTES, &events) {
            break;
        }
    }
}

struct Aarch64Lifter<'a> {
    at: u64,
    instruction: Instruction,
    events: &'a mut Vec<Event>,
}

/// The register, or the one lane, that an operand names. The zero register is none.
fn register(raw: Raw) -> Option<Reg> {
    match raw {
        Raw::Register(_, ZERO_REGISTER) | Raw::RegShift(_, _, _, ZERO_REGISTER) => None,
        Raw::Register(_, number) | Raw::RegisterOrSP(_, number) | Raw::RegShift(_, 0, _, number) => {
            Some(Reg::general(number as u8))
        }
        Raw::SIMDRegister(_, number) => Some(Reg::lanes(number as u8)[0]),
        Raw::SIMDRegisterElementsLane(_, number, SIMDSizeCode::D, lane) => {
            Reg::lanes(number as u8).get(usize::from(lane)).copied()
        }
        _ => None,
    }
}

fn lanes(raw: Raw) -> Option<[Reg; 2]> {
    match raw {
        Raw::SIMDRegister(_, number)
        | Raw::SIMDRegisterElements(_, number, _)
        | Raw::SIMDRegisterElementsLane(_, number, ..)
        | Raw::SIMDRegisterGroup(_, number, ..)
        | Raw::SIMDRegisterGroupLane(number, ..) => Some(Reg::lanes(number as u8)),
        _ => None,
    }
}

fn value(raw: Raw) -> Operand {
    match raw {
        Raw::Register(_, ZERO_REGISTER) | Raw::RegShift(_, _, _, ZERO_REGISTER) => Operand::Number(0),
        Raw::Immediate(number) => Operand::Number(number.into()),
        Raw::Imm64(number) => Operand::Number(number as i64),
        Raw::Imm16(number) => Operand::Number(number.into()),
        Raw::ImmShift(number, shift) => Operand::Number(i64::from(number).wrapping_shl(shift.into())),
        _ => register(raw).map_or(Operand::Unknown, Operand::Reg),
    }
}

/// The bytes that a load or a store of this register moves, and what for.
fn extent(opcode: Opcode, raw: Raw) -> (u8, Usage) {
    use Opcode::*;
    match (opcode, raw) {
        (LDRB | LDRSB | LDURB | LDURSB | LDARB | LDAXRB | LDXRB | LDAPRB | STRB | STURB | STLRB, _) => {
            (1, Usage::Plain)
        }
        (LDRH | LDRSH | LDURH | LDURSH | LDARH | LDAXRH | LDXRH | LDAPRH | STRH | STURH | STLRH, _) => {
            (2, Usage::Plain)
        }
        (LDRSW | LDURSW | LDPSW, _) | (_, Raw::Register(SizeCode::W, _)) => (4, Usage::Plain),
        (_, Raw::SIMDRegister(SIMDSizeCode::B, _)) => (1, Usage::Lane),
        (_, Raw::SIMDRegister(SIMDSizeCode::H, _)) => (2, Usage::Lane),
        (_, Raw::SIMDRegister(SIMDSizeCode::S, _)) => (4, Usage::Float),
        // Two `int`s are copied through such a register as often as a `double` is.
        (_, Raw::SIMDRegister(..)) => (8, Usage::Lane),
        _ => (8, Usage::Plain),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transfer {
    Load,
    Store,
}

impl Aarch64Lifter<'_> {
    fn lift(&mut self) {
        use Opcode::*;
        match self.instruction.opcode {
            LDR | LDRB | LDRH | LDRSB | LDRSH | LDRSW | LDUR | LDURB | LDURH | LDURSB | LDURSH | LDURSW | LDP
            | LDNP | LDPSW | LDAR | LDARB | LDARH | LDAXR | LDAXRB | LDAXRH | LDXR | LDXRB | LDXRH | LDAPR | LDAPRB
            | LDAPRH => self.transfer(Transfer::Load),
            STR | STRB | STRH | STRW | STUR | STURB | STURH | STP | STNP | STLR | STLRB | STLRH => {
                self.transfer(Transfer::Store);
            }
            // Signing a pointer, as arm64e does with each vptr, leaves it the same pointer.
            PACIA | PACIB | PACDA | PACDB | PACIZA | PACDZA | AUTIA | AUTIB | AUTDA | AUTDB | AUTDZA | XPACD
            | XPACI => {}
            CCMP | CCMN | MSR | PRFM | PRFUM => {}
            _ => match self.control().or_else(|| self.arithmetic()) {
                Some(event) => self.events.push(event),
                None => self.forget_results(),
            },
        }
    }

    fn relative(&self, raw: Raw) -> Option<u64> {
        if let Raw::PCOffset(distance) = raw { Some(self.at.wrapping_add_signed(distance)) } else { None }
    }

    fn control(&mut self) -> Option<Event> {
        use Opcode::*;
        let [first, second, ..] = self.instruction.operands;
        let target = self.instruction.operands.iter().find_map(|raw| self.relative(*raw));
        Some(match self.instruction.opcode {
            B => Event::Jump(Operand::Number(target? as i64)),
            BL => Event::Call(Operand::Number(target? as i64)),
            BR | BRAA | BRAAZ | BRAB | BRABZ => Event::Jump(value(first)),
            BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ => Event::Call(value(first)),
            Bcc(_) | BCcc(_) | CBZ | CBNZ => Event::Branch(target?),
            TBZ | TBNZ => {
                self.events
                    .extend(register(first).filter(|_| value(second) == Operand::Number(0)).map(Event::TestLowestBit));
                Event::Branch(target?)
            }
            RET | RETAA | RETAB => Event::Return { popped: 0 },
            BRK | HLT | UDF | Invalid => Event::Stop,
            _ => return None,
        })
    }

    fn arithmetic(&mut self) -> Option<Event> {
        use Opcode::*;
        let [first, second, third, _] = self.instruction.operands;
        let opcode = self.instruction.opcode;
        if matches!(opcode, AND | ANDS) && value(third) == Operand::Number(1) {
            self.events.extend(register(second).map(Event::TestLowestBit));
        }
        if opcode == SUBS && register(first).is_none() {
            return Some(Event::Compare(value(second), value(third)));
        }
        let to = register(first)?;
        Some(match (opcode, second) {
            (ADD | ADDS, _) => Event::Add(to, value(second), value(third)),
            (SUB | SUBS, _) => Event::Subtract(to, value(second), value(third)),
            (ORR, Raw::Register(_, ZERO_REGISTER)) => Event::Set(to, value(third)),
            (MOVZ | FMOV | INS | UMOV, _) => Event::Set(to, value(second)),
            (ADR, _) => Event::Set(to, Operand::Number(self.relative(second)? as i64)),
            (ADRP, _) => Event::Set(to, Operand::Number((self.relative(second)? & !(PAGE_BYTES - 1)) as i64)),
            _ => return None,
        })
    }

    /// A load or a store of one register or two.
    fn transfer(&mut self, direction: Transfer) {
        let operands = self.instruction.operands;
        let count = operands.iter().take_while(|raw| matches!(raw, Raw::Register(..) | Raw::SIMDRegister(..))).count();
        let (base, displacement) = match operands.get(count).copied() {
            Some(Raw::RegPreIndex(base, offset, _)) => (Some(Reg::general(base as u8)), offset.into()),
            Some(Raw::RegPostIndex(base, _)) => (Some(Reg::general(base as u8)), 0),
            Some(Raw::PCOffset(distance)) => (None, self.at.wrapping_add_signed(distance) as i64),
            _ => (Some(Reg::UNKNOWN), 0),
        };
        let (width, usage) = extent(self.instruction.opcode, operands[0]);
        let (mut memory, start) = (MemoryOperand { base, displacement, width, usage }, self.events.len());

        for &raw in &operands[..count] {
            let high =
                lanes(raw).map(|[_, high]| high).filter(|_| matches!(raw, Raw::SIMDRegister(SIMDSizeCode::Q, _)));
            for part in std::iter::once(register(raw)).chain(high.map(Some)) {
                self.events.push(match direction {
                    Transfer::Load => Event::Load(part.unwrap_or(Reg::TEMPORARY), memory),
                    Transfer::Store => Event::Store(memory, part.map_or(Operand::Number(0), Operand::Reg)),
                });
                memory = memory.next();
            }
        }
        // `ldp x0, x1, [x0]` reads both words before it writes x0.
        if direction == Transfer::Load && register(operands[0]) == base {
            self.events[start..].reverse();
        }
        self.write_back();
    }

    fn write_back(&mut self) {
        for raw in self.instruction.operands {
            let (base, amount) = match raw {
                Raw::RegPreIndex(base, offset, true) | Raw::RegPostIndex(base, offset) => {
                    (base, Operand::Number(offset.into()))
                }
                Raw::RegPostIndexReg(base, _) => (base, Operand::Unknown),
                _ => continue,
            };
            let base = Reg::general(base as u8);
            self.events.push(Event::Add(base, Operand::Reg(base), amount));
        }
    }

    /// Any other instruction writes its first operand. An atomic one, such as `ldadd`, writes its second.
    fn forget_results(&mut self) {
        use Opcode::*;
        let (opcode, operands) = (self.instruction.opcode, self.instruction.operands);
        if matches!(opcode, FADD | FSUB | FMUL | FDIV | FMADD | FMSUB | FNMSUB | FCMP | FCMPE | FCVT | FCVTZS | FNEG) {
            let sources = operands.iter().skip(usize::from(!matches!(opcode, FCMP | FCMPE)));
            let scalars = sources.filter(|raw| matches!(raw, Raw::SIMDRegister(..)));
            self.events.extend(scalars.filter_map(|raw| register(*raw)).map(|reg| Event::UseAs(reg, Usage::Float)));
        }
        let is_atomic = matches!(operands[2], Raw::RegPreIndex(..) | Raw::RegPostIndex(..));
        for &raw in &operands[..1 + usize::from(is_atomic)] {
            let written = register(raw).into_iter().chain(lanes(raw).into_iter().flatten());
            self.events.extend(written.map(|reg| Event::Set(reg, Operand::Unknown)));
        }
        self.write_back();
    }
}

#[cfg(test)]
mod tests {
    use super::super::InstructionSet;
    use super::*;

    fn events(word: u32) -> Vec<Event> {
        Text { set: InstructionSet::Aarch64, address: 0x1234, bytes: &word.to_le_bytes() }.first_events()
    }

    /// The words are those of `llvm-mc`.
    #[test]
    fn a_pair_is_loaded_before_its_base_is_lost() {
        let ldp_x0_x1_from_x0 = 0xa940_0400;
        let first = MemoryOperand { base: Some(Reg::general(0)), displacement: 0, width: 8, usage: Usage::Plain };
        let loads = [Event::Load(Reg::general(1), first.next()), Event::Load(Reg::general(0), first)];
        assert_eq!(events(ldp_x0_x1_from_x0), loads);
    }

    #[test]
    fn a_page_counts_from_that_of_the_instruction() {
        let adrp_x16_next_page = 0xb000_0010;
        assert_eq!(events(adrp_x16_next_page), [Event::Set(Reg::general(16), Operand::Number(0x2000))]);
    }
}
