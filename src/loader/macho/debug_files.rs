//! The dSYM bundle that holds the DWARF of a linked file.

use std::fs;
use std::path::{Path, PathBuf};

use super::file::MachO;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Error;
use crate::loader::companion::{CompanionRefusal, OpenedCompanion, first_fitting};
use crate::loader::container::FileRole;
use crate::loader::search::{SearchPaths, real_path};

const INSIDE_BUNDLE: &str = "Contents/Resources/DWARF";

/// `None` unless the path is a dSYM bundle.
pub fn file_in_bundle(bundle: &Path) -> Option<PathBuf> {
    let files = fs::read_dir(bundle.join(INSIDE_BUNDLE)).ok()?.flatten();
    // The Finder leaves its own hidden files in a folder.
    files.filter(|file| !file.file_name().as_encoded_bytes().starts_with(b".")).map(|file| file.path()).min()
}

/// Opens a dSYM, and refuses that of another build, whose addresses and layouts would be wrong.
pub fn open_dsym_of(binary: &MachO, path: &Path) -> OpenedCompanion<MachO> {
    if path.is_dir() && file_in_bundle(path).is_none() {
        return Err(Error::file(path, format!("has no file in {INSIDE_BUNDLE}; copy it again, or run dsymutil")).into());
    }
    let matching = MachO::open_all(path)?.into_iter().find(|slice| slice.uuid.is_some() && slice.uuid == binary.uuid);
    let binary = binary.path.display();
    let cause = format!("is the dSYM of another build than {binary}: their UUIDs differ; get the matching one");
    matching.ok_or_else(|| CompanionRefusal::Unfit(Error::file(path, cause)))
}

/// It is named after the file, or after the framework or application that the file lies in.
pub fn find_dsym(binary: &MachO, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<MachO> {
    if binary.role == FileRole::Object || binary.has_dwarf() {
        return None;
    }
    let real = real_path(&binary.path);
    let is_bundle = |folder: &&Path| folder.extension().is_some_and(|kind| kind == "framework" || kind == "app");
    let owners = [&*binary.path, &real].into_iter().chain(real.ancestors().filter(is_bundle));

    let mut candidates = Vec::new();
    for owner in owners {
        let mut name = owner.file_name()?.to_owned();
        name.push(".dSYM");
        candidates.push(owner.with_file_name(&name));
        candidates.extend(paths.debug_dirs.iter().map(|dir| dir.join(&name)));
    }
    let files: Vec<_> = candidates.into_iter().map(|bundle| file_in_bundle(&bundle).unwrap_or(bundle)).collect();
    first_fitting(&files, |path| open_dsym_of(binary, path), diagnostics)
}
