//! The blocks of a heap, with an index from any address to the block that holds it.

use std::ops::Range;

use super::chunk::{ALIGN, HEADER, MIN_SIZE, SIZE_AT, size_for};

/// Blocks are numbered from 0, with a few numbers left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChunkState {
    Used,
    /// Used, and in a mapping of its own.
    Mapped,
    Free,
    /// Damage hides which blocks are here.
    Hidden,
}

#[derive(Debug, Clone, Copy)]
pub struct HeapBlock {
    pub id: BlockId,
    /// What `malloc` returned.
    pub start: u64,
    /// What it takes of the heap, with the allocator's header and rounding.
    pub cost: u64,
    pub state: ChunkState,
}

/// How a block compares with the one that `malloc` gives for a size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockFit {
    TooSmall,
    Exact,
    /// It is larger by less than `malloc` could have split off.
    Loose,
    TooLarge,
}

impl HeapBlock {
    pub fn is_used(&self) -> bool {
        matches!(self.state, ChunkState::Used | ChunkState::Mapped)
    }

    /// As `malloc_usable_size` gives it. A block may use the first word of the next chunk.
    pub fn usable(&self) -> u64 {
        self.cost - if self.state == ChunkState::Mapped { HEADER } else { HEADER - SIZE_AT }
    }

    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.usable()
    }

    pub fn fit(&self, size: u64, align: u64, page_size: u64) -> BlockFit {
        if size > self.usable() {
            return BlockFit::TooSmall;
        }
        // `memalign` asks for more, and gives back only a tail that is longer than the least chunk.
        let (spare, is_overaligned) = (self.cost.saturating_sub(size_for(size)), align > ALIGN);
        match self.state {
            ChunkState::Mapped if spare < page_size + 2 * MIN_SIZE + align && size >= page_size => BlockFit::Exact,
            _ if spare == 0 => BlockFit::Exact,
            _ if spare < MIN_SIZE || is_overaligned && spare == MIN_SIZE => BlockFit::Loose,
            _ => BlockFit::TooLarge,
        }
    }

    /// The bytes that the heap would lose if the request for this block were smaller.
    pub fn saving(&self, request: u64, smaller: u64, page_size: u64) -> u64 {
        let cost = |request: u64| match self.state {
            ChunkState::Mapped => (size_for(request) + SIZE_AT).next_multiple_of(page_size),
            _ => size_for(request),
        };
        cost(request).saturating_sub(cost(smaller))
    }
}

/// The address of a chunk, with its state in the bits that alignment leaves free.
#[derive(Clone, Copy)]
struct ChunkEntry(u64);

impl ChunkEntry {
    fn new(chunk: u64, state: ChunkState) -> Self {
        Self(chunk | state as u64)
    }

    fn chunk(self) -> u64 {
        self.0 & !(ALIGN - 1)
    }

    fn state(self) -> ChunkState {
        [ChunkState::Used, ChunkState::Mapped, ChunkState::Free, ChunkState::Hidden][self.0 as usize % 4]
    }
}

/// Chunks that follow each other without a gap.
struct ChunkArea {
    range: Range<u64>,
    /// One more entry follows these, for the end of the last chunk.
    entries: Range<u32>,
    /// For each slice of `1 << shift` bytes, and for the end, the last entry that starts at it or before.
    directory: Vec<u32>,
    shift: u32,
}

#[derive(Default)]
pub struct HeapBlocks {
    entries: Vec<ChunkEntry>,
    /// By address.
    areas: Vec<ChunkArea>,
    /// The first entry of the area that is being added.
    open_area: usize,
}

impl HeapBlocks {
    pub(super) fn push(&mut self, chunk: u64, state: ChunkState) {
        self.entries.push(ChunkEntry::new(chunk, state));
    }

