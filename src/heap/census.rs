//! Adds up the claims by type, with the bytes that are padding and those that another order of members would save.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::HeapAnalysis;
use super::malloc::{BlockId, ChunkState, HeapBlock};
use super::trace::{Claim, Trust};
use super::types::{Allocation, HeapTypeKind, TypeRef, TypeTable};
use crate::model::heap::{Census, CensusKind, CensusRow, HeapDamage, UnnamedBlocks};

/// Unnamed blocks up to this size are listed by their exact size, and larger ones by powers of two.
const LARGEST_EXACT_SIZE: u64 = 1024;

/// Allocations with the same content, which have a block each or else none.
struct ClaimGroup {
    count: u64,
    /// What they take of the heap.
    cost: u64,
    /// The usable bytes of their blocks.
    usable: u64,
    /// One of their blocks.
    example: Option<HeapBlock>,
}

/// Blocks from `mmap` are rounded otherwise.
type ClaimGroups = FxHashMap<(Claim, Option<bool>), ClaimGroup>;

/// What does not depend on the number of a class's objects.
#[derive(Clone, Copy, Default)]
struct ClassWaste {
    padding: Option<u64>,
    saving: Option<u64>,
}

/// The objects of one type within an element.
#[derive(Clone, Copy)]
pub struct CountedPart {
    pub offset: u64,
    pub ty: TypeRef,
    pub count: u64,
}

/// The key and the value of a map count each under its own type, and so do the elements of an array.
pub fn counted_parts(types: &TypeTable, ty: TypeRef) -> Vec<CountedPart> {
    let part = |offset: u64, mut ty: TypeRef| {
        let mut count = 1u64;
        while let HeapTypeKind::Array { of, count: length } = types[ty].kind {
            (ty, count) = (of, count.saturating_mul(length));
        }
        CountedPart { offset, ty, count }
    };
    match types[ty].kind {
        HeapTypeKind::Entry { key, value, value_at } => vec![part(0, key), part(value_at, value)],
        _ => vec![part(0, ty)],
    }
}

impl HeapAnalysis<'_> {
    pub fn census(&self) -> Census {
        let (mut groups, lent) = self.loose_groups();
        let (mut unnamed, mut totals) = (BTreeMap::new(), BlockTotals::default());
        for block in self.malloc.blocks.all() {
            totals.add(&block);
            if !block.is_used() {
                continue;
            }
            // What a pool has lent to objects is counted with those.
            let lent =
                if lent.is_empty() { 0 } else { lent.get(&block.id).map_or(0, |lent| block.usable().min(*lent)) };
            let claim = self.traced.claims.on(block.id);
            if let Some(claim) = claim {
                let group = group_of(&mut groups, claim, Some(block));
                (group.count, group.cost) = (group.count + 1, group.cost + block.cost - lent);
                group.usable += block.usable() - lent;
            }
            if claim.is_none_or(|claim| claim.trust() == Trust::Scanned) {
                add_unnamed(&mut unnamed, block.cost, block.cost - lent);
            }
        }

        let mut unnamed: Vec<_> = unnamed.into_values().collect();
        unnamed.sort_by_key(|blocks| Reverse(blocks.bytes));
        let known = |figure: u64| (!self.malloc.blocks.is_empty()).then_some(figure);
        Census {
            used_bytes: known(totals.used),
            named_bytes: known(totals.used - unnamed.iter().map(|blocks| blocks.bytes).sum::<u64>()),
            used_blocks: known(totals.used_count),
            free_bytes: known(totals.free),
            arenas: known(0).map(|_| self.malloc.arena_count),
            threads: self.process.threads.len(),
            rows: self.rows(&groups),
            unnamed,
            damage: HeapDamage {
                lost_bytes: self.process.lost_bytes,
                hidden_bytes: totals.hidden,
                broken_lists: self.malloc.lists.broken_count,
                broken_containers: self.traced.broken_containers,
            },
        }
    }

    /// With the bytes that they take of each block.
    fn loose_groups(&self) -> (ClaimGroups, FxHashMap<BlockId, u64>) {
        let (mut groups, mut lent) = (ClaimGroups::default(), FxHashMap::<_, u64>::default());
        for (content, claim) in self.loose_in_heap() {
            let (group, size) = (group_of(&mut groups, claim, None), content.size(&self.types));
            (group.count, group.cost, group.usable) = (group.count + 1, group.cost + size, group.usable + size);
            if let Some(block) = self.malloc.blocks.around(content.start).filter(|_| claim.trust() > Trust::Scanned) {
                *lent.entry(block.id).or_default() += size;
            }
        }
        (groups, lent)
    }

    fn rows(&self, groups: &ClaimGroups) -> Vec<CensusRow> {
        let mut tally = RowTally { analysis: self, rows: BTreeMap::new(), waste: FxHashMap::default() };
        for ((claim, _), group) in groups {
            tally.add(self.traced.claims.content(*claim, 0), claim.trust(), group);
        }
        let mut rows: Vec<_> = tally.rows.into_values().collect();
        for row in &mut rows {
            row.at_most = row.at_most.filter(|most| *most > row.count);
        }
        rows.retain(|row| row.count > 0 || row.overhead > 0 || row.at_most.is_some() && row.kind == CensusKind::Class);
        rows.sort_by_key(|row| Reverse((row.bytes, row.overhead, row.at_most)));
        rows
    }
}

