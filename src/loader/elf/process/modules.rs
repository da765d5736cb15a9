//! Finds the binaries in a process by their ELF headers, which a core keeps with their build IDs.

use std::ops::Range;
use std::path::PathBuf;

use object::read::elf::{NoteIterator, ProgramHeader};
use object::{Endianness, elf};

use super::ProcessImage;
use super::core_file::program_headers;
use crate::loader::Memory;
use crate::loader::elf::file::Header64;
use crate::names::printable;

const LITTLE: Endianness = Endianness::Little;
/// What the kernel adds to the path of a file that was removed or replaced.
const DELETED: &str = " (deleted)";

/// The program, or one of its libraries.
pub struct LoadedBinary {
    pub range: Range<u64>,
    /// What its link-time addresses have been moved by.
    pub bias: u64,
    /// Its variables.
    pub writable: Vec<Range<u64>>,
    /// On the machine that ran it.
    pub(super) path: Option<PathBuf>,
    pub(super) is_deleted: bool,
    pub(super) build_id: Option<Vec<u8>>,
    pub(super) dynamic: Option<u64>,
    pub(super) tls_image: Option<TlsImage>,
    /// Its entry in each thread's vector of thread-local blocks.
    pub(super) tls_number: Option<u64>,
}

/// The first values of a binary's thread-local variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TlsImage {
    pub address: u64,
    pub stored_size: u64,
    pub size: u64,
}

impl LoadedBinary {
    /// Its file's name, for a message.
    pub fn name(&self) -> String {
        match self.path.as_deref().and_then(|path| path.file_name()) {
            Some(name) => printable(name.as_encoded_bytes()).into_owned(),
            None => format!("the binary at {:#x}", self.range.start),
        }
    }

    /// Whether it belongs to the C runtime, whose variables lead to the allocator's own records and to no C++ object.
    pub fn is_c_runtime(&self) -> bool {
        const NAMES: [&str; 8] = ["libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "ld", "libunwind"];
        let name = self.name();
        let stem = name.split(['.', '-']).next().unwrap_or_default();
        NAMES.contains(&stem) && name.contains(".so")
    }
}

pub fn find(process: &ProcessImage) -> Vec<LoadedBinary> {
    let mut binaries = Vec::<LoadedBinary>::new();
    for mapping in process.memory.mappings() {
        let is_within_last = binaries.last().is_some_and(|last| last.range.contains(&mapping.start));
        if !is_within_last && mapping.saved.starts_with(&elf::ELFMAG) {
            binaries.extend(binary_at(process, mapping.start));
        }
    }
    binaries
}

fn binary_at(process: &ProcessImage, start: u64) -> Option<LoadedBinary> {
    let memory = &process.memory;
    let segments = program_headers(memory.bytes_in(start..start + process.page_size)).ok()?;
    let of_kind = |kind| segments.iter().filter(move |segment| segment.p_type(LITTLE) == kind);
    let bias = start.wrapping_sub(of_kind(elf::PT_LOAD).next()?.p_vaddr(LITTLE) & !(process.page_size - 1));
    let place = |segment: &elf::ProgramHeader64<Endianness>| {
        let start = Memory::untagged(segment.p_vaddr(LITTLE).wrapping_add(bias));
        start..start + Memory::untagged(segment.p_memsz(LITTLE))
    };
    let is_writable = |segment: &&elf::ProgramHeader64<Endianness>| segment.p_flags(LITTLE).0 & elf::PF_W.0 != 0;
    let writable: Vec<_> = of_kind(elf::PT_LOAD).filter(is_writable).map(place).collect();

    // A linker or a debugger maps binaries as plain data, and then their variables are not where the headers say.
    let variables = writable.last().filter(|range| start < range.start && range.start < range.end)?;
    let has_variables = memory.mapping_at(variables.end - 1).is_some_and(|mapping| mapping.is_writable);
    let file = process.file_at(start);
    if !has_variables || process.file_at(writable[0].start) != file {
        return None;
    }

    let path = file.map(|path| path.to_string_lossy());
    let tls_image = |segment| TlsImage {
        address: place(segment).start,
        stored_size: segment.p_filesz(LITTLE),
        size: segment.p_memsz(LITTLE),
    };
    Some(LoadedBinary {
        range: start..variables.end,
        bias,
        is_deleted: path.as_ref().is_some_and(|path| path.ends_with(DELETED)),
        path: path.map(|path| path.trim_end_matches(DELETED).into()),
        build_id: of_kind(elf::PT_NOTE)
            .find_map(|notes| build_id(memory.bytes_in(place(notes)), notes.p_align(LITTLE))),
        dynamic: of_kind(elf::PT_DYNAMIC).next().map(|segment| place(segment).start),
        tls_image: of_kind(elf::PT_TLS).next().map(tls_image),
        tls_number: None,
        writable,
    })
}

fn build_id(notes: &[u8], align: u64) -> Option<Vec<u8>> {
    let mut notes = NoteIterator::<Header64>::new(LITTLE, align, notes).ok()?.map_while(Result::ok);
    let note = notes.find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(LITTLE) == elf::NT_GNU_BUILD_ID)?;
    Some(note.desc().to_vec())
}