    /// Makes an area of the chunks that were pushed since the last one, unless it overlaps another.
    pub(super) fn close_area(&mut self, end: u64) {
        /// Each slice of the directory has about two to this power of chunks.
        const CHUNKS_PER_SLICE: u32 = 2;
        let (first, past) = (self.open_area, self.entries.len());
        let start = self.entries.get(first).map_or(end, |entry| entry.chunk());
        let place = self.areas.partition_point(|area| area.range.end <= start);
        let overlaps = self.areas.get(place).is_some_and(|next| next.range.start < end);
        if start >= end || overlaps || past >= u32::MAX as usize {
            return self.entries.truncate(first);
        }
        self.push(end, ChunkState::Hidden);
        self.open_area = self.entries.len();

        let shift = ((end - start) / (past - first) as u64).max(1).ilog2() + CHUNKS_PER_SLICE;
        let mut entry = first;
        let last_entry_by = |slice: u64| {
            while entry + 1 < past && self.entries[entry + 1].chunk() <= start + (slice << shift) {
                entry += 1;
            }
            entry as u32
        };
        let directory = (0..=((end - start) >> shift) + 1).map(last_entry_by).collect();
        self.areas.insert(place, ChunkArea { range: start..end, entries: first as u32..past as u32, directory, shift });
    }

    pub(super) fn mark_free(&mut self, block: BlockId) {
        let entry = &mut self.entries[block.0 as usize];
        *entry = ChunkEntry::new(entry.chunk(), ChunkState::Free);
    }

    /// Greater than the number of any block.
    pub fn id_count(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.areas.is_empty()
    }

    #[inline]
    pub fn get(&self, id: BlockId) -> HeapBlock {
        let (entry, next) = (self.entries[id.0 as usize], self.entries[id.0 as usize + 1]);
        HeapBlock { id, start: entry.chunk() + HEADER, cost: next.chunk() - entry.chunk(), state: entry.state() }
    }

    /// By address.
    pub fn all(&self) -> impl Iterator<Item = HeapBlock> {
        self.areas.iter().flat_map(|area| area.entries.clone()).map(|id| self.get(BlockId(id)))
    }

    pub fn used(&self) -> impl Iterator<Item = HeapBlock> {
        self.all().filter(HeapBlock::is_used)
    }

    /// The block that holds an address, or whose size field does.
    #[inline]
    pub fn around(&self, address: u64) -> Option<HeapBlock> {
        let inside = address.checked_sub(SIZE_AT)?;
        let area = self.area_at(inside)?;
        let slice = ((inside - area.range.start) >> area.shift) as usize;
        let (first, last) = (area.directory[slice] as usize, area.directory[slice + 1] as usize);
        let later = self.entries[first + 1..=last].partition_point(|entry| entry.chunk() <= inside);
        Some(self.get(BlockId((first + later) as u32)))
    }

    /// A block shortly before an address, which is quicker to find than the one that holds it.
    #[inline]
    pub fn near(&self, address: u64) -> Option<BlockId> {
        let area = self.area_at(address)?;
        Some(BlockId(area.directory[((address - area.range.start) >> area.shift) as usize]))
    }

    /// The used block for which `malloc` returned this address.
    pub fn used_at(&self, start: u64) -> Option<HeapBlock> {
        self.around(start).filter(|block| block.start == start && block.is_used())
    }

    /// The end of the run of chunks that holds an address.
    pub fn end_of_area(&self, address: u64) -> Option<u64> {
        self.area_at(address).map(|area| area.range.end)
    }

    #[inline]
    fn area_at(&self, address: u64) -> Option<&ChunkArea> {
        let area = self.areas.get(self.areas.partition_point(|area| area.range.end <= address))?;
        (area.range.start <= address).then_some(area)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_finds_the_block_that_a_search_of_all_would() {
        let (mut blocks, mut rng) = (HeapBlocks::default(), fastrand::Rng::with_seed(1));
        for mut chunk in [0x90_0000, 0x10_0000] {
            for _ in 0..300 {
                blocks.push(chunk, ChunkState::Used);
                chunk += 16 * if rng.u8(..20) == 0 { rng.u64(2..500) } else { rng.u64(2..6) };
            }
            blocks.close_area(chunk);
        }
        for block in blocks.all() {
            for address in (block.start - 8..block.range().end).step_by(8) {
                assert_eq!(blocks.around(address).map(|found| found.id), Some(block.id), "{address:#x}");
            }
        }
        assert_eq!(blocks.all().count(), 600);
        assert!(blocks.around(0x10_0000).is_none() && blocks.around(0x80_0000).is_none());
    }

    #[test]
    fn a_smaller_request_saves_only_whole_steps_of_the_allocator() {
        let block = HeapBlock { id: BlockId(0), start: 0x1010, cost: 48, state: ChunkState::Used };
        assert_eq!([block.saving(40, 32, 4096), block.saving(32, 24, 4096), block.saving(24, 8, 4096)], [0, 16, 0]);
    }
}
