//! A process of Linux, from its core dump or while it runs: its memory, its threads and the binaries in it.

mod core_file;
mod files;
mod link_map;
mod live;
mod modules;
mod spool;
mod tls_symbols;

use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
pub use modules::LoadedBinary;
pub use tls_symbols::thread_local_symbols;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::loader::map::map_file;
use crate::loader::{Architecture, Memory};

/// Both machines let a function use this much below the stack pointer at most.
const RED_ZONE: u64 = 128;

pub struct ProcessImage {
    /// The core file, or `/proc/PID`.
    pub path: PathBuf,
    pub architecture: Architecture,
    pub page_size: u64,
    pub memory: Memory,
    pub threads: Vec<ThreadState>,
    /// By address.
    pub binaries: Vec<LoadedBinary>,
    /// The memory that a cut-off core should hold, and does not.
    pub lost_bytes: u64,
    /// By address.
    mapped_files: Vec<MappedFile>,
    is_running: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct ThreadState {
    pub id: u32,
    stack_pointer: Option<u64>,
    thread_pointer: Option<u64>,
}

struct MappedFile {
    range: Range<u64>,
    path: PathBuf,
}

impl ProcessImage {
    /// Opens a core dump, which may be compressed.
    pub fn open(path: &Path, diagnostics: &Diagnostics) -> Result<Self> {
        Self::parse(path, spool::unpacked(path, map_file(path)?, diagnostics)?, diagnostics)
    }

    pub fn parse(path: &Path, bytes: Bytes, diagnostics: &Diagnostics) -> Result<Self> {
        core_file::read(path, &bytes, diagnostics).map(Self::with_binaries)
    }

    /// Copies the memory of a running process, which is neither stopped nor changed.
    pub fn of_running(pid: u32, diagnostics: &Diagnostics) -> Result<Self> {
        live::read(pid, diagnostics).map(Self::with_binaries)
    }

    fn with_binaries(mut self) -> Self {
        self.mapped_files.sort_by_key(|file| file.range.start);
        self.binaries = modules::find(&self);
        link_map::complete(&self.memory, &mut self.binaries);
        self
    }

    /// The position in `binaries` of the one that an address lies in.
    pub fn binary_at(&self, address: u64) -> Option<usize> {
        let index = self.binaries.partition_point(|binary| binary.range.start <= address).checked_sub(1)?;
        self.binaries[index].range.contains(&address).then_some(index)
    }

    /// The file that is mapped at an address.
    pub fn file_at(&self, address: u64) -> Option<&Path> {
        let after = self.mapped_files.partition_point(|file| file.range.start <= address);
        self.mapped_files[..after].last().filter(|file| file.range.contains(&address)).map(|file| &*file.path)
    }

    /// The part of a thread's stack that its present calls use.
    pub fn live_stack(&self, thread: &ThreadState) -> Option<Range<u64>> {
        let pointer = thread.stack_pointer?;
        let mapping = self.memory.mapping_at(pointer)?;
        // glibc puts a thread's control block at the top of its stack, and the next mapping may have merged with that.
        let end = thread.thread_pointer.filter(|at| (pointer..mapping.end()).contains(at)).unwrap_or(mapping.end());
        Some((pointer.saturating_sub(RED_ZONE) & !7).max(mapping.start)..end)
    }

    /// Where a thread has its copy of a binary's thread-local variables, if it has one yet.
    pub fn thread_locals(&self, thread: &ThreadState, binary: &LoadedBinary) -> Option<u64> {
        const VECTOR_ENTRY: u64 = 16;
        // The thread's control block leads to its dynamic thread vector, whose length stands before its first entry.
        let vector_at = if self.architecture == Architecture::X86_64 { 8 } else { 0 };
        let vector = self.memory.field(thread.thread_pointer?, vector_at)?;
        let length = self.memory.word(vector.checked_sub(VECTOR_ENTRY)?)?;
        let number = binary.tls_number.filter(|number| *number <= length)?;
        let block = self.memory.field(vector, number.checked_mul(VECTOR_ENTRY)?)?;
        self.memory.mapping_at(block).map(|_| block)
    }
}
