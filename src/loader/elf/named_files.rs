//! What each file given with `--debug-file` is to a binary.

use std::path::{Path, PathBuf};

use super::debug_files::{is_companion, verify_pair};
use super::dynamic::soname;
use super::file::Elf;
use super::libraries::LibrarySearch;
use crate::base::error::Result;
use crate::loader::{ImageKind, NamedFiles, SearchPaths};

pub fn sort(binary: &Elf, named: &[PathBuf], paths: &SearchPaths) -> Result<NamedFiles> {
    let mut sorted = NamedFiles::default();
    for path in named {
        let file = Elf::open(path)?;
        match verify_pair(binary, &file) {
            Ok(()) => sorted.debug_file = Some(path.clone()),
            Err(_) if is_companion(&file) => sorted.companions.push(path.clone()),
            Err(_) if is_for_types(binary, &file, paths) => sorted.type_files.push(path.clone()),
            Err(refusal) => return Err(refusal),
        }
    }
    Ok(sorted)
}

pub fn debug_files_of(binary: &Path, named: &[PathBuf]) -> Vec<PathBuf> {
    let binary = Elf::open(binary).ok();
    let may_serve = |path: &&PathBuf| match Elf::open(path) {
        Ok(file) => is_companion(&file) || binary.as_ref().is_some_and(|binary| verify_pair(binary, &file).is_ok()),
        // It stays, to be reported.
        Err(_) => true,
    };
    named.iter().filter(may_serve).cloned().collect()
}

/// Whether a file is not the binary's own debug file, but one of a library that it builds on.
fn is_for_types(binary: &Elf, file: &Elf, paths: &SearchPaths) -> bool {
    if file.machine != binary.machine || !file.has_dwarf() {
        return false;
    }
    let is_other_library = soname(file).is_some() && soname(file) != soname(binary);
    let is_extra_object = file.kind == ImageKind::Object && binary.has_dwarf();
    is_other_library || is_extra_object || pairs_with_a_library(binary, file, paths)
}

fn pairs_with_a_library(binary: &Elf, file: &Elf, paths: &SearchPaths) -> bool {
    let needed = LibrarySearch::new(paths).needed_by(binary, &mut |_| None).unwrap_or_default().into_iter();
    needed.filter_map(|needed| Elf::open(needed.path()?).ok()).any(|library| verify_pair(&library, file).is_ok())
}
