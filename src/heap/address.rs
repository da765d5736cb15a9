//! What is at an address: its block, the complete object and the member there, and what points to that.

use std::ops::Range;

use super::HeapAnalysis;
use super::census::counted_parts;
use super::malloc::{ChunkState, HeapBlock};
use super::trace::{Claim, Trust};
use super::types::{Allocation, HeapTypeKind, TypeRef, WORD};
use crate::base::limits;
use crate::classes::{Inspector, Views};
use crate::loader::Memory;
use crate::model::heap::{AddressAnswer, BlockFacts, MemoryPlace, MemoryRegion, PlaceInObject, VtableUse};
use crate::names::printable;
use crate::symbols::readable;

/// How far from an address a vptr is looked for, where nothing else tells of an object.
const VPTR_SEARCH: u64 = 4096;

#[derive(Clone, Copy)]
struct FoundObject {
    start: u64,
    ty: TypeRef,
    trust: Trust,
}

impl HeapAnalysis<'_> {
    pub fn at_address(&mut self, pointer: u64) -> AddressAnswer {
        let address = Memory::untagged(pointer);
        let (block, found) = (self.malloc.blocks.around(address), self.object_around(address));
        let extent = match found.map(|found| found.start..found.start + self.types[found.ty].stride()) {
            Some(extent) if !extent.is_empty() => Some(extent),
            _ => block.map(|block| block.range()),
        };
        let referrers = extent.map(|extent| self.referrers(extent, block.map(|block| block.start))).unwrap_or_default();
        let former =
            block.filter(|block| block.state == ChunkState::Free).and_then(|block| self.remnant(address, &block));
        AddressAnswer {
            place: self.place(address),
            object: found.map(|found| self.object(found.start, found.ty, found.trust)),
            former_class: former.map(|former| self.types[former].name.to_string()),
            vtables: self.vtables_with(address),
            referrer_count: referrers.len() as u64,
            referrers: referrers.into_iter().take(limits::HEAP_REFERRERS_SHOWN).map(|at| self.place(at)).collect(),
        }
    }

    fn place(&mut self, address: u64) -> MemoryPlace {
        let (process, block) = (self.process, self.malloc.blocks.around(address));
        let variable_thread = self.regions.variable_at(address).and_then(|variable| variable.thread);
        let stack_thread = self.regions.thread_with_stack_at(address).filter(|_| block.is_none());
        let binary = process.binary_at(address).map(|binary| process.binaries[binary].name());
        let file = process.file_at(address).map(|path| printable(path.as_os_str().as_encoded_bytes()).into_owned());
        let region = match () {
            () if variable_thread.is_some() => MemoryRegion::ThreadLocal,
            () if block.is_some() => MemoryRegion::Heap,
            () if stack_thread.is_some() => MemoryRegion::Stack,
            () if binary.is_some() => MemoryRegion::Binary,
            () if file.is_some() || process.memory.mapping_at(address).is_some() => MemoryRegion::Mapping,
            () => MemoryRegion::Unmapped,
        };
        let facts = |block: HeapBlock| BlockFacts {
            address: block.start,
            size: block.usable(),
            holds: self
                .traced
                .claims
                .on(block.id)
                .map(|claim| self.types[self.traced.claims.content(claim, 0).ty].name.to_string()),
            used: (block.state != ChunkState::Hidden).then_some(block.is_used()),
        };
        MemoryPlace {
            address,
            region,
            block: block.map(facts),
            file: binary.or(file),
            thread: variable_thread.or(stack_thread),
            symbol: self.symbol_at(address),
            holder: self.object_around(address).map(|found| self.place_in(found, address)),
        }
    }

    fn place_in(&self, object: FoundObject, address: u64) -> PlaceInObject {
        let views = Views { at: Some(address - object.start), ..Views::default() };
        let class = self.types.class(object.ty);
        let at =
            class.and_then(|(catalog, found)| Inspector::new(catalog, views).inspect(&found)?.at).map(|at| at.found);
        PlaceInObject {
            class: self.types[object.ty].name.to_string(),
            address: object.start,
            at: at.unwrap_or_default(),
        }
    }

    fn symbol_at(&self, address: u64) -> Option<String> {
        let by_symbol = || {
            let (_, catalog, at) = self.types.binaries.link_time(address)?;
            let (symbol, distance) = catalog.program.own().image.symbol_around(at)?;
            Some((readable(symbol.plain_name()), distance as u64))
        };
        let by_variable =
            || self.regions.variable_at(address).map(|found| (found.name.clone(), address - found.address));
        by_symbol()
            .or_else(by_variable)
            .map(|(name, distance)| if distance == 0 { name } else { format!("{name} + {distance}") })
    }

    /// What to say of a pointer beside its value.
    pub(super) fn name_of_target(&mut self, address: u64) -> Option<String> {
        if self.malloc.blocks.around(address).is_some_and(|block| block.state == ChunkState::Free) {
            return Some("freed block".into());
        }
        let class = self.object_around(address).filter(|found| self.types[found.ty].is_class()).map(|found| {
            let name = &self.types[found.ty].name;
            if found.start == address { name.to_string() } else { format!("{name} + {}", address - found.start) }
        });
        let is_mapped = self.process.memory.mapping_at(address).is_some() || self.process.file_at(address).is_some();
        let is_nowhere = !is_mapped && self.process.binary_at(address).is_none();
        class.or_else(|| self.symbol_at(address)).or_else(|| is_nowhere.then(|| "unmapped memory".into()))
    }

    /// A core leaves out the constants of a binary, which its file has.
    pub(super) fn bytes_from(&self, address: u64) -> &[u8] {
        let in_file =
            || self.types.binaries.link_time(address).map(|(_, catalog, at)| catalog.program.own().image.bytes_at(at));
        Some(self.process.memory.bytes_from(address))
            .filter(|saved| !saved.is_empty())
            .or_else(in_file)
            .unwrap_or_default()
    }

    fn object_around(&mut self, address: u64) -> Option<FoundObject> {
        if let Some(variable) = self.regions.variable_at(address) {
            return self.element_at(Allocation::single(variable.address, variable.ty), Trust::Owned, address);
        }
        let block = self.malloc.blocks.around(address);
        let (claims, loose) = (&self.traced.claims, &self.traced.loose);
        let in_pool = loose[..loose.partition_point(|(start, _)| *start <= address)].last().copied();
        let whole = block.and_then(|block| Some((block.start, claims.on(block.id)?)));
        let element =
            |(start, claim): (u64, Claim)| self.element_at(claims.content(claim, start), claim.trust(), address);
        match in_pool.and_then(element).or_else(|| whole.and_then(element)) {
            None if block.is_none() && self.can_hold_objects(address) => self.by_vptr(address),
            found => found,
        }
    }

    /// Not the constants of a binary, where VTTs hold the same values as vptrs.
    fn can_hold_objects(&self, address: u64) -> bool {
        let is_constant =
            self.types.binaries.link_time(address).is_some_and(|(_, all, at)| all.program.own().image.is_read_only(at));
        !is_constant && self.process.memory.mapping_at(address).is_some_and(|mapping| mapping.is_writable)
    }

    /// The live element that holds an address.
    fn element_at(&self, content: Allocation, trust: Trust, address: u64) -> Option<FoundObject> {
        let (element, distance) = (&self.types[content.ty], address.checked_sub(content.first())?);
        if matches!(element.kind, HeapTypeKind::Buffer(_)) {
            return None;
        }
        let Some(index) = distance.checked_div(element.stride()) else {
            // Its size is unknown, so all that is sure to be part of it is its block.
            let is_in_its_block =
                self.malloc.blocks.used_at(content.start).is_some_and(|block| block.range().contains(&address));
            return (is_in_its_block || distance == 0).then_some(FoundObject {
                start: content.first(),
                ty: content.ty,
                trust,
            });
        };
        let start = content.first() + Some(index).filter(|index| *index < content.count)? * element.stride();
        counted_parts(&self.types, content.ty).into_iter().find_map(|part| {
            let (first, stride) = (start + part.offset, self.types[part.ty].stride());
            let index = address.checked_sub(first)?.checked_div(stride).filter(|index| *index < part.count)?;
            Some(FoundObject { start: first + index * stride, ty: part.ty, trust })
        })
    }

    /// The outermost object around an address that a vptr before it tells of.
    fn by_vptr(&mut self, address: u64) -> Option<FoundObject> {
        let memory = &self.process.memory;
        let from = (address.saturating_sub(VPTR_SEARCH) & !(WORD - 1)).max(memory.mapping_at(address)?.start);
        memory.words(from..address + WORD).find_map(|(start, word)| {
            let object = self.types.object_starting_at(start, word).filter(|object| address < start + object.extent)?;
            Some(FoundObject { start, ty: object.ty, trust: Trust::Scanned })
        })
    }

    /// `free` writes over the first vptr and leaves the others. They are a base's, if the destructors stored theirs.
    fn remnant(&mut self, address: u64, block: &HeapBlock) -> Option<TypeRef> {
        let from = (address.saturating_sub(VPTR_SEARCH) & !(WORD - 1)).max(block.start);
        self.process.memory.words(from..block.range().end.min(address + VPTR_SEARCH)).find_map(|(at, word)| {
            let object = self.types.vptr(word)?;
            let start = at.checked_sub(object.offset).filter(|start| *start >= block.start)?;
            (start..start + object.extent).contains(&address).then_some(object.ty)
        })
    }

    fn vtables_with(&self, address: u64) -> Vec<VtableUse> {
        let Some((_, catalog, at)) = self.types.binaries.link_time(address) else { return Vec::new() };
        let at = catalog.start_of_function_around(at.0);
        let inspector = Inspector::new(catalog, Views::default()).locating(&[at]);
        let classes = catalog.at_address(at).unwrap_or_default();
        let inspections = classes.iter().filter_map(|found| inspector.inspect(found));
        inspections
            .map(|all| VtableUse { name: all.class.name.clone(), located: all.located.clone(), inspection: all })
            .collect()
    }

    /// The words outside a range that point into it: in variables, on stacks, and in used blocks.
    ///
    /// What owns an element points to `block_start` instead.
    fn referrers(&self, extent: Range<u64>, block_start: Option<u64>) -> Vec<u64> {
        let (process, blocks) = (self.process, &self.malloc.blocks);
        let unknown_heap = if blocks.is_empty() { self.regions.allocated(process) } else { Vec::new() };
        let heap = blocks.used().filter(|block| !self.malloc.lists.thread_caches.contains(&block.id));
        let heap = heap.map(|block| block.range()).chain(unknown_heap);
        let ranges = self.regions.static_data(process).chain(heap).chain(self.regions.live_stacks());
        let words = ranges.flat_map(|range| process.memory.words(range));
        let leads_here = |target: u64| extent.contains(&target) || block_start == Some(target);
        let pointing = words.filter(|(at, word)| leads_here(Memory::untagged(*word)) && !extent.contains(at));
        pointing.map(|(at, _)| at).filter(|at| !self.is_spare(*at)).collect()
    }

    /// Whether an address is in the unused part of a container's block, where old pointers stay.
    fn is_spare(&self, address: u64) -> bool {
        let Some(block) = self.malloc.blocks.around(address) else { return false };
        let content = self.traced.claims.on(block.id).map(|claim| self.traced.claims.content(claim, block.start));
        content.is_some_and(|content| {
            content.count < content.capacity
                && address >= content.first() + content.count * self.types[content.ty].stride()
        })
    }
}
