//! The events of x86-64 and i386.

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory, MemorySize, Mnemonic, OpAccess, OpKind,
    Register,
};

use super::{Event, InstructionSet, InstructionVisitor, MemoryOperand, Operand, Reg, Text, Usage};

const STACK: Reg = Reg::general(4);
const FRAME: Reg = Reg::general(5);

pub fn decode(text: Text, visit: InstructionVisitor) {
    let word = if text.set == InstructionSet::X86_64 { 8 } else { 4 };
    let mut decoder = Decoder::with_ip(u32::from(word) * 8, text.bytes, text.address, DecoderOptions::NONE);
    let mut lifter = X86Lifter {
        word,
        instruction: Instruction::default(),
        events: Vec::new(),
        info: InstructionInfoFactory::new(),
    };
    while decoder.can_decode() {
        decoder.decode_out(&mut lifter.instruction);
        lifter.events.clear();
        lifter.lift();
        if !visit(lifter.instruction.ip(), lifter.instruction.len(), &lifter.events) {
            break;
        }
    }
}

struct X86Lifter {
    word: u8,
    instruction: Instruction,
    events: Vec<Event>,
    info: InstructionInfoFactory,
}

fn general(register: Register) -> Option<Reg> {
    register.is_gpr().then(|| Reg::general(register.full_register().number() as u8))
}

fn lanes(register: Register) -> Option<[Reg; 2]> {
    register.is_vector_register().then(|| Reg::lanes(register.number() as u8))
}

impl X86Lifter {
    fn lift(&mut self) {
        let followed = match self.instruction.flow_control() {
            FlowControl::Next => self.follow_integers().or_else(|| self.follow_lanes()),
            _ => self.follow_control(),
        };
        if followed.is_none() {
            self.events.clear();
            self.forget_results();
        }
    }

    fn follow_control(&mut self) -> Option<()> {
        let (target, next) = (self.instruction.near_branch_target(), self.instruction.next_ip());
        let event = match self.instruction.flow_control() {
            FlowControl::ConditionalBranch => Event::Branch(target),
            FlowControl::UnconditionalBranch => Event::Jump(Operand::Number(target as i64)),
            FlowControl::IndirectBranch => Event::Jump(self.read(0)),
            // On i386, `call 1f; 1: pop %ebx` is how code learns its own address.
            FlowControl::Call if target == next && self.word == 4 => return self.push(Operand::Number(next as i64)),
            FlowControl::Call => Event::Call(Operand::Number(target as i64)),
            FlowControl::IndirectCall => Event::Call(self.read(0)),
            FlowControl::Return => Event::Return { popped: self.immediate(0).unwrap_or(0) as u16 },
            FlowControl::XbeginXabortXend => return None,
            _ => Event::Stop,
        };
        self.emit(event)
    }

