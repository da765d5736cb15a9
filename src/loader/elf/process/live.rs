//! Reads a running process through `/proc`. Nothing is written to it, and it is not stopped.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::core_file::{page_size, path_of};
use super::spool::{BATCH_BYTES, Spool, no_room};
use super::{MappedFile, ProcessImage, ThreadState};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::loader::elf::file::Elf;
use crate::loader::{Architecture, Mapping, Memory, word_at};

/// Bits of an entry of `/proc/PID/pagemap`: the page is in memory, or in swap.
const PAGE_IS_USED: u64 = 0b11 << 62;
/// glibc's `struct pthread` is shorter than this.
const CONTROL_BLOCK_BYTES: u64 = 0x1000;

/// One line of `/proc/PID/maps`.
struct MapsLine {
    range: Range<u64>,
    is_readable: bool,
    is_writable: bool,
    is_private: bool,
    file_offset: u64,
    file: Option<PathBuf>,
}

impl MapsLine {
    fn parse(line: &[u8]) -> Option<Self> {
        let hex = |text: &[u8]| u64::from_str_radix(str::from_utf8(text).ok()?, 16).ok();
        let mut columns = line.splitn(6, |byte| *byte == b' ');
        let (mut range, permissions) = (columns.next()?.split(|byte| *byte == b'-'), columns.next()?);
        Some(Self {
            range: hex(range.next()?)?..hex(range.next()?)?,
            is_readable: permissions.contains(&b'r'),
            is_writable: permissions.contains(&b'w'),
            is_private: permissions.contains(&b'p'),
            file_offset: hex(columns.next()?)?,
            file: columns.nth(2).map(<[u8]>::trim_ascii_start).filter(|name| name.starts_with(b"/")).map(path_of),
        })
    }
}

pub fn read(pid: u32, diagnostics: &Diagnostics) -> Result<ProcessImage> {
    let folder = PathBuf::from(format!("/proc/{pid}"));
    let refused = |cause: io::Error| match cause.kind() {
        ErrorKind::NotFound => Error::file(&folder, "no such process; check the number given to --pid"),
        _ => Error::file(&folder, format!("cannot be read: {cause}; that takes the right to trace it, as for gdb -p")),
    };
    let maps = fs::read(folder.join("maps")).map_err(refused)?;
    let lines: Vec<_> = maps.split(|byte| *byte == b'\n').filter_map(MapsLine::parse).collect();
    let mut copier = MemoryCopier {
        memory: File::open(folder.join("mem")).map_err(refused)?,
        pages: File::open(folder.join("pagemap")).ok(),
        page_size: page_size(&fs::read(folder.join("auxv")).map_err(refused)?),
        spool: Spool::new(&folder)?,
    };
    let (architecture, page_size) = (architecture(&folder)?, copier.page_size);
    let stacks = stack_pointers(&folder);

    let (mut places, mut size) = (Vec::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        let copied = copier.copy(line, size).map_err(|cause| no_room(&folder, &cause))?;
        places.push(size as usize..(size + copied) as usize);
        size += copied;
        diagnostics.progress("reading the process", index as u64 + 1, lines.len() as u64);
    }
    let memory = Memory::new(mappings(&lines, places, &copier.spool.into_bytes(size, &folder)?));

    if !is_stopped(&folder) {
        diagnostics.hint(format!("the process ran on while it was read; for exact counts, `kill -STOP {pid}` first"));
    }
    let blocks = if architecture == Architecture::X86_64 { control_blocks(&memory) } else { Vec::new() };
    let thread = |(id, stack_pointer)| {
        let thread_pointer = blocks.iter().copied().find(|block| has_thread_id(&memory, *block, id));
        ThreadState { id, stack_pointer, thread_pointer }
    };
    let threads = stacks.into_iter().map(thread).collect();
    let files = lines.into_iter().filter_map(|line| Some(MappedFile { path: line.file?, range: line.range }));
    Ok(ProcessImage {
        path: folder,
        architecture,
        page_size,
        memory,
        threads,
        binaries: Vec::new(),
        lost_bytes: 0,
        mapped_files: files.collect(),
        is_running: true,
    })
}

fn architecture(folder: &Path) -> Result<Architecture> {
    let machine = Elf::open(&folder.join("exe"))?.machine;
    match machine.architecture {
        supported @ (Architecture::X86_64 | Architecture::Aarch64) if machine.word == 8 => Ok(supported),
        _ => Err(Error::file(folder, "is not of x86-64 or AArch64, the machines whose processes can be read")),
    }
}

