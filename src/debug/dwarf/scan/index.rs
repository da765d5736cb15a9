//! Merges scanned units, in file order, into one index of classes. Lookups drive the scan.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::bodies::Retention;
use super::name_ref::NameRef;
use super::pass::{Scanned, ScannedClass};
use super::pipeline::{Pipeline, size_of_parts};
use super::split::SplitFinder;
use crate::base::error::Parsed;
use crate::debug::definitions::{ClassOutline, Compiler, DebugInfo};
use crate::debug::dwarf::decode::coroutine::{FRAME_STEM, coroutine_of};
use crate::debug::dwarf::file::{FileKey, Part};
use crate::debug::dwarf::unit::{Offset, Unit};
use crate::debug::dwarf::{ClassId, DieId, Dwarf, UnitId};
use crate::names::printable;

/// A unit's start, end and identity.
type UnitExtent = (usize, usize, UnitId);

pub struct Index {
    pipeline: Option<Pipeline>,
    pending: Vec<Part>,
    split: SplitFinder,
    retention: Retention,
    pub scanned_bytes: usize,
    /// How many of those the index on disk covers.
    pub kept_bytes: usize,
    total_bytes: usize,
    /// Nothing was damaged or sought in other files, so the units' summaries tell all that the scan did.
    pub is_repeatable: bool,
    by_fingerprint: FxHashMap<u64, ClassId>,
    skeletons: FxHashMap<u64, UnitId>,
    pub by_stem: FxHashMap<StemKey, Vec<ClassId>>,
    /// The classes of Rust, in order. `by_stem` leaves them out.
    pub rust_classes: Vec<(ClassId, StemKey)>,
    pub by_signature: FxHashMap<u64, DieId>,
    /// The units of each section, in order.
    pub by_section: FxHashMap<(FileKey, usize), Vec<UnitExtent>>,
    /// Those of the first units of C and of C++, for the shared units that name none.
    pub c_compiler: Option<Compiler>,
    pub cpp_compiler: Option<Compiler>,
}

/// A class definition that repeats no earlier one.
#[derive(Clone, Serialize, Deserialize)]
pub struct FirstDefinition {
    offset: Offset,
    fingerprint: Option<u64>,
    stem: StemKey,
    may_be_dynamic: bool,
    is_internal: bool,
    /// Its own name, and that of its scope.
    pub name_parts: [NameRef; 2],
}

impl FirstDefinition {
    fn new(found: &ScannedClass, name: &[u8]) -> Self {
        Self {
            offset: found.offset,
            fingerprint: found.fingerprint,
            stem: StemKey::of_stated(name),
            may_be_dynamic: found.may_be_dynamic,
            is_internal: found.is_internal || found.may_be_dynamic && has_internal_argument(name),
            name_parts: [found.name, found.scope_name],
        }
    }
}

/// A hash of a class's bare identifier. Names are compared in full afterwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StemKey(u64);

impl StemKey {
    pub fn of(stem: &str) -> Self {
        Self(FxBuildHasher.hash_one(stem))
    }

    /// From a name as an entry states it, with any template arguments.
    fn of_stated(name: &[u8]) -> Self {
        if coroutine_of(name).is_some() {
            return Self::of(FRAME_STEM);
        }
        Self::of(&printable(&name[..memchr::memchr(b'<', name).unwrap_or(name.len())]))
    }
}

