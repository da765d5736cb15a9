//! Finds the other half of a unit that `-gsplit-dwarf` left in a `.dwo` or `.dwp` file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{DwarfFile, Part};
use super::pipeline::split_units;
use super::unit::Unit;
use crate::diagnostics::Diagnostics;
use crate::loader::debug_files::SearchPaths;
use crate::loader::{DebugSections, Elf};

pub struct SplitFinder {
    binary: PathBuf,
    paths: SearchPaths,
    /// The files that the user named.
    given: Vec<PathBuf>,
    /// Each package, and whether it is queued already.
    packages: Option<Vec<(Arc<DwarfFile>, bool)>>,
}

impl SplitFinder {
    pub fn new(binary: &Path, paths: &SearchPaths, given: &[PathBuf]) -> Self {
        Self { binary: binary.to_owned(), paths: paths.clone(), given: given.to_vec(), packages: None }
    }

    /// The sections still to be scanned for a skeleton's sake.
    pub fn parts_for(&mut self, skeleton: &Unit, id: u64, name: &str, diagnostics: &Diagnostics) -> Vec<Part> {
        let open =
            |path: &PathBuf| Some(DwarfFile::new(DebugSections::of(&Elf::open(path).ok()?, diagnostics), true, None));
        let packages = self.packages.get_or_insert_with(|| {
            let candidates = [self.given.clone(), self.paths.dwp_candidates(&self.binary)].concat();
            candidates.iter().filter_map(open).map(|package| (package, false)).collect()
        });
        if let Some((package, is_queued)) = packages.iter_mut().find(|(package, _)| package.packages(id)) {
            return if std::mem::replace(is_queued, true) { Vec::new() } else { package.parts() };
        }
        let nearby = self.paths.dwo_candidates(&self.binary, Path::new(&skeleton.facts.directory), Path::new(name));
        let mut files = nearby.iter().chain(&self.given).filter_map(open).peekable();
        let problem = if files.peek().is_some() { "is from another build" } else { "is missing" };
        files.map(|file| file.parts()).find(|parts| parts.iter().any(|part| holds(part, id))).unwrap_or_else(|| {
            let advice = "put the matching file or a .dwp beside the binary, or give its folder with --debug-dir";
            diagnostics.warn(&self.binary, format!("its split DWARF {name} {problem}; {advice}"));
            Vec::new()
        })
    }
}

fn holds(part: &Part, id: u64) -> bool {
    let id_of = |(at, bytes)| {
        let mut unit = Unit::parse(part, at, bytes).ok().filter(|unit| unit.signature.is_none())?;
        unit.read_root(&*part.file.abbreviations(unit.abbrev_offset).ok()?).ok()?;
        unit.facts.dwo_id
    };
    part.data().bytes().is_ok_and(|bytes| split_units(part, bytes).filter_map(id_of).any(|found| found == id))
}
