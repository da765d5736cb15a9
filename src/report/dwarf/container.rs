//! The ELF file around the DWARF. Like one from `objcopy --only-keep-debug`, it has the binary's sections without
//! their bytes, so that a debugger can move its addresses with the binary's.

use std::collections::BTreeSet;

use object::write::elf::{FileHeader, SectionHeader, SectionIndex, Sym, Writer};
use object::write::{Result, StringId};
use object::{Endianness, elf};

use super::symbols::NewSymbol;
use crate::model::mirror::{ElfOutline, LoadedSection, OWN_DEBUG_FILE_MARK};

const NOTE_ALIGN: u64 = 4;

/// A section with what is known of its header so far.
struct NewSection<'a> {
    name: &'a str,
    header: SectionHeader,
    bytes: &'a [u8],
}

impl<'a> NewSection<'a> {
    fn empty(section: &'a LoadedSection) -> Self {
        let flags =
            [(true, elf::SHF_ALLOC), (section.is_code, elf::SHF_EXECINSTR), (section.is_writable, elf::SHF_WRITE)];
        let header = SectionHeader {
            sh_type: elf::SHT_NOBITS,
            sh_flags: elf::SectionFlags(flags.iter().filter(|(has, _)| *has).map(|(_, flag)| flag.0).sum()),
            sh_addr: section.address,
            sh_size: section.size,
            sh_addralign: 1,
            ..SectionHeader::default()
        };
        Self { name: &section.name, header, bytes: &[] }
    }

    fn stored(name: &'a str, sh_type: elf::SectionType, sh_addralign: u64, bytes: &'a [u8]) -> Self {
        Self {
            name,
            header: SectionHeader { sh_type, sh_size: bytes.len() as u64, sh_addralign, ..SectionHeader::default() },
            bytes,
        }
    }
}

pub fn elf(outline: &ElfOutline, dwarf: &[(&str, &[u8])], symbols: &BTreeSet<NewSymbol>) -> Result<Vec<u8>> {
    let note = outline.build_id.as_deref().map(|id| build_id_note(outline, id));
    let mut sections = vec![NewSection::stored(".comment", elf::SHT_PROGBITS, 1, OWN_DEBUG_FILE_MARK)];
    let first_loaded = sections.len();
    sections.extend(outline.sections.iter().map(NewSection::empty));
    if let Some(note) = &note {
        add_build_id(&mut sections, note);
    }
    sections.extend(dwarf.iter().map(|(name, bytes)| NewSection::stored(name, elf::SHT_PROGBITS, 1, bytes)));

    let mut file = Vec::new();
    let endian = if outline.machine.big_endian { Endianness::Big } else { Endianness::Little };
    let mut writer = Writer::new(endian, outline.machine.word == 8, &mut file);

    writer.reserve_file_header();
    let mut reserved: Vec<(SectionIndex, StringId)> = Vec::new();
    for section in &mut sections {
        section.header.sh_offset = writer.reserve(section.bytes.len() as u64, section.header.sh_addralign);
        reserved.push((writer.reserve_section_index(), writer.add_section_name(section.name.as_bytes())));
    }
    writer.reserve_null_symbol_index();
    let mut placed = Vec::new();
    for (symbol, home) in symbols.iter().filter_map(|symbol| Some((symbol, outline.section_at(symbol.address)?))) {
        writer.reserve_symbol_index(Some(reserved[first_loaded + home].0));
        placed.push((symbol, home, writer.add_string(symbol.name.as_bytes())));
    }
    reserve_tables(&mut writer)?;

    writer.write_file_header(&file_header(outline))?;
    for section in &sections {
        writer.write_align(section.header.sh_addralign);
        writer.write(section.bytes);
    }
    writer.write_null_symbol();
    for (symbol, home, name) in placed {
        let kind = if outline.sections[home].is_code { elf::STT_FUNC } else { elf::STT_OBJECT };
        writer.write_symbol(&Sym {
            section: Some(reserved[first_loaded + home].0.0),
            st_name: writer.string_offset(Some(name)),
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, kind),
            st_other: elf::SymbolOther(0),
            st_shndx: elf::SHN_UNDEF,
            st_value: symbol.address,
            st_size: symbol.size,
        });
    }
    writer.write_symtab_shndx();
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    for (section, (_, name)) in sections.into_iter().zip(reserved) {
        writer
            .write_section_header(&SectionHeader { sh_name: writer.section_name_offset(Some(name)), ..section.header });
    }
    // Only the null symbol is local.
    writer.write_symtab_section_header(1);
    writer.write_symtab_shndx_section_header();
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(file)
}

/// It stays at its address, since gdb warns of any loaded section that a debug file lacks.
fn add_build_id<'a>(sections: &mut Vec<NewSection<'a>>, note: &'a [u8]) {
    let mut stored = NewSection::stored(".note.gnu.build-id", elf::SHT_NOTE, NOTE_ALIGN, note);
    match sections.iter_mut().find(|section| section.name == stored.name) {
        Some(loaded) => {
            (stored.header.sh_addr, stored.header.sh_flags) = (loaded.header.sh_addr, loaded.header.sh_flags);
            *loaded = stored;
        }
        None => sections.push(stored),
    }
}

/// The tables of symbols, of strings and of sections.
fn reserve_tables(writer: &mut Writer) -> Result<()> {
    writer.reserve_symtab_section_index();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_symtab_shndx();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();
    Ok(())
}

fn file_header(outline: &ElfOutline) -> FileHeader {
    FileHeader {
        e_type: elf::FileType(outline.file_type),
        e_machine: elf::Machine(outline.machine_code),
        e_flags: elf::FileFlags(outline.flags),
        ..FileHeader::default()
    }
}

/// The lengths of the owner's name and of the ID, the note's type, that name, and the ID.
fn build_id_note(outline: &ElfOutline, id: &[u8]) -> Vec<u8> {
    const OWNER: &[u8] = b"GNU\0";
    let word = |value: u32| if outline.machine.big_endian { value.to_be_bytes() } else { value.to_le_bytes() };
    let header = [OWNER.len() as u32, id.len() as u32, elf::NT_GNU_BUILD_ID.0].map(word);
    let mut note = [header.as_flattened(), OWNER, id].concat();
    note.resize(note.len().next_multiple_of(NOTE_ALIGN as usize), 0);
    note
}
