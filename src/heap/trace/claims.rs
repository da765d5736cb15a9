//! What each block is taken to hold, and how sure that is. A better claim replaces a worse one.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use crate::heap::malloc::{BlockId, HeapBlock, HeapBlocks};
use crate::heap::types::{Allocation, TypeTable};
use crate::model::heap::ObjectCertainty;

/// The evidence for a claim, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// A vptr lies there, which may be left from a dead object, or be that of a member.
    Scanned,
    /// It is the likeliest of several readings.
    Inferred,
    /// A vptr or a raw pointer gives a type, and the block has the size of that.
    Pointed,
    /// A container or a smart pointer owns it.
    Owned,
}

impl Trust {
    pub fn certainty(self) -> ObjectCertainty {
        match self {
            Self::Scanned => ObjectCertainty::Possible,
            Self::Inferred => ObjectCertainty::Inferred,
            Self::Pointed | Self::Owned => ObjectCertainty::Exact,
        }
    }
}

/// Four bytes for each block: the number of its content among the distinct ones, and the trust in that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim(NonZeroU32);

impl Claim {
    const TRUSTS: [Trust; 4] = [Trust::Scanned, Trust::Inferred, Trust::Pointed, Trust::Owned];

    fn new(content: usize, trust: Trust) -> Option<Self> {
        u32::try_from((content + 1) * 4 + trust as usize).ok().and_then(NonZeroU32::new).map(Self)
    }

    fn content(self) -> usize {
        self.0.get() as usize / 4 - 1
    }

    pub fn trust(self) -> Trust {
        Self::TRUSTS[self.0.get() as usize % 4]
    }
}

/// Of two claims on one place, the greater stands.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ClaimRank {
    trust: Trust,
    /// A `char*` may point at anything.
    has_type: bool,
    /// A pointer to an object's first member has the same value as one to the object.
    size: u64,
}

impl ClaimRank {
    fn of(content: &Allocation, trust: Trust, types: &TypeTable) -> Self {
        Self { trust, has_type: !types.is_storage(content.ty), size: content.size(types) }
    }
}

pub struct Claims {
    /// By block.
    whole: Vec<Option<Claim>>,
    /// By start: what has no block to itself. It is in a pool, on a stack, or from another allocator.
    loose: FxHashMap<u64, Claim>,
    /// Each with 0 as its start.
    contents: Vec<Allocation>,
    numbers: FxHashMap<Allocation, usize>,
    /// Most claims have the content of the one before.
    last_number: usize,
}

impl Claims {
    pub fn new(blocks: &HeapBlocks) -> Self {
        Self {
            whole: vec![None; blocks.id_count()],
            loose: FxHashMap::default(),
            contents: Vec::new(),
            numbers: FxHashMap::default(),
            last_number: 0,
        }
    }

    #[inline]
    pub fn on(&self, block: BlockId) -> Option<Claim> {
        self.whole[block.0 as usize]
    }

    pub fn content(&self, claim: Claim, start: u64) -> Allocation {
        Allocation { start, ..self.contents[claim.content()] }
    }

    /// Whether other objects may be found inside it: nothing is known of it, or only that it is bytes.
    #[inline]
    pub fn may_be_pool(&self, block: BlockId, types: &TypeTable) -> bool {
        self.on(block)
            .is_none_or(|claim| claim.trust() == Trust::Scanned || types.is_storage(self.contents[claim.content()].ty))
    }

    /// Says whether the claim stands.
    #[inline]
    pub fn claim_whole(&mut self, block: &HeapBlock, content: Allocation, trust: Trust, types: &TypeTable) -> bool {
        let claim = self.better_than(self.on(block.id), content, trust, types);
        claim.inspect(|claim| self.whole[block.id.0 as usize] = Some(*claim)).is_some()
    }

    pub fn claim_loose(&mut self, content: Allocation, trust: Trust, types: &TypeTable) -> bool {
        let claim = self.better_than(self.loose.get(&content.start).copied(), content, trust, types);
        claim.inspect(|claim| _ = self.loose.insert(content.start, *claim)).is_some()
    }

    #[inline]
    fn better_than(
        &mut self,
        old: Option<Claim>,
        content: Allocation,
        trust: Trust,
        types: &TypeTable,
    ) -> Option<Claim> {
        let rank_of = |old: Claim| ClaimRank::of(&self.contents[old.content()], old.trust(), types);
        if old.is_some_and(|old| rank_of(old) >= ClaimRank::of(&content, trust, types)) {
            return None;
        }
        let content = Allocation { start: 0, ..content };
        if self.contents.get(self.last_number) != Some(&content) {
            self.last_number = *self.numbers.entry(content).or_insert_with(|| {
                self.contents.push(content);
                self.contents.len() - 1
            });
        }
        Claim::new(self.last_number, trust)
    }

    /// The loose claims by address, without those that are only parts of others.
    pub fn settled(&self, blocks: &HeapBlocks, types: &TypeTable) -> Vec<(u64, Claim)> {
        let has_room =
            |(start, _): &(u64, Claim)| blocks.around(*start).is_none_or(|block| self.may_be_pool(block.id, types));
        let mut all: Vec<_> = self.loose.iter().map(|(start, claim)| (*start, *claim)).filter(has_room).collect();
        all.sort_unstable();

        let mut kept = Vec::<(u64, Claim)>::with_capacity(all.len());
        for (start, claim) in all {
            if let Some(&(outer_start, outer_claim)) = kept.last() {
                let outer = self.content(outer_claim, outer_start);
                let overlaps = start < outer_start.saturating_add(outer.size(types));
                let is_doubtful = outer_claim.trust() < claim.trust().min(Trust::Pointed);
                match overlaps {
                    true if is_doubtful || types.is_storage(outer.ty) && claim.trust() > Trust::Scanned => {
                        _ = kept.pop()
                    }
                    true => continue,
                    false => {}
                }
            }
            kept.push((start, claim));
        }
        kept
    }
}
