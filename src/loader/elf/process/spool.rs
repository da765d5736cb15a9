//! Keeps memory that cannot be mapped from where it is in a sparse temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use bytes::Bytes;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::scratch::Scratch;
use crate::loader::map::map_file;
use crate::loader::packages::decompressed;

/// Bytes that are copied at a time.
pub const BATCH_BYTES: usize = 1 << 20;
/// A run of this many zeros is left as a hole.
const HOLE_BYTES: usize = 64 << 10;

pub struct Spool {
    file: File,
    /// Only we may enter it, since memory holds secrets.
    folder: Scratch,
}

impl Spool {
    const NAME: &str = "memory";

    /// `source` is what it will be a copy of.
    pub fn new(source: &Path) -> Result<Self> {
        let folder = Scratch::folder().map_err(|cause| no_room(source, &cause))?;
        let file = File::create_new(folder.path().join(Self::NAME)).map_err(|cause| no_room(source, &cause))?;
        Ok(Self { file, folder })
    }

    pub fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        for (index, run) in bytes.chunks(HOLE_BYTES).enumerate() {
            if run != &[0; HOLE_BYTES][..run.len()] {
                self.file.seek(SeekFrom::Start(offset + (index * HOLE_BYTES) as u64))?;
                self.file.write_all(run)?;
            }
        }
        Ok(())
    }

    /// The file loses its name at once, and its room when the bytes are dropped.
    pub fn into_bytes(self, size: u64, source: &Path) -> Result<Bytes> {
        self.file.set_len(size).map_err(|cause| no_room(source, &cause))?;
        map_file(&self.folder.path().join(Self::NAME))
    }
}

pub fn no_room(source: &Path, cause: &io::Error) -> Error {
    Error::file(source, format!("cannot be copied to a temporary file: {cause}; set TMPDIR to a folder with room"))
}

/// The core within a compressed file. Any other file is given back as it is.
pub fn unpacked(path: &Path, bytes: Bytes, diagnostics: &Diagnostics) -> Result<Bytes> {
    let is_elf = |bytes: &[u8]| bytes.starts_with(&object::elf::ELFMAG);
    if is_elf(&bytes) {
        return Ok(bytes);
    }
    let mut batch = Vec::with_capacity(BATCH_BYTES);
    let Ok(mut stream) = decompressed(&bytes[..]) else { return Ok(bytes.clone()) };
    let mut next = |batch: &mut Vec<u8>| stream.by_ref().take(BATCH_BYTES as u64).read_to_end(batch);
    let mut outcome = next(&mut batch);
    if !is_elf(&batch) {
        return Ok(bytes.clone());
    }

    let (mut spool, mut size) = (Spool::new(path)?, 0);
    loop {
        spool.write_at(size, &batch).map_err(|cause| no_room(path, &cause))?;
        size += batch.len() as u64;
        if size > limits::UNPACKED_BYTES {
            let limit = limits::UNPACKED_BYTES;
            return Err(Error::file(path, format!("unpacks to more than {limit} bytes; unpack it first")));
        }
        match outcome {
            Ok(0) => break,
            Ok(_) => batch.clear(),
            Err(cause) => {
                diagnostics.warn(path, format!("cannot be unpacked beyond its first {size} bytes: {cause}"));
                break;
            }
        }
        outcome = next(&mut batch);
    }
    spool.into_bytes(size, path)
}
