//! glibc's malloc: which blocks there are, and which of them are used.

mod arenas;
mod blocks;
mod chunk;
mod free_lists;

use std::ops::Range;

use arenas::{Arena, ThreadHeap};
pub use blocks::{BlockFit, BlockId, ChunkState, HeapBlock, HeapBlocks};
use chunk::{ChunkRun, FLAGS, HEADER, IS_MMAPPED, MIN_SIZE, PREV_INUSE, SIZE_AT};
use free_lists::ReleasedLists;

use crate::loader::{Mapping, ProcessImage};

pub struct MallocHeap {
    pub blocks: HeapBlocks,
    pub arena_count: usize,
    /// The core ends before the main arena, or that is corrupt.
    pub lacks_main_arena: bool,
    pub lists: ReleasedLists,
}

impl MallocHeap {
    /// It has no blocks where the process used another allocator.
    pub fn read(process: &ProcessImage) -> Self {
        let (memory, mut blocks) = (&process.memory, HeapBlocks::default());
        let main = Arena::main(process);
        let main_heap = main.as_ref().and_then(|arena| arena.main_heap(memory));
        let main_top = main.as_ref().and_then(|arena| arena.top(memory));
        let is_whole = main_heap
            .is_some_and(|range| ChunkRun::new(memory, range.clone(), main_top).walk(&mut blocks) == range.end);

        let has_main_arena = main.is_some();
        let mut arenas = Vec::from_iter(main);
        for heap in ThreadHeap::all(memory) {
            ChunkRun::new(memory, heap.chunks, heap.arena.top(memory)).walk(&mut blocks);
            arenas.extend(heap.is_first.then_some(heap.arena));
        }

        // Without any sign of glibc, another allocator's data could pass for its chunks.
        let is_glibc = !arenas.is_empty() || process.lost_bytes > 0;
        let mut search = PageSearch { process, blocks: &mut blocks, wants_pieces: !is_whole, main_top };
        memory.mappings().iter().filter(|mapping| is_glibc && mapping.is_writable).for_each(|all| search.within(all));

        let lists = free_lists::release_listed(memory, &arenas, &mut blocks);
        let lacks_main_arena = !has_main_arena && !blocks.is_empty();
        if lists.broken_count > 0 || lacks_main_arena {
            free_lists::release_unlisted(memory, &mut blocks);
        }
        Self { blocks, arena_count: arenas.len(), lacks_main_arena, lists }
    }
}

/// Looks at the start of each page for what is on no list: mapped blocks, and the pieces of a main heap.
struct PageSearch<'a> {
    process: &'a ProcessImage,
    blocks: &'a mut HeapBlocks,
    /// `brk` failed and the main heap went on elsewhere, or its arena is lost.
    wants_pieces: bool,
    main_top: Option<u64>,
}

impl PageSearch<'_> {
    fn within(&mut self, mapping: &Mapping) {
        let mut page = mapping.start.next_multiple_of(self.process.page_size);
        while page < mapping.saved_range().end {
            let end = self.blocks.end_of_area(page).or_else(|| self.add_chunks(page..mapping.end()));
            page = end.unwrap_or(page).max(page + 1).next_multiple_of(self.process.page_size);
        }
    }

    /// Gives the end of the chunks that start a range, if any do.
    fn add_chunks(&mut self, room: Range<u64>) -> Option<u64> {
        let (memory, page) = (&self.process.memory, room.start);
        let field = memory.word(page + SIZE_AT).filter(|_| memory.word(page) == Some(0))?;
        let size = field & !FLAGS;
        if size > room.end - page || self.process.file_at(page).is_some() || self.process.binary_at(page).is_some() {
            return None;
        }
        match field & FLAGS {
            IS_MMAPPED if size > 0 && size.is_multiple_of(self.process.page_size) => {
                self.blocks.push(self.aligned_chunk(page, size).unwrap_or(page), ChunkState::Mapped);
                self.blocks.close_area(page + size);
                Some(page + size)
            }
            PREV_INUSE if self.wants_pieces => {
                let run = ChunkRun::new(memory, page..self.end_of_piece(room), self.main_top);
                run.starts_chunks(page).then(|| run.walk(self.blocks))
            }
            _ => None,
        }
    }

    /// The piece with the top ends where that does. Another ends at its fence, which the walk finds.
    fn end_of_piece(&self, room: Range<u64>) -> u64 {
        let top = self.main_top.filter(|top| room.contains(top));
        let top_end = top.and_then(|top| top.checked_add(self.process.memory.word(top + SIZE_AT)? & !(HEADER - 1)));
        top_end.map_or(room.end, |end| end.min(room.end))
    }

    /// `memalign` leaves the first header, and writes another before the aligned block, with the distance back.
    fn aligned_chunk(&self, start: u64, size: u64) -> Option<u64> {
        let memory = &self.process.memory;
        let alignments = (MIN_SIZE.ilog2()..size.ilog2()).map(|power| 1 << power);
        let places = alignments.flat_map(|align| {
            let first = (start + HEADER).next_multiple_of(align) - HEADER;
            [first, first + align]
        });
        places.filter(|chunk| (start + 1..start + size).contains(chunk)).find(|chunk| {
            let lead = chunk - start;
            memory.word(*chunk) == Some(lead) && memory.word(chunk + SIZE_AT) == Some((size - lead) | IS_MMAPPED)
        })
    }
}
