//! Which references of a process bind to a library that is known only by its surface.

use std::collections::BTreeSet;

use super::binding::bind;
use super::imports::definition_in;
use super::process::{FileIndex, Process, Processes};
use crate::model::linkage::Import;
use crate::model::surface::{Surface, join_version};

/// An import that the library satisfies.
pub struct Reference<'a> {
    /// The file that has it.
    pub file: FileIndex,
    pub import: &'a Import,
    /// The export, as the surface names it.
    pub key: &'a String,
    /// Whether a later file of the process defines it too, and would step in.
    pub has_other_source: bool,
}

/// A process in which one library is to be replaced.
pub struct Upgrade<'a> {
    all: &'a Processes,
    /// The other files, on each side of the library in the order of lookup.
    earlier: &'a [FileIndex],
    later: &'a [FileIndex],
    old: &'a Surface,
}

impl<'a> Upgrade<'a> {
    /// `None` if the process loads no library by any of these names. One that is not installed here counts as the last.
    pub fn of(all: &'a Processes, process: &'a Process, old: &'a Surface, names: &BTreeSet<&str>) -> Option<Self> {
        let needed = process.needed_names().filter(|name| names.contains(file_name(name))).min()?;
        let place =
            process.libraries.get(needed).and_then(|library| process.files.iter().position(|file| file == library));
        let (earlier, later) = match place {
            Some(place) => (&process.files[..place], &process.files[place + 1..]),
            None => (&process.files[..], &[][..]),
        };
        Some(Self { all, earlier, later, old })
    }

    pub fn references_of(&self, file: FileIndex) -> impl Iterator<Item = Reference<'a>> {
        self.all.files[file].linkage.imports.iter().filter_map(move |import| {
            let (key, _) = bind(self.old, &join_version(&import.name, import.version.as_deref()))?;
            let defines =
                |other: &FileIndex| *other != file && definition_in(&self.all.files[*other].linkage, import).is_some();
            let has_other_source = self.later.iter().any(defines);
            (!self.earlier.iter().any(defines)).then_some(Reference { file, import, key, has_other_source })
        })
    }
}

/// A library without a SONAME is needed by the path that the linker was given.
pub fn file_name(needed: &str) -> &str {
    needed.rsplit('/').next().unwrap_or(needed)
}
