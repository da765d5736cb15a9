//! The image of a Mach-O file.

use object::macho;

use super::file::{MachO, MachSection};
use super::fixups::{pointers, untagged};
use super::symbols::{exports, symbols};
use crate::base::error::Parsed;
use crate::loader::container::{Container, FileRole};
use crate::loader::image::{Content, Region};
use crate::loader::{Address, Image, ImageKind, SymbolId, Word};

/// `symbol_file` has the local symbols, if those are wanted.
pub fn image(file: &MachO, symbol_file: Option<&MachO>) -> Parsed<Image> {
    let mut image =
        Image::empty(file.machine, if file.role == FileRole::Object { ImageKind::Object } else { ImageKind::Movable });
    (image.base, image.soname) = (file.base, file.soname());
    let loaded = || file.sections.iter().filter(|section| section.is_loaded());
    image.regions = loaded().map(region).collect();
    image.regions.sort_by_key(|region| region.address);
    let constants = loaded().filter(|section| section.segment == "__TEXT" || section.name == "__const");
    image.read_only =
        constants.map(|section| section.address.0..section.address.0.saturating_add(section.size)).collect();

    let words = match file.role {
        FileRole::DebugFile => Vec::new(),
        FileRole::Object => {
            image.symbols = symbols(file)?;
            loaded().flat_map(|section| relocated(&image, section)).collect()
        }
        _ => {
            image.symbols = exports(file)?;
            let words = pointers(file, &mut image)?;
            let named = symbol_file.map(symbols).transpose()?.unwrap_or_default();
            image.symbols.extend(named.into_iter().filter(|symbol| symbol.address.is_some()));
            words
        }
    };
    image.has_symtab = file.role == FileRole::Object || image.symbols.iter().any(|symbol| symbol.local);
    image.set_relocated(words);
    Ok(image.indexed())
}

fn region(section: &MachSection) -> Region {
    let content = match section.flags.typ() {
        _ if section.is_code() => Content::Code,
        macho::S_REGULAR if section.name == "__data" => Content::Variables,
        _ if ["__gcc_except_tab", "__eh_frame", "__unwind_info"].contains(&&*section.name) => Content::Linkage,
        macho::S_REGULAR | macho::S_COALESCED | macho::S_CSTRING_LITERALS => Content::Data,
        _ => Content::Linkage,
    };
    Region { address: section.address, size: section.size, stored: section.stored.clone(), content }
}

/// The pointers in a section of an object. A word holds its addend, or its whole target if no symbol is named.
fn relocated(image: &Image, section: &MachSection) -> Vec<(Address, Word)> {
    const UNSIGNED: u8 = 0;
    const ARM64_AUTHENTICATED: u8 = 11;
    const EIGHT_BYTES: u8 = 3;

    let pointer = |relocation: &macho::RelocationInfo| {
        let at = section.address.plus(relocation.r_address.into());
        let stored = match (relocation.r_type.0, relocation.r_length) {
            (UNSIGNED, EIGHT_BYTES) => untagged(image.int(at, 8)?),
            (ARM64_AUTHENTICATED, EIGHT_BYTES) => image.int(at, 4)?,
            _ => return None,
        };
        let id = SymbolId(relocation.r_symbolnum as usize);
        Some(match relocation.r_extern {
            true => (at, image.symbols.get(id.0).map(|_| image.pointer_to(id, stored))?),
            false => (at, Word::pointer(Address(stored as u64))),
        })
    };
    section.relocations.iter().filter_map(pointer).collect()
}
