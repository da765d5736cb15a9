//! MinGW's pseudo-relocations, by which data points to what another DLL defines.
//!
//! Windows fills only the import cells. So the linker points such a word at the import's cell, and lists
//! it for the start-up code, which moves it by the distance from the cell to the import.

use super::image::ImportCells;
use crate::loader::{Address, Image, Word};

/// Two zeros and the version.
const HEADER: [u8; 12] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0];

struct PseudoRelocation {
    cell: Address,
    place: Address,
    bits: u64,
}

/// Only a symbol says where the list is, so it is found by its form: a header, then entries that name import cells.
pub fn pseudo_relocations(image: &Image, cells: &ImportCells) -> Vec<(Address, Word)> {
    let mut words = Vec::new();
    for (_, bytes) in image.data() {
        for start in memchr::memmem::find_iter(bytes, &HEADER) {
            let entries = bytes[start + HEADER.len()..].chunks_exact(HEADER.len()).map(|entry| read(image, entry));
            let listed = entries.take_while(|entry| cells.contains_key(&entry.cell) && entry.has_usual_width());
            // The narrower ones patch instructions.
            for entry in listed.filter(|entry| entry.bits == 8 * image.machine.word) {
                let addend = image.stored_address(entry.place).map(|stored| stored.since(entry.cell));
                let word = addend.map_or(Word::Unknown, |addend| image.pointer_to(cells[&entry.cell], addend));
                words.push((entry.place, word));
            }
        }
    }
    words
}

fn read(image: &Image, entry: &[u8]) -> PseudoRelocation {
    let field = |index: usize| i64::from(image.machine.read(&entry[4 * index..][..4]) as u32);
    PseudoRelocation { cell: image.base().plus(field(0)), place: image.base().plus(field(1)), bits: field(2) as u64 }
}

impl PseudoRelocation {
    fn has_usual_width(&self) -> bool {
        matches!(self.bits, 8 | 16 | 32 | 64)
    }
}
