//! Where functions are when no symbol says: unwind tables and PLT stubs.

use std::ops::Range;

use super::image::{Address, Image, Pointee};
use super::machine::Architecture;

/// The extents of functions, from the unwind tables.
#[derive(Default)]
pub struct FunctionRanges(Vec<Range<u64>>);

impl FunctionRanges {
    pub(super) fn new(mut ranges: Vec<Range<u64>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        Self(ranges)
    }

    /// Whether the address is in the middle of a function, as a jump table's entries are.
    pub fn is_inside(&self, address: Address) -> bool {
        let after = self.0.partition_point(|range| range.start <= address.0);
        self.0[..after].last().is_some_and(|range| range.start != address.0 && address.0 < range.end)
    }
}

impl Image {
    /// The function that a PLT stub jumps to. Relative vtables point to stubs.
    pub fn behind_stub(&self, stub: Address) -> Option<Pointee> {
        let code = self.bytes_at(stub);
        let cell = match self.machine.architecture {
            Architecture::X86_64 => x86_64_stub_cell(stub, code),
            Architecture::Aarch64 => aarch64_stub_cell(stub, code),
            _ => None,
        };
        self.word(cell?).target().filter(|target| target.symbol.is_some())
    }

    /// What a slot of a PE file stands for. It may point to a jump: one that incremental linking put
    /// before a function, or the stub of an import. An address that has a name of its own is no such jump.
    pub fn behind_jump(&self, address: Address) -> Pointee {
        let is_unnamed = self.symbols_at(address).next().is_none();
        let address = self.incremental_jump(address).filter(|_| is_unnamed).unwrap_or(address);
        let import = self.import_cell(address).and_then(|cell| self.word(cell).target());
        import.filter(|target| target.address.is_none()).unwrap_or(Pointee { address: Some(address), symbol: None })
    }

    /// Incremental linking makes a table of jumps. A function that only calls another is one jump among padding.
    fn incremental_jump(&self, at: Address) -> Option<Address> {
        let jump = |at: Address| match (self.machine.architecture, self.bytes_at(at)) {
            (Architecture::X86_64 | Architecture::I386, [0xe9, distance @ ..]) => {
                let target = at.plus(X86_JUMP_BYTES + i64::from(i32::from_le_bytes(*distance.first_chunk()?)));
                Some(target).filter(|target| self.is_code(*target))
            }
            _ => None,
        };
        jump(at).filter(|_| jump(at.plus(X86_JUMP_BYTES)).or(jump(at.plus(-X86_JUMP_BYTES))).is_some())
    }

    /// The cell that a stub of a PE file jumps through.
    pub(super) fn import_cell(&self, stub: Address) -> Option<Address> {
        let code = self.bytes_at(stub);
        match self.machine.architecture {
            Architecture::X86_64 => x86_64_stub_cell(stub, code),
            Architecture::I386 => code.starts_with(&[0xff, 0x25]).then(|| self.stored_address(stub.plus(2)))?,
            Architecture::Aarch64 => aarch64_stub_cell(stub, code),
            _ => None,
        }
    }
}

const X86_JUMP_BYTES: i64 = 5;

/// `jmp *cell(%rip)`, perhaps after `endbr64`, mold's `mov $n, %r11d`, or `bnd`.
fn x86_64_stub_cell(stub: Address, code: &[u8]) -> Option<Address> {
    let mut rest = code.strip_prefix(&[0xf3, 0x0f, 0x1e, 0xfa]).unwrap_or(code);
    rest = rest.strip_prefix(&[0x41, 0xbb]).and_then(|rest| rest.get(4..)).unwrap_or(rest);
    rest = rest.strip_prefix(&[0xf2]).unwrap_or(rest);
    let (distance, after) = rest.strip_prefix(&[0xff, 0x25])?.split_first_chunk()?;
    Some(stub.plus((code.len() - after.len()) as i64 + i64::from(i32::from_le_bytes(*distance))))
}

/// `adrp x16, page; ldr x17, [x16, #offset]`, perhaps after `bti c`. Windows loads into `x16`.
fn aarch64_stub_cell(stub: Address, code: &[u8]) -> Option<Address> {
    let rest = code.strip_prefix(&0xd503_245f_u32.to_le_bytes()).unwrap_or(code);
    let [adrp, load] = [0, 4].map(|at| rest.get(at..)?.first_chunk().copied().map(u32::from_le_bytes));
    let (adrp, load) = (adrp?, load?);
    if adrp & 0x9f00_001f != 0x9000_0010 || load & 0xffc0_03fe != 0xf940_0210 {
        return None;
    }
    let pages = (((adrp >> 5 & 0x7ffff) << 2 | adrp >> 29 & 3) << 11) as i32 >> 11;
    let page = Address(stub.plus((code.len() - rest.len()) as i64).0 & !0xfff);
    Some(page.plus((i64::from(pages) << 12) + i64::from(load >> 10 & 0xfff) * 8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_x86_64_stub_counts_from_the_end_of_its_jump() {
        let endbr64_bnd_jmp = [0xf3, 0x0f, 0x1e, 0xfa, 0xf2, 0xff, 0x25, 0x00, 0x20, 0, 0];
        assert_eq!(x86_64_stub_cell(Address(0x1000), &endbr64_bnd_jmp), Some(Address(0x300b)));
        assert_eq!(x86_64_stub_cell(Address(0x1000), &[0x55, 0x48, 0x89, 0xe5]), None);
    }
}
