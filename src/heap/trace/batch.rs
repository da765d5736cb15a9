//! Follows pointers in batches. Each one misses the cache several times, and the misses of a batch overlap.

use std::hint::black_box;

use super::{Tracer, Trust};
use crate::heap::types::TypeRef;
use crate::loader::Memory;

pub const BATCH: usize = 64;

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
        let mut pointers = std::mem::take(&mut self.pointers);
        for batch in pointers.chunks(BATCH) {
            if batch.len() > 1 {
                self.load_ahead(batch);
            }
            for pointer in batch {
                self.follow(*pointer, self.blocks.around(pointer.target), self.process.memory.word(pointer.target));
            }
        }
        pointers.clear();
        self.pointers = pointers;
    }

    /// Reads what following them will read, in short loops whose loads do not wait for each other.
    fn load_ahead(&self, batch: &[TypedPointer]) {
        let mut targets: [&[u8]; BATCH] = [&[]; BATCH];
        let mut nearby = [None; BATCH];
        for (index, pointer) in batch.iter().enumerate() {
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
