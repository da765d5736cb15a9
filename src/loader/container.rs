//! What every container answers.

use std::path::{Path, PathBuf};

use super::elf::LibrarySearch;
use super::pe::PdbFile;
use super::search::Needed;
use super::{DebugSections, FunctionRanges, Image, Machine, NamedFiles, SearchPaths};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::model::linkage::NeededVersion;
use crate::model::mirror::ElfOutline;
use crate::model::surface::Needs;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    Object,
    Program,
    Library,
    /// The debug half of a binary, without its code and data.
    DebugFile,
}

/// The DWARF of one binary.
pub struct FoundDwarf {
    /// One for a linked file, and one for each object.
    pub files: Vec<DebugSections>,
    pub supplement: Option<DebugSections>,
}

impl FoundDwarf {
    pub fn of(files: Vec<DebugSections>) -> Self {
        Self { files, supplement: None }
    }
}

pub type Substitute<'a> = &'a mut dyn FnMut(&Needed) -> Option<PathBuf>;

/// Called at most once, as early as can be.
pub type ReadDebug<'a> = &'a mut dyn FnMut(FoundDwarf);

/// [`super::Input`] documents each of these. The defaults are for a container that has no such thing.
pub trait Container: Send + Sync {
    fn machine(&self) -> Machine;

    fn role(&self) -> FileRole;

    /// Whether it only holds debug information that other debug files refer to.
    fn is_companion(&self) -> bool {
        false
    }

    fn sort_named_files(&self, named: &[PathBuf], _: &SearchPaths) -> Result<NamedFiles> {
        Ok(NamedFiles { type_files: named.to_vec(), ..NamedFiles::default() })
    }

    /// Whether a file is this binary's own debug file.
    fn is_served_by(&self, _debug_file: &Path) -> bool {
        false
    }

    fn load(
        &self,
        named: &NamedFiles,
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
        read_debug: ReadDebug,
    ) -> Result<Image>;

    fn dynamic_image(&self) -> Result<Image>;

    fn dwarf(&self, _: &SearchPaths, _: &Diagnostics) -> Option<FoundDwarf> {
        None
    }

    fn pdb(&self, _: &NamedFiles, _: &SearchPaths, _: &Diagnostics) -> Option<PdbFile> {
        None
    }

    fn wanted_debug_file(&self) -> Option<String> {
        None
    }

    fn needed_libraries(&self, _: &LibrarySearch, _: Substitute) -> Result<Vec<Needed>> {
        Ok(Vec::new())
    }

    fn needed_versions(&self) -> Result<Vec<NeededVersion>> {
        Ok(Vec::new())
    }

    fn needs(&self) -> Result<Option<Needs>> {
        Ok(None)
    }

    fn soname(&self) -> Option<String> {
        None
    }

    fn is_archive(&self) -> bool {
        false
    }

    fn elf_outline(&self) -> Option<ElfOutline> {
        None
    }

    fn function_ranges(&self) -> FunctionRanges {
        FunctionRanges::default()
    }
}
