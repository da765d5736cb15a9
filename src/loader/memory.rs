//! The memory of a process with 64-bit, little-endian words, as far as it was saved.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;

/// Addresses end here, so adding a size or an offset to one cannot overflow.
const ADDRESS_END: u64 = 1 << 56;

/// A run of pages with the same permissions.
#[derive(Clone)]
pub struct Mapping {
    pub start: u64,
    pub size: u64,
    /// Its first bytes. The rest is absent, which is not the same as zero.
    pub saved: Bytes,
    pub is_writable: bool,
}

impl Mapping {
    pub fn end(&self) -> u64 {
        self.start + self.size
    }

    pub fn saved_range(&self) -> Range<u64> {
        self.start..self.start + self.saved.len() as u64
    }
}

pub struct Memory {
    /// By address, and without overlap.
    mappings: Vec<Mapping>,
    /// Most look-ups are for the mapping of the one before.
    last_found: AtomicUsize,
}

impl Memory {
    /// A mapping that no process can have is left out.
    pub fn new(mut mappings: Vec<Mapping>) -> Self {
        mappings.sort_by_key(|mapping| mapping.start);
        let mut end = 0;
        mappings.retain(|mapping| {
            let is_possible = mapping.start >= end
                && mapping.start.is_multiple_of(16)
                && mapping.start.saturating_add(mapping.size) <= ADDRESS_END;
            if is_possible {
                end = mapping.end();
            }
            is_possible
        });
        Self { mappings, last_found: AtomicUsize::new(0) }
    }

    pub fn mappings(&self) -> &[Mapping] {
        &self.mappings
    }

    #[inline]
    pub fn mapping_at(&self, address: u64) -> Option<&Mapping> {
        let last = self.mappings.get(self.last_found.load(Ordering::Relaxed));
        last.filter(|mapping| address.wrapping_sub(mapping.start) < mapping.size).or_else(|| self.search(address))
    }

    fn search(&self, address: u64) -> Option<&Mapping> {
        let index = self.mappings.partition_point(|mapping| mapping.start <= address).checked_sub(1)?;
        let found = Some(&self.mappings[index]).filter(|mapping| address < mapping.end());
        found.inspect(|_| self.last_found.store(index, Ordering::Relaxed))
    }

    /// The saved bytes from an address to the end of its mapping.
    #[inline]
    pub fn bytes_from(&self, address: u64) -> &[u8] {
        let saved =
            self.mapping_at(address).and_then(|mapping| mapping.saved.get((address - mapping.start) as usize..));
        saved.unwrap_or_default()
    }

    /// As many of these bytes as were saved.
    pub fn bytes_in(&self, range: Range<u64>) -> &[u8] {
        let bytes = self.bytes_from(range.start);
        &bytes[..bytes.len().min(range.end.saturating_sub(range.start) as usize)]
    }

    /// The pieces of a range that were saved, one for each mapping that it touches.
    pub fn saved_parts(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> + use<'_> {
        let from = self.mappings.partition_point(|mapping| mapping.end() <= range.start);
        let touched = self.mappings[from..].iter().take_while(move |mapping| mapping.start < range.end);
        touched.map(Mapping::saved_range).map(move |saved| saved.start.max(range.start)..saved.end.min(range.end))
    }

    pub fn bytes(&self, address: u64, size: u64) -> Option<&[u8]> {
        self.bytes_from(address).get(..size as usize)
    }

    #[inline]
    pub fn word(&self, address: u64) -> Option<u64> {
        word_at(self.bytes_from(address), 0)
    }

    /// The word at an offset from a pointer that may hold anything.
    pub fn field(&self, pointer: u64, offset: u64) -> Option<u64> {
        self.word(pointer.checked_add(offset)?)
    }

    /// An unsigned number of up to eight bytes.
    pub fn number(&self, address: u64, size: u64) -> Option<u64> {
        let mut word = [0; 8];
        word.get_mut(..size as usize)?.copy_from_slice(self.bytes(address, size)?);
        Some(u64::from_le_bytes(word))
    }

    /// Each saved word of an aligned range, with its address.
    pub fn words(&self, range: Range<u64>) -> impl Iterator<Item = (u64, u64)> + use<'_> {
        let (start, (words, _)) = (range.start, self.bytes_in(range).as_chunks::<8>());
        words.iter().enumerate().map(move |(index, word)| (start + 8 * index as u64, u64::from_le_bytes(*word)))
    }

    /// Drops the tag that AArch64 lets a pointer carry in its top byte.
    pub fn untagged(pointer: u64) -> u64 {
        pointer % ADDRESS_END
    }
}

#[inline]
pub fn word_at(bytes: &[u8], offset: u64) -> Option<u64> {
    bytes.get(offset as usize..)?.first_chunk().map(|word| u64::from_le_bytes(*word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mapping(start: u64, size: u64, saved: &'static [u8]) -> Mapping {
        Mapping { start, size, saved: Bytes::from_static(saved), is_writable: true }
    }

    #[test]
    fn bytes_that_were_not_saved_are_absent() {
        let memory = Memory::new(vec![mapping(0x1000, 0x1000, &[7, 0, 0, 0, 0, 0, 0, 0, 9])]);
        assert_eq!([0x1000, 0x1008, 0x1800, 0xff8].map(|at| memory.word(at)), [Some(7), None, None, None]);
        assert!(memory.mapping_at(0x1800).is_some());
    }

    #[test]
    fn a_mapping_that_overlaps_or_wraps_is_left_out() {
        let all = vec![mapping(0x1000, 0x2000, &[]), mapping(0x2000, 16, &[]), mapping(0x4000, u64::MAX, &[])];
        assert_eq!(Memory::new(all).mappings().len(), 1);
    }
}
