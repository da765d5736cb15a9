//! A file given to us, whatever its container. A further container is told by its magic here.

use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::companion::note_use;
use super::container::{Container, FileRole, FoundDwarf};
use super::debug::{DebugData, DebugSections};
use super::elf::{self, ElfInput, LibrarySearch};
use super::functions::FunctionRanges;
use super::image::Image;
use super::machine::{Machine, Platform};
use super::macho;
use super::map::map_file;
use super::pe::{self, PdbFile, Pe};
use super::search::{NamedFiles, Needed, SearchPaths};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::model::linkage::NeededVersion;
use crate::model::mirror::ElfOutline;
use crate::model::surface::Needs;

/// Those of the debug files named for several binaries that may serve this one.
pub fn debug_files_of(binary: &Path, named: &[PathBuf]) -> Vec<PathBuf> {
    match Input::open_single(binary) {
        Ok(input) if input.machine().platform != Platform::SystemV => {
            let slices: Vec<_> =
                [&input.container].into_iter().chain(input.further_slices.iter().map(|(_, slice)| slice)).collect();
            // One that is missing stays, to be reported.
            let may_serve = |path: &&PathBuf| slices.iter().any(|slice| slice.is_served_by(path)) || !path.exists();
            named.iter().filter(may_serve).cloned().collect()
        }
        _ => elf::debug_files_of(binary, named),
    }
}

/// The file that a path stands for: itself, or the one in a dSYM bundle.
pub fn binary_at(path: &Path) -> PathBuf {
    macho::file_in_bundle(path).unwrap_or_else(|| path.to_owned())
}

/// The part of a Mach-O file for one architecture.
#[derive(Clone)]
pub struct MachSlice {
    /// As `lipo` and `--arch` have it.
    pub name: String,
    pub machine: Machine,
}

impl MachSlice {
    pub fn is_named(&self, wanted: &str) -> bool {
        self.name == wanted.to_lowercase().replace("aarch64", "arm64").replace('-', "_")
    }
}

/// One linked file, or one or more objects that we link in memory.
pub struct Input {
    pub path: PathBuf,
    container: Box<dyn Container>,
    /// For Mach-O, the name of its architecture.
    slice_name: Option<String>,
    /// The others of a universal file, until [`Self::slice`] chooses.
    further_slices: Vec<(String, Box<dyn Container>)>,
}

impl Input {
    pub fn open(path: &Path, diagnostics: &Diagnostics) -> Result<Self> {
        Self::parse(path, map_file(&binary_at(path))?, diagnostics)
    }

    /// As [`Self::open`], but an archive is refused.
    pub fn open_single(path: &Path) -> Result<Self> {
        Self::single(path, map_file(path)?)
    }

