//! The Mach-O container of macOS, with its dSYM bundles and debug maps.

mod debug_files;
mod debug_map;
mod file;
mod fixups;
mod image;
mod linked_code;
mod reexports;
mod symbols;

use std::path::{Path, PathBuf};

pub use debug_files::file_in_bundle;
use debug_files::{find_dsym, open_dsym_of};
use debug_map::debug_map;
use file::MachO;
pub use file::{has_magic, is_linked, is_of_32_bits, slices};

use super::container::{Container, FileRole, FoundDwarf, ReadDebug};
use super::{FunctionRanges, Image, Machine, NamedFiles, SearchPaths};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;

impl MachO {
    /// Whether a file is a library that this one may build on, and not a build of this one.
    fn takes_types_from(&self, path: &Path) -> bool {
        let is_other_library = |other: &Self| other.install_name.is_some() && other.install_name != self.install_name;
        Self::open_all(path)
            .is_ok_and(|all| all.iter().any(|other| other.machine == self.machine && is_other_library(other)))
    }

    fn dwarf_with(&self, dsym: Option<&Self>, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<FoundDwarf> {
        let files = match dsym.into_iter().chain([self]).find(|file| file.has_dwarf()) {
            Some(holder) => vec![holder.debug_sections(diagnostics)],
            None => debug_map(self, paths, diagnostics),
        };
        (!files.is_empty()).then(|| FoundDwarf::of(files))
    }
}

impl Container for MachO {
    fn machine(&self) -> Machine {
        self.machine
    }

    fn role(&self) -> FileRole {
        self.role
    }

    /// Its folder may be anywhere, as in `@rpath/libgeo.1.dylib`.
    fn soname(&self) -> Option<String> {
        Some(self.install_name.as_ref()?.rsplit('/').next()?.to_owned())
    }

    fn sort_named_files(&self, named: &[PathBuf], _: &SearchPaths) -> Result<NamedFiles> {
        let mut sorted = NamedFiles::default();
        for path in named {
            match open_dsym_of(self, path) {
                Ok(_) => sorted.debug_file = Some(path.clone()),
                Err(_) if self.takes_types_from(path) => sorted.type_files.push(path.clone()),
                Err(refusal) => return Err(refusal.into()),
            }
        }
        Ok(sorted)
    }

    fn is_served_by(&self, debug_file: &Path) -> bool {
        open_dsym_of(self, debug_file).is_ok()
    }

    fn load(
        &self,
        named: &NamedFiles,
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
        read_debug: ReadDebug,
    ) -> Result<Image> {
        let dsym = match &named.debug_file {
            Some(path) => Some(open_dsym_of(self, path)?),
            None => find_dsym(self, paths, diagnostics),
        };
        if let Some(dwarf) = self.dwarf_with(dsym.as_ref(), paths, diagnostics) {
            read_debug(dwarf);
        }
        let mut image =
            image::image(self, Some(dsym.as_ref().unwrap_or(self))).map_err(|damage| self.damaged(&damage))?;
        image.loading.install_name = self.install_name.clone();
        reexports::add_reexports(&mut image, self, paths);
        Ok(image)
    }

    fn dynamic_image(&self) -> Result<Image> {
        image::image(self, None).map_err(|damage| self.damaged(&damage))
    }

    fn dwarf(&self, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<FoundDwarf> {
        self.dwarf_with(find_dsym(self, paths, diagnostics).as_ref(), paths, diagnostics)
    }

    fn wanted_debug_file(&self) -> Option<String> {
        Some(format!("{}.dSYM", self.path.file_name()?.display())).filter(|_| self.role != FileRole::Object)
    }

    fn function_ranges(&self) -> FunctionRanges {
        symbols::function_ranges(self).unwrap_or_default()
    }
}
