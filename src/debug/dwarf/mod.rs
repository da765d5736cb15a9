//! Reads DWARF as [`DebugInfo`]. A quick scan indexes names; entries are decoded on demand.

#![allow(non_upper_case_globals, reason = "patterns name DWARF's constants as the standard does")]

mod decode;
mod detail;
mod die;
mod file;
mod line_headers;
mod lookup;
mod reader;
mod scan;
mod unit;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use decode::linkage;
pub use decode::promised::DeclaredMember;
use die::Die;
use file::{DwarfFile, FileKey, UnitHalf};
pub use scan::bodies::Retention;
use scan::index::Index;
use scan::split::SplitFinder;
use scan::{by_name, kept, pipeline, typedefs};
use unit::{Offset, Unit};

use crate::base::diagnostics::{Diagnostics, lock};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{ClassId, ClassOutline, DebugInfo, TypeId};
use crate::loader::{DebugData, DebugSections, IndexFile, IndexFolder};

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
    /// By their keys. Split units are in further ones.
    files: Vec<Arc<DwarfFile>>,
    /// Of those that have units.
    paths: Vec<PathBuf>,
    /// The size of its units, inflated.
    size: usize,
    diagnostics: Diagnostics,
    jobs: usize,
    index: Mutex<Index>,
    index_file: Option<IndexFile>,
    /// Held while many units are read, so that no other thread reads the same.
    bulk_load: Mutex<()>,
    units: boxcar::Vec<Unit>,
    definitions: boxcar::Vec<ClassOutline>,
    by_name: Mutex<by_name::ByName>,
    typedefs: typedefs::TypedefIndex,
    far_aliases: OnceLock<FxHashMap<DieId, DieId>>,
    methods: Mutex<FxHashMap<UnitId, Arc<linkage::MethodAddresses>>>,
}

impl Dwarf {
    pub fn new(
        data: DebugData,
        index_folder: Option<&IndexFolder>,
        retention: Retention,
        diagnostics: &Diagnostics,
    ) -> Self {
        let all: Vec<_> = data.supplement.iter().chain(&data.files).collect();
        let index_file = index_folder.filter(|_| deserves_index(&all)).and_then(|at| IndexFile::for_files(at, &all));
        let files = open_files(data.supplement, data.files);
        let kept = index_file.as_ref().and_then(|file| kept::restore(&file.read()?, &files)).unwrap_or_default();

        let parts: Vec<_> = files.iter().flat_map(DwarfFile::parts).collect();
        let (size, jobs) = (pipeline::size_of_parts(&parts), rayon::current_num_threads());
        let retention = if size > limits::LARGE_DEBUG_BYTES { retention } else { Retention::Keep };
        let kept_bytes = kept.iter().map(|unit| unit.header.extent().len()).sum();
        let split = SplitFinder::new(data.split, FileKey(files.len() as u64));
        let dwarf = Self {
            paths: files.iter().filter(|file| !file.parts().is_empty()).map(|file| file.path.clone()).collect(),
            files,
            size,
            diagnostics: diagnostics.clone(),
            jobs,
            index: Mutex::new(Index::new(parts, kept_bytes, split, retention, jobs)),
            index_file,
            bulk_load: Mutex::default(),
            units: boxcar::Vec::new(),
            definitions: boxcar::Vec::new(),
            by_name: Mutex::default(),
            typedefs: typedefs::TypedefIndex::default(),
            far_aliases: OnceLock::new(),
            methods: Mutex::default(),
        };
        lock(&dwarf.index).restore(&dwarf, kept);
        dwarf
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

    /// Of the units that are scanned so far.
    fn unit_ids(&self) -> impl DoubleEndedIterator<Item = UnitId> + use<> {
        (0..self.next_unit().0).map(UnitId)
    }

    fn next_unit(&self) -> UnitId {
        UnitId(self.units.count() as u32)
    }

    fn next_class(&self) -> ClassId {
        ClassId(self.definitions.count() as u32)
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

fn open_files(supplement: Option<DebugSections>, others: Vec<DebugSections>) -> Vec<Arc<DwarfFile>> {
    let supplement = supplement.map(|debug| DwarfFile::new(FileKey(0), debug, UnitHalf::Plain, None));
    let mut files = Vec::from_iter(supplement.clone());
    for debug in others {
        let has_plain_units = debug.sections.iter().any(|(name, _)| name == "info");
        let half = if has_plain_units { UnitHalf::Plain } else { UnitHalf::Split };
        files.push(DwarfFile::new(FileKey(files.len() as u64), debug, half, supplement.clone()));
    }
    files
}

/// An index pays only where a scan takes long.
fn deserves_index(files: &[&DebugSections]) -> bool {
    let sections = files.iter().flat_map(|file| &file.sections);
    let units: Vec<_> = sections.filter(|(name, _)| file::holds_units(name)).map(|(_, data)| data).collect();
    units.iter().map(|data| data.len()).sum::<usize>() > limits::LARGE_DEBUG_BYTES
}

impl From<gimli::Error> for Damage {
    fn from(error: gimli::Error) -> Self {
        Self(format!("bad DWARF: {error}"))
    }
}