/// Writable neighbours are joined, since an object can lie across them.
fn mappings(lines: &[MapsLine], places: Vec<Range<usize>>, copy: &bytes::Bytes) -> Vec<Mapping> {
    let mut mappings = Vec::<Mapping>::new();
    for (line, place) in lines.iter().zip(places) {
        let (start, size, is_writable) = (line.range.start, line.range.end - line.range.start, line.is_writable);
        match mappings.last_mut() {
            Some(last) if last.is_writable && is_writable && last.saved_range().end == start => {
                (last.size, last.saved) = (last.size + size, copy.slice(place.start - last.saved.len()..place.end));
            }
            _ => mappings.push(Mapping { start, size, saved: copy.slice(place), is_writable }),
        }
    }
    mappings
}

struct MemoryCopier {
    memory: File,
    pages: Option<File>,
    page_size: u64,
    spool: Spool,
}

impl MemoryCopier {
    /// Copies what a core would hold of a mapping to an offset of the spool, and gives its length.
    fn copy(&mut self, line: &MapsLine, to: u64) -> io::Result<u64> {
        // Reading shared memory or a device could be slow, or have an effect.
        let is_device =
            line.file.as_ref().is_some_and(|path| path.starts_with("/dev") && !path.starts_with("/dev/zero"));
        if !line.is_readable || !line.is_private || is_device {
            return Ok(0);
        }
        let (start, whole) = (line.range.start, line.range.end - line.range.start);
        let size = match line.file {
            _ if line.is_writable => whole,
            // The relocated constants of a binary have the dynamic linker's list; of the rest only the header matters.
            Some(_) if line.file_offset > 0 && whole <= 8 * BATCH_BYTES as u64 => whole,
            Some(_) => self.page_size,
            None => 0,
        };

        let mut buffer = vec![0; BATCH_BYTES.min(size as usize)];
        for done in (0..size).step_by(BATCH_BYTES) {
            let batch = &mut buffer[..BATCH_BYTES.min((size - done) as usize)];
            if line.file.is_none() && !self.is_touched(start + done, batch.len() as u64) {
                continue;
            }
            if read_at(&mut self.memory, start + done, batch).is_err() {
                return Ok(done);
            }
            self.spool.write_at(to + done, batch)?;
        }
        Ok(size)
    }

    /// Reading pages that were only reserved would make the kernel build page tables for them.
    fn is_touched(&mut self, start: u64, size: u64) -> bool {
        let mut entries = vec![0; 8 * size.div_ceil(self.page_size) as usize];
        let at = 8 * (start / self.page_size);
        let is_known = self.pages.as_mut().is_some_and(|pages| read_at(pages, at, &mut entries).is_ok());
        !is_known || entries.chunks(8).any(|entry| word_at(entry, 0).is_some_and(|entry| entry & PAGE_IS_USED != 0))
    }
}

fn read_at(file: &mut File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}

/// Each thread's number, with its stack pointer unless it is on a processor right now.
fn stack_pointers(folder: &Path) -> Vec<(u32, Option<u64>)> {
    let stack_pointer = |task: &Path| {
        // The line ends in the stack pointer and the program counter.
        let call = fs::read_to_string(task.join("syscall")).ok()?;
        u64::from_str_radix(call.split_whitespace().nth_back(1)?.strip_prefix("0x")?, 16).ok()
    };
    let tasks = fs::read_dir(folder.join("task")).into_iter().flatten().flatten();
    let thread = |task: fs::DirEntry| Some((task.file_name().to_str()?.parse().ok()?, stack_pointer(&task.path())));
    let mut threads: Vec<_> = tasks.filter_map(thread).collect();
    threads.sort_unstable();
    threads
}

fn is_stopped(folder: &Path) -> bool {
    let status = fs::read_to_string(folder.join("status")).unwrap_or_default();
    status.lines().any(|line| line.starts_with("State:") && line.contains("stop"))
}

/// Only a tracer can read registers, but on x86-64 a thread's control block points to itself in words 0 and 2.
fn control_blocks(memory: &Memory) -> Vec<u64> {
    const ALIGN: usize = 64;
    let is_block = |at: u64, bytes: &[u8]| word_at(bytes, 0) == Some(at) && word_at(bytes, 16) == Some(at);
    let writable = memory.mappings().iter().filter(|mapping| mapping.is_writable);
    // A control block is at the top of a stack, or in the dynamic linker's own small mapping.
    let tops = writable
        .map(|mapping| mapping.saved_range())
        .map(|saved| saved.start.max(saved.end.saturating_sub(16 * BATCH_BYTES as u64))..saved.end);
    tops.flat_map(|top| top.step_by(ALIGN)).filter(|at| is_block(*at, memory.bytes_from(*at))).collect()
}

fn has_thread_id(memory: &Memory, block: u64, id: u32) -> bool {
    memory.bytes_in(block..block + CONTROL_BLOCK_BYTES).chunks_exact(4).any(|field| field == id.to_le_bytes())
}