impl Index {
    /// The units in the first `kept_bytes` are to be given to [`Self::restore`].
    pub fn new(parts: Vec<Part>, kept_bytes: usize, split: SplitFinder, retention: Retention, jobs: usize) -> Self {
        Self {
            total_bytes: size_of_parts(&parts),
            // Started at once, so that it overlaps the loading of symbols.
            pipeline: Some(Pipeline::start(parts, kept_bytes, jobs)),
            pending: Vec::new(),
            split,
            retention,
            scanned_bytes: kept_bytes,
            kept_bytes,
            is_repeatable: true,
            by_fingerprint: FxHashMap::default(),
            skeletons: FxHashMap::default(),
            by_stem: FxHashMap::default(),
            rust_classes: Vec::new(),
            by_signature: FxHashMap::default(),
            by_section: FxHashMap::default(),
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
                None => self.pipeline = Some(Pipeline::start(std::mem::take(&mut self.pending), 0, dwarf.jobs)),
            }
        };
        for scanned in batch.units {
            if let Err(damage) = scanned.and_then(|(unit, scanned)| self.merge(dwarf, unit, scanned)) {
                dwarf.diagnostics.warn(&batch.part.file.path, damage);
                self.is_repeatable = false;
            }
        }
        self.scanned_bytes += batch.bytes;
        dwarf.diagnostics.progress("reading debug information", self.scanned_bytes as u64, self.total_bytes as u64);
        true
    }

    fn merge(&mut self, dwarf: &Dwarf, mut unit: Unit, scanned: Scanned) -> Parsed<()> {
        let Scanned { mut body, notes, found } = scanned;
        (unit.notes, unit.first_class) = (notes, dwarf.next_class());
        self.join_split_halves(dwarf, &mut unit);

        // A class whose name is damaged is kept without one, and the damage is reported at the end.
        let mut outcome = Ok(());
        for found in &found {
            let class = self.repeated(dwarf, found).unwrap_or_else(|| {
                let name = found.name.read(&unit, &body.bytes).inspect_err(|damage| outcome = Err(damage.clone()));
                let definition = FirstDefinition::new(found, name.unwrap_or_default());
                let class = self.add_class(dwarf, &unit, &definition);
                unit.notes.definitions.push(definition);
                class
            });
            body.classes.push((found.offset, class));
        }
        if self.retention == Retention::Keep || !unit.part.data().is_seekable() || unit.file().is_split {
            unit.body = Ok(body).into();
        }
        self.add_unit(dwarf, unit);
        outcome
    }

    /// Takes in the units that an earlier run scanned.
    pub fn restore(&mut self, dwarf: &Dwarf, units: Vec<Unit>) {
        let count = units.iter().map(|unit| unit.notes.definitions.len()).sum();
        self.by_fingerprint.reserve(count);
        for mut unit in units {
            unit.first_class = dwarf.next_class();
            for definition in &unit.notes.definitions {
                self.add_class(dwarf, &unit, definition);
            }
            self.add_unit(dwarf, unit);
        }
    }

    fn add_unit(&mut self, dwarf: &Dwarf, unit: Unit) {
        let (id, extent) = (dwarf.next_unit(), unit.header.extent());
        if let Some((signature, offset)) = unit.header.signature {
            self.by_signature.entry(signature).or_insert(DieId { unit: id, offset });
        }
        self.by_section.entry(unit.part.key()).or_default().push((extent.start, extent.end, id));
        let first = if unit.facts.is_c() { &mut self.c_compiler } else { &mut self.cpp_compiler };
        *first = first.or(unit.facts.compiler.filter(|_| !unit.facts.is_foreign));
        dwarf.units.push(unit);
    }

    /// Ties a split unit to its skeleton, or queues the other half of a skeleton.
    fn join_split_halves(&mut self, dwarf: &Dwarf, unit: &mut Unit) {
        let Some(dwo_id) = unit.facts.dwo_id else { return };
        self.is_repeatable = false;
        if unit.file().is_split {
            unit.skeleton = self.skeletons.get(&dwo_id).copied();
        } else if let Some(name) = &unit.facts.dwo_name
            && self.skeletons.insert(dwo_id, dwarf.next_unit()).is_none()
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

    /// The class that [`Self::merge`] gave a definition.
    pub fn class_of(&self, unit: &Unit, found: &ScannedClass) -> Option<ClassId> {
        match unit.notes.definitions.binary_search_by_key(&found.offset, |definition| definition.offset) {
            Ok(position) => Some(ClassId(unit.first_class.0 + position as u32)),
            Err(_) => self.by_fingerprint.get(&found.fingerprint?).copied(),
        }
    }

    /// Of the unit that is to be added next.
    fn add_class(&mut self, dwarf: &Dwarf, unit: &Unit, definition: &FirstDefinition) -> ClassId {
        let FirstDefinition { offset, fingerprint, stem, may_be_dynamic, is_internal, .. } = *definition;
        let ty = DieId { unit: dwarf.next_unit(), offset }.into();
        let class = ClassId(dwarf.definitions.push(ClassOutline { ty, may_be_dynamic, is_internal }) as u32);
        if let Some(fingerprint) = fingerprint {
            self.by_fingerprint.entry(fingerprint).or_insert(class);
        }
        match unit.is_rust() {
            true => self.rust_classes.push((class, stem)),
            false => self.by_stem.entry(stem).or_default().push(class),
        }
        class
    }
}

/// As in `Box<(anonymous namespace)::A>` or `Box<f()::Local>`. The scan does not follow template arguments.
fn has_internal_argument(name: &[u8]) -> bool {
    ["anonymous", ")::"].iter().any(|text| memchr::memmem::find(name, text.as_bytes()).is_some())
}
