//! Merges scanned units, in file order, into one index of classes. Lookups drive the scan.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::file::{FileKey, Part};
use super::pipeline::Pipeline;
use super::scan::{Scanned, ScannedClass};
use super::split::SplitFinder;
use super::unit::Unit;
use super::{ClassId, DieId, Dwarf, UnitId};
use crate::definitions::{ClassOutline, Compiler, DebugInfo};
use crate::error::Parsed;
use crate::names::printable;

/// A unit's start, end and identity.
type UnitExtent = (usize, usize, UnitId);

pub struct Index {
    pipeline: Option<Pipeline>,
    pending: Vec<Part>,
    split: SplitFinder,
    jobs: usize,
    scanned_bytes: u64,
    total_bytes: u64,
    by_fingerprint: FxHashMap<u64, ClassId>,
    skeletons: FxHashMap<u64, UnitId>,
    pub by_stem: FxHashMap<StemKey, Vec<ClassId>>,
    /// The classes of Rust, in order. `by_stem` leaves them out.
    pub rust_classes: Vec<(ClassId, StemKey)>,
    pub by_signature: FxHashMap<u64, DieId>,
    /// The units of each section, in order.
    pub by_section: FxHashMap<(FileKey, usize), Vec<UnitExtent>>,
    pub far_typedefs: Vec<DieId>,
    /// Those of the first units of C and of C++, for the shared units that name none.
    pub c_compiler: Option<Compiler>,
    pub cpp_compiler: Option<Compiler>,
}

/// A hash of a class's bare identifier. Names are compared in full afterwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct StemKey(u64);

impl StemKey {
    pub fn of(stem: &str) -> Self {
        Self(FxBuildHasher.hash_one(stem))
    }

    /// From a name as an entry states it, with any template arguments.
    fn of_stated(name: &[u8]) -> Self {
        Self::of(&printable(&name[..memchr::memchr(b'<', name).unwrap_or(name.len())]))
    }
}

impl Index {
    pub fn new(parts: Vec<Part>, split: SplitFinder, jobs: usize) -> Self {
        let total_bytes = size_of_parts(&parts);
        Self {
            // Started at once, so that it overlaps the loading of symbols.
            pipeline: Some(Pipeline::start(parts, jobs)),
            pending: Vec::new(),
            split,
            jobs,
            scanned_bytes: 0,
            total_bytes,
            by_fingerprint: FxHashMap::default(),
            skeletons: FxHashMap::default(),
            by_stem: FxHashMap::default(),
            rust_classes: Vec::new(),
            by_signature: FxHashMap::default(),
            by_section: FxHashMap::default(),
            far_typedefs: Vec::new(),
            c_compiler: None,
            cpp_compiler: None,
        }
    }

    /// Takes in some more units, and says whether there were any.
    pub fn advance(&mut self, dwarf: &Dwarf) -> bool {
        let batch = loop {
            match self.pipeline.as_mut().and_then(Pipeline::next) {
                Some(batch) => break batch,
                None if self.pending.is_empty() => {
                    self.pipeline = None;
                    return false;
                }
                None => self.pipeline = Some(Pipeline::start(std::mem::take(&mut self.pending), self.jobs)),
            }
        };
        for scanned in batch.units {
            if let Err(damage) = scanned.and_then(|scanned| self.merge(dwarf, scanned)) {
                dwarf.diagnostics.warn(&batch.part.file.path, damage);
            }
        }
        self.scanned_bytes += batch.bytes as u64;
        dwarf.diagnostics.progress("reading debug information", self.scanned_bytes, self.total_bytes);
        true
    }

    fn merge(&mut self, dwarf: &Dwarf, scanned: Scanned) -> Parsed<()> {
        let Scanned { mut unit, found, far_typedefs } = scanned;
        let id = UnitId(dwarf.units.count() as u32);
        self.join_split_halves(dwarf, &mut unit, id);

        // A class whose name is damaged is kept without one, and the damage is reported at the end.
        let mut outcome = Ok(());
        let mut classes = Vec::with_capacity(found.len());
        for found in &found {
            let class = self.repeated(dwarf, found).unwrap_or_else(|| {
                let name = found.name.read(&unit).inspect_err(|damage| outcome = Err(damage.clone()));
                let name = name.unwrap_or_default();
                let (class, stem) = (self.add_class(dwarf, id, found, name), StemKey::of_stated(name));
                match unit.is_rust() {
                    true => self.rust_classes.push((class, stem)),
                    false => self.by_stem.entry(stem).or_default().push(class),
                }
                class
            });
            classes.push((found.offset, class));
        }
        unit.classes = classes;

        if let Some((signature, offset)) = unit.signature {
            self.by_signature.entry(signature).or_insert(DieId { unit: id, offset });
        }
        let section = self.by_section.entry((unit.file().key, unit.part.section)).or_default();
        section.push((unit.start, unit.start + unit.bytes.len(), id));
        self.far_typedefs.extend(far_typedefs.into_iter().map(|offset| DieId { unit: id, offset }));
        let first = if unit.facts.is_c() { &mut self.c_compiler } else { &mut self.cpp_compiler };
        *first = first.or(unit.facts.compiler.filter(|_| !unit.facts.is_foreign));
        dwarf.units.push(unit);
        outcome
    }

    /// Ties a split unit to its skeleton, or queues the other half of a skeleton.
    fn join_split_halves(&mut self, dwarf: &Dwarf, unit: &mut Unit, id: UnitId) {
        let Some(dwo_id) = unit.facts.dwo_id else { return };
        if unit.file().is_split {
            unit.skeleton = self.skeletons.get(&dwo_id).copied();
        } else if let Some(name) = &unit.facts.dwo_name
            && self.skeletons.insert(dwo_id, id).is_none()
        {
            let parts = self.split.parts_for(unit, dwo_id, name, &dwarf.diagnostics);
            self.total_bytes += size_of_parts(&parts);
            self.pending.extend(parts);
        }
    }

    /// The earlier definition that this one repeats.
    fn repeated(&self, dwarf: &Dwarf, found: &ScannedClass) -> Option<ClassId> {
        let known = *self.by_fingerprint.get(&found.fingerprint?)?;
        // Each unit has a vtable of its own for an internal class, however alike they are.
        let has_own_vtable = found.may_be_dynamic && dwarf.outline(known).is_internal;
        (!has_own_vtable).then_some(known)
    }

    fn add_class(&mut self, dwarf: &Dwarf, unit: UnitId, found: &ScannedClass, name: &[u8]) -> ClassId {
        let outline = ClassOutline {
            ty: DieId { unit, offset: found.offset }.into(),
            may_be_dynamic: found.may_be_dynamic,
            is_internal: found.is_internal || found.may_be_dynamic && has_internal_argument(name),
        };
        let class = ClassId(dwarf.definitions.push(outline) as u32);
        self.by_fingerprint.extend(found.fingerprint.map(|key| (key, class)));
        class
    }
}

/// As in `Box<(anonymous namespace)::A>` or `Box<f()::Local>`. The scan does not follow template arguments.
fn has_internal_argument(name: &[u8]) -> bool {
    ["anonymous", ")::"].iter().any(|text| memchr::memmem::find(name, text.as_bytes()).is_some())
}

fn size_of_parts(parts: &[Part]) -> u64 {
    parts.iter().map(|part| part.data().len() as u64).sum()
}
