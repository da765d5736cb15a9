//! The libraries whose exports a dylib offers as its own, by `LC_REEXPORT_DYLIB`.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::file::MachO;
use super::symbols::exports;
use crate::base::limits;
use crate::loader::search::real_path;
use crate::loader::{Image, SearchPaths};

/// Notes each library that is re-exported, at any depth, and the exports of those that can be read.
pub fn add_reexports(image: &mut Image, file: &MachO, paths: &SearchPaths) {
    let listed = |by: &MachO| Vec::from_iter(by.reexports.iter().map(|name| (by.path.clone(), name.clone())));
    let mut open = VecDeque::from(listed(file));
    while let Some((lister, name)) = open.pop_front() {
        if image.loading.reexports.contains_key(&name) {
            continue;
        }
        let is_it = |slice: &MachO| slice.machine == file.machine && slice.install_name.as_ref() == Some(&name);
        let may_follow = image.loading.reexports.len() < limits::LIBRARIES;
        let places = places(&lister, &name, paths).into_iter().filter(|_| may_follow);
        let library = places.flat_map(|path| MachO::open_all(&path).unwrap_or_default()).find(is_it);
        let symbols = library.as_ref().and_then(|library| exports(library).ok());

        image.loading.reexports.insert(name, symbols.is_some());
        image.reexported.extend(symbols.into_iter().flatten());
        open.extend(library.iter().flat_map(listed));
    }
}

/// `@rpath` is the program's to define, so the copy that was shipped with the dylib is looked for near it.
fn places(lister: &Path, install_name: &str, paths: &SearchPaths) -> Vec<PathBuf> {
    let (lister, name) = (real_path(lister), Path::new(install_name));
    let beside = lister.with_file_name(name.file_name().unwrap_or_default());
    match install_name.strip_prefix('@').and_then(|relative| relative.split_once('/')) {
        // A framework's binary lies three folders below the one that holds its siblings.
        Some((_, relative)) => lister.ancestors().skip(1).take(4).map(|at| at.join(relative)).chain([beside]).collect(),
        None => vec![beside, paths.rooted(name)],
    }
}
