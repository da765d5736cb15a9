//! ELF's numbers for machines and for their relocations.

use object::Endianness;
use object::elf::{self, RelocationType};

use crate::loader::machine::{Architecture, Machine, Platform};

pub fn machine(e_machine: elf::Machine, word: u64, endian: Endianness) -> Machine {
    let architecture = match (e_machine, word) {
        (elf::EM_X86_64, 8) => Architecture::X86_64,
        (elf::EM_386, 4) => Architecture::I386,
        (elf::EM_AARCH64, 8) => Architecture::Aarch64,
        (elf::EM_ARM, 4) => Architecture::Arm,
        (elf::EM_RISCV, 8) => Architecture::Riscv64,
        (elf::EM_PPC, 4) => Architecture::PowerPc,
        (elf::EM_PPC64, 8) => Architecture::PowerPc64,
        (elf::EM_S390, 8) => Architecture::S390x,
        _ => Architecture::Unsupported {
            container: "elf",
            number: e_machine.0,
            is_usually_big_endian: matches!(e_machine, elf::EM_PPC | elf::EM_PPC64 | elf::EM_S390),
        },
    };
    Machine { architecture, word, big_endian: endian == Endianness::Big, platform: Platform::SystemV }
}

impl Machine {
    pub(super) fn endian(&self) -> Endianness {
        if self.big_endian { Endianness::Big } else { Endianness::Little }
    }
}

/// The dynamic relocations that can fill a data word.
pub struct DataRelocations {
    pub absolute: RelocationType,
    pub relative: RelocationType,
    pub copy: RelocationType,
    /// Those that fill a cell of the global offset table.
    pub got: [RelocationType; 2],
}

#[rustfmt::skip]
pub fn data_relocations(machine: Machine) -> Option<DataRelocations> {
    use elf::*;
    let (absolute, relative, copy, got) = match machine.architecture {
        Architecture::X86_64 => (R_X86_64_64, R_X86_64_RELATIVE, R_X86_64_COPY, [R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT]),
        Architecture::I386 => (R_386_32, R_386_RELATIVE, R_386_COPY, [R_386_GLOB_DAT, R_386_JMP_SLOT]),
        Architecture::Aarch64 => (R_AARCH64_ABS64, R_AARCH64_RELATIVE, R_AARCH64_COPY, [R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT]),
        Architecture::Arm => (R_ARM_ABS32, R_ARM_RELATIVE, R_ARM_COPY, [R_ARM_GLOB_DAT, R_ARM_JUMP_SLOT]),
        Architecture::Riscv64 => (R_RISCV_64, R_RISCV_RELATIVE, R_RISCV_COPY, [R_RISCV_JUMP_SLOT, R_RISCV_JUMP_SLOT]),
        Architecture::PowerPc => (R_PPC_ADDR32, R_PPC_RELATIVE, R_PPC_COPY, [R_PPC_GLOB_DAT, R_PPC_JMP_SLOT]),
        Architecture::PowerPc64 => (R_PPC64_ADDR64, R_PPC64_RELATIVE, R_PPC64_COPY, [R_PPC64_GLOB_DAT, R_PPC64_JMP_SLOT]),
        Architecture::S390x => (R_390_64, R_390_RELATIVE, R_390_COPY, [R_390_GLOB_DAT, R_390_JMP_SLOT]),
        Architecture::Unsupported { .. } => return None,
    };
    Some(DataRelocations { absolute, relative, copy, got })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_word_size_or_byte_order_is_another_machine() {
        assert_eq!(machine(elf::EM_PPC64, 8, Endianness::Big).name(), "powerpc64");
        assert_eq!(machine(elf::EM_PPC64, 8, Endianness::Little).name(), "powerpc64le");

        let x32 = machine(elf::EM_X86_64, 4, Endianness::Little);
        assert_eq!(x32.name(), "elf32-machine-62");
        assert!(data_relocations(x32).is_none());
    }
}
