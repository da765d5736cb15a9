//! The PE container of Windows, as Microsoft's tools and MinGW write it, and the PDB beside it.

mod debug_files;
mod file;
mod image;
mod linkage;
mod pdb;
mod platform;
mod pseudo;
mod symbols;
mod unwind;

use std::path::{Path, PathBuf};

use debug_files::{debug_link, debug_sections, open_debug_file_of, separate_debug_file};
pub use file::Pe;
pub use pdb::{PdbFile, has_pdb_magic};
use pdb::{find_pdb, open_pdb_of};

use super::container::{Container, FileRole, FoundDwarf, ReadDebug};
use super::machine::{Machine, Platform};
use super::{FunctionRanges, Image, ImageKind, NamedFiles, SearchPaths};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;

/// Other files start with `MZ` too, so this follows the first header to the second.
pub fn has_magic(bytes: &[u8]) -> bool {
    object::read::pe::optional_header_magic(bytes).is_ok()
}

impl Pe {
    /// Whether a file is a DLL that this one may build on, and not a build of this one.
    fn takes_types_from(&self, path: &Path) -> bool {
        let Ok(other) = Self::open(path) else { return false };
        other.machine == self.machine
            && other.has_dwarf()
            && other.soname().is_some()
            && other.soname() != self.soname()
    }

    fn dwarf_in(&self, holder: &Self, diagnostics: &Diagnostics) -> FoundDwarf {
        FoundDwarf::of(vec![debug_sections(&holder.path, self.machine, &holder.sections, diagnostics)])
    }

    fn verify(&self, debug_file: &Path) -> Result<()> {
        match self.machine.platform {
            Platform::Msvc => _ = open_pdb_of(self, debug_file)?,
            _ => _ = open_debug_file_of(self, debug_file)?,
        }
        Ok(())
    }
}

impl Container for Pe {
    fn machine(&self) -> Machine {
        self.machine
    }

    fn role(&self) -> FileRole {
        match () {
            () if self.is_debug_only() => FileRole::DebugFile,
            () if self.is_dll => FileRole::Library,
            () => FileRole::Program,
        }
    }

    fn sort_named_files(&self, named: &[PathBuf], _: &SearchPaths) -> Result<NamedFiles> {
        let mut sorted = NamedFiles::default();
        for path in named {
            match self.verify(path) {
                Ok(()) => sorted.debug_file = Some(path.clone()),
                Err(_) if self.takes_types_from(path) => sorted.type_files.push(path.clone()),
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(sorted)
    }

    fn soname(&self) -> Option<String> {
        linkage::exports(self, &self.tables().ok()?).ok()?.library
    }

    fn is_served_by(&self, debug_file: &Path) -> bool {
        self.verify(debug_file).is_ok()
    }

    fn load(
        &self,
        named: &NamedFiles,
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
        read_debug: ReadDebug,
    ) -> Result<Image> {
        if self.machine.platform == Platform::Msvc {
            return image::linked_image(self, &[self]);
        }
        let separate = match &named.debug_file {
            Some(path) => Some(Self::open(path)?),
            None => separate_debug_file(self, paths, diagnostics),
        };
        let files: Vec<_> = separate.iter().chain([self]).collect();
        match files.iter().find(|file| file.has_dwarf()) {
            Some(holder) => read_debug(self.dwarf_in(holder, diagnostics)),
            None if self.pdb.as_ref().is_some_and(|link| link.file_name().is_some()) => diagnostics.hint(format!(
                "{} has a PDB, which is not read for MinGW's ABI: build with -g and without -gcodeview",
                self.path.display()
            )),
            None => {}
        }
        image::linked_image(self, &files)
    }

    fn dynamic_image(&self) -> Result<Image> {
        image::linked_image(self, &[])
    }

    fn dwarf(&self, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<FoundDwarf> {
        let separate = separate_debug_file(self, paths, diagnostics);
        Some(self.dwarf_in(separate.iter().chain([self]).find(|file| file.has_dwarf())?, diagnostics))
    }

    fn function_ranges(&self) -> FunctionRanges {
        unwind::function_ranges(self)
    }

    fn wanted_debug_file(&self) -> Option<String> {
        match self.machine.platform {
            Platform::Msvc => self.pdb.as_ref()?.file_name().map(str::to_owned),
            _ => Some(debug_link(self)?.name.display().to_string()),
        }
    }

    fn pdb(&self, named: &NamedFiles, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<PdbFile> {
        match &named.debug_file {
            _ if self.machine.platform != Platform::Msvc => None,
            Some(path) => open_pdb_of(self, path).map_err(|refusal| diagnostics.warn_of(&refusal.into())).ok(),
            None => find_pdb(self, paths, diagnostics),
        }
    }
}

impl Container for PdbFile {
    fn machine(&self) -> Machine {
        self.machine
    }

    fn role(&self) -> FileRole {
        FileRole::DebugFile
    }

    fn load(&self, _: &NamedFiles, _: &SearchPaths, _: &Diagnostics, _: ReadDebug) -> Result<Image> {
        self.dynamic_image()
    }

    fn dynamic_image(&self) -> Result<Image> {
        Ok(Image::empty(self.machine, ImageKind::Movable))
    }

    fn pdb(&self, _: &NamedFiles, _: &SearchPaths, _: &Diagnostics) -> Option<PdbFile> {
        Some(self.clone())
    }
}