    /// The instructions that carry pointers and constants in general registers.
    fn follow_integers(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, first) = (self.instruction.mnemonic(), self.register(0));
        let is_whole = first.size() >= 4;
        match (mnemonic, general(first)) {
            (Nop | Endbr64 | Endbr32, _) => Some(()),
            (Mov | Movzx | Movsx | Movsxd, Some(to)) if self.is_memory(1) => self.emit(Event::Load(to, self.memory())),
            (Mov | Movzx | Movsxd, Some(to)) => self.emit_with(1, |from| Event::Set(to, from)),
            (Mov, None) if self.is_memory(0) => {
                let to = self.memory();
                self.emit_with(1, |from| Event::Store(to, from))
            }
            (Lea, Some(to)) => {
                let MemoryOperand { base, displacement, .. } = self.memory();
                self.emit(Event::Add(to, base.map_or(Operand::Number(0), Operand::Reg), Operand::Number(displacement)))
            }
            (Add, Some(to)) if is_whole => self.emit_with(1, |amount| Event::Add(to, Operand::Reg(to), amount)),
            (Sub, Some(to)) if is_whole => self.emit_with(1, |amount| Event::Subtract(to, Operand::Reg(to), amount)),
            (Xor, Some(to)) if is_whole && first == self.register(1) => self.emit(Event::Set(to, Operand::Number(0))),
            (Test | And, _) if self.immediate(1) == Some(1) && (mnemonic == Test || !self.is_memory(0)) => {
                let Operand::Reg(tested) = self.read(0) else { return None };
                self.events.push(Event::TestLowestBit(tested));
                self.events.extend((mnemonic == And).then_some(Event::Set(tested, Operand::Unknown)));
                Some(())
            }
            (Cmp, _) => {
                let left = self.read(0);
                self.emit_with(1, |right| Event::Compare(left, right))
            }
            (Test, _) => {
                _ = (self.read(0), self.read(1));
                Some(())
            }
            (Push, _) => {
                let pushed = self.read(0);
                self.push(pushed)
            }
            (Pop, Some(to)) => self.pop(to),
            (Leave, _) => {
                self.events.push(Event::Set(STACK, Operand::Reg(FRAME)));
                self.pop(FRAME)
            }
            _ => None,
        }
    }

    /// g++ stores two vptrs at once: `movq`, `punpcklqdq`, `movups`.
    fn follow_lanes(&mut self) -> Option<()> {
        use Mnemonic::*;
        let (mnemonic, count) = (self.instruction.mnemonic(), self.instruction.op_count());
        let is_whole_move =
            matches!(mnemonic, Movups | Movaps | Movdqa | Movdqu | Vmovups | Vmovaps | Vmovdqa | Vmovdqu);
        let lane = MemoryOperand { width: 8, usage: Usage::Lane, ..self.memory() };
        if self.is_memory(0) && self.register(1).is_xmm() {
            let [low, high] = lanes(self.register(1))?.map(Operand::Reg);
            self.events.push(Event::Store(lane, low));
            return match mnemonic {
                Movq | Vmovq => Some(()),
                _ if is_whole_move => self.emit(Event::Store(lane.next(), high)),
                _ => None,
            };
        }

        let [low, high] = lanes(self.register(0)).filter(|_| self.register(0).is_xmm())?;
        // With VEX, the low lane comes from the second operand, and not from the destination.
        let is_vex = matches!(mnemonic, Vpunpcklqdq | Vmovlhps | Vmovhps | Vpinsrq);
        let kept = if is_vex { lanes(self.register(1))?[0] } else { low };
        match mnemonic {
            Movq | Vmovq => {
                self.move_lane(low, 1, lane);
                self.emit(Event::Set(high, Operand::Number(0)))
            }
            Movsd | Vmovsd if self.is_memory(1) => {
                self.events.push(Event::Load(low, self.memory()));
                self.emit(Event::Set(high, Operand::Number(0)))
            }
            // clang starts to convert an unsigned integer with `movsd` and this.
            Unpcklps | Vunpcklps if self.is_memory(count - 1) => {
                self.events.push(Event::UseAs(lanes(self.register(count - 2))?[0], Usage::Integer));
                self.events.push(Event::Load(Reg::TEMPORARY, self.memory()));
                self.events.push(Event::Set(low, Operand::Unknown));
                self.emit(Event::Set(high, Operand::Unknown))
            }
            Punpcklqdq | Movlhps | Movhps | Vpunpcklqdq | Vmovlhps | Vmovhps => {
                self.move_lane(high, count - 1, lane);
                self.emit(Event::Set(low, Operand::Reg(kept)))
            }
            Pinsrq | Vpinsrq if self.immediate(count - 1) == Some(1) => {
                self.move_lane(high, count - 2, lane);
                self.emit(Event::Set(low, Operand::Reg(kept)))
            }
            _ if is_whole_move => {
                self.move_lane(low, 1, lane);
                let from = lanes(self.register(1));
                self.emit(from.map_or(Event::Load(high, lane.next()), |from| Event::Set(high, Operand::Reg(from[1]))))
            }
            _ => None,
        }
    }

    fn move_lane(&mut self, to: Reg, operand: u32, lane: MemoryOperand) {
        let register = self.register(operand);
        let from = general(register).or(lanes(register).map(|[low, _]| low)).map_or(Operand::Unknown, Operand::Reg);
        self.events.push(if self.is_memory(operand) { Event::Load(to, lane) } else { Event::Set(to, from) });
    }

    /// Any other instruction: what it reads and writes in memory counts, and its results are unknown.
    fn forget_results(&mut self) {
        let operand = (0..self.instruction.op_count()).find(|operand| self.is_memory(*operand));
        let (memory, info) = (self.memory(), self.info.info(&self.instruction));
        let writes = |access| {
            matches!(access, OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
        };

        if let Some(access) = operand.map(|operand| info.op_access(operand)).filter(|_| memory.width > 0) {
            let reads =
                matches!(access, OpAccess::Read | OpAccess::CondRead | OpAccess::ReadWrite | OpAccess::ReadCondWrite);
            self.events.extend(reads.then_some(Event::Load(Reg::TEMPORARY, memory)));
            self.events.extend(writes(access).then_some(Event::Store(memory, Operand::Unknown)));
        }
        for register in info.used_registers().iter().filter(|used| writes(used.access())).map(|used| used.register()) {
            let written = general(register).into_iter().chain(lanes(register).into_iter().flatten());
            self.events.extend(written.map(|reg| Event::Set(reg, Operand::Unknown)));
        }
    }

    fn push(&mut self, value: Operand) -> Option<()> {
        let below = -i64::from(self.word);
        self.events.push(Event::Store(self.on_stack(below), value));
        self.emit(Event::Add(STACK, Operand::Reg(STACK), Operand::Number(below)))
    }

    fn pop(&mut self, to: Reg) -> Option<()> {
        self.events.push(Event::Load(to, self.on_stack(0)));
        self.emit(Event::Add(STACK, Operand::Reg(STACK), Operand::Number(self.word.into())))
    }

    fn on_stack(&self, displacement: i64) -> MemoryOperand {
        MemoryOperand { base: Some(STACK), displacement, width: self.word, usage: Usage::Plain }
    }

    fn emit(&mut self, event: Event) -> Option<()> {
        self.events.push(event);
        Some(())
    }

    fn emit_with(&mut self, operand: u32, event: impl FnOnce(Operand) -> Event) -> Option<()> {
        let value = self.read(operand);
        self.emit(event(value))
    }

    /// An operand in memory is loaded first.
    fn read(&mut self, operand: u32) -> Operand {
        if self.is_memory(operand) {
            self.events.push(Event::Load(Reg::TEMPORARY, self.memory()));
            return Operand::Reg(Reg::TEMPORARY);
        }
        let number = || self.immediate(operand).map(Operand::Number);
        general(self.register(operand)).map(Operand::Reg).or_else(number).unwrap_or(Operand::Unknown)
    }

    fn has(&self, operand: u32, kind: OpKind) -> bool {
        operand < self.instruction.op_count() && self.instruction.op_kind(operand) == kind
    }

    fn is_memory(&self, operand: u32) -> bool {
        self.has(operand, OpKind::Memory)
    }

    fn register(&self, operand: u32) -> Register {
        if self.has(operand, OpKind::Register) { self.instruction.op_register(operand) } else { Register::None }
    }

    fn immediate(&self, operand: u32) -> Option<i64> {
        self.instruction.try_immediate(operand).ok().map(|value| self.signed(value))
    }

    fn signed(&self, value: u64) -> i64 {
        if self.word == 4 { (value as i32).into() } else { value as i64 }
    }

    fn memory(&self) -> MemoryOperand {
        let instruction = &self.instruction;
        let is_thread_local = matches!(instruction.segment_prefix(), Register::FS | Register::GS);
        let base = match instruction.memory_index() {
            Register::None if !is_thread_local => general(instruction.memory_base()),
            _ => Some(Reg::UNKNOWN),
        };
        let size = instruction.memory_size();
        MemoryOperand {
            base,
            displacement: self.signed(instruction.memory_displacement64()),
            width: size.size().try_into().unwrap_or(0),
            usage: usage(instruction.mnemonic(), size),
        }
    }
}

