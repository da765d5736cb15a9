//! Finds the live objects: by typed pointers from variables, by vptrs, and last by guessing, each marked as such.

mod batch;
mod claims;
mod doubts;
mod pointers;
mod scan;

use std::ops::ControlFlow;

use batch::{BATCH, TypedPointer};
pub use claims::{Claim, Claims, Trust};

use super::malloc::{BlockFit, HeapBlock, HeapBlocks};
use super::regions::Regions;
use super::types::{Allocation, ContainerShape, ContainerWalk, LinkTarget, StdShape, TypeRef, TypeTable, WORD};
use crate::base::limits;
use crate::loader::{ProcessImage, word_at};

/// What the tracing has found.
pub struct TracedHeap {
    pub claims: Claims,
    /// What has no block to itself, by address and without overlap.
    pub loose: Vec<(u64, Claim)>,
    pub broken_containers: u64,
    /// The limit on the work ended it early.
    pub is_cut_short: bool,
}

pub fn trace(blocks: &HeapBlocks, regions: &Regions, types: &mut TypeTable) -> TracedHeap {
    let process = types.binaries.process;
    let saved: u64 = process.memory.mappings().iter().map(|mapping| mapping.saved.len() as u64).sum();
    let mut tracer = Tracer {
        process,
        blocks,
        regions,
        types,
        claims: Claims::new(blocks),
        visits: Vec::new(),
        pointers: Vec::new(),
        spare_batch: Vec::new(),
        doubts: Vec::new(),
        steps_left: saved / WORD * limits::HEAP_STEPS_PER_WORD,
        broken_containers: 0,
    };

    // Each step sees only the blocks that surer ones have left.
    for variable in regions.variables() {
        tracer.visit_now(variable.address, variable.ty, Reach::of(Trust::Owned));
    }
    let possible_arrays = tracer.find_objects_at_block_starts();
    tracer.find_objects_on_stacks();
    tracer.find_arrays(possible_arrays);
    tracer.resolve_doubts();
    tracer.scan_the_rest();
    tracer.resolve_doubts();

    TracedHeap {
        loose: tracer.claims.settled(blocks, tracer.types),
        broken_containers: tracer.broken_containers,
        is_cut_short: tracer.steps_left == 0,
        claims: tracer.claims,
    }
}

/// The trust in what an object leads to.
#[derive(Debug, Clone, Copy)]
struct Reach {
    /// Through a container or a smart pointer.
    owned: Trust,
    /// Through a raw pointer.
    pointed: Trust,
}

impl Reach {
    /// A vptr on a stack may be a saved register. A container that hangs together rules that out, and a pointer does not.
    const FROM_STACK: Self = Self { owned: Trust::Pointed, pointed: Trust::Inferred };

    fn of(holder: Trust) -> Self {
        match holder {
            Trust::Pointed | Trust::Owned => Self { owned: Trust::Owned, pointed: Trust::Pointed },
            unsure => Self { owned: unsure, pointed: unsure },
        }
    }
}

/// Objects in a row whose links are still to be followed.
struct PendingVisit {
    address: u64,
    count: u64,
    ty: TypeRef,
    reach: Reach,
}

struct Tracer<'a, 'p> {
    process: &'p ProcessImage,
    blocks: &'a HeapBlocks,
    regions: &'a Regions,
    types: &'a mut TypeTable<'p>,
    claims: Claims,
    visits: Vec<PendingVisit>,
    /// Those that wait for a batch to fill.
    pointers: Vec<TypedPointer>,
    /// Empty, and kept for its room.
    spare_batch: Vec<TypedPointer>,
    /// Those whose type does not fill their block.
    doubts: Vec<TypedPointer>,
    steps_left: u64,
    broken_containers: u64,
}

impl Tracer<'_, '_> {
    fn visit_now(&mut self, address: u64, ty: TypeRef, reach: Reach) {
        self.visit_later(address, ty, 1, reach);
        self.run_visits();
    }

    #[inline]
    fn visit_later(&mut self, address: u64, ty: TypeRef, count: u64, reach: Reach) {
        if count > 0 && !self.types.links(ty).is_empty() {
            self.visits.push(PendingVisit { address, count, ty, reach });
        }
    }

    /// Follows all that can be reached from the visits that wait.
    #[inline]
    fn run_visits(&mut self) {
        while !self.visits.is_empty() || !self.pointers.is_empty() {
            self.gather_pointers(0);
            self.follow_pointers();
        }
    }

