//! Step 1: maps files, finds their companions, and resolves data words through relocations.

mod compressed;
pub mod debug_files;
mod debuginfod;
mod dynamic;
mod elf;
mod functions;
mod image;
pub mod libraries;
mod link;
mod machine;
mod map;
mod relocations;
mod symbols;

use std::path::{Path, PathBuf};

use bytes::Bytes;
use object::read::archive::ArchiveFile;

pub use compressed::{Buffer, SectionData};
pub use dynamic::Dynamic;
pub use elf::{Elf, ImageKind};
pub use functions::FunctionRanges;
pub use image::{Address, Image, Target, Word};
pub use link::DebugSections;
pub use machine::Machine;
pub use map::map_file;
pub use symbols::{Symbol, SymbolId, SymbolKind};

use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::names::printable;

/// Whether a file is a binary that we can read.
pub fn is_binary(path: &Path) -> bool {
    Elf::open(path).is_ok()
}

/// A file given to us: one linked ELF file, or one or more objects that we link in memory.
pub struct Input {
    pub path: PathBuf,
    first: Elf,
    further_members: Vec<Elf>,
}

impl Input {
    pub fn open(path: &Path, diagnostics: &Diagnostics) -> Result<Self> {
        Self::parse(path, map_file(path)?, diagnostics)
    }

    pub fn parse(path: &Path, bytes: Bytes, diagnostics: &Diagnostics) -> Result<Self> {
        let is_archive = bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n");
        let mut files = match is_archive {
            true => archive_members(path, &bytes, diagnostics)?,
            false => vec![Elf::parse(path, bytes)?],
        }
        .into_iter();
        let first = files.next().ok_or_else(|| Error::file(path, "the archive holds no object files"))?;
        Ok(Self { path: path.to_owned(), first, further_members: files.collect() })
    }

    /// The linked file, or the first object.
    pub fn elf(&self) -> &Elf {
        &self.first
    }

    /// Whether this is the debug half of a binary.
    pub fn is_debug_only(&self) -> bool {
        self.first.is_debug_only()
    }

    /// Whether it is run and not loaded. A few libraries, like the C library, can be run too.
    pub fn is_program(&self) -> bool {
        let is_library = || Dynamic::parse(&self.first).is_ok_and(|dynamic| dynamic.soname.is_some());
        self.first.kind == ImageKind::Fixed || self.first.segment(object::elf::PT_INTERP).is_some() && !is_library()
    }

    fn objects(&self) -> impl Iterator<Item = &Elf> {
        std::iter::once(&self.first).chain(&self.further_members)
    }
}

fn archive_members(path: &Path, bytes: &Bytes, diagnostics: &Diagnostics) -> Result<Vec<Elf>> {
    let damaged =
        |cause| Error::file(path, format!("the archive is cut short or damaged ({cause}); copy or build it again"));
    let (mut members, mut refusals) = (Vec::<Elf>::new(), Vec::new());
    for member in ArchiveFile::parse(&bytes[..]).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let name = printable(member.name());
        let elf = if member.is_thin() {
            let file = path.with_file_name(&*name);
            map_file(&file).and_then(|bytes| Elf::parse(&file, bytes))
        } else {
            let data = member.data(&bytes[..]).map_err(damaged)?;
            Elf::parse(Path::new(&format!("{}({name})", path.display())), bytes.slice_ref(data))
        };
        match elf {
            Ok(elf)
                if elf.kind == ImageKind::Object
                    && members.first().is_none_or(|first| first.machine == elf.machine) =>
            {
                members.push(elf)
            }
            Ok(elf) => refusals.push(Error::file(&elf.path, "not an object file for the archive's machine")),
            Err(error) => refusals.push(error),
        }
    }
    if members.is_empty() && !refusals.is_empty() {
        return Err(refusals.swap_remove(0));
    }
    for refusal in refusals {
        diagnostics.warn(path, format!("member skipped: {refusal}"));
    }
    Ok(members)
}
