//! Step 2: recovers classes from DWARF. A quick scan indexes names; entries are decoded on demand.

#![allow(non_upper_case_globals, reason = "patterns name DWARF's constants as the standard does")]

mod class;
mod die;
mod file;
mod index;
mod line_headers;
mod linkage;
mod lookup;
mod naming;
mod pipeline;
mod plan;
mod pod;
mod scan;
mod source;
mod split;
mod types;
mod unit;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

pub use die::Die;
use file::DwarfFile;
use index::Index;
pub use pod::way_of_taking;
pub use split::SplitFinder;
use unit::{Offset, Unit};

use crate::diagnostics::{Diagnostics, lock};
use crate::loader::DebugSections;

type Slice<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;
pub type Value<'a> = gimli::AttributeValue<Slice<'a>>;

/// Units are numbered in file order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DieId {
    pub unit: UnitId,
    offset: Offset,
}

/// Distinct class definitions are numbered in file order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(u32);

/// The first of the definitions that the scan found alike.
pub struct Definition {
    pub die: DieId,
    pub may_be_dynamic: bool,
    /// A class of this name in another unit may be another class.
    pub is_internal: bool,
}

/// All the DWARF of one binary.
pub struct Dwarf {
    /// The files that it was opened from.
    pub paths: Vec<PathBuf>,
    /// The size of its units, inflated.
    pub size: usize,
    diagnostics: Diagnostics,
    index: Mutex<Index>,
    units: boxcar::Vec<Unit>,
    definitions: boxcar::Vec<Definition>,
    by_name: Mutex<lookup::ByName>,
    far_aliases: OnceLock<FxHashMap<DieId, DieId>>,
}

impl Dwarf {
    pub fn new(
        files: Vec<DebugSections>,
        supplement: Option<DebugSections>,
        split: SplitFinder,
        diagnostics: &Diagnostics,
    ) -> Self {
        let supplement = supplement.map(|debug| DwarfFile::new(debug, false, None));
        let open = |debug: DebugSections| {
            let only_split = !debug.sections.iter().any(|(name, _)| name == "info");
            DwarfFile::new(debug, only_split, supplement.clone())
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
            far_aliases: OnceLock::new(),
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

    pub fn scan_all(&self) {
        self.scan_until(|_| None::<()>);
    }

    /// Every distinct definition.
    pub fn classes(&self) -> impl Iterator<Item = ClassId> + use<> {
        self.scan_all();
        (0..self.definitions.count() as u32).map(ClassId)
    }

    pub fn definition(&self, class: ClassId) -> &Definition {
        &self.definitions[class.0 as usize]
    }

    fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id.0 as usize]
    }

    /// The source file that a unit was compiled from; empty for a unit that several share.
    pub fn unit_name(&self, id: UnitId) -> &str {
        &self.unit(id).facts.name
    }

    /// The source file whose unit defines a class, or words for a unit that several share.
    pub fn unit_using(&self, class: ClassId) -> String {
        let unit = self.definition(class).die.unit;
        match self.unit_name(unit) {
            "" => format!("the shared unit at {:#x}", self.unit(unit).start),
            name => name.to_owned(),
        }
    }

    /// The file that holds a unit.
    pub fn unit_path(&self, id: UnitId) -> &Path {
        &self.unit(id).file().path
    }
}
