//! The extents of functions, from `.eh_frame`.

use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, Pointer, UnwindSection};
use object::elf;

use super::file::Elf;
use crate::loader::FunctionRanges;

/// They only sharpen a guess, so whatever cannot be read is left out.
pub fn function_ranges(elf: &Elf) -> FunctionRanges {
    let Some((address, bytes)) = unwind_table(elf) else { return FunctionRanges::default() };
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
    FunctionRanges::new(ranges)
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
