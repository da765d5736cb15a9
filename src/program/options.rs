//! Where to look for the files that belong to a binary.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::headers::Headers;
use crate::loader::{IndexFolder, SearchPaths, debug_files_of};

/// Where to look for the files that belong to a binary.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folder that stands for `/` in the search for libraries and debug files.
    pub sysroot: Option<PathBuf>,
    /// The binary's debug file, its dwz or split DWARF files, and libraries to take types from.
    pub debug_files: Vec<PathBuf>,
    /// Folders to search like `/usr/lib/debug`.
    pub debug_dirs: Vec<PathBuf>,
    /// Whether to ask the servers in `DEBUGINFOD_URLS`.
    pub debuginfod: bool,
    /// The slice of a universal Mach-O file, such as `arm64`.
    pub arch: Option<String>,
    /// Read all of a large file's DWARF, even where a name is found early.
    pub(crate) full_scan: bool,
    /// Leave a base opaque if only a needed library defines it.
    pub(crate) ignore_libraries: bool,
    /// The names of the only classes that will be asked for. Then most of a large file need not stay in memory.
    pub(crate) few_classes: Option<Vec<String>>,
    /// The installed headers, whose types fill the gaps in the debug information.
    pub(crate) headers: Option<Arc<Headers>>,
    /// Where to keep the indexes of large files.
    pub(crate) index_folder: Option<IndexFolder>,
}

impl Options {
    pub(crate) fn keeping_indexes_in(self, folder: Option<PathBuf>) -> Self {
        Self { index_folder: folder.map(IndexFolder::new), ..self }
    }

    /// The options for one of several binaries: without the debug files of the others.
    pub(crate) fn only_for(&self, path: &Path) -> Self {
        Self { debug_files: debug_files_of(path, &self.debug_files), ..self.clone() }
    }

    pub(crate) fn check_folders(&self) -> Result<()> {
        match self.sysroot.iter().chain(&self.debug_dirs).find(|folder| !folder.is_dir()) {
            Some(folder) => {
                Err(Error::file(folder, "no such folder; check the path given to --sysroot or --debug-dir"))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn search_paths(&self) -> SearchPaths {
        SearchPaths {
            sysroot: self.sysroot.clone(),
            debug_dirs: self.debug_dirs.clone(),
            debuginfod: self.debuginfod,
            overlays: Vec::new(),
            index_folder: self.index_folder.clone(),
        }
    }
}