fn usage(mnemonic: Mnemonic, size: MemorySize) -> Usage {
    use Mnemonic::*;
    match (mnemonic, size) {
        (_, MemorySize::Float32 | MemorySize::Float64 | MemorySize::Float80) => Usage::Float,
        (Imul | Mul | Idiv | Div | Inc | Dec | Neg | Shl | Shr | Sar | Cvtsi2sd | Cvtsi2ss | Fild, _) => Usage::Integer,
        _ if size.is_packed() || size.size() > 8 => Usage::Lane,
        _ => Usage::Plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(set: InstructionSet, bytes: &[u8]) -> Vec<Event> {
        Text { set, address: 0x1000, bytes }.first_events()
    }

    /// The bytes are those of `as`.
    #[test]
    fn a_wide_store_is_one_of_each_lane() {
        let movups_xmm0_to_8_rdi = [0x0f, 0x11, 0x47, 0x08];
        let lane = MemoryOperand { base: Some(Reg::general(7)), displacement: 8, width: 8, usage: Usage::Lane };
        let [low, high] = Reg::lanes(0).map(Operand::Reg);
        let stores = [Event::Store(lane, low), Event::Store(MemoryOperand { displacement: 16, ..lane }, high)];
        assert_eq!(events(InstructionSet::X86_64, &movups_xmm0_to_8_rdi), stores);
    }

    #[test]
    fn an_instruction_that_is_not_followed_loses_what_it_writes() {
        let mul_ecx = events(InstructionSet::I386, &[0xf7, 0xe1]);
        for written in [0, 2] {
            assert!(mul_ecx.contains(&Event::Set(Reg::general(written), Operand::Unknown)));
        }
    }
}
