//! Finds glibc's arenas and their heaps without its symbols.
//!
//! The fields of `struct malloc_state` move between releases, so each is found from the bins, which are easy to see:
//!
//! ```text
//! lock, flags, fastbins (up to 2.42), top, last_remainder, 127 bins, binmap, next, next_free, .., system_mem
//! ```

use std::ops::Range;

use super::chunk::{ALIGN, FLAGS, HEADER, SIZE_AT};
use crate::loader::{Memory, ProcessImage};

const BINS: u64 = 127;
const BIN_BYTES: u64 = 16;
/// From the first bin.
const TOP_BEFORE: u64 = 16;
const NEXT_AFTER: u64 = BINS * BIN_BYTES + 16;
pub const FASTBINS: u64 = 10;
/// No release has more bytes before the bins, or after `next`.
const FIELDS_BEFORE_BINS: u64 = 256;
const FIELDS_AFTER_NEXT: u64 = 64;
/// The bins for the largest sizes are seldom all in use.
const LEAST_EMPTY_BINS: usize = 4;
/// A thread's heap is aligned to 64 MiB, or with huge pages to four of those.
const HEAP_ALIGN: u64 = 8 << 20;
const LEAST_SYSTEM_MEM: u64 = 4096;

pub struct Arena {
    /// The address of its first bin.
    bins: u64,
    /// The address of `system_mem`.
    system_mem_at: u64,
}

impl Arena {
    /// The arena whose bins lie in a range. No size leads to the last bin, so it is always empty.
    fn search(memory: &Memory, range: Range<u64>) -> Option<Self> {
        let is_empty = |bin: u64| [0, 8].iter().all(|at| memory.word(bin + at) == bin.checked_sub(HEADER));
        let is_last = |bin: u64| (1..BINS).all(|later| !is_empty(bin + later * BIN_BYTES));
        let start = range.start;
        let empty_bins =
            memory.words(range).filter(|(bin, first)| first.wrapping_add(HEADER) == *bin && is_empty(*bin));
        empty_bins.filter(|(bin, _)| is_last(*bin)).find_map(|(last, _)| {
            let bins = last.checked_sub((BINS - 1) * BIN_BYTES).filter(|bins| *bins > start.max(FIELDS_BEFORE_BINS))?;
            let empty_count = (0..BINS).filter(|index| is_empty(bins + index * BIN_BYTES)).count();
            // The arenas form a ring, unless a cut-off core has lost the main one. A thread's arena is known by its place.
            let is_in_ring =
                memory.mapping_at(memory.word(bins + NEXT_AFTER)?).is_some() || bins % HEAP_ALIGN < NEXT_AFTER;
            let system_mem_at = Self::system_mem_at(memory, bins + NEXT_AFTER)?;
            (is_in_ring && empty_count >= LEAST_EMPTY_BINS).then_some(Self { bins, system_mem_at })
        })
    }

    /// It follows `next_free` and, since 2.23, a count of threads. Its own maximum comes next.
    fn system_mem_at(memory: &Memory, next_at: u64) -> Option<u64> {
        let is_size = |(at, size): &(u64, u64)| *size >= LEAST_SYSTEM_MEM && memory.word(at + 8) >= Some(*size);
        memory.words(next_at + 16..next_at + FIELDS_AFTER_NEXT).find(is_size).map(|(at, _)| at)
    }

    /// It is a variable of the C library, or of a static program.
    pub fn main(process: &ProcessImage) -> Option<Self> {
        let (runtime, others): (Vec<_>, Vec<_>) = process.binaries.iter().partition(|binary| binary.is_c_runtime());
        let variables = runtime.into_iter().chain(others).flat_map(|binary| &binary.writable);
        let mut parts = variables.flat_map(|range| process.memory.saved_parts(range.start & !7..range.end));
        parts.find_map(|part| Self::search(&process.memory, part))
    }

    pub fn top(&self, memory: &Memory) -> Option<u64> {
        memory.word(self.bins - TOP_BEFORE).filter(|top| top.is_multiple_of(ALIGN))
    }

    /// The bytes that it has from the system, without mapped blocks.
    pub fn system_mem(&self, memory: &Memory) -> u64 {
        memory.word(self.system_mem_at).unwrap_or(0)
    }

    /// The heads of its fastbins, from that of the smallest chunks. Without fastbins they are other words.
    pub fn fastbins(&self, memory: &Memory) -> Vec<u64> {
        let top_at = self.bins - TOP_BEFORE;
        memory.words(top_at - 8 * FASTBINS..top_at).map(|(_, head)| head).collect()
    }

    /// The heap of the main arena, if it is in one piece.
    pub fn main_heap(&self, memory: &Memory) -> Option<Range<u64>> {
        let top = self.top(memory)?;
        let mapping = memory.mapping_at(top)?;
        // An overflow often runs into the size of the top.
        let stated_end = memory.word(top + SIZE_AT).and_then(|size| top.checked_add(size & !FLAGS));
        let end = stated_end.filter(|end| *end <= mapping.end() && end.is_multiple_of(LEAST_SYSTEM_MEM) && *end > top);
        let end = end.unwrap_or(mapping.end());
        let start = end.checked_sub(self.system_mem(memory))?.next_multiple_of(ALIGN);
        (mapping.start..=top).contains(&start).then_some(start..end)
    }
}

/// One of the heaps of an arena other than the main one. `struct heap_info` is its first bytes.
pub struct ThreadHeap {
    pub arena: Arena,
    /// The arena itself lies in it.
    pub is_first: bool,
    pub chunks: Range<u64>,
}

impl ThreadHeap {
    /// They are found by their alignment, so a broken ring of arenas hides none.
    pub fn all(memory: &Memory) -> Vec<Self> {
        let saved = memory.mappings().iter().filter(|mapping| mapping.is_writable).map(|mapping| mapping.saved_range());
        let aligned =
            |range: Range<u64>| (range.start.next_multiple_of(HEAP_ALIGN)..range.end).step_by(HEAP_ALIGN as usize);
        saved.flat_map(aligned).filter_map(|start| Self::at(memory, start)).collect()
    }

    fn at(memory: &Memory, start: u64) -> Option<Self> {
        const SIZE_FIELD_AT: u64 = 16;
        // The arena follows the header of its first heap, which gives the size of every such header.
        let arena_at = memory.word(start)?;
        let header_size = arena_at % HEAP_ALIGN;
        if !(1..FIELDS_BEFORE_BINS).contains(&header_size) || memory.word(arena_at - header_size) != Some(arena_at) {
            return None;
        }
        let arena = Arena::search(memory, arena_at..arena_at + FIELDS_BEFORE_BINS + NEXT_AFTER)?;

        let is_first = arena_at - header_size == start;
        let arena_end = arena.system_mem_at + 16;
        let first_chunk = if is_first { arena_end } else { start + header_size }.next_multiple_of(ALIGN);
        let end = start.saturating_add(memory.word(start + SIZE_FIELD_AT)?).min(memory.mapping_at(start)?.end());
        (first_chunk < end).then_some(Self { arena, is_first, chunks: first_chunk..end & !(ALIGN - 1) })
    }
}
