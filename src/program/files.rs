//! The binaries that the arguments of `audit` stand for.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::loader::{Elf, ImageKind, Input, debug_files, map_file};

/// Each file once, however many links lead to it.
pub fn binaries(arguments: &[PathBuf], diagnostics: &Diagnostics) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in arguments {
        if !path.is_dir() {
            Input::open(path, diagnostics)?;
            files.push(path.clone());
            continue;
        }
        let found = under(path, diagnostics)?;
        if found.is_empty() {
            return Err(Error::file(
                path,
                "holds no ELF file that can be audited; name the folder of the built binaries",
            ));
        }
        files.extend(found);
    }
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(identity(file)));
    Ok(files)
}

pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The programs and shared libraries in a folder and below. Links to folders are not followed.
fn under(root: &Path, diagnostics: &Diagnostics) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        let unreadable = |cause| Error::file(&folder, format!("cannot be listed: {cause}"));
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (path, kind) = (entry.path(), entry.file_type().map_err(unreadable)?);
            if kind.is_dir() {
                folders.push(path);
            } else if path.is_file() {
                match is_linked_binary(&path) {
                    Ok(is_wanted) => files.extend(is_wanted.then_some((kind.is_symlink(), path))),
                    Err(error) => diagnostics.warn_of(&error),
                }
            }
        }
    }
    files.sort();
    Ok(files.into_iter().map(|(_, path)| path).collect())
}

fn is_linked_binary(path: &Path) -> Result<bool> {
    let bytes = map_file(path)?;
    if !bytes.starts_with(&object::elf::ELFMAG) {
        return Ok(false);
    }
    let elf = Elf::parse(path, bytes)?;
    Ok(elf.kind != ImageKind::Object && !elf.is_debug_only() && !debug_files::is_companion(&elf))
}
