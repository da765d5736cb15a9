//! Code that only jumps on: PLT entries, and the stubs of imports.

use super::{Event, InstructionSet, Operand, Reg, Text};

/// `bti c; adrp; ldr; add; br` is the longest.
const STUB_INSTRUCTIONS: usize = 5;

/// On i386 a PLT entry finds the global offset table in `ebx`.
const I386_TABLE_REGISTER: Reg = Reg::general(3);

/// A stub changes only the registers that the ABI leaves to the linker.
fn is_linkers(set: InstructionSet, reg: Reg) -> bool {
    let own: &[u8] = match set {
        InstructionSet::X86_64 => &[11],
        InstructionSet::I386 => &[],
        InstructionSet::Aarch64 => &[16, 17],
    };
    reg == Reg::TEMPORARY || own.iter().any(|number| Reg::general(*number) == reg)
}

/// The cell that a stub jumps through. `offset_table` is the address of the global offset table, if there is one.
pub fn stub_cell(text: Text, offset_table: Option<u64>) -> Option<u64> {
    let mut known = offset_table.filter(|_| text.set == InstructionSet::I386).map(|at| (I386_TABLE_REGISTER, at));
    let (mut loaded, mut found, mut count) = (None, None, 0);
    let mut step = |event: Event| {
        let value_of = |reg| known.filter(|(own, _)| *own == reg).map(|(_, value)| value);
        match event {
            Event::Set(to, Operand::Number(value)) if is_linkers(text.set, to) => known = Some((to, value as u64)),
            Event::Add(to, Operand::Reg(from), Operand::Number(amount)) if is_linkers(text.set, to) => {
                known = Some((to, value_of(from)?.wrapping_add_signed(amount)));
            }
            Event::Load(to, memory) if is_linkers(text.set, to) => {
                let cell = memory.base.map_or(Some(0), value_of)?.wrapping_add_signed(memory.displacement);
                loaded = Some((to, if text.set == InstructionSet::I386 { u64::from(cell as u32) } else { cell }));
            }
            Event::Jump(Operand::Reg(through)) => {
                found = loaded.filter(|(reg, _)| *reg == through).map(|(_, cell)| cell);
            }
            _ => return None,
        }
        (!event.ends_path()).then_some(())
    };
    text.decode(|_, _, events| {
        count += 1;
        events.iter().all(|event| step(*event).is_some()) && count < STUB_INSTRUCTIONS
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn x86_64(bytes: &[u8]) -> Option<u64> {
        stub_cell(Text { set: InstructionSet::X86_64, address: 0x1000, bytes }, None)
    }

    #[test]
    fn an_x86_64_stub_counts_from_the_end_of_its_jump() {
        let endbr64_bnd_jmp = [0xf3, 0x0f, 0x1e, 0xfa, 0xf2, 0xff, 0x25, 0x00, 0x20, 0, 0];
        assert_eq!(x86_64(&endbr64_bnd_jmp), Some(0x300b));
    }

    #[test]
    fn a_function_that_sets_an_argument_is_no_stub() {
        let mov_esi_jmp = [0xbe, 0x10, 0, 0, 0, 0xff, 0x25, 0x00, 0x20, 0, 0];
        assert_eq!(x86_64(&mov_esi_jmp), None);
    }
}
