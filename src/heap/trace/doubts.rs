//! Pointers whose type does not fill their block. They wait until nothing surer can claim it.
//!
//! A `T*` to a larger block may lead to a derived class, to an array, or into a pool.

use super::batch::TypedPointer;
use super::{Tracer, Trust};
use crate::heap::malloc::{BlockFit, HeapBlock};
use crate::heap::types::{Allocation, HeapTypeKind, LinkTarget, TypeRef};
use crate::loader::Memory;

/// What a block most likely holds, given one object at its start.
enum BlockReading {
    Sure(Allocation),
    Likely(Allocation),
    /// The rest of the block is something else.
    Part,
}

impl Tracer<'_, '_> {
    pub(super) fn resolve_doubts(&mut self) {
        // A pointer into the middle of a block may be to an element or a member, so whole blocks go first.
        let mut parts = Vec::new();
        loop {
            self.run_visits();
            match self.doubts.pop() {
                Some(doubt) => parts.extend((!self.resolve_at_start(&doubt)).then_some(doubt)),
                None => match parts.pop() {
                    Some(doubt) => self.resolve_as_part(&doubt),
                    None => return,
                },
            }
        }
    }

    /// Says whether that settles it.
    fn resolve_at_start(&mut self, doubt: &TypedPointer) -> bool {
        let is_untouched =
            |block: &HeapBlock| self.claims.on(block.id).is_none_or(|claim| claim.trust() == Trust::Scanned);
        let Some(block) = self.blocks.used_at(doubt.target).filter(is_untouched) else { return false };
        match self.read_block(&block, doubt.ty) {
            BlockReading::Sure(content) => self.claim_whole(&block, content, doubt.trust),
            BlockReading::Likely(content) => self.claim_whole(&block, content, doubt.trust.min(Trust::Inferred)),
            BlockReading::Part => return false,
        }
        true
    }

    fn resolve_as_part(&mut self, doubt: &TypedPointer) {
        let object = Allocation::single(doubt.target, doubt.ty);
        let has_room = |block: HeapBlock| {
            self.claims.may_be_pool(block.id, self.types) && object.size(self.types) <= block.range().end - doubt.target
        };
        if self.blocks.around(doubt.target).is_some_and(has_room) {
            self.claim_loose(object, doubt.trust.min(Trust::Inferred));
        }
    }

    fn read_block(&mut self, block: &HeapBlock, ty: TypeRef) -> BlockReading {
        // Its vptrs would have shown an array.
        if self.types[ty].is_dynamic() || self.types[ty].stride() == 0 {
            return BlockReading::Part;
        }
        let single = Allocation::single(block.start, ty);
        let array = Allocation::array(block.start, ty, block.usable() / self.types[ty].stride());
        match self.derived_that_fit(block, ty)[..] {
            [] if self.fits(block, &single) && array.count == 1 => BlockReading::Sure(single),
            [] if self.fits(block, &single) || self.has_open_end(ty) => BlockReading::Likely(single),
            [] if self.fits(block, &array) && self.has_sound_pointers(&array) => BlockReading::Likely(array),
            [] => BlockReading::Part,
            [only] => BlockReading::Likely(only),
            // It is one of them, and all that is known of it is its base.
            _ => BlockReading::Likely(single),
        }
    }

    /// Those that fit exactly, or else those that `malloc` may have given a little more.
    fn derived_that_fit(&mut self, block: &HeapBlock, base: TypeRef) -> Vec<Allocation> {
        let derived = self.types.derived_from(base);
        let with_fit = |wanted: BlockFit| {
            let all = derived.iter().map(|ty| Allocation::single(block.start, *ty));
            all.filter(|object| self.fit(block, object) == wanted).collect::<Vec<_>>()
        };
        let exact = with_fit(BlockFit::Exact);
        let base_fits = self.fits(block, &Allocation::single(block.start, base));
        if exact.is_empty() && !base_fits { with_fit(BlockFit::Loose) } else { exact }
    }

    /// Whether it ends in `char data[];`, or in `char data[1];` as before C99.
    fn has_open_end(&mut self, ty: TypeRef) -> bool {
        let last = self.types.fields(ty).last().map(|field| field.ty);
        last.is_some_and(|last| matches!(self.types[last].kind, HeapTypeKind::Array { count: 0 | 1, .. }))
    }

    /// Whether the raw pointers of the first elements are null or lead into the process.
    fn has_sound_pointers(&mut self, array: &Allocation) -> bool {
        const ELEMENTS_TRIED: u64 = 16;
        let (memory, stride, links) =
            (&self.process.memory, self.types[array.ty].stride(), self.types.links(array.ty).clone());
        let offsets =
            || links.iter().filter(|link| matches!(link.target, LinkTarget::Pointer(_))).map(|link| link.offset);
        let mut places =
            (0..array.count.min(ELEMENTS_TRIED)).flat_map(|index| offsets().map(move |at| index * stride + at));
        places.all(|at| {
            let pointer = memory.word(array.start + at).map(Memory::untagged);
            pointer.is_some_and(|target| {
                target == 0 || memory.mapping_at(target).is_some() || self.process.binary_at(target).is_some()
            })
        })
    }
}
