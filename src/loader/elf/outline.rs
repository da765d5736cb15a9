//! What a debug file repeats of a linked binary.

use std::collections::BTreeMap;

use object::read::elf::FileHeader;
use object::{Endianness, elf};

use super::file::{Elf, ElfSection, by_class};
use crate::loader::ImageKind;
use crate::model::mirror::{ElfOutline, LoadedSection, OWN_DEBUG_FILE_MARK};

/// `None` for an object file, which has no addresses, and for a file without section headers.
pub fn outline(file: &Elf) -> Option<ElfOutline> {
    let loaded = |section: &ElfSection| LoadedSection {
        name: section.name.clone(),
        address: section.address,
        size: section.size,
        is_code: section.has(elf::SHF_EXECINSTR),
        is_writable: section.has(elf::SHF_WRITE),
    };
    let sections: Vec<_> = file.sections.iter().filter(|section| section.is_loaded()).map(loaded).collect();
    if file.kind == ImageKind::Object || sections.is_empty() {
        return None;
    }
    by_class!(file.machine, with_header(file, sections))
}

fn with_header<H: FileHeader<Endian = Endianness>>(file: &Elf, sections: Vec<LoadedSection>) -> Option<ElfOutline> {
    let (header, endian) = (H::parse(&file.bytes[..]).ok()?, file.machine.endian());
    Some(ElfOutline {
        machine: file.machine,
        file_type: header.e_type(endian).0,
        machine_code: file.e_machine.0,
        flags: header.e_flags(endian).0,
        build_id: file.build_id.clone(),
        sections,
        function_lengths: BTreeMap::new(),
    })
}

/// Whether `--format dwarf` wrote a file.
pub fn is_own_debug_file(bytes: &[u8]) -> bool {
    let header_sizes = [size_of::<elf::FileHeader32<Endianness>>(), size_of::<elf::FileHeader64<Endianness>>()];
    let has_mark = |at: usize| bytes.get(at..).is_some_and(|rest| rest.starts_with(OWN_DEBUG_FILE_MARK));
    bytes.starts_with(&elf::ELFMAG) && header_sizes.into_iter().any(has_mark)
}
