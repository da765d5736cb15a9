//! Follows one pointer: to a complete object by its vptr, or else to the type that it is declared with.

use super::batch::TypedPointer;
use super::{Tracer, Trust};
use crate::heap::malloc::{BlockFit, HeapBlock};
use crate::heap::types::{Allocation, HeapTypeKind, SharedControl, TypeRef, VptrTarget, WORD};
use crate::loader::Memory;

/// Where `make_shared` puts an object: behind the counts of libstdc++ or libc++, at its alignment.
const SHARED_OBJECT_OFFSETS: [u64; 3] = [16, 24, 32];

impl Tracer<'_, '_> {
    #[inline]
    pub(super) fn follow(&mut self, pointer: TypedPointer, block: Option<HeapBlock>, first_word: Option<u64>) {
        let TypedPointer { target, ty: declared, trust } = pointer;
        if block.is_some_and(|block| !self.is_open(&block, target)) {
            return;
        }
        let Some(word) = first_word else { return };

        // A plain struct may start with a member that has a vptr.
        let dynamic = self.types.object_with_vptr(target, word);
        let declared_type = &self.types[declared];
        let is_plain = declared_type.is_class() && !declared_type.is_dynamic() && declared_type.stride() > 0;
        match dynamic {
            Some((start, object)) if !is_plain || start < target || object.extent > declared_type.stride() => {
                self.reach_dynamic(block, start, object, trust);
            }
            _ if is_plain => self.reach(block, Allocation::single(target, declared), trust),
            _ if declared_type.is_class() || declared_type.stride() == 0 => {}
            _ => self.reach_scalars(block, target, declared, trust),
        }
    }

    /// Whether a pointer into a block can tell anything new of it.
    #[inline]
    fn is_open(&self, block: &HeapBlock, target: u64) -> bool {
        let is_settled = self.claims.on(block.id).is_some_and(|claim| claim.trust() == Trust::Owned);
        block.is_used() && target >= block.start && (!is_settled || self.claims.may_be_pool(block.id, self.types))
    }

    /// One object of a known size.
    #[inline]
    fn reach(&mut self, block: Option<HeapBlock>, object: Allocation, trust: Trust) {
        let Some(block) = block else { return self.reach_outside_blocks(object, trust) };
        let fit = (object.start == block.start).then(|| self.fit(&block, &object));
        // The least block also holds `new T[2]` of a small class.
        let may_be_array = trust < Trust::Owned && 2 * self.types[object.ty].stride() <= block.usable();
        match fit {
            Some(BlockFit::Exact) if may_be_array => self.claim_whole(&block, object, trust.min(Trust::Inferred)),
            Some(BlockFit::Exact) => self.claim_whole(&block, object, trust),
            Some(BlockFit::TooSmall) => {}
            _ => self.doubt(&block, object.start, object.ty, trust),
        }
    }

    /// For an object that does not fill its block. Only a cookie settles that at once.
    fn doubt(&mut self, block: &HeapBlock, target: u64, ty: TypeRef, trust: Trust) {
        if self.claims.may_be_pool(block.id, self.types) {
            match self.array_with_cookie(block, target, ty) {
                Some(array) => self.claim_whole(block, array, trust),
                None => self.doubts.push(TypedPointer { target, ty, trust }),
            }
        }
    }

    /// Beside glibc's heap such memory is the program's own business, and nothing tells what is live in it.
    fn reach_outside_blocks(&mut self, object: Allocation, trust: Trust) {
        let is_unsure =
            !self.blocks.is_empty() && trust < Trust::Owned && self.regions.is_allocated(self.process, object.start);
        self.claim_loose(object, if is_unsure { trust.min(Trust::Inferred) } else { trust });
    }

    /// A vptr names the class for sure. Only whether it is alone in its block is open.
    #[inline]
    pub(super) fn reach_dynamic(&mut self, block: Option<HeapBlock>, start: u64, object: VptrTarget, trust: Trust) {
        let content = self.content_of_dynamic(start, object);
        // A smart pointer owns one object, whatever is left in the rest of its block.
        let is_owned_whole = |block: &HeapBlock| trust == Trust::Owned && self.fits(block, &content);
        match block {
            None => self.reach_outside_blocks(content, trust),
            Some(block) if start < block.start || object.extent > block.range().end - start => {}
            Some(block) if start == block.start && (is_owned_whole(&block) || self.is_alone(&block, object)) => {
                self.claim_alone(&block, object, content, trust)
            }
            Some(block) => self.doubt(&block, start, object.ty, trust),
        }
    }

