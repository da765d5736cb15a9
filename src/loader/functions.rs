//! Where functions are when no symbol says: unwind tables and PLT stubs.

use std::ops::Range;

use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, Pointer, UnwindSection};
use object::elf;

use super::elf::Elf;
use super::image::{Address, Image, Target};

/// The extents of functions, from `.eh_frame`.
#[derive(Default)]
pub struct FunctionRanges(Vec<Range<u64>>);

impl FunctionRanges {
    /// They only sharpen a guess, so whatever cannot be read is left out.
    pub fn read(elf: &Elf) -> Self {
        let Some((address, bytes)) = unwind_table(elf) else { return Self::default() };
        let mut frames = EhFrame::new(bytes, endian(elf));
        frames.set_address_size(elf.machine.word as u8);
        let bases = BaseAddresses::default().set_eh_frame(address);
        let (mut entries, mut ranges) = (frames.entries(&bases), Vec::new());
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(function) = partial.parse(EhFrame::cie_from_offset)
            {
                ranges.push(function.initial_address()..function.end_address());
            }
        }
        ranges.sort_by_key(|range| range.start);
        Self(ranges)
    }

    /// Whether the address is in the middle of a function, as a jump table's entries are.
    pub fn is_inside(&self, address: Address) -> bool {
        let after = self.0.partition_point(|range| range.start <= address.0);
        self.0[..after].last().is_some_and(|range| range.start != address.0 && address.0 < range.end)
    }
}

fn endian(elf: &Elf) -> gimli::RunTimeEndian {
    if elf.machine.big_endian { gimli::RunTimeEndian::Big } else { gimli::RunTimeEndian::Little }
}

fn unwind_table(elf: &Elf) -> Option<(u64, &[u8])> {
    if let Some(section) = elf.section(".eh_frame") {
        return Some((section.address, &section.stored));
    }
    let segment = elf.segment(elf::PT_GNU_EH_FRAME)?;
    let bases = BaseAddresses::default().set_eh_frame_hdr(segment.address);
    let header = EhFrameHdr::new(&segment.stored, endian(elf));
    match header.parse(&bases, elf.machine.word as u8).ok()?.eh_frame_ptr() {
        Pointer::Direct(address) => Some((address, elf.loaded_at(address)?)),
        Pointer::Indirect(_) => None,
    }
}

impl Image {
    /// The function that a PLT stub jumps to. Relative vtables point to stubs.
    pub fn behind_stub(&self, stub: Address) -> Option<Target> {
        let code = self.bytes_at(stub);
        let cell = match self.machine.id {
            elf::EM_X86_64 => x86_64_stub_cell(stub, code),
            elf::EM_AARCH64 => aarch64_stub_cell(stub, code),
            _ => None,
        };
        self.word(cell?).target().filter(|target| target.symbol.is_some())
    }
}

/// `jmp *cell(%rip)`, perhaps after `endbr64`, mold's `mov $n, %r11d`, or `bnd`.
fn x86_64_stub_cell(stub: Address, code: &[u8]) -> Option<Address> {
    let mut rest = code.strip_prefix(&[0xf3, 0x0f, 0x1e, 0xfa]).unwrap_or(code);
    rest = rest.strip_prefix(&[0x41, 0xbb]).and_then(|rest| rest.get(4..)).unwrap_or(rest);
    rest = rest.strip_prefix(&[0xf2]).unwrap_or(rest);
    let (distance, after) = rest.strip_prefix(&[0xff, 0x25])?.split_first_chunk()?;
    Some(stub.plus((code.len() - after.len()) as i64 + i64::from(i32::from_le_bytes(*distance))))
}

/// `adrp x16, page; ldr x17, [x16, #offset]`, perhaps after `bti c`.
fn aarch64_stub_cell(stub: Address, code: &[u8]) -> Option<Address> {
    let rest = code.strip_prefix(&0xd503_245f_u32.to_le_bytes()).unwrap_or(code);
    let [adrp, load] = [0, 4].map(|at| rest.get(at..)?.first_chunk().copied().map(u32::from_le_bytes));
    let (adrp, load) = (adrp?, load?);
    if adrp & 0x9f00_001f != 0x9000_0010 || load & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = (((adrp >> 5 & 0x7ffff) << 2 | adrp >> 29 & 3) << 11) as i32 >> 11;
    let page = Address(stub.plus((code.len() - rest.len()) as i64).0 & !0xfff);
    Some(page.plus((i64::from(pages) << 12) + i64::from(load >> 10 & 0xfff) * 8))
}
