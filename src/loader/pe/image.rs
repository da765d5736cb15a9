//! The image of a PE file.

use object::pe;
use rustc_hash::FxHashMap;

use super::file::{CoffSection, Pe, PeTables, damaged};
use super::linkage::{exports, imports};
use super::pseudo::pseudo_relocations;
use super::symbols::symbol_table;
use crate::base::error::{Parsed, Result};
use crate::loader::image::{Content, Region};
use crate::loader::machine::{Architecture, Platform};
use crate::loader::{Address, Image, ImageKind, SymbolId, SymbolKind, Word};

/// The import that each cell is for.
pub type ImportCells = FxHashMap<Address, SymbolId>;

/// Local symbols come from the first of `symbol_files` that has them.
pub fn linked_image(file: &Pe, symbol_files: &[&Pe]) -> Result<Image> {
    let mut image = read(file).map_err(|damage| damaged(&file.path, &damage))?;
    for holder in symbol_files {
        if !image.has_symtab {
            add_symbol_table(&mut image, holder).map_err(|damage| damaged(&holder.path, &damage))?;
        }
    }
    Ok(image.indexed())
}

fn read(file: &Pe) -> Parsed<Image> {
    let tables = file.tables()?;
    // A DLL that needs no relocation has no pointers.
    let is_movable = file.is_dll || tables.directories.get(pe::IMAGE_DIRECTORY_ENTRY_BASERELOC).is_some();
    let mut image = Image::empty(file.machine, if is_movable { ImageKind::Movable } else { ImageKind::Fixed });
    image.base = file.base;
    let constants = file.sections.iter().filter(|section| !section.is_writable());
    image.read_only =
        constants.map(|section| section.address.0..section.address.0.saturating_add(section.size)).collect();
    image.regions = regions(file);
    if file.is_debug_only() {
        return Ok(image);
    }

    add_exports(&mut image, file, &tables)?;
    let mut words = base_relocations(&image, file, &tables)?;
    let mut cells = ImportCells::default();
    for import in imports(file, &tables)? {
        cells.insert(import.cell, image.add_symbol(import.symbol));
    }
    place_imports_at_stubs(&mut image, &words, &cells);

    words.extend(cells.iter().map(|(cell, id)| (*cell, image.pointer_to(*id, 0))));
    if file.machine.platform == Platform::MinGw {
        words.extend(pseudo_relocations(&image, &cells));
    }
    image.set_relocated(words);
    Ok(image)
}

fn add_exports(image: &mut Image, file: &Pe, tables: &PeTables) -> Parsed<()> {
    let exports = exports(file, tables)?;
    (image.soname, image.loading.ordinals) = (exports.library, exports.ordinals);
    for mut symbol in exports.symbols {
        if symbol.address.is_some_and(|address| !image.is_code(address)) {
            symbol.kind = SymbolKind::Data;
        }
        image.add_symbol(symbol);
    }
    Ok(())
}

fn base_relocations(image: &Image, file: &Pe, tables: &PeTables) -> Parsed<Vec<(Address, Word)>> {
    let whole_word = if file.machine.word == 8 { pe::IMAGE_REL_BASED_DIR64 } else { pe::IMAGE_REL_BASED_HIGHLOW };
    let mut words = Vec::new();
    for block in tables.directories.relocation_blocks(&file.bytes[..], &tables.sections)?.into_iter().flatten() {
        for relocation in block?.filter(|relocation| relocation.typ == whole_word) {
            let at = file.at(relocation.virtual_address);
            words.push((at, image.stored_address(at).map_or(Word::Unknown, Word::pointer)));
        }
    }
    Ok(words)
}

/// A slot cannot hold an import's address, so it points to a stub that jumps through the import's cell.
/// Only on x64 does a stub differ from a function that ends in such a jump, which has a REX prefix there.
fn place_imports_at_stubs(image: &mut Image, words: &[(Address, Word)], cells: &ImportCells) {
    if image.machine.architecture != Architecture::X86_64 {
        return;
    }
    for stub in words.iter().filter_map(|(_, word)| word.address()) {
        if image.is_code(stub)
            && let Some(id) = image.import_cell(stub).and_then(|cell| cells.get(&cell))
        {
            let import = &mut image.symbols[id.0];
            (import.address, import.kind) = (Some(stub), SymbolKind::Function);
        }
    }
}

fn add_symbol_table(image: &mut Image, holder: &Pe) -> Parsed<()> {
    let mut symbols = symbol_table(holder.machine, &holder.tables()?.symbols, &holder.sections, holder.bytes.len())?;
    symbols.retain(|symbol| symbol.kind != SymbolKind::Other);
    image.has_symtab = !symbols.is_empty();
    image.symbols.extend(symbols);
    Ok(())
}

fn regions(file: &Pe) -> Vec<Region> {
    // `/MERGE:.rdata=.text` puts the constants among the code.
    let has_constants = file.section(".rdata").is_some();
    let mut regions = Vec::new();
    for section in file.sections.iter().filter(|section| section.is_loaded() && section.size > 0) {
        let content = match content_of(section) {
            Content::Code if !has_constants => Content::Mixed,
            Content::Variables if !has_constants => Content::Data,
            content => content,
        };
        regions.push(Region { address: section.address, size: section.size, stored: section.stored.clone(), content });
    }
    regions.sort_by_key(|region| region.address);
    regions
}

pub fn content_of(section: &CoffSection) -> Content {
    match section.name.split('$').next().unwrap_or_default() {
        _ if section.is_code() => Content::Code,
        ".idata" | ".edata" | ".didat" | ".pdata" | ".xdata" | ".reloc" | ".rsrc" | ".CRT" | ".eh_frame" => {
            Content::Linkage
        }
        _ if section.is_writable() => Content::Variables,
        _ => Content::Data,
    }
}
