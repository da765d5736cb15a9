//! Reads an ELF core dump, as the kernel and gdb's `gcore` write it.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader};
use object::{Endianness, elf};

use super::{MappedFile, ProcessImage, ThreadState};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Parsed, Result};
use crate::loader::elf::file::Header64;
use crate::loader::elf::machine::machine;
use crate::loader::{Architecture, Mapping, Memory, word_at};

const LITTLE: Endianness = Endianness::Little;

/// Offsets in Linux's `struct elf_prstatus`, and the places of registers in its `pr_reg`.
const THREAD_ID_AT: u64 = 32;
const REGISTERS_AT: u64 = 112;
const X86_64_RSP: u64 = 19;
const X86_64_FS_BASE: u64 = 21;
const AARCH64_SP: u64 = 31;

const AT_PAGESZ: u64 = 6;
pub const USUAL_PAGE_SIZE: u64 = 4096;

pub fn read(path: &Path, bytes: &Bytes, diagnostics: &Diagnostics) -> Result<ProcessImage> {
    let architecture = architecture(bytes).map_err(|refusal| Error::file(path, refusal))?;
    let segments = program_headers(bytes).map_err(|damage| {
        Error::file(path, format!("the core's headers are cut off or damaged ({damage}); copy or dump it again"))
    })?;

    let mut notes = CoreNotes { architecture, page_size: USUAL_PAGE_SIZE, threads: Vec::new(), files: Vec::new() };
    if let Some(segment) = segments.iter().find(|segment| segment.p_type(LITTLE) == elf::PT_NOTE) {
        let stored = stored_range(segment, bytes);
        let is_cut = (stored.len() as u64) < segment.p_filesz(LITTLE);
        if notes.read(&bytes[stored]).is_err() || is_cut {
            let cause = "the core's notes are cut off or damaged, so threads and the paths of binaries may be missing";
            diagnostics.warn(path, cause);
        }
    }

    let (mappings, lost_bytes) = mappings(segments, bytes);
    if lost_bytes > 0 {
        let advice = "check `ulimit -c` and the room on the disk";
        diagnostics.warn(path, format!("the core is cut off, and lacks {lost_bytes} bytes of memory; {advice}"));
    }
    Ok(ProcessImage {
        path: path.to_owned(),
        architecture,
        page_size: notes.page_size,
        memory: Memory::new(mappings),
        threads: notes.threads,
        binaries: Vec::new(),
        lost_bytes,
        mapped_files: notes.files,
        is_running: false,
    })
}

/// The machine of a core that we can read, or else what the file is.
fn architecture(bytes: &[u8]) -> std::result::Result<Architecture, &'static str> {
    const OTHER_MACHINE: &str = "is not of x86-64 or AArch64, the machines whose cores can be read";
    match bytes {
        [0x7f, b'E', b'L', b'F', 2, 1, ..] => {}
        [0x7f, b'E', b'L', b'F', ..] => return Err(OTHER_MACHINE),
        [b'M', b'D', b'M', b'P', ..] => return Err("is a minidump; only the ELF cores of Linux can be read"),
        _ => return Err("is not an ELF core dump; write one with `gcore PID` or `coredumpctl dump`"),
    }
    let header = Header64::parse(bytes).map_err(|_| "is cut off or damaged in its ELF header; copy it again")?;
    match machine(header.e_machine(LITTLE), 8, LITTLE).architecture {
        _ if header.e_type(LITTLE) != elf::ET_CORE => Err("is a binary, not a core dump; name the core, or use --pid"),
        supported @ (Architecture::X86_64 | Architecture::Aarch64) => Ok(supported),
        _ => Err(OTHER_MACHINE),
    }
}

pub fn program_headers(bytes: &[u8]) -> Parsed<&[elf::ProgramHeader64<Endianness>]> {
    Ok(Header64::parse(bytes)?.program_headers(LITTLE, bytes)?)
}

/// As much of a segment as the file has.
fn stored_range(segment: &elf::ProgramHeader64<Endianness>, file: &[u8]) -> std::ops::Range<usize> {
    let (offset, size) = segment.file_range(LITTLE);
    let clamp = |at: u64| at.min(file.len() as u64) as usize;
    clamp(offset)..clamp(offset.saturating_add(size))
}

