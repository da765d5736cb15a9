//! Walks a run of glibc's chunks, and goes on behind a corrupt size.
//!
//! ```text
//! chunk + 0   the size of the chunk before, if that is free; else that chunk's last word
//!       + 8   this chunk's size, with three flags
//!       + 16  what malloc returned
//! ```

use std::ops::Range;

use super::blocks::{ChunkState, HeapBlocks};
use crate::loader::{Memory, word_at};

pub const ALIGN: u64 = 16;
pub const SIZE_AT: u64 = 8;
pub const HEADER: u64 = 16;
pub const MIN_SIZE: u64 = 32;

pub const PREV_INUSE: u64 = 1;
pub const IS_MMAPPED: u64 = 2;
pub const FLAGS: u64 = 7;

/// So many sound sizes in a row are no accident.
const CONVINCING_CHUNKS: usize = 8;

/// The size of the chunk for a request, as `request2size` gives it.
pub fn size_for(request: u64) -> u64 {
    (request.saturating_add(SIZE_AT + ALIGN - 1) & !(ALIGN - 1)).max(MIN_SIZE)
}

/// Memory that should be chunks from end to end.
pub struct ChunkRun<'a> {
    range: Range<u64>,
    /// From its start. A cut-off core lacks the end.
    saved: &'a [u8],
    /// The arena's last chunk, if it is known to lie here.
    top: Option<u64>,
}

enum NextChunk {
    At(u64),
    /// This chunk is the top, or the last header of a thread's heap.
    None,
    /// This is no chunk, but the end of a piece of the main heap.
    Fence,
    Corrupt,
    NotSaved,
}

impl<'a> ChunkRun<'a> {
    pub fn new(memory: &'a Memory, range: Range<u64>, top: Option<u64>) -> Self {
        Self { saved: memory.bytes_in(range.clone()), top: top.filter(|top| range.contains(top)), range }
    }

    fn word(&self, address: u64) -> Option<u64> {
        word_at(self.saved, address - self.range.start)
    }

    #[inline]
    fn after(&self, chunk: u64) -> NextChunk {
        let Some(field) = self.word(chunk + SIZE_AT) else { return NextChunk::NotSaved };
        let (size, room) = (field & !FLAGS, self.top.unwrap_or(self.range.end).saturating_sub(chunk));
        let is_sound = size >= MIN_SIZE && size.is_multiple_of(ALIGN) && field & IS_MMAPPED == 0;
        match self.top {
            Some(top) if chunk == top => NextChunk::None,
            Some(_) if is_sound && size <= room => NextChunk::At(chunk + size),
            None if is_sound && size < room => NextChunk::At(chunk + size),
            _ if self.is_fence(chunk, size) => NextChunk::Fence,
            None if size == room || room <= MIN_SIZE => NextChunk::None,
            _ => NextChunk::Corrupt,
        }
    }

    /// Where the main heap could not grow in place, two chunks of a bare header close the old piece.
    fn is_fence(&self, chunk: u64, size: u64) -> bool {
        size == HEADER && self.word(chunk + HEADER + SIZE_AT) == Some(HEADER | PREV_INUSE)
    }

    /// Whether chunks start here: their sizes lead on, and a free one's size is repeated at its end.
    pub fn starts_chunks(&self, mut chunk: u64) -> bool {
        for step in 0..CONVINCING_CHUNKS {
            match self.after(chunk) {
                NextChunk::At(next) if self.is_free_before(next) && self.word(next) != Some(next - chunk) => {
                    return false;
                }
                NextChunk::At(next) => chunk = next,
                NextChunk::None => return step > 0 || self.top.is_some(),
                NextChunk::Fence => return step > 0,
                NextChunk::NotSaved => return step > 1,
                NextChunk::Corrupt => return false,
            }
        }
        true
    }

    fn is_free_before(&self, chunk: u64) -> bool {
        self.word(chunk + SIZE_AT).is_some_and(|field| field & PREV_INUSE == 0)
    }

    /// Adds its chunks as one area, and gives the end of that. Those in fastbins and thread caches still look used.
    pub fn walk(&self, blocks: &mut HeapBlocks) -> u64 {
        let mut chunk = self.range.start;
        let end = loop {
            match self.after(chunk) {
                NextChunk::At(next) => {
                    // The size is asked for too, since a corrupt header has a false flag.
                    let is_free = self.is_free_before(next) && self.word(next) == Some(next - chunk);
                    blocks.push(chunk, if is_free { ChunkState::Free } else { ChunkState::Used });
                    chunk = next;
                }
                NextChunk::Fence => break chunk,
                NextChunk::None | NextChunk::NotSaved if self.range.end < chunk + MIN_SIZE => break chunk,
                NextChunk::None => {
                    blocks.push(chunk, ChunkState::Free);
                    break self.range.end;
                }
                NextChunk::NotSaved => {
                    blocks.push(chunk, ChunkState::Hidden);
                    break self.range.end;
                }
                NextChunk::Corrupt => {
                    blocks.push(chunk, ChunkState::Hidden);
                    let saved_end = self.range.start + self.saved.len() as u64;
                    match (chunk + HEADER..saved_end).step_by(ALIGN as usize).find(|at| self.starts_chunks(*at)) {
                        Some(sound) => chunk = sound,
                        None => break self.range.end,
                    }
                }
            }
        };
        blocks.close_area(end);
        end
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loader::Mapping;

    const START: u64 = 0x1000;

    /// Twenty used chunks of 48 bytes and the top, with some words changed.
    fn walked(changes: &[(usize, u64)]) -> Vec<(ChunkState, u64)> {
        let mut words = [0u64; 128];
        (0..20).for_each(|chunk| words[6 * chunk + 1] = 48 | PREV_INUSE);
        words[121] = 64 | PREV_INUSE;
        changes.iter().for_each(|(index, value)| words[*index] = *value);
        let saved = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let memory = Memory::new(vec![Mapping { start: START, size: 1024, saved, is_writable: true }]);
        let mut blocks = HeapBlocks::default();
        ChunkRun::new(&memory, START..START + 1024, Some(START + 960)).walk(&mut blocks);
        blocks.all().filter(|block| !block.is_used()).map(|block| (block.state, block.cost)).collect()
    }

    #[test]
    fn the_next_chunk_tells_that_one_is_free() {
        assert_eq!(walked(&[(12, 48), (13, 48)]), [(ChunkState::Free, 48), (ChunkState::Free, 64)]);
    }

    #[test]
    fn a_corrupt_size_hides_one_chunk() {
        for size in [0, 8, 0x4141_4141_4141_4140, u64::MAX] {
            assert_eq!(walked(&[(13, size)]), [(ChunkState::Hidden, 48), (ChunkState::Free, 64)], "{size:#x}");
        }
    }

    #[test]
    fn requests_are_rounded_as_glibc_does() {
        assert_eq!([0, 24, 25, 40, 41].map(size_for), [32, 32, 48, 48, 64]);
    }
}