    /// Whether an object at the start of a block is all that the block holds.
    #[inline]
    pub(super) fn is_alone(&self, block: &HeapBlock, object: VptrTarget) -> bool {
        self.could_fill(block, object) && self.distance_to_twin(block, block.start, object).is_none()
    }

    #[inline]
    pub(super) fn could_fill(&self, block: &HeapBlock, object: VptrTarget) -> bool {
        self.types[object.ty].size.is_none() || self.fits(block, &Allocation::single(block.start, object.ty))
    }

    #[inline]
    pub(super) fn claim_alone(&mut self, block: &HeapBlock, object: VptrTarget, content: Allocation, trust: Trust) {
        // Without a size, a larger object that starts with this one as a member looks the same.
        let is_unsure = self.types[object.ty].size.is_none() && object.control.is_none();
        self.claim_whole(block, content, if is_unsure { trust.min(Trust::Inferred) } else { trust });
    }

    /// The object itself, but for the control block of a shared object, which stands for that object while it lives.
    #[inline]
    pub(super) fn content_of_dynamic(&mut self, start: u64, object: VptrTarget) -> Allocation {
        let whole = Allocation::single(start, object.ty);
        let Some(control) = object.control else { return whole };
        if !control.has_owners(&self.process.memory, start) {
            return Allocation::array(start, self.types.expired_control(), object.extent);
        }
        self.shared_object(start, control).map_or(whole, |(lead, ty)| {
            let tail = self.types[object.ty].stride().saturating_sub(lead + self.types[ty].stride());
            Allocation { lead, ty, tail, ..whole }
        })
    }

    fn shared_object(&mut self, start: u64, control: SharedControl) -> Option<(u64, TypeRef)> {
        let memory = &self.process.memory;
        let by_vptr = |offset: u64| {
            Some((offset, self.types.object_starting_at(start + offset, memory.word(start + offset)?)?.ty))
        };
        control.object.or_else(|| SHARED_OBJECT_OFFSETS.into_iter().filter(|_| control.holds_object).find_map(by_vptr))
    }

    /// `new T[n]` of a class with a destructor keeps `n` in the word before the elements (ABI 2.7).
    pub(super) fn array_with_cookie(&self, block: &HeapBlock, first: u64, ty: TypeRef) -> Option<Allocation> {
        let lead = Some(first - block.start).filter(|lead| *lead == self.types[ty].align.max(WORD))?;
        let count = self.process.memory.word(first - WORD).filter(|count| *count > 0 && self.types[ty].stride() > 0)?;
        Some(Allocation { lead, ..Allocation::array(block.start, ty, count) }).filter(|array| self.fits(block, array))
    }

    /// Any small block fits a scalar, so its length is left open.
    fn reach_scalars(&mut self, block: Option<HeapBlock>, target: u64, element: TypeRef, trust: Trust) {
        let Some(block) = block.filter(|block| block.start == target) else { return };
        if trust == Trust::Owned && self.fits(&block, &Allocation::single(target, element)) {
            return self.claim_whole(&block, Allocation::single(target, element), trust);
        }
        self.claim_open_array(&block, element, trust.min(Trust::Inferred));
    }

    fn claim_open_array(&mut self, block: &HeapBlock, element: TypeRef, trust: Trust) {
        let (ty, count) = (self.types.open_array_of(element), block.usable() / self.types[element].stride());
        // Elements that were never set may still hold pointers from the block's earlier use.
        let is_pointers = matches!(self.types[element].kind, HeapTypeKind::Pointer(_));
        self.claim_whole(
            block,
            Allocation::array(block.start, ty, count),
            if is_pointers { trust.min(Trust::Inferred) } else { trust },
        );
    }

    /// The pointer of a `unique_ptr<T[]>`.
    pub(super) fn follow_array(&mut self, pointer: u64, element: TypeRef, trust: Trust) {
        let (first, stride) = (Memory::untagged(pointer), self.types[element].stride());
        let Some(block) = self.blocks.around(first) else { return self.follow_later(pointer, element, trust) };
        if stride == 0 || !self.is_open(&block, first) {
            return;
        }
        if let Some(array) = self.array_with_cookie(&block, first, element) {
            return self.claim_whole(&block, array, trust);
        }
        if first != block.start {
            return;
        }
        if !self.types[element].is_class() {
            return self.claim_open_array(&block, element, trust);
        }
        let array = Allocation::array(first, element, block.usable() / stride);
        let shorter = Allocation::array(first, element, array.count.saturating_sub(1));
        let is_only_length = shorter.count == 0 || !self.fits(&block, &shorter);
        if self.fits(&block, &array) && !self.types[element].is_dynamic() {
            self.claim_whole(&block, array, if is_only_length { trust } else { trust.min(Trust::Inferred) });
        }
    }
}