    pub fn parse(path: &Path, bytes: Bytes, diagnostics: &Diagnostics) -> Result<Self> {
        if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") {
            return Ok(Self::of(path, ElfInput::archive(path, &bytes, diagnostics)?));
        }
        Self::single(path, bytes)
    }

    /// Object files for one machine, linked in memory under the given name.
    pub fn objects(name: &Path, paths: &[PathBuf]) -> Result<Self> {
        if let [only] = paths {
            return Self::open_single(only);
        }
        Ok(Self::of(name, ElfInput::objects(paths)?.ok_or_else(|| Error::file(name, "holds no object file"))?))
    }

    fn single(path: &Path, bytes: Bytes) -> Result<Self> {
        Ok(match () {
            () if pe::has_magic(&bytes) => Self::of(path, Pe::parse(path, bytes)?),
            () if pe::has_pdb_magic(&bytes) => Self::of(path, PdbFile::parse(path, bytes)?),
            () if macho::has_magic(&bytes) => {
                let (first, others) = macho::slices(path, &bytes)?;
                let further_slices =
                    others.into_iter().map(|slice| (slice.architecture_name(), Box::new(slice) as _)).collect();
                Self { slice_name: Some(first.architecture_name()), further_slices, ..Self::of(path, first) }
            }
            () => Self::of(path, ElfInput::single(path, bytes)?),
        })
    }

    fn of(path: &Path, container: impl Container + 'static) -> Self {
        Self { path: path.to_owned(), container: Box::new(container), slice_name: None, further_slices: Vec::new() }
    }

    /// The part for one architecture. A universal file needs one named, since its classes may differ on each.
    pub fn slice(mut self, wanted: Option<&str>) -> Result<Self> {
        let slices = self.slices();
        if slices.is_empty() {
            return Ok(self);
        }
        let names: Vec<_> = slices.iter().map(|slice| slice.name.as_str()).collect();
        let only = (slices.len() == 1).then_some(0);
        match wanted.map_or(only, |wanted| slices.iter().position(|slice| slice.is_named(wanted))) {
            Some(0) => {}
            Some(index) => self.container = self.further_slices.swap_remove(index - 1).1,
            None => {
                let cause =
                    wanted.map_or("is a universal file".to_owned(), |wanted| format!("has no slice for {wanted}"));
                return Err(Error::file(
                    &self.path,
                    format!("{cause}; choose with --arch {}", names.join(" or --arch ")),
                ));
            }
        }
        Ok(Self { slice_name: None, further_slices: Vec::new(), ..self })
    }

    /// The parts of a Mach-O file. Other files have none.
    pub fn slices(&self) -> Vec<MachSlice> {
        let first = self.slice_name.iter().map(|name| (name, &self.container));
        let all = first.chain(self.further_slices.iter().map(|(name, slice)| (name, slice)));
        all.map(|(name, slice)| MachSlice { name: name.clone(), machine: slice.machine() }).collect()
    }

    /// Whether it is one object file, and no archive of them.
    pub fn is_loose_object(&self) -> bool {
        self.is_object() && !self.container.is_archive()
    }

    pub fn machine(&self) -> Machine {
        self.container.machine()
    }

    /// Whether this is the debug half of a binary.
    pub fn is_debug_only(&self) -> bool {
        self.container.role() == FileRole::DebugFile
    }

    /// Whether it is the debug half of a binary, or a file that such halves refer to.
    pub(super) fn holds_only_debug_data(&self) -> bool {
        self.is_debug_only() || self.container.is_companion()
    }

    /// Whether it can be part of a process: it is linked, and has its code.
    pub fn is_loadable(&self) -> bool {
        matches!(self.container.role(), FileRole::Program | FileRole::Library)
    }

    pub fn is_object(&self) -> bool {
        self.container.role() == FileRole::Object
    }

    /// Whether it is run and not loaded.
    pub fn is_program(&self) -> bool {
        self.container.role() == FileRole::Program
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
    pub fn load(
        &self,
        named: &NamedFiles,
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
        read_debug: impl FnOnce(DebugData),
    ) -> Result<Image> {
        named.debug_file.iter().chain(&named.companions).for_each(|path| note_use(path, diagnostics));
        let mut read_debug = Some(read_debug);
        self.container.load(named, paths, diagnostics, &mut |dwarf| {
            if let Some(read) = read_debug.take() {
                read(self.with_split_files(dwarf, named, paths));
            }
        })
    }

    /// The PDB of this very build, if the binary follows Microsoft's ABI. A PDB is its own.
    pub fn pdb(&self, named: &NamedFiles, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<PdbFile> {
        self.container.pdb(named, paths, diagnostics)
    }

    /// The image as the dynamic linker sees it, without local symbols. This opens no other file.
    pub fn dynamic_image(&self) -> Result<Image> {
        self.container.dynamic_image()
    }

    /// The debug data of a linked file, without its image.
    pub fn debug_data(&self, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<DebugData> {
        Some(self.with_split_files(self.container.dwarf(paths, diagnostics)?, &NamedFiles::default(), paths))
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
        self.container.needed_libraries(search, substitute)
    }

    pub fn needed_versions(&self) -> Result<Vec<NeededVersion>> {
        self.container.needed_versions()
    }

    /// `None` unless it is an ELF library.
    pub fn needs(&self) -> Result<Option<Needs>> {
        self.container.needs()
    }

    /// The name by which programs ask for it.
    pub fn soname(&self) -> Option<String> {
        self.container.soname()
    }

    /// `None` unless it is a linked ELF file with section headers.
    pub fn elf_outline(&self) -> Option<ElfOutline> {
        let outline = self.container.elf_outline()?;
        Some(ElfOutline { function_lengths: self.function_ranges().extents().collect(), ..outline })
    }

    pub fn function_ranges(&self) -> FunctionRanges {
        self.container.function_ranges()
    }

    fn with_split_files(&self, dwarf: FoundDwarf, named: &NamedFiles, paths: &SearchPaths) -> DebugData {
        let split = SplitFiles { binary: self.path.clone(), paths: paths.clone(), named: named.companions.clone() };
        DebugData { files: dwarf.files, supplement: dwarf.supplement, split }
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
