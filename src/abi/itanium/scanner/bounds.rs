//! Where a table ends whose symbol has no size, as in PE and Mach-O: before the next symbol, or earlier.
//!
//! Between the two may lie padding, and in a file that names only its exports, other objects.

use super::{Group, TypeinfoRef};
use crate::base::limits;
use crate::loader::{Image, SymbolKind, Word};
use crate::symbols::itanium::symbols;

/// The least alignment that can leave a word of padding.
const PADDED_ALIGNMENT: u64 = 8;

impl Group {
    /// Cuts a group that reaches to the next symbol back to the words that can be its own.
    pub(super) fn trimmed(self, image: &Image, name: &str) -> Self {
        let word = image.machine.word;
        let count = (self.size / word).min(limits::TABLE_ENTRIES as u64 + 1);
        let words = (0..count).map(|index| image.word(self.start.plus((index * word) as i64)));
        let own = match () {
            () if symbols::is_vtable(name) || symbols::is_construction_vtable(name) => vtable_length(image, words),
            () if name.starts_with("_ZTT") => words.take_while(|entry| leads_to_address_point(image, *entry)).count(),
            () => return self,
        };
        Self { size: own as u64 * word, ..self }
    }

    /// Whether zeros at its end may be padding before the next object, and not null slots.
    pub fn may_end_in_padding(&self, image: &Image) -> bool {
        let is_aligned = self.end().0.is_multiple_of(PADDED_ALIGNMENT.max(2 * image.machine.word));
        self.symbol.is_some() && !image.has_sizes() && (is_aligned || !image.has_symtab)
    }
}

fn leads_to_address_point(image: &Image, entry: Word) -> bool {
    let before = entry
        .address()
        .filter(|to| !image.is_only_code(*to))
        .map(|to| image.word(to.plus(-(image.machine.word as i64))));
    before.is_some_and(|word| {
        word == Word::Int(0) || word.target().is_some_and(|target| TypeinfoRef::of(image, target).is_some())
    })
}

/// Up to its last pointer, and on through the zeros behind that.
fn vtable_length(image: &Image, words: impl Iterator<Item = Word>) -> usize {
    let (mut seen, mut typeinfo, mut has_slots) = (Vec::new(), None, false);
    for word in words {
        if let Some(target) = word.target() {
            let is_import =
                target.symbol.is_some_and(|(id, addend)| addend == 0 && image.symbol(id).kind != SymbolKind::Data);
            match TypeinfoRef::of(image, target) {
                Some(found) if !has_slots && typeinfo.is_none() => typeinfo = Some(found),
                Some(found) if typeinfo.as_ref() == Some(&found) && seen.last() != Some(&Word::Int(0)) => {}
                // Another group starts with the top offset before this.
                Some(_) => {
                    seen.pop();
                    break;
                }
                None if !target.address.map_or(is_import, |at| image.is_code(at)) => break,
                // Without typeinfo, two zeros and a function start a group that has no symbol.
                None if has_slots && typeinfo.is_none() && !image.has_symtab && seen.ends_with(&[Word::Int(0); 2]) => {
                    seen.truncate(seen.len() - 2);
                    break;
                }
                None => has_slots = true,
            }
        }
        seen.push(word);
    }
    // Without typeinfo the last table may consist of numbers alone.
    if typeinfo.is_none() && image.has_symtab {
        return seen.len();
    }
    let pointers_end = seen.iter().rposition(|word| word.int().is_none()).map_or(0, |last| last + 1);
    pointers_end + seen[pointers_end..].iter().take_while(|word| **word == Word::Int(0)).count()
}
