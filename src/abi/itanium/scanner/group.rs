//! A vtable group as a run of words.

use super::{Anchored, Scan, TypeinfoRef, relative};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::loader::{Address, Image, Pointee, SymbolId, Word};

/// Where a vtable group or a VTT lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Group {
    pub start: Address,
    pub size: u64,
    /// Without one it was found by scanning, and its size is inferred.
    pub symbol: Option<SymbolId>,
}

pub struct Words {
    pub words: Vec<Word>,
    pub entry_size: u64,
    /// The typeinfo that its tables share.
    pub typeinfo: Option<TypeinfoRef>,
    /// The index after each pointer to that typeinfo.
    pub address_points: Vec<usize>,
}

impl Group {
    pub fn of_symbol(image: &Image, id: SymbolId) -> Option<Self> {
        let symbol = image.symbol(id);
        let group = Self { start: symbol.address?, size: symbol.size, symbol: Some(id) };
        Some(if image.has_sizes() { group } else { group.trimmed(image, &symbol.name) })
    }

    pub fn end(&self) -> Address {
        Address(self.start.0.saturating_add(self.size))
    }

    /// Whether an address point is in it. That of a table with no functions is at its end.
    pub fn has_address_point(&self, address: Address) -> bool {
        self.start < address && address <= self.end()
    }

    /// Its words, at the machine's own size.
    pub fn plain_words(&self, image: &Image) -> Parsed<Vec<Word>> {
        let word = image.machine.word;
        if self.size / 4 > 2 * limits::TABLE_ENTRIES as u64 {
            return Err(Damage::past_limit("vtable entries", self.size / word, limits::TABLE_ENTRIES));
        }
        if (image.bytes_at(self.start).len() as u64) < self.size {
            return Err("its table runs past the end of its section".into());
        }
        Ok((0..self.size / word).map(|index| image.word(self.start.plus((index * word) as i64))).collect())
    }

    /// As [`Self::read`], for a group whose ends are not known yet but whose tables are.
    pub fn read_from(&self, image: &Image, scan: &Scan, anchored: &Anchored) -> Parsed<Words> {
        let read = self.read(image)?;
        let inside = anchored.address_points.iter().filter(|at| self.has_address_point(**at));
        let address_points: Vec<_> =
            inside.map(|at| (at.since(self.start) as u64 / scan.entry_size) as usize).collect();
        if read.entry_size != scan.entry_size || address_points.last().is_none_or(|last| *last > read.words.len()) {
            return Err("its entries make no sense".into());
        }
        Ok(Words { address_points, typeinfo: Some(anchored.typeinfo.clone()), ..read })
    }

    pub fn read(&self, image: &Image) -> Parsed<Words> {
        let words = self.plain_words(image)?;
        let has_pointers = words.iter().any(|word| word.int().is_none());
        if !has_pointers && let Some(words) = relative::read(image, self) {
            return Ok(words);
        }
        let as_typeinfo = |word: &Word| TypeinfoRef::of(image, word.target()?);
        // Only offsets come before the first typeinfo.
        let first = words.iter().position(|word| word.int().is_none()).filter(|at| *at > 0);
        let typeinfo = first.and_then(|at| as_typeinfo(&words[at]));
        let is_anchor = |word: &Word| typeinfo.is_some() && first.is_some_and(|at| is_same_target(words[at], *word));
        let address_points =
            words.iter().enumerate().filter(|(_, word)| is_anchor(word)).map(|(index, _)| index + 1).collect();
        Ok(Words { words, entry_size: image.machine.word, typeinfo, address_points })
    }
}

fn is_same_target(a: Word, b: Word) -> bool {
    match (a, b) {
        (Word::Pointer(Pointee { address: Some(a), .. }), Word::Pointer(Pointee { address: Some(b), .. })) => a == b,
        _ => a == b,
    }
}

impl Words {
    /// Where the tables of a group without typeinfo seem to start: after a top offset and a zero.
    /// `known` are the address points that a VTT holds.
    pub fn guess_address_points(&self, known: &[usize]) -> Vec<usize> {
        let int = |index: usize| self.words.get(index).and_then(|word| word.int());
        let follows_header = |index: &usize| int(index - 1) == Some(0) && int(index - 2).is_some();
        let mut points: Vec<_> = known
            .iter()
            .copied()
            .filter(|index| (2..=self.words.len()).contains(index))
            .filter(follows_header)
            .collect();
        if points.is_empty() {
            points.extend((2..=self.words.len()).filter(follows_header).find(|index| int(index - 2) == Some(0)));
        }
        let first = points.iter().copied().min().unwrap_or(usize::MAX);
        // With virtual bases a negative number and a zero may be two offsets, unless a function follows.
        let is_secondary =
            |index: &usize| int(index - 2).is_some_and(|top| top < 0) && (first == 2 || int(*index).is_none());
        points.extend((first.saturating_add(2)..=self.words.len()).filter(follows_header).filter(is_secondary));
        points.sort_unstable();
        points.dedup();
        points
    }
}