fn group_of(groups: &mut ClaimGroups, claim: Claim, example: Option<HeapBlock>) -> &mut ClaimGroup {
    let is_mapped = example.map(|block| block.state == ChunkState::Mapped);
    groups.entry((claim, is_mapped)).or_insert(ClaimGroup { count: 0, cost: 0, usable: 0, example })
}

#[derive(Default)]
struct BlockTotals {
    used: u64,
    used_count: u64,
    free: u64,
    hidden: u64,
}

impl BlockTotals {
    fn add(&mut self, block: &HeapBlock) {
        match block.state {
            ChunkState::Used | ChunkState::Mapped => {
                (self.used, self.used_count) = (self.used + block.cost, self.used_count + 1)
            }
            ChunkState::Free => self.free += block.cost,
            ChunkState::Hidden => self.hidden += block.cost,
        }
    }
}

fn add_unnamed(by_size: &mut BTreeMap<u64, UnnamedBlocks>, size: u64, bytes: u64) {
    let class = if size <= LARGEST_EXACT_SIZE { size } else { size.next_power_of_two() };
    let blocks = by_size.entry(class).or_insert(UnnamedBlocks { min_size: size, max_size: size, count: 0, bytes: 0 });
    (blocks.min_size, blocks.max_size) = (blocks.min_size.min(size), blocks.max_size.max(size));
    (blocks.count, blocks.bytes) = (blocks.count + 1, blocks.bytes + bytes);
}

struct RowTally<'a, 'p> {
    analysis: &'a HeapAnalysis<'p>,
    /// By name and size, since each binary has a type of its own for a class.
    rows: BTreeMap<(Arc<str>, Option<u64>), CensusRow>,
    waste: FxHashMap<TypeRef, ClassWaste>,
}

impl RowTally<'_, '_> {
    fn add(&mut self, content: Allocation, trust: Trust, group: &ClaimGroup) {
        let types = &self.analysis.types;
        let (parts, mut rest) = (counted_parts(types, content.ty), group.cost);
        for (index, part) in parts.iter().enumerate() {
            let is_buffer = matches!(types[part.ty].kind, HeapTypeKind::Buffer(_));
            let count = if is_buffer { group.count } else { group.count * content.count.saturating_mul(part.count) };
            let (waste, saving) = (self.waste(part.ty), self.saving(&content, part, group));
            let row = self.row(part.ty);
            row.at_most = Some(row.at_most.unwrap_or(0) + count);
            if trust == Trust::Scanned {
                continue;
            }

            let bytes = match types[part.ty].size {
                Some(size) if types.has_stated_size(part.ty) => group.count * content.count * part.count * size,
                _ if content.capacity > 1 => group.count * content.count * types[part.ty].stride(),
                _ => group.usable.saturating_sub(group.count * content.lead),
            };
            let bytes = bytes.min(rest);
            rest -= bytes;
            row.count += count;
            row.inferred += if trust == Trust::Inferred { count } else { 0 };
            row.bytes += bytes;
            row.overhead += if index + 1 == parts.len() { rest } else { 0 };
            row.padding = row.padding.zip(waste.padding).map(|(sum, each)| sum + count * each);
            row.saving = row.saving.zip(saving).map(|(sum, more)| sum + more);
        }
    }

    fn row(&mut self, ty: TypeRef) -> &mut CensusRow {
        let (types, waste) = (&self.analysis.types, self.waste(ty));
        let kind = match types[ty].kind {
            HeapTypeKind::Class(_) => CensusKind::Class,
            HeapTypeKind::Buffer(_) => CensusKind::Buffer,
            _ => CensusKind::Scalar,
        };
        let size = types[ty].size.filter(|_| kind != CensusKind::Buffer && types.has_stated_size(ty));
        self.rows.entry((types[ty].name.clone(), size)).or_insert_with(|| CensusRow {
            name: types[ty].name.to_string(),
            kind,
            size,
            count: 0,
            inferred: 0,
            at_most: None,
            bytes: 0,
            overhead: 0,
            padding: waste.padding.map(|_| 0),
            saving: waste.saving.map(|_| 0),
        })
    }

    fn waste(&mut self, ty: TypeRef) -> ClassWaste {
        let types = &self.analysis.types;
        *self.waste.entry(ty).or_insert_with(|| match types.class(ty) {
            Some((catalog, found)) => {
                let padding = catalog.summarise(&found).and_then(|summary| summary.padding_bytes);
                // Nobody can reorder the members of the standard library.
                let is_own = !crate::names::is_standard_library(&found.class.name);
                ClassWaste {
                    padding,
                    saving: padding.and_then(|_| if is_own { catalog.saved_bytes(&found) } else { Some(0) }),
                }
            }
            None if types[ty].is_class() => ClassWaste::default(),
            None => ClassWaste { padding: Some(0), saving: Some(0) },
        })
    }

    /// Spare capacity shrinks too, and a block shrinks only by the allocator's steps.
    fn saving(&mut self, content: &Allocation, part: &CountedPart, group: &ClaimGroup) -> Option<u64> {
        let each = self.waste(part.ty).saving?.saturating_mul(part.count).saturating_mul(content.capacity);
        let (request, page_size) = (content.size(&self.analysis.types), self.analysis.process.page_size);
        let saved = group.example.map_or(each, |block| block.saving(request, request.saturating_sub(each), page_size));
        Some(saved.min(group.cost) * group.count)
    }
}
