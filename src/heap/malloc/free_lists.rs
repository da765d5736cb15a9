//! Frees the chunks that only a list shows to be free: those in fastbins and in each thread's cache.

use rustc_hash::FxHashSet;

use super::arenas::Arena;
use super::blocks::{BlockId, HeapBlock, HeapBlocks};
use super::chunk::{ALIGN, HEADER, MIN_SIZE, size_for};
use crate::loader::Memory;

/// The bins that hold one size each. Since 2.42 further ones hold ranges of sizes.
const SMALL_BINS: u64 = 64;
const LARGEST_CACHED: u64 = MIN_SIZE + (SMALL_BINS - 1) * ALIGN;

/// A `tcache_perthread_struct`: a counter for each bin, and then the head of each.
#[derive(Clone, Copy)]
struct CacheShape {
    bins: u64,
    counter_size: u64,
    /// The counters tell the room that is left, and not the length of the list.
    counts_room: bool,
}

/// From 2.26, from 2.30 and from 2.42. A block is taken for one only if its lists bear that out.
const CACHE_SHAPES: [CacheShape; 3] = [
    CacheShape { bins: SMALL_BINS, counter_size: 1, counts_room: false },
    CacheShape { bins: SMALL_BINS, counter_size: 2, counts_room: false },
    CacheShape { bins: SMALL_BINS + 12, counter_size: 2, counts_room: true },
];

impl CacheShape {
    fn size(self) -> u64 {
        self.bins * (self.counter_size + 8)
    }
}

struct FreeList {
    head: u64,
    /// What to add to a link to get the start of a block. A fastbin points at the chunk.
    to_block: u64,
    /// Of each chunk; `None` in a bin for a range of sizes.
    size: Option<u64>,
}

impl FreeList {
    fn block_at(&self, link: u64, blocks: &HeapBlocks) -> Option<HeapBlock> {
        let block = blocks.used_at(link.checked_add(self.to_block)?)?;
        self.size.map_or(block.cost > LARGEST_CACHED, |size| block.cost == size).then_some(block)
    }

    /// Whether it ends as it should if each link is read so, and its chunks that far.
    fn follow(
        &self,
        memory: &Memory,
        blocks: &HeapBlocks,
        link_in: fn(u64, HeapBlock) -> u64,
    ) -> (bool, FxHashSet<BlockId>) {
        let (mut chunks, mut next) = (FxHashSet::default(), self.block_at(self.head, blocks));
        while let Some(block) = next.filter(|block| chunks.insert(block.id)) {
            match memory.word(block.start).map(|stored| link_in(stored, block)) {
                Some(0) => return (true, chunks),
                link => next = link.and_then(|link| self.block_at(link, blocks)),
            }
        }
        (false, chunks)
    }

    /// Says whether the list ends as it should. At low addresses a mixed link can look like a plain one,
    /// so the whole list is read in one way.
    fn release(&self, memory: &Memory, blocks: &mut HeapBlocks) -> bool {
        let mixed = self.follow(memory, blocks, revealed);
        let plain = (!mixed.0).then(|| self.follow(memory, blocks, |stored, _| stored));
        let (ends, chunks) = plain.filter(|(ends, chunks)| *ends || chunks.len() > mixed.1.len()).unwrap_or(mixed);
        chunks.into_iter().for_each(|chunk| blocks.mark_free(chunk));
        ends
    }
}

/// Since 2.32 a link is mixed with the number of its own page.
fn revealed(stored: u64, block: HeapBlock) -> u64 {
    stored ^ (block.start >> 12)
}

pub struct ReleasedLists {
    pub broken_count: u64,
    /// The blocks that hold the heads of the threads' lists.
    pub thread_caches: FxHashSet<BlockId>,
}

pub fn release_listed(memory: &Memory, arenas: &[Arena], blocks: &mut HeapBlocks) -> ReleasedLists {
    let caches = blocks.used().filter_map(|block| Some((block.id, thread_cache(memory, blocks, block)?)));
    let (thread_caches, lists): (_, Vec<_>) = caches.unzip();
    let mut lists: Vec<_> = lists.into_iter().flatten().collect();
    for arena in arenas {
        let fastbin = |(head, index)| FreeList { head, to_block: HEADER, size: Some(MIN_SIZE + index * ALIGN) };
        let fastbins = arena.fastbins(memory).into_iter().zip(0u64..).map(fastbin);
        lists.extend(fastbins.filter(|list| list.block_at(list.head, blocks).is_some()));
    }
    ReleasedLists {
        broken_count: lists.iter().filter(|list| !list.release(memory, blocks)).count() as u64,
        thread_caches,
    }
}

/// The lists of a thread's cache, if the block is one. No thread's variables are needed to find it.
#[inline]
fn thread_cache(memory: &Memory, blocks: &HeapBlocks, block: HeapBlock) -> Option<Vec<FreeList>> {
    let has_size = |shape: &CacheShape| (0..MIN_SIZE).contains(&block.cost.wrapping_sub(size_for(shape.size())));
    let shape = CACHE_SHAPES.into_iter().find(has_size)?;

    let (mut lists, mut doubts) = (Vec::new(), 0);
    for bin in 0..shape.bins {
        let counter = memory.number(block.start + bin * shape.counter_size, shape.counter_size)?;
        let head = memory.word(block.start + shape.bins * shape.counter_size + bin * 8)?;
        let list = FreeList { head, to_block: 0, size: (bin < SMALL_BINS).then_some(MIN_SIZE + bin * ALIGN) };
        match head {
            0 => doubts += usize::from((counter != 0) != shape.counts_room),
            _ if (counter != 0 || shape.counts_room) && list.block_at(head, blocks).is_some() => lists.push(list),
            _ => doubts += 1,
        }
    }
    (doubts < lists.len()).then_some(lists)
}

/// For lists that damage has hidden: frees each small chunk whose first word is a mixed link to one of its size.
///
/// `malloc` does not clear that word, so a block that the program never wrote to is lost too.
pub fn release_unlisted(memory: &Memory, blocks: &mut HeapBlocks) {
    let looks_listed = |block: &HeapBlock| {
        let Some(link) = memory.word(block.start).map(|stored| revealed(stored, *block)) else { return false };
        let leads_on =
            |start: u64| blocks.around(start).is_some_and(|next| next.start == start && next.cost == block.cost);
        link == 0 || leads_on(link) || leads_on(link.wrapping_add(HEADER))
    };
    let freed: Vec<_> = blocks.used().filter(|block| block.cost <= LARGEST_CACHED).filter(looks_listed).collect();
    freed.into_iter().for_each(|block| blocks.mark_free(block.id));
}
