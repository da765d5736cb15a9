//! The folder in which the indexes of large files are kept between runs.
//!
//! An index only saves time. So one that is stale, damaged or unreadable counts as absent, and a failure to write one
//! is not reported.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytes::Bytes;
use flate2::CrcWriter;
use postcard::ser_flavors::Size;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::debug::DebugSections;
use super::map::map_file;
use crate::limits;
use crate::scratch::{self, Scratch};

const EXTENSION: &str = "index";

/// The place of one index. The file holds its identity, its payload, and a CRC of both.
pub struct IndexFile {
    path: PathBuf,
    /// All that the payload depends on, as a line of text for each file.
    identity: String,
}

impl IndexFile {
    /// `None` for files that will not be there again, or that have no path of their own.
    pub fn for_files(folder: &Path, files: &[&DebugSections]) -> Option<Self> {
        // Between releases a build keeps the version, and may still scan otherwise.
        let program = stamp(&std::env::current_exe().ok()?)?;
        let mut identity = format!("vtinspect {} {program}\n", env!("CARGO_PKG_VERSION"));
        let mut subject = Vec::new();
        for file in files {
            let path = file.path.canonicalize().ok().filter(|path| !scratch::holds(path))?;
            let samples: Vec<_> = file.sections.iter().map(|(name, data)| (name, data.len(), data.sample())).collect();
            identity += &format!("{path:?} {} {samples:?}\n", stamp(&path)?);
            subject.push((path, file.machine.name()));
        }
        // A new build of a file takes the place of the old one's index.
        let name = format!("{:016x}.{EXTENSION}", FxBuildHasher.hash_one(subject));
        Some(Self { path: folder.join(name), identity })
    }

    /// The payload, as postcard wrote it.
    pub fn read(&self) -> Option<Bytes> {
        let file = map_file(&self.path).ok().filter(|file| file.starts_with(self.identity.as_bytes()))?;
        let (checked, crc) = file.split_last_chunk()?;
        let payload = checked.get(self.identity.len()..).filter(|_| crc32fast::hash(checked).to_le_bytes() == *crc)?;
        // The time says when it was last of use.
        let _ = File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(file.slice_ref(payload))
    }

    /// The file appears whole or not at all, so of two processes at once the later one wins.
    pub fn write(&self, payload: &impl Serialize) -> io::Result<()> {
        let len = postcard::serialize_with_flavor(payload, Size::default()).map_err(io::Error::other)?;
        if (self.identity.len() + len + size_of::<u32>()) as u64 > largest_file() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let folder = self.path.parent().ok_or(io::ErrorKind::NotFound)?;
        create_private_folder(folder)?;
        let (file, scratch) = Scratch::file_in(folder)?;
        let mut output = BufWriter::with_capacity(1 << 18, CrcWriter::new(file));
        output.write_all(self.identity.as_bytes())?;
        postcard::to_io(payload, &mut output).map_err(io::Error::other)?;
        let mut output = output.into_inner()?;
        output.write_all(&output.crc().sum().to_le_bytes())?;
        drop(output);
        scratch.keep_as(&self.path)?;
        drop_oldest(folder, limits::INDEX_FOLDER_BYTES)
    }
}

/// A write past the limit of `ulimit -f` would end the process.
fn largest_file() -> u64 {
    #[cfg(unix)]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::Fsize).current {
        return limit.min(limits::INDEX_FOLDER_BYTES);
    }
    limits::INDEX_FOLDER_BYTES
}

/// An index holds the names in a file, which others may not be allowed to read.
fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Changes with every write to a file. A program can set the time of modification back, but not that of the change.
fn stamp(path: &Path) -> Option<String> {
    let file = fs::metadata(path).ok()?;
    #[cfg(unix)]
    let change = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let change = file.created().ok();
    Some(format!("{} {:?} {change:?}", file.len(), file.modified().ok()?))
}

/// What a killed process left half written counts too.
fn drop_oldest(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let path = entry.path();
        let is_ours = path.extension().is_some_and(|extension| extension == EXTENSION) || scratch::has_our_name(&path);
        if let (true, Ok(file)) = (is_ours, entry.metadata()) {
            files.push((file.modified()?, file.len(), path));
        }
    }
    files.sort();
    let mut total = 0u64;
    for (_, len, path) in files.into_iter().rev() {
        total = total.saturating_add(len);
        if total > most_bytes {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_oldest_go_first_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        for (seconds, name) in (1..).zip(["notes.txt", ".vtinspect-left", "c.index", "a.index", "b.index"]) {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        }
        drop_oldest(folder.path(), 250).unwrap();
        let mut left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, ["a.index", "b.index", "notes.txt"]);
    }
}
