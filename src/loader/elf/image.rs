//! The image of a linked file.

use object::elf;

use super::dynamic::Dynamic;
use super::file::{Elf, ElfSection};
use super::machine::{DataRelocations, data_relocations};
use super::relocations::{Relocation, dynamic_relocations};
use super::symbols::symtab;
use crate::base::error::{Parsed, Result};
use crate::loader::image::{Content, Region};
use crate::loader::{Address, Image, ImageKind, Pointee, Symbol, SymbolId, Word};

/// Local symbols come from the first of `symbol_files` that has them.
pub fn linked_image(elf: &Elf, symbol_files: &[&Elf]) -> Result<Image> {
    read(elf, symbol_files).map_err(|damage| elf.damaged(&damage))
}

fn read(elf: &Elf, symbol_files: &[&Elf]) -> Parsed<Image> {
    let dynamic = Dynamic::parse(elf)?;
    let relocations = dynamic_relocations(elf, &dynamic)?;
    let referenced = relocations.iter().filter(|r| r.symbol != 0).map(|r| r.symbol as usize + 1).max();

    let mut image = Image::empty(elf.machine, elf.kind);
    image.regions = regions(elf);
    image.symbols = dynamic.symbols(elf, referenced.unwrap_or(0))?;
    image.versions = dynamic.defined_versions(elf)?;
    image.read_only = read_only_ranges(elf);
    image.offset_table =
        dynamic.value(elf::DT_PLTGOT).map(Address).or_else(|| Some(Address(elf.section(".got.plt")?.address)));
    image.soname = dynamic.soname;
    if let Some(types) = data_relocations(elf.machine) {
        relocate(&mut image, relocations, &types);
    }
    add_symtab(&mut image, symbol_files)?;
    Ok(image.indexed())
}

fn relocate(image: &mut Image, relocations: Vec<Relocation>, types: &DataRelocations) {
    image.relocated.reserve(relocations.len());
    // Type 0 is `R_*_NONE` on every machine.
    for relocation in relocations.into_iter().filter(|relocation| relocation.kind.0 != 0) {
        let at = Address(relocation.address);
        if relocation.kind == types.copy {
            image.copies.insert(at);
        } else {
            image.relocated.push((at, relocated_word(image, &relocation, types)));
        }
    }
}

fn relocated_word(image: &Image, relocation: &Relocation, types: &DataRelocations) -> Word {
    let in_place = || image.int(Address(relocation.address), image.machine.word);
    let addend = relocation.addend.or_else(in_place).unwrap_or(0);
    if relocation.kind == types.relative {
        return Word::Pointer(Pointee { address: Some(Address(image.machine.wrap(addend))), symbol: None });
    }

    let symbol = Some(SymbolId(relocation.symbol as usize)).filter(|id| id.0 != 0 && id.0 < image.symbols.len());
    match symbol {
        Some(symbol) if relocation.kind == types.absolute => image.pointer_to(symbol, addend),
        // What such a cell holds in the file is for lazy binding, and no addend.
        Some(symbol) if types.got.contains(&relocation.kind) => {
            image.pointer_to(symbol, relocation.addend.unwrap_or(0))
        }
        _ => Word::Unknown,
    }
}

fn add_symtab(image: &mut Image, symbol_files: &[&Elf]) -> Parsed<()> {
    for file in symbol_files {
        let entries = symtab(file)?;
        if entries.len() > 0 {
            image.has_symtab = true;
            image.symbols.reserve(entries.len());
            for entry in entries {
                image.symbols.push(Symbol { dynamic: false, ..entry?.symbol });
            }
            break;
        }
    }
    Ok(())
}

/// The loaded sections, or the segments of a file without section headers.
/// The dynamic linker protects the part that `PT_GNU_RELRO` names once it is relocated.
fn read_only_ranges(elf: &Elf) -> Vec<std::ops::Range<u64>> {
    let segments = elf.segments.iter();
    let fixed = segments
        .filter(|segment| segment.kind == elf::PT_GNU_RELRO || segment.kind == elf::PT_LOAD && !segment.writable);
    fixed.map(|segment| segment.address..segment.address.saturating_add(segment.size)).collect()
}

fn regions(elf: &Elf) -> Vec<Region> {
    let sections = elf.sections.iter().filter(|section| section.is_loaded() && section.size > 0);
    let mut regions: Vec<_> = sections
        .map(|section| {
            let content = content_of(elf, section);
            Region { address: Address(section.address), size: section.size, stored: section.stored.clone(), content }
        })
        .collect();
    if regions.is_empty() {
        regions.extend(elf.segments.iter().filter(|segment| segment.kind == elf::PT_LOAD).map(|segment| Region {
            address: Address(segment.address),
            size: segment.size,
            stored: segment.stored.clone(),
            content: if segment.executable { Content::Mixed } else { Content::Data },
        }));
    }
    regions.sort_by_key(|region| region.address);
    regions
}

fn content_of(elf: &Elf, section: &ElfSection) -> Content {
    match section.name.as_str() {
        // A 64-bit PowerPC function pointer is to a descriptor there.
        ".opd" => Content::Code,
        _ if section.has(elf::SHF_EXECINSTR) => Content::Code,
        ".got" | ".got.plt" | ".toc" | ".eh_frame" | ".gcc_except_table" => Content::Linkage,
        // Vtables lie in `.data` only where they need relocating and there is no RELRO.
        ".data" | ".sdata" if elf.section(".data.rel.ro").is_some() || elf.kind == ImageKind::Fixed => {
            Content::Variables
        }
        _ if section.kind == elf::SHT_PROGBITS => Content::Data,
        _ => Content::Linkage,
    }
}
