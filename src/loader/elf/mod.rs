//! The ELF container, and where a system that uses it keeps libraries and debug files.

mod android;
mod archive;
mod debug_files;
mod debug_sections;
mod debuginfod;
mod dynamic;
mod file;
mod image;
mod libraries;
mod link;
mod machine;
mod named_files;
mod outline;
mod process;
mod relocations;
mod symbols;
mod system_folders;
mod unwind;

use std::path::{Path, PathBuf};

pub use archive::holds_objects;
use bytes::Bytes;
use debug_sections::debug_sections;
pub use debug_sections::open_debug_sections;
use dynamic::{Dynamic, soname};
use file::Elf;
pub use libraries::LibrarySearch;
pub use named_files::debug_files_of;
pub use outline::is_own_debug_file;
pub use process::{LoadedBinary, ProcessImage, thread_local_symbols};

use super::container::{Container, FileRole, FoundDwarf, ReadDebug, Substitute};
use super::{FunctionRanges, Image, ImageKind, Machine, NamedFiles, Needed, SearchPaths};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::prose::hex;
use crate::model::linkage::NeededVersion;
use crate::model::mirror::ElfOutline;
use crate::model::surface::Needs;

/// Whether it starts as code does. A core dump or bytecode for LTO is ELF too, but says nothing of an ABI.
pub fn is_code(bytes: &[u8]) -> bool {
    const TYPE_AT: usize = 16;
    let is_core = matches!(bytes.get(TYPE_AT..), Some([4, 0, ..] | [0, 4, ..]));
    let is_object = matches!(bytes.get(TYPE_AT..), Some([1, 0, ..] | [0, 1, ..]));
    bytes.starts_with(&object::elf::ELFMAG) && !is_core && !(is_object && file::has_slim_lto_mark(bytes))
}

/// One ELF file, or the objects of an archive.
pub struct ElfInput {
    /// The linked file, or the first object.
    first: Elf,
    further_members: Vec<Elf>,
    is_archive: bool,
}

impl ElfInput {
    pub fn single(path: &Path, bytes: Bytes) -> Result<Self> {
        Ok(Self { first: Elf::parse(path, bytes)?, further_members: Vec::new(), is_archive: false })
    }

    pub fn archive(path: &Path, bytes: &Bytes, diagnostics: &Diagnostics) -> Result<Self> {
        let mut members = archive::archive_members(path, bytes, diagnostics)?.into_iter();
        let first = members.next().ok_or_else(|| Error::file(path, "the archive holds no object files"))?;
        Ok(Self { first, further_members: members.collect(), is_archive: true })
    }

    /// Loose objects, as if an archive held them.
    pub fn objects(paths: &[PathBuf]) -> Result<Option<Self>> {
        let mut objects = paths.iter().map(|path| Elf::open(path)).collect::<Result<Vec<_>>>()?.into_iter();
        Ok(objects.next().map(|first| Self { first, further_members: objects.collect(), is_archive: true }))
    }

    /// A few libraries, like the C library, can be run too, and so name an interpreter.
    fn is_program(&self) -> bool {
        let has_interpreter = self.first.segment(object::elf::PT_INTERP).is_some();
        self.first.kind == ImageKind::Fixed || has_interpreter && soname(&self.first).is_none()
    }

    /// The DWARF of the separate debug file or else of the binary, with its dwz file.
    fn dwarf_in(
        &self,
        separate: Option<&Elf>,
        companions: &[PathBuf],
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
    ) -> Option<FoundDwarf> {
        let holder = separate.into_iter().chain([&self.first]).find(|file| file.has_dwarf())?;
        let supplement = debug_files::supplement(holder, companions, paths, diagnostics);
        let supplement = supplement.map(|file| debug_sections(&file, diagnostics));
        Some(FoundDwarf { files: vec![debug_sections(holder, diagnostics)], supplement })
    }
}

impl Container for ElfInput {
    fn machine(&self) -> Machine {
        self.first.machine
    }

    fn role(&self) -> FileRole {
        match () {
            () if self.first.kind == ImageKind::Object => FileRole::Object,
            () if self.first.is_debug_only() => FileRole::DebugFile,
            () if self.is_program() => FileRole::Program,
            () => FileRole::Library,
        }
    }

    fn is_archive(&self) -> bool {
        self.is_archive
    }

    fn is_companion(&self) -> bool {
        debug_files::is_companion(&self.first)
    }

    fn soname(&self) -> Option<String> {
        soname(&self.first)
    }

    fn needed_versions(&self) -> Result<Vec<NeededVersion>> {
        let versions = Dynamic::parse(&self.first).and_then(|dynamic| dynamic.needed_versions(&self.first));
        versions.map_err(|damage| self.first.damaged(&damage))
    }

    fn needs(&self) -> Result<Option<Needs>> {
        if self.role() != FileRole::Library {
            return Ok(None);
        }
        let libraries = Dynamic::parse(&self.first).map_err(|damage| self.first.damaged(&damage))?.needed;
        let mut needs: Needs = libraries.into_iter().map(|library| (library, Default::default())).collect();
        for NeededVersion { library, name } in self.needed_versions()? {
            needs.entry(library).or_default().insert(name);
        }
        Ok(Some(needs))
    }

    fn needed_libraries(&self, search: &LibrarySearch, substitute: Substitute) -> Result<Vec<Needed>> {
        search.needed_by(&self.first, substitute)
    }

    fn sort_named_files(&self, named: &[PathBuf], paths: &SearchPaths) -> Result<NamedFiles> {
        named_files::sort(&self.first, named, paths)
    }

    fn load(
        &self,
        named: &NamedFiles,
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
        read_debug: ReadDebug,
    ) -> Result<Image> {
        let binary = &self.first;
        if binary.kind == ImageKind::Object {
            let objects: Vec<_> = std::iter::once(binary).chain(&self.further_members).collect();
            let (image, files) = link::link(binary.machine, &objects, diagnostics)?;
            read_debug(FoundDwarf::of(files));
            return Ok(image);
        }

        let separate = match &named.debug_file {
            Some(path) => Some(Elf::open(path)?),
            None => debug_files::separate_debug_file(binary, paths, diagnostics),
        };
        if let Some(dwarf) = self.dwarf_in(separate.as_ref(), &named.companions, paths, diagnostics) {
            read_debug(dwarf);
        }

        let mini = if separate.is_none() { debug_files::mini_debug_info(binary, diagnostics) } else { None };
        let symbol_files: Vec<_> = separate.iter().chain([binary]).chain(&mini).collect();
        image::linked_image(binary, &symbol_files)
    }

    fn dynamic_image(&self) -> Result<Image> {
        image::linked_image(&self.first, &[])
    }

    fn dwarf(&self, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<FoundDwarf> {
        let separate = debug_files::separate_debug_file(&self.first, paths, diagnostics);
        self.dwarf_in(separate.as_ref(), &[], paths, diagnostics)
    }

    fn wanted_debug_file(&self) -> Option<String> {
        let by_name = debug_files::debug_link(&self.first).map(|link| link.name.display().to_string());
        by_name.or_else(|| Some(format!("build ID {}", hex(self.first.build_id.as_deref()?))))
    }

    fn elf_outline(&self) -> Option<ElfOutline> {
        outline::outline(&self.first)
    }

    fn function_ranges(&self) -> FunctionRanges {
        unwind::function_ranges(&self.first)
    }
}
