//! What differs between machines: relocation numbers and the alignment of scalars.

use object::elf::{self, RelocationType};

/// The dynamic relocations that can fill a data word.
#[derive(Debug, PartialEq, Eq)]
pub struct DataRelocations {
    pub absolute: RelocationType,
    pub relative: RelocationType,
    pub copy: RelocationType,
    /// Those that fill a cell of the global offset table.
    pub got: [RelocationType; 2],
}

#[derive(Debug, PartialEq, Eq)]
struct Known {
    id: elf::Machine,
    /// As a 32-bit and as a 64-bit file.
    names: [&'static str; 2],
    relocations: DataRelocations,
    max_scalar_align: u64,
    max_vector_align: u64,
}

const fn known(
    id: elf::Machine,
    names: [&'static str; 2],
    [absolute, relative, copy, data, jump]: [RelocationType; 5],
    [max_scalar_align, max_vector_align]: [u64; 2],
) -> Known {
    let relocations = DataRelocations { absolute, relative, copy, got: [data, jump] };
    Known { id, names, relocations, max_scalar_align, max_vector_align }
}

#[rustfmt::skip]
static KNOWN: [Known; 8] = {
    use elf::*;
    [
        known(EM_X86_64, ["", "x86-64"], [R_X86_64_64, R_X86_64_RELATIVE, R_X86_64_COPY, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT], [16, 64]),
        known(EM_386, ["i386", ""], [R_386_32, R_386_RELATIVE, R_386_COPY, R_386_GLOB_DAT, R_386_JMP_SLOT], [4, 64]),
        known(EM_AARCH64, ["", "aarch64"], [R_AARCH64_ABS64, R_AARCH64_RELATIVE, R_AARCH64_COPY, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT], [16, 16]),
        known(EM_ARM, ["arm", ""], [R_ARM_ABS32, R_ARM_RELATIVE, R_ARM_COPY, R_ARM_GLOB_DAT, R_ARM_JUMP_SLOT], [8, 8]),
        known(EM_RISCV, ["", "riscv64"], [R_RISCV_64, R_RISCV_RELATIVE, R_RISCV_COPY, R_RISCV_JUMP_SLOT, R_RISCV_JUMP_SLOT], [16, 64]),
        known(EM_PPC, ["powerpc", ""], [R_PPC_ADDR32, R_PPC_RELATIVE, R_PPC_COPY, R_PPC_GLOB_DAT, R_PPC_JMP_SLOT], [16, 64]),
        known(EM_PPC64, ["", "powerpc64"], [R_PPC64_ADDR64, R_PPC64_RELATIVE, R_PPC64_COPY, R_PPC64_GLOB_DAT, R_PPC64_JMP_SLOT], [16, 64]),
        known(EM_S390, ["", "s390x"], [R_390_64, R_390_RELATIVE, R_390_COPY, R_390_GLOB_DAT, R_390_JMP_SLOT], [8, 8]),
    ]
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Machine {
    pub id: elf::Machine,
    /// The size of a pointer.
    pub word: u64,
    pub big_endian: bool,
    known: Option<&'static Known>,
}

impl Machine {
    pub fn new(id: elf::Machine, is_64: bool, big_endian: bool) -> Self {
        let known = KNOWN.iter().find(|known| known.id == id && !known.names[usize::from(is_64)].is_empty());
        Self { id, word: if is_64 { 8 } else { 4 }, big_endian, known }
    }

    /// A name that differs whenever the ABI does.
    pub fn name(&self) -> String {
        let usually_big = matches!(self.id, elf::EM_PPC | elf::EM_PPC64 | elf::EM_S390);
        let order = match (self.big_endian, usually_big) {
            (true, false) => "be",
            (false, true) => "le",
            _ => "",
        };
        match self.known {
            Some(known) => format!("{}{order}", known.names[usize::from(self.word == 8)]),
            None => format!("elf{}{order}-machine-{}", self.word * 8, self.id.0),
        }
    }

    /// `None` for a machine whose vtables we cannot read.
    pub fn relocations(&self) -> Option<&'static DataRelocations> {
        self.known.map(|known| &known.relocations)
    }

    pub fn endian(&self) -> object::Endianness {
        if self.big_endian { object::Endianness::Big } else { object::Endianness::Little }
    }

    /// The alignment of a scalar as a member: i386 puts a `double` at any multiple of 4.
    pub fn scalar_align(&self, size: u64) -> u64 {
        match self.known {
            // Its one 16-byte scalar is `__float128`.
            _ if self.id == elf::EM_386 && size == 16 => 16,
            Some(known) => natural_align(size).min(known.max_scalar_align),
            None => natural_align(size).min(2 * self.word),
        }
    }

    pub fn vector_align(&self, size: u64) -> u64 {
        natural_align(size).min(self.known.map_or(16, |known| known.max_vector_align))
    }

    /// A function pointer without the bit by which ARM marks Thumb code.
    pub fn code_address(&self, pointer: u64) -> u64 {
        if self.id == elf::EM_ARM { pointer & !1 } else { pointer }
    }

    /// Reads a signed integer of up to eight bytes.
    pub fn read(&self, bytes: &[u8]) -> i64 {
        let mut bytes = bytes;
        let len = bytes.len();
        if self.big_endian { bytes::Buf::get_int(&mut bytes, len) } else { bytes::Buf::get_int_le(&mut bytes, len) }
    }

    pub fn write(&self, mut bytes: &mut [u8], value: i64) {
        let len = bytes.len();
        if self.big_endian {
            bytes::BufMut::put_int(&mut bytes, value, len);
        } else {
            bytes::BufMut::put_int_le(&mut bytes, value, len);
        }
    }

    /// Wraps a sum to the machine's addresses.
    pub fn wrap(&self, value: i64) -> u64 {
        if self.word == 8 { value as u64 } else { u64::from(value as u32) }
    }
}

fn natural_align(size: u64) -> u64 {
    1 << size.max(1).trailing_zeros()
}
