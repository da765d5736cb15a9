//! Finds by their vptrs the objects that no pointer has led to.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Claim, Reach, Tracer, Trust};
use crate::heap::malloc::HeapBlock;
use crate::heap::types::{Allocation, VptrTarget, WORD};

/// Where the first element of an array can be: at the start of its block, or behind a cookie.
const FIRST_ELEMENT_OFFSETS: [u64; 3] = [0, WORD, 2 * WORD];
/// How far the next element is looked for, where the size of the class is unknown.
const LARGEST_STRIDE: u64 = 4096;

/// A block with an object at its start that does not fill it.
pub struct PossibleArray {
    block: HeapBlock,
    first: u64,
    element: VptrTarget,
}

/// What the three pointers of a vector say of its block, in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct VectorExtent {
    used: u64,
    capacity: u64,
}

impl Tracer<'_, '_> {
    fn is_unexplained(&self, block: &HeapBlock) -> bool {
        self.claims
            .on(block.id)
            .is_none_or(|claim| claim.trust() < Trust::Pointed && self.claims.may_be_pool(block.id, self.types))
    }

    /// `free` writes over the first word of a block, so a vptr there belongs to a live object.
    pub(super) fn find_objects_at_block_starts(&mut self) -> Vec<PossibleArray> {
        let mut possible_arrays = Vec::new();
        for block in self.blocks.used() {
            let Some(found) = self.is_unexplained(&block).then(|| self.first_object_in(block)).flatten() else {
                continue;
            };
            if found.first == block.start && self.is_alone(&block, found.element) {
                let content = self.content_of_dynamic(block.start, found.element);
                self.claim_alone(&block, found.element, content, Trust::Pointed);
                self.run_visits();
            } else {
                possible_arrays.push(found);
            }
        }
        possible_arrays
    }

    #[inline]
    fn first_object_in(&mut self, block: HeapBlock) -> Option<PossibleArray> {
        let words = self.process.memory.words(block.range()).take(FIRST_ELEMENT_OFFSETS.len());
        let mut cookie = 1;
        for (first, word) in words {
            let can_be_first = first == block.start || (1..block.usable()).contains(&cookie);
            let element = can_be_first.then(|| self.types.object_starting_at(first, word)).flatten();
            if let Some(element) = element.filter(|element| element.extent <= block.range().end - first) {
                return Some(PossibleArray { block, first, element });
            }
            cookie = word;
        }
        None
    }

    /// The distance to the next object of the same class, if one follows in the block as in an array.
    #[inline]
    pub(super) fn distance_to_twin(&self, block: &HeapBlock, first: u64, element: VptrTarget) -> Option<u64> {
        let room = (block.range().end - first).checked_sub(element.extent).filter(|room| *room >= element.extent)?;
        let furthest = if self.types[element.ty].size.is_some() { element.extent } else { room.min(LARGEST_STRIDE) };
        let memory = &self.process.memory;
        let vptr = memory.word(first)?;
        let twin = memory.words(first + element.extent..first + furthest + WORD).find(|(_, word)| *word == vptr);
        twin.map(|(at, _)| at - first)
    }

    pub(super) fn find_objects_on_stacks(&mut self) {
        for stack in self.regions.live_stacks() {
            for (start, object) in self.objects_in(stack) {
                self.visit_now(start, object.ty, Reach::FROM_STACK);
            }
        }
    }

    /// The outermost objects whose vptrs lie in a range.
    fn objects_in(&mut self, range: Range<u64>) -> Vec<(u64, VptrTarget)> {
        let (mut found, mut free_from) = (Vec::new(), range.start);
        for (at, word) in self.process.memory.words(range.clone()) {
            let object = (at >= free_from).then(|| self.types.object_starting_at(at, word)).flatten();
            if let Some(object) = object.filter(|object| object.extent <= range.end - at) {
                found.push((at, object));
                free_from = at + object.extent;
            }
        }
        found
    }

    pub(super) fn find_arrays(&mut self, mut possible: Vec<PossibleArray>) {
        possible.retain(|array| self.is_unexplained(&array.block));
        let vectors = self.vectors_that_own(&possible);
        for PossibleArray { block, first, element } in possible {
            let stride = self.types[element.ty].size.or_else(|| self.distance_to_twin(&block, first, element));
            let vector = vectors.get(&first).copied().flatten();
            match stride.and_then(|stride| self.read_array(&block, first, element, stride, vector)) {
                Some((array, trust)) => self.claim_whole(&block, array, trust),
                // What looked like a second element was left from the block's earlier use.
                None if first == block.start && self.could_fill(&block, element) => {
                    let content = self.content_of_dynamic(first, element);
                    self.claim_alone(&block, element, content, Trust::Pointed);
                }
                None => {}
            }
            self.run_visits();
        }
    }