/// With the number of bytes that are missing from the end of the file.
fn mappings(segments: &[elf::ProgramHeader64<Endianness>], file: &Bytes) -> (Vec<Mapping>, u64) {
    let (mut mappings, mut lost_bytes) = (Vec::<Mapping>::new(), 0u64);
    // Where the last mapping lies in the file.
    let mut last_stored = 0..0;
    for segment in segments.iter().filter(|segment| segment.p_type(LITTLE) == elf::PT_LOAD) {
        let (start, size) = (segment.p_vaddr(LITTLE), segment.p_memsz(LITTLE));
        let mut stored = stored_range(segment, file);
        // Segments that share bytes would make a small file stand for a vast memory.
        stored.start = if stored.start < last_stored.end { stored.end } else { stored.start };
        stored.end = stored.start + stored.len().min(size as usize);
        lost_bytes = lost_bytes.saturating_add(segment.p_filesz(LITTLE).min(size) - stored.len() as u64);
        let is_writable = segment.p_flags(LITTLE).0 & elf::PF_W.0 != 0;

        // The kernel may keep one heap in several mappings, as after `fork`, and an object can lie across them.
        let goes_on = |last: &&mut Mapping| {
            let is_next = last.start.checked_add(last.size) == Some(start) && last_stored.end == stored.start;
            is_next && last.is_writable && is_writable && last.saved.len() as u64 == last.size
        };
        match mappings.last_mut().filter(goes_on) {
            Some(last) => {
                last_stored.end = stored.end;
                (last.size, last.saved) = (last.size.saturating_add(size), file.slice(last_stored.clone()));
            }
            None => {
                mappings.push(Mapping { start, size, saved: file.slice(stored.clone()), is_writable });
                last_stored = if stored.is_empty() { last_stored } else { stored };
            }
        }
    }
    (mappings, lost_bytes)
}

struct CoreNotes {
    architecture: Architecture,
    page_size: u64,
    threads: Vec<ThreadState>,
    files: Vec<MappedFile>,
}

impl CoreNotes {
    fn read(&mut self, bytes: &[u8]) -> Parsed<()> {
        for note in NoteIterator::<Header64>::new(LITTLE, 4, bytes)? {
            let note = note?;
            match (note.name(), note.n_type(LITTLE)) {
                (elf::ELF_NOTE_CORE, elf::NT_PRSTATUS) => self.add_thread(note.desc()),
                (elf::ELF_NOTE_CORE, elf::NT_AUXV) => self.page_size = page_size(note.desc()),
                (elf::ELF_NOTE_CORE, elf::NT_FILE) => self.files = files(note.desc()).ok_or("NT_FILE is cut short")?,
                (elf::ELF_NOTE_LINUX, elf::NT_ARM_TLS) => {
                    // The further notes of a thread follow its status.
                    if let Some(thread) = self.threads.last_mut() {
                        thread.thread_pointer = word_at(note.desc(), 0);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_thread(&mut self, status: &[u8]) {
        let register = |index: u64| word_at(status, REGISTERS_AT + 8 * index);
        let (stack_pointer, thread_pointer) = match self.architecture {
            Architecture::X86_64 => (register(X86_64_RSP), register(X86_64_FS_BASE)),
            _ => (register(AARCH64_SP), None),
        };
        let id = word_at(status, THREAD_ID_AT).unwrap_or(0) as u32;
        self.threads.push(ThreadState { id, stack_pointer, thread_pointer });
    }
}

/// From the auxiliary vector, which is pairs of a key and a value.
pub fn page_size(vector: &[u8]) -> u64 {
    let stated = vector.chunks_exact(16).find(|pair| word_at(pair, 0) == Some(AT_PAGESZ));
    let is_possible = |size: &u64| size.is_power_of_two() && (USUAL_PAGE_SIZE..=64 << 10).contains(size);
    stated.and_then(|pair| word_at(pair, 8)).filter(is_possible).unwrap_or(USUAL_PAGE_SIZE)
}

/// `NT_FILE` is a count, a page size, the start, end and file offset of each mapping, and then their paths.
fn files(note: &[u8]) -> Option<Vec<MappedFile>> {
    const ENTRY: usize = 24;
    let (entries, paths) = note.get(16..)?.split_at_checked((word_at(note, 0)? as usize).checked_mul(ENTRY)?)?;
    let file = |(entry, path): (&[u8], &[u8])| {
        Some(MappedFile { range: word_at(entry, 0)?..word_at(entry, 8)?, path: path_of(path) })
    };
    entries.chunks_exact(ENTRY).zip(paths.split(|byte| *byte == 0)).map(file).collect()
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    PathBuf::from(&*String::from_utf8_lossy(bytes))
}
