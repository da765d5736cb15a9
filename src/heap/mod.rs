//! The live objects of a process: what fills its heap, and what is at an address.
//!
//! `malloc/` tells which blocks are used, `types/` what a pointer leads to, and `trace/` puts a type on each block.

mod address;
mod binaries;
mod census;
mod malloc;
mod regions;
mod trace;
mod types;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};

pub use binaries::OpenBinaries;
use census::counted_parts;
use malloc::MallocHeap;
use regions::Regions;
use trace::{Claim, TracedHeap, Trust};
use types::{Allocation, TypeRef, TypeTable};

use crate::base::diagnostics::Diagnostics;
use crate::base::prose::counted;
use crate::classes::{Inspector, Views};
use crate::loader::ProcessImage;
use crate::model::Inspection;
use crate::model::heap::{Census, HeapObject};

pub struct HeapAnalysis<'p> {
    process: &'p ProcessImage,
    malloc: MallocHeap,
    regions: Regions,
    types: TypeTable<'p>,
    traced: TracedHeap,
}

/// One live object, before its values are read.
pub struct ObjectHandle {
    address: u64,
    ty: TypeRef,
    trust: Trust,
}

impl<'p> HeapAnalysis<'p> {
    pub fn new(binaries: &'p OpenBinaries<'p>) -> Self {
        let (process, mut types) = (binaries.process, TypeTable::new(binaries));
        let (malloc, regions) = (MallocHeap::read(process), Regions::read(&mut types));
        let traced = trace::trace(&malloc.blocks, &regions, &mut types);
        Self { process, malloc, regions, types, traced }
    }

    /// Says what damage or missing evidence has cost.
    pub fn report_gaps(&self, census: &Census, diagnostics: &Diagnostics) {
        let (damage, warn) = (&census.damage, |cause: String| diagnostics.warn(&self.process.path, cause));
        if damage.hidden_bytes > 0 {
            let cause = if damage.lost_bytes > 0 { "missing or corrupt" } else { "corrupt" };
            warn(format!("{cause} block sizes hide {} of the heap", counted(damage.hidden_bytes, "byte")));
        }
        if damage.broken_lists > 0 {
            let lists = counted(damage.broken_lists, "list");
            warn(format!(
                "malloc has {lists} of free blocks that is corrupt or circular; blocks that look freed count as free"
            ));
        }
        if self.malloc.lacks_main_arena {
            warn("malloc's main arena is missing or corrupt; blocks that look freed count as free".into());
        }
        if damage.broken_containers > 0 {
            warn(format!("{} could not be followed to the end", counted(damage.broken_containers, "container")));
        }
        if self.traced.is_cut_short {
            warn("following its pointers went past the limit on work, so the counts are too low".into());
        }
        if self.process.binaries.is_empty() {
            warn("holds the header of no binary, so no class is known; set bit 4 of /proc/PID/coredump_filter".into());
        }

        let programs = self.types.binaries.all().filter(|(_, catalog)| catalog.program.own().input.is_program());
        programs.for_each(|(_, catalog)| catalog.program.hint_at_missing_evidence());
    }

    /// The loose claims that are neither variables nor on a stack.
    fn loose_in_heap(&self) -> impl Iterator<Item = (Allocation, Claim)> {
        let is_in_heap =
            |start| self.malloc.blocks.around(start).is_some() || self.regions.is_allocated(self.process, start);
        let in_heap = self.traced.loose.iter().filter(move |(start, _)| is_in_heap(*start));
        in_heap.map(|&(start, claim)| (self.traced.claims.content(claim, start), claim))
    }

    fn contents(&self) -> impl Iterator<Item = (Allocation, Claim)> {
        let claims = &self.traced.claims;
        let whole = self.malloc.blocks.used().filter_map(|block| Some((block.start, claims.on(block.id)?)));
        whole.map(|(start, claim)| (claims.content(claim, start), claim)).chain(self.loose_in_heap())
    }

    /// The objects that the census has under these names, by address.
    pub fn objects_named(&self, names: &FxHashSet<&str>) -> Vec<ObjectHandle> {
        let (mut objects, mut wanted_parts) = (Vec::new(), FxHashMap::default());
        for (content, claim) in self.contents() {
            let parts: &Vec<_> = wanted_parts.entry(content.ty).or_insert_with(|| {
                counted_parts(&self.types, content.ty)
                    .into_iter()
                    .filter(|part| names.contains(&*self.types[part.ty].name))
                    .collect()
            });
            for part in parts {
                let elements =
                    (0..content.count).map(|index| content.first() + index * self.types[content.ty].stride());
                let each = |element: u64| {
                    (0..part.count).map(move |index| element + part.offset + index * self.types[part.ty].stride())
                };
                objects.extend(elements.flat_map(each).map(|address| ObjectHandle {
                    address,
                    ty: part.ty,
                    trust: claim.trust(),
                }));
            }
        }
        objects.sort_by_key(|object| object.address);
        objects
    }

    pub fn read_object(&mut self, handle: &ObjectHandle) -> HeapObject {
        self.object(handle.address, handle.ty, handle.trust)
    }

    /// The layouts of the classes in the census, in the order of their names.
    pub fn layouts(&self) -> Vec<Inspection> {
        let elements: FxHashSet<_> = self.contents().map(|(content, _)| content.ty).collect();
        let mut counted: Vec<_> =
            elements.into_iter().flat_map(|ty| counted_parts(&self.types, ty)).map(|part| part.ty).collect();
        counted.sort_by_key(|ty| (&self.types[*ty].name, self.types[*ty].size, *ty));
        counted.dedup_by_key(|ty| self.types[*ty].name.clone());
        let views = Views { reorder: true, ..Views::default() };
        let classes = counted.into_iter().filter_map(|ty| self.types.class(ty));
        classes.filter_map(|(catalog, found)| Inspector::new(catalog, views).inspect(&found)).collect()
    }
}
