//! Reads DWARF as [`DebugInfo`]. A quick scan indexes names; entries are decoded on demand.

#![allow(non_upper_case_globals, reason = "patterns name DWARF's constants as the standard does")]

mod arrival;
mod class;
mod declarations;
mod detail;
mod die;
mod entities;
mod file;
mod forms;
mod index;
mod lambda;
mod line_headers;
mod linkage;
mod lookup;
mod makeup;
mod measure;
mod naming;
mod pipeline;
mod plan;
mod pod;
mod reader;
mod rust;
mod scan;
mod source;
mod split;
mod types;
mod unit;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use die::Die;
use file::{DwarfFile, UnitHalf};
use index::Index;
pub use split::SplitFinder;
use unit::{Offset, Unit};

use crate::definitions::{ClassId, ClassOutline, DebugInfo, TypeId};
use crate::diagnostics::{Diagnostics, lock};
use crate::error::{Damage, Parsed};
use crate::loader::DebugSections;

type Slice<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;
type Value<'a> = gimli::AttributeValue<Slice<'a>>;

/// Units are numbered in file order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DieId {
    pub unit: UnitId,
    offset: Offset,
}

impl DieId {
    fn packed(self) -> u64 {
        u64::from(self.unit.0) << 32 | u64::from(self.offset)
    }

    fn unpacked(number: u64) -> Self {
        Self { unit: UnitId((number >> 32) as u32), offset: number as Offset }
    }
}

impl From<DieId> for TypeId {
    fn from(id: DieId) -> Self {
        Self(id.packed())
    }
}

/// All the DWARF of one binary.
pub struct Dwarf {
    /// The files that it was opened from.
    paths: Vec<PathBuf>,
    /// The size of its units, inflated.
    size: usize,
    diagnostics: Diagnostics,
    index: Mutex<Index>,
    units: boxcar::Vec<Unit>,
    definitions: boxcar::Vec<ClassOutline>,
    by_name: Mutex<lookup::ByName>,
    typedefs: lookup::TypedefIndex,
    far_aliases: OnceLock<FxHashMap<DieId, DieId>>,
    methods: Mutex<FxHashMap<UnitId, Arc<linkage::MethodAddresses>>>,
}

impl Dwarf {
    pub fn new(
        files: Vec<DebugSections>,
        supplement: Option<DebugSections>,
        split: SplitFinder,
        diagnostics: &Diagnostics,
    ) -> Self {
        let supplement = supplement.map(|debug| DwarfFile::new(debug, UnitHalf::Plain, None));
        let open = |debug: DebugSections| {
            let has_plain_units = debug.sections.iter().any(|(name, _)| name == "info");
            DwarfFile::new(debug, if has_plain_units { UnitHalf::Plain } else { UnitHalf::Split }, supplement.clone())
        };
        let files: Vec<_> = supplement.iter().cloned().chain(files.into_iter().map(open)).collect();
        let parts: Vec<_> = files.iter().flat_map(DwarfFile::parts).collect();
        Self {
            paths: files.iter().filter(|file| !file.parts().is_empty()).map(|file| file.path.clone()).collect(),
            size: parts.iter().map(|part| part.data().len()).sum(),
            diagnostics: diagnostics.clone(),
            index: Mutex::new(Index::new(parts, split, rayon::current_num_threads())),
            units: boxcar::Vec::new(),
            definitions: boxcar::Vec::new(),
            by_name: Mutex::default(),
            typedefs: lookup::TypedefIndex::default(),
            far_aliases: OnceLock::new(),
            methods: Mutex::default(),
        }
    }

    /// Scans on until the index has an answer, or to the end.
    fn scan_until<T>(&self, answer: impl Fn(&Index) -> Option<T>) -> Option<T> {
        let mut index = lock(&self.index);
        loop {
            let found = answer(&index);
            if found.is_some() || !index.advance(self) {
                return found;
            }
        }
    }

    fn scan_all(&self) {
        self.scan_until(|_| None::<()>);
    }

    fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id.0 as usize]
    }

    fn type_die(&self, ty: TypeId) -> Parsed<Die<'_>> {
        self.die(DieId::unpacked(ty.0))
    }

    /// The unit that defines a class.
    fn home(&self, class: ClassId) -> UnitId {
        DieId::unpacked(self.outline(class).ty.0).unit
    }

    /// The file that holds a unit.
    fn unit_path(&self, id: UnitId) -> &Path {
        &self.unit(id).file().path
    }
}

impl From<gimli::Error> for Damage {
    fn from(error: gimli::Error) -> Self {
        Self(format!("bad DWARF: {error}"))
    }
}