    fn read_array(
        &mut self,
        block: &HeapBlock,
        first: u64,
        element: VptrTarget,
        stride: u64,
        vector: Option<VectorExtent>,
    ) -> Option<(Allocation, Trust)> {
        let ty =
            if self.types[element.ty].size.is_some() { element.ty } else { self.types.with_size(element.ty, stride) };
        let memory = &self.process.memory;
        let room = (block.range().end - first).checked_div(stride)?;
        let in_a_row =
            (0..room).take_while(|index| memory.word(first + index * stride) == memory.word(first)).count() as u64;

        let (array, trust) = match vector.filter(|vector| vector.used % stride == 0 && vector.capacity % stride == 0) {
            _ if first > block.start => (self.array_with_cookie(block, first, ty)?, Trust::Pointed),
            Some(VectorExtent { used, capacity }) => (
                Allocation { capacity: capacity / stride, ..Allocation::array(first, ty, used / stride) },
                Trust::Pointed,
            ),
            // `malloc` may give a small object a block with room for two, and an old vptr in that room.
            None if ty == element.ty && self.fits(block, &Allocation::single(first, ty)) => {
                (Allocation::single(first, ty), Trust::Inferred)
            }
            // Without a cookie or an owner, it may as well be a struct with such members.
            None => (Allocation::array(first, ty, in_a_row), Trust::Inferred),
        };
        (array.count <= in_a_row && self.fits(block, &array)).then_some((array, trust))
    }

    /// Looks for vectors where no type tells of one: on stacks, in static data, and in blocks of unknown layout.
    ///
    /// The extent is `None` where two places disagree on it.
    fn vectors_that_own(&self, arrays: &[PossibleArray]) -> FxHashMap<u64, Option<VectorExtent>> {
        let blocks: FxHashMap<_, _> = arrays.iter().map(|array| (array.block.start, array.block)).collect();
        let mut vectors = FxHashMap::default();
        if blocks.is_empty() {
            return vectors;
        }
        let has_layout = |block: &HeapBlock| {
            let ty = self.claims.on(block.id).map(|claim| &self.types[self.claims.content(claim, 0).ty]);
            ty.is_some_and(|ty| ty.origin().is_none_or(|origin| origin.found.class.is_defined))
        };
        let unknown = self.blocks.used().filter(|block| !has_layout(block)).map(|block| block.range());
        for range in self.regions.live_stacks().chain(self.regions.static_data(self.process)).chain(unknown) {
            let (words, _) = self.process.memory.bytes_in(range).as_chunks::<8>();
            for triple in words.windows(3) {
                let [begin, end, storage_end] = [0, 1, 2].map(|index| u64::from_le_bytes(triple[index]));
                let block =
                    (begin <= end && end <= storage_end && begin < storage_end).then(|| blocks.get(&begin)).flatten();
                if block.is_some_and(|block| storage_end <= block.range().end) {
                    let extent = Some(VectorExtent { used: end - begin, capacity: storage_end - begin });
                    vectors.entry(begin).or_insert(extent).take_if(|known| Some(*known) != extent);
                }
            }
        }
        vectors
    }

    /// Every word of what is still unexplained. What that finds is only an upper bound.
    pub(super) fn scan_the_rest(&mut self) {
        let settled = self.claims.settled(self.blocks, self.types);
        for block in self.blocks.used() {
            if self.is_unexplained(&block) {
                self.scan(block.range(), &settled);
            }
        }
        if self.blocks.is_empty() {
            self.regions.allocated(self.process).into_iter().for_each(|range| self.scan(range, &settled));
        }
    }

    fn scan(&mut self, range: Range<u64>, settled: &[(u64, Claim)]) {
        for (start, object) in self.objects_in(range) {
            let before = settled[..settled.partition_point(|(at, _)| *at <= start)].last();
            let covers =
                |(at, claim): &(u64, Claim)| start - at < self.claims.content(*claim, *at).size(self.types).max(1);
            if !before.is_some_and(covers) {
                let content = self.content_of_dynamic(start, object);
                self.claim_loose(content, Trust::Scanned);
                self.run_visits();
            }
        }
    }
}
