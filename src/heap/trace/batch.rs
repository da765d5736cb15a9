//! Follows pointers in batches, since each one alone would miss the cache several times.
//!
//! A batch is taken in the order of its targets, and in groups whose misses overlap.

use std::hint::black_box;

use super::{Tracer, Trust};
use crate::heap::types::TypeRef;
use crate::loader::Memory;

pub const BATCH: usize = 1 << 19;
const GROUP: usize = 64;

#[derive(Clone, Copy)]
pub struct TypedPointer {
    pub target: u64,
    pub ty: TypeRef,
    pub trust: Trust,
}

impl Tracer<'_, '_> {
    #[inline]
    pub(super) fn follow_later(&mut self, pointer: u64, ty: TypeRef, trust: Trust) {
        if pointer != 0 {
            self.pointers.push(TypedPointer { target: Memory::untagged(pointer), ty, trust });
        }
    }

    pub(super) fn follow_pointers(&mut self) {
        let mut batch = std::mem::take(&mut self.spare_batch);
        move_by_region(&mut self.pointers, &mut batch);
        let older_visits = self.visits.len();
        for group in batch.chunks(GROUP) {
            if group.len() > 1 {
                self.load_ahead(group);
            }
            for pointer in group {
                self.follow(*pointer, self.blocks.around(pointer.target), self.process.memory.word(pointer.target));
            }
            // The objects that were just found are still in the cache.
            self.gather_pointers(older_visits);
        }
        batch.clear();
        self.spare_batch = batch;
    }

    /// Reads what following them will read, in short loops whose loads do not wait for each other.
    fn load_ahead(&self, group: &[TypedPointer]) {
        let mut targets: [&[u8]; GROUP] = [&[]; GROUP];
        let mut nearby = [None; GROUP];
        for (index, pointer) in group.iter().enumerate() {
            targets[index] = self.process.memory.bytes_from(pointer.target);
            nearby[index] = self.blocks.near(pointer.target);
        }
        // An object's first bytes may lie across two cache lines.
        black_box(targets.iter().fold(0, |sum, bytes| sum ^ bytes.first().unwrap_or(&0) ^ bytes.get(48).unwrap_or(&0)));
        for block in nearby.into_iter().flatten() {
            black_box((self.blocks.get(block).start, self.claims.on(block)));
        }
    }
}

/// Moves all pointers to an empty list, with those into one region of memory together. It is one pass of a radix sort.
fn move_by_region(from: &mut Vec<TypedPointer>, to: &mut Vec<TypedPointer>) {
    const REGION_BYTES: u64 = 128 << 10;
    const REGIONS: usize = 4096;
    if from.len() < REGIONS {
        return std::mem::swap(from, to);
    }
    let region = |pointer: &TypedPointer| (pointer.target / REGION_BYTES) as usize % REGIONS;
    let mut places = vec![0; REGIONS];
    from.iter().for_each(|pointer| places[region(pointer)] += 1);
    places.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));

    to.extend_from_slice(from);
    for pointer in from.drain(..) {
        let place = &mut places[region(&pointer)];
        to[*place] = pointer;
        *place += 1;
    }
}
