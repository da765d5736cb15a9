//! Finds the exports that moved into a library which the new side needs. An ELF client still binds to them there.

use std::path::{Path, PathBuf};

use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::base::prose::counted;
use crate::commands::side::Side;
use crate::gate::compare::{adopt_moved, unbound_exports};
use crate::loader::{LibrarySearch, Platform, real_path};
use crate::model::surface::{Surface, split_version};
use crate::program::{Options, read_linkage};

/// Adds them to `after` with their types, so that they are compared as if they had stayed.
pub fn follow_moved(new: &Side, before: &Surface, after: &mut Surface, diagnostics: &Diagnostics) -> Result<()> {
    if unbound_exports(before, after).is_empty() {
        return Ok(());
    }
    for path in own_libraries(new)? {
        let (missing, offered) = (unbound_exports(before, after), read_linkage(&path)?.exports);
        if !missing.iter().any(|key| offered.contains_key(split_version(key).0)) {
            continue;
        }
        let options = Options { headers: None, ..new.options().only_for(&path) };
        let adopted = adopt_moved(after, &Side::open(&path, &options, diagnostics)?.whole(), &missing);
        if adopted > 0 {
            let (symbols, library) = (counted(adopted, "symbol"), path.file_name().unwrap_or_default().display());
            diagnostics.hint(format!("{symbols} moved into {library}, which {} needs", new.path().display()));
        }
    }
    Ok(())
}

/// The needed libraries that belong to the side: those in its tree, or else in its folder. One that merely happens
/// to be installed here must not change the verdict.
fn own_libraries(side: &Side) -> Result<Vec<PathBuf>> {
    let own = side.binary().map(|binary| binary.program.own());
    let Some(own) = own.filter(|own| own.image.machine.platform == Platform::SystemV && own.input.is_loadable()) else {
        return Ok(Vec::new());
    };
    let folder = real_path(side.path()).parent().map(Path::to_owned).unwrap_or_default();
    let root = side.options().sysroot.as_deref().map_or(folder.clone(), real_path);
    let is_own = |path: &Path| real_path(path).starts_with(&root);

    let search = LibrarySearch::new(&side.options().search_paths());
    let needed = own.input.needed_libraries(&search, &mut |needed| {
        Some(folder.join(&needed.name)).filter(|beside| !needed.path().is_some_and(is_own) && beside.is_file())
    })?;
    Ok(needed.iter().filter_map(|needed| needed.path()).filter(|path| is_own(path)).map(Path::to_owned).collect())
}