    /// Depth first, and one element at a time, so that few visits wait. The first `kept` visits go on waiting.
    fn gather_pointers(&mut self, kept: usize) {
        while self.pointers.len() < BATCH
            && self.visits.len() > kept
            && let Some(PendingVisit { address, count, ty, reach }) = self.visits.pop()
        {
            let (links, bytes) = (self.types.links(ty).clone(), self.process.memory.bytes_from(address));
            self.steps_left = self.steps_left.saturating_sub(links.len() as u64);
            if bytes.is_empty() || self.steps_left == 0 {
                continue;
            }
            if count > 1 {
                self.visits.push(PendingVisit {
                    address: address + self.types[ty].stride(),
                    count: count - 1,
                    ty,
                    reach,
                });
            }
            for link in links.iter() {
                let at = address + link.offset;
                match &link.target {
                    LinkTarget::Pointer(pointer) => {
                        if let Some(target @ 1..) = word_at(bytes, link.offset) {
                            let to = self.types.pointee(*pointer).unwrap_or(TypeTable::UNKNOWN);
                            self.follow_later(target, to, reach.pointed);
                        }
                    }
                    LinkTarget::Each { of, count } => self.visit_later(at, *of, *count, reach),
                    LinkTarget::Standard(shape) => _ = self.follow_standard(at, shape, reach),
                }
            }
        }
    }

    fn follow_standard(&mut self, address: u64, shape: &StdShape, reach: Reach) -> Option<()> {
        let memory = &self.process.memory;
        match *shape {
            StdShape::Container(ref container) => self.follow_container(address, container, reach.owned),
            StdShape::Unique { pointer_at, to, is_array: false } => {
                self.follow_later(memory.word(address + pointer_at)?, to, reach.owned)
            }
            StdShape::Unique { pointer_at, to, is_array: true } => {
                self.follow_array(memory.word(address + pointer_at)?, to, reach.owned);
            }
            StdShape::Shared { to, is_weak } => {
                self.follow_later(memory.word(address + WORD)?, TypeTable::UNKNOWN, reach.owned);
                // It may point at a member of the shared object, so it is no better than a raw pointer.
                self.follow_later(memory.word(address).filter(|_| !is_weak)?, to, reach.pointed);
            }
            StdShape::Choice { index_at, index_size, ref alternatives } => {
                let index = memory.number(address + index_at, index_size)?;
                self.visit_later(address, (*alternatives.get(index as usize)?)?, 1, reach);
            }
            StdShape::Control(_) => {}
        }
        Some(())
    }

    fn follow_container(&mut self, address: u64, shape: &ContainerShape, trust: Trust) {
        let (memory, stride) =
            (&self.process.memory, shape.element().map_or(1, |element| self.types[element].stride()));
        let mut has_started = false;
        let is_whole = ContainerWalk::run(shape, stride, memory, address, &mut |allocation| {
            self.steps_left = self.steps_left.saturating_sub(1);
            let fits = self.steps_left > 0 && self.place(allocation, trust);
            has_started |= fits;
            if fits { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        // One that is wrong from its first word was destroyed, or never built.
        self.broken_containers += u64::from(!is_whole && has_started && trust == Trust::Owned);
    }

    /// Claims what a container says that it has allocated. Says whether that can be true.
    #[inline]
    fn place(&mut self, content: Allocation, trust: Trust) -> bool {
        let size = content.size(self.types);
        match self.blocks.around(content.start) {
            Some(block) if !block.is_used() || content.start < block.start => false,
            Some(block) if content.start == block.start && self.fits(&block, &content) => {
                self.claim_whole(&block, content, trust);
                true
            }
            Some(block) if size > block.range().end - content.start => false,
            _ => self.claim_loose(content, trust),
        }
    }

    #[inline]
    fn fit(&self, block: &HeapBlock, content: &Allocation) -> BlockFit {
        block.fit(content.size(self.types), self.types[content.ty].align, self.process.page_size)
    }

    #[inline]
    fn fits(&self, block: &HeapBlock, content: &Allocation) -> bool {
        matches!(self.fit(block, content), BlockFit::Exact | BlockFit::Loose)
    }

    #[inline]
    fn claim_whole(&mut self, block: &HeapBlock, content: Allocation, trust: Trust) {
        if self.claims.claim_whole(block, content, trust, self.types) {
            self.visit_later(content.first(), content.ty, content.count, Reach::of(trust));
        }
    }

    /// Says whether it lies in memory that can hold live objects.
    fn claim_loose(&mut self, content: Allocation, trust: Trust) -> bool {
        let can_be = self.can_hold(&content);
        if can_be && self.claims.claim_loose(content, trust, self.types) {
            self.visit_later(content.first(), content.ty, content.count, Reach::of(trust));
        }
        can_be
    }

    fn can_hold(&self, content: &Allocation) -> bool {
        let room = self
            .process
            .memory
            .mapping_at(content.start)
            .filter(|mapping| mapping.is_writable)
            .map(|mapping| mapping.end());
        room.is_some_and(|end| content.size(self.types) <= end - content.start)
            && (self.blocks.around(content.start).is_some() || !self.regions.is_dead_stack(content.start))
    }
}
