//! Finds the other half of a unit that `-gsplit-dwarf` left in a `.dwo` or `.dwp` file.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use super::pipeline::split_units;
use crate::base::diagnostics::Diagnostics;
use crate::debug::dwarf::file::{DwarfFile, FileKey, Part, UnitHalf};
use crate::debug::dwarf::unit::Unit;
use crate::loader::{DebugSections, SplitFiles};

pub struct SplitFinder {
    files: SplitFiles,
    next_key: Cell<u64>,
    /// Opened at the first skeleton.
    packages: Option<Vec<DwarfPackage>>,
}

struct DwarfPackage {
    file: Arc<DwarfFile>,
    is_queued: bool,
}

impl SplitFinder {
    pub fn new(files: SplitFiles, first_key: FileKey) -> Self {
        Self { files, next_key: first_key.0.into(), packages: None }
    }

    fn open(&self, debug: DebugSections) -> Arc<DwarfFile> {
        DwarfFile::new(FileKey(self.next_key.replace(self.next_key.get() + 1)), debug, UnitHalf::Split, None)
    }

    /// The sections still to be scanned for a skeleton's sake.
    pub fn parts_for(&mut self, skeleton: &Unit, id: u64, name: &str, diagnostics: &Diagnostics) -> Vec<Part> {
        self.in_package(id, diagnostics).unwrap_or_else(|| self.in_own_file(skeleton, id, name, diagnostics))
    }

    /// A package is scanned whole, for the first of its units that is asked for.
    fn in_package(&mut self, id: u64, diagnostics: &Diagnostics) -> Option<Vec<Part>> {
        if self.packages.is_none() {
            let package = |debug| DwarfPackage { file: self.open(debug), is_queued: false };
            self.packages = Some(self.files.packages(diagnostics).map(package).collect());
        }
        let package = self.packages.iter_mut().flatten().find(|package| package.file.packages(id))?;
        let was_queued = std::mem::replace(&mut package.is_queued, true);
        Some(if was_queued { Vec::new() } else { package.file.parts() })
    }

    fn in_own_file(&self, skeleton: &Unit, id: u64, name: &str, diagnostics: &Diagnostics) -> Vec<Part> {
        let mut problem = "is missing";
        for sections in self.files.for_unit(Path::new(&skeleton.facts.directory), Path::new(name), diagnostics) {
            let parts = self.open(sections).parts();
            if parts.iter().any(|part| holds(part, id)) {
                return parts;
            }
            problem = "is from another build";
        }
        let advice = "put the matching file or a .dwp beside the binary, or give its folder with --debug-dir";
        diagnostics.warn(self.files.binary(), format!("its split DWARF {name} {problem}; {advice}"));
        Vec::new()
    }
}

fn holds(part: &Part, id: u64) -> bool {
    let id_of = |(at, bytes): (usize, bytes::Bytes)| {
        let mut unit = Unit::parse(part, at, &bytes).ok().filter(|unit| unit.header.signature.is_none())?;
        unit.read_root(&bytes, &*part.file.abbreviations(unit.header.abbrev_offset).ok()?).ok()?;
        unit.facts.dwo_id
    };
    part.data().bytes().is_ok_and(|bytes| split_units(part, bytes).filter_map(id_of).any(|found| found == id))
}
