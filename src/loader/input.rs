//! A file given to us, whatever its container. A further container is told by its magic here.

use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::debug::{DebugData, DebugSections};
use super::elf::{self, ElfInput, LibrarySearch};
use super::functions::FunctionRanges;
use super::image::{Image, ImageKind};
use super::machine::Machine;
use super::map::map_file;
use super::search::{NamedFiles, Needed, SearchPaths};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::model::linkage::NeededVersion;

/// Whether a file is a binary that we can read.
pub fn is_binary(path: &Path) -> bool {
    Input::open_single(path).is_ok()
}

/// Opens a file that was met in a folder, if it is a binary with code. A damaged one is an error.
pub fn open_if_binary(path: &Path, diagnostics: &Diagnostics) -> Result<Option<Input>> {
    let bytes = map_file(path)?;
    let is_static_library = path.extension().is_some_and(|extension| extension == "a") && elf::holds_objects(&bytes);
    if !elf::is_code(&bytes) && !is_static_library {
        return Ok(None);
    }
    let input = Input::parse(path, bytes, diagnostics)?;
    Ok((!input.is_debug_only() && !input.container.is_companion()).then_some(input))
}

/// Those of the debug files named for several binaries that may serve this one.
pub fn debug_files_of(binary: &Path, named: &[PathBuf]) -> Vec<PathBuf> {
    elf::debug_files_of(binary, named)
}

/// One linked file, or one or more objects that we link in memory.
pub struct Input {
    pub path: PathBuf,
    container: ElfInput,
}

impl Input {
    pub fn open(path: &Path, diagnostics: &Diagnostics) -> Result<Self> {
        Self::parse(path, map_file(path)?, diagnostics)
    }

    /// As [`Self::open`], but an archive is refused.
    pub fn open_single(path: &Path) -> Result<Self> {
        Self::single(path, map_file(path)?)
    }

    pub fn parse(path: &Path, bytes: Bytes, diagnostics: &Diagnostics) -> Result<Self> {
        if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") {
            return Ok(Self { path: path.to_owned(), container: ElfInput::archive(path, &bytes, diagnostics)? });
        }
        Self::single(path, bytes)
    }

    /// Object files for one machine, linked in memory under the given name.
    pub fn objects(name: &Path, paths: &[PathBuf]) -> Result<Self> {
        let container = ElfInput::objects(paths)?.ok_or_else(|| Error::file(name, "holds no object file"))?;
        Ok(Self { path: name.to_owned(), container })
    }

    /// Whether it is one object file, and no archive of them.
    pub fn is_loose_object(&self) -> bool {
        self.is_object() && self.container.first.path == self.path
    }

    fn single(path: &Path, bytes: Bytes) -> Result<Self> {
        Ok(Self { path: path.to_owned(), container: ElfInput::single(path, bytes)? })
    }

    pub fn machine(&self) -> Machine {
        self.container.first.machine
    }

    /// Whether this is the debug half of a binary.
    pub fn is_debug_only(&self) -> bool {
        self.container.first.is_debug_only()
    }

    /// Whether it can be part of a process: it is linked, and has its code.
    pub fn is_loadable(&self) -> bool {
        self.container.first.kind != ImageKind::Object && !self.is_debug_only()
    }

    pub fn is_object(&self) -> bool {
        self.container.first.kind == ImageKind::Object
    }

    /// Whether it is run and not loaded.
    pub fn is_program(&self) -> bool {
        self.container.is_program()
    }

    /// Whether the bytes of its data are there, and we can read its relocations.
    pub fn has_readable_data(&self) -> bool {
        !self.is_debug_only() && self.machine().is_supported()
    }

    /// Sorts the debug files that the user named by what each is to this binary.
    pub fn sort_named_files(&self, named: &[PathBuf], paths: &SearchPaths) -> Result<NamedFiles> {
        self.container.sort_named_files(named, paths)
    }

    /// Finds all its companions, and gives the image with every symbol that they have.
    ///
    /// `read_debug` gets the debug data as early as can be, so that its work overlaps that on the symbols.
    pub fn load<D>(
        &self,
        named: &NamedFiles,
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
        read_debug: impl FnOnce(DebugData) -> Option<D>,
    ) -> Result<(Image, Option<D>)> {
        self.container.load(self.split_files(named, paths), named, paths, diagnostics, read_debug)
    }

    /// The image as the dynamic linker sees it, without local symbols. This opens no other file.
    pub fn dynamic_image(&self) -> Result<Image> {
        self.container.dynamic_image()
    }

    /// The debug data of a linked file, without its image.
    pub fn debug_data(&self, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<DebugData> {
        self.container.debug_data(self.split_files(&NamedFiles::default(), paths), paths, diagnostics)
    }

    /// What its separate debug file is known by, to tell a user who lacks it.
    pub fn wanted_debug_file(&self) -> Option<String> {
        self.container.wanted_debug_file()
    }

    /// Every library that would be loaded with it, in the order of symbol lookup. Our own environment is not the
    /// binary's, so `substitute` does the work of `LD_LIBRARY_PATH`: it may name a file in place of the one found.
    pub fn needed_libraries(
        &self,
        search: &LibrarySearch,
        substitute: &mut dyn FnMut(&Needed) -> Option<PathBuf>,
    ) -> Result<Vec<Needed>> {
        search.needed_by(&self.container.first, substitute)
    }

    pub fn needed_versions(&self) -> Result<Vec<NeededVersion>> {
        self.container.needed_versions()
    }

    /// The name by which programs ask for it.
    pub fn soname(&self) -> Option<String> {
        self.container.soname()
    }

    pub fn function_ranges(&self) -> FunctionRanges {
        elf::function_ranges(&self.container.first)
    }

    fn split_files(&self, named: &NamedFiles, paths: &SearchPaths) -> SplitFiles {
        SplitFiles { binary: self.path.clone(), paths: paths.clone(), named: named.companions.clone() }
    }
}

/// The files that may hold what `-gsplit-dwarf` kept out of a binary. Only its DWARF names them.
pub struct SplitFiles {
    binary: PathBuf,
    paths: SearchPaths,
    named: Vec<PathBuf>,
}

impl SplitFiles {
    pub fn binary(&self) -> &Path {
        &self.binary
    }

    /// Those that may be a package of all split units.
    pub fn packages(&self, diagnostics: &Diagnostics) -> impl Iterator<Item = DebugSections> {
        let candidates = self.named.iter().cloned().chain(self.paths.dwp_candidates(&self.binary));
        candidates.filter_map(|path| elf::open_debug_sections(&path, diagnostics))
    }

    /// Those that may be one unit's `.dwo` file, each opened when it is reached.
    pub fn for_unit(
        &self,
        build_dir: &Path,
        name: &Path,
        diagnostics: &Diagnostics,
    ) -> impl Iterator<Item = DebugSections> {
        let nearby = self.paths.dwo_candidates(&self.binary, build_dir, name);
        nearby
            .into_iter()
            .chain(self.named.iter().cloned())
            .filter_map(|path| elf::open_debug_sections(&path, diagnostics))
    }
}
