//! The binaries that the arguments of `audit` stand for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::loader::{Input, is_linked_binary, real_path};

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
    files.retain(|file| seen.insert(real_path(file)));
    Ok(files)
}

/// The programs and shared libraries in a folder and below. Links to folders are not followed.
/// Links to files come last, so that a file is known by its own name.
fn under(root: &Path, diagnostics: &Diagnostics) -> Result<Vec<PathBuf>> {
    let (mut files, mut links) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(root).min_depth(1).sort_by_file_name() {
        let entry = entry.map_err(|error| unlistable(root, &error))?;
        if !entry.path().is_file() {
            continue;
        }
        match is_linked_binary(entry.path()) {
            Ok(true) if entry.path_is_symlink() => links.push(entry.into_path()),
            Ok(true) => files.push(entry.into_path()),
            Ok(false) => {}
            Err(error) => diagnostics.warn_of(&error),
        }
    }
    files.extend(links);
    Ok(files)
}

fn unlistable(root: &Path, error: &walkdir::Error) -> Error {
    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
    Error::file(error.path().unwrap_or(root), format!("cannot be listed: {cause}"))
}
