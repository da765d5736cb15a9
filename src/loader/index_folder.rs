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
use crate::base::limits;
use crate::base::scratch::{self, Scratch};

const EXTENSION: &str = "index";

#[derive(Debug, Clone)]
pub struct IndexFolder {
    path: PathBuf,
    /// A file that changed later may no longer be the one that was mapped.
    opened: SystemTime,
}

impl IndexFolder {
    /// To be called before any binary is mapped.
    pub fn new(path: PathBuf) -> Self {
        Self { path, opened: SystemTime::now() }
    }
}

/// The place of one index. The file holds its identity, its payload, and a CRC of both.
pub struct IndexFile {
    path: PathBuf,
    /// All that the payload depends on, as a line of text for each file.
    identity: String,
}

impl IndexFile {
    /// `None` for files that will not be there again, that have no path of their own, or that changed during the run.
    pub fn for_files(folder: &IndexFolder, files: &[&DebugSections]) -> Option<Self> {
        // Between releases a build keeps the version, and may still scan otherwise.
        let program = stamp(&std::env::current_exe().ok()?, folder.opened)?;
        let mut identity = format!("vtinspect {} {program}\n", env!("CARGO_PKG_VERSION"));
        let mut subject = Vec::new();
        for file in files {
            let path = file.path.canonicalize().ok().filter(|path| !scratch::holds(path))?;
            let samples: Vec<_> = file.sections.iter().map(|(name, data)| (name, data.len(), data.sample())).collect();
            identity += &format!("{path:?} {} {samples:?}\n", stamp(&path, folder.opened)?);
            subject.push((path, file.machine.name()));
        }
        // A new build of a file takes the place of the old one's index.
        let name = format!("{:016x}.{EXTENSION}", FxBuildHasher.hash_one(subject));
        Some(Self { path: folder.path.join(name), identity })
    }

    /// The payload, as postcard wrote it.
    pub fn read(&self) -> Option<Bytes> {
        // Windows cannot replace a file that is mapped, and this run may have more to keep.
        let file = map_file(&self.path).ok().map(|map| if cfg!(windows) { Bytes::copy_from_slice(&map) } else { map });
        let file = file.filter(|file| file.starts_with(self.identity.as_bytes()))?;
        let (checked, crc) = file.split_last_chunk()?;
        let payload = checked.get(self.identity.len()..).filter(|_| crc32fast::hash(checked).to_le_bytes() == *crc)?;
        // The time says when it was last of use.
        // Windows sets it only through a handle that may write.
        let handle = File::options().read(true).write(cfg!(windows)).open(&self.path);
        let _ = handle.and_then(|file| file.set_modified(SystemTime::now()));
        Some(file.slice_ref(payload))
    }

    /// The file appears whole or not at all, so of two processes at once the later one wins.
    pub fn write(&self, payload: &impl Serialize) -> io::Result<()> {
        let len = postcard::serialize_with_flavor(payload, Size::default()).map_err(io::Error::other)?;
        let len = (self.identity.len() + len + size_of::<u32>()) as u64;
        if len > largest_file() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let folder = self.path.parent().ok_or(io::ErrorKind::NotFound)?;
        create_private_folder(folder)?;
        // Room is made first, so that the bound holds even if no write ever ends.
        let _ = fs::remove_file(&self.path);
        drop_oldest(folder, limits::INDEX_FOLDER_BYTES - len)?;
        let (file, scratch) = Scratch::file_in(folder)?;
        let mut output = BufWriter::with_capacity(1 << 18, CrcWriter::new(file));
        output.write_all(self.identity.as_bytes())?;
        postcard::to_io(payload, &mut output).map_err(io::Error::other)?;
        let mut output = output.into_inner()?;
        output.write_all(&output.crc().sum().to_le_bytes())?;
        drop(output);
        scratch.keep_as(&self.path)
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
fn stamp(path: &Path, run_start: SystemTime) -> Option<String> {
    let file = fs::metadata(path).ok()?;
    #[cfg(unix)]
    let (instance, changed) = {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = std::time::Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        (file.ino(), SystemTime::UNIX_EPOCH.checked_add(since_epoch)?)
    };
    #[cfg(not(unix))]
    let (instance, changed) = (file.created().ok(), file.modified().ok()?);
    let stamp = format!("{} {:?} {instance:?} {changed:?}", file.len(), file.modified().ok()?);
    // A time yet to come is another machine's, and tells nothing.
    (changed < run_start || changed > SystemTime::now()).then_some(stamp)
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
    fn a_file_that_changed_during_the_run_has_no_stamp() {
        let (file, second) = (tempfile::NamedTempFile::new().unwrap(), Duration::from_secs(1));
        let written = file.as_file().metadata().unwrap().modified().unwrap();
        assert!(stamp(file.path(), written + second).is_some());
        assert_eq!(stamp(file.path(), written - second), None);
    }

    #[test]
    fn a_write_makes_room_for_itself() {
        let folder = tempfile::tempdir().unwrap();
        let left = folder.path().join(".vtinspect-left");
        File::create(&left).unwrap().set_len(limits::INDEX_FOLDER_BYTES - 100).unwrap();
        let index = IndexFile { path: folder.path().join("a.index"), identity: String::new() };
        for _ in 0..2 {
            index.write(&vec![0u8; 80]).unwrap();
            assert!(left.exists());
        }
        index.write(&vec![0u8; 100]).unwrap();
        assert!(!left.exists() && index.read().is_some());
    }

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
