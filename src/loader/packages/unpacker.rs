//! Writes a package's entries below one folder, and nowhere else.
//!
//! Links are made last, so no file is written through one. Each is made anew to lead to a place inside the folder,
//! which stands for `/`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::base::limits;

pub struct Unpacker<'a> {
    root: &'a Path,
    byte_limit: u64,
    bytes_written: u64,
    entries: usize,
    /// Each with its target, both from the root.
    links: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Unpacker<'a> {
    pub fn new(root: &'a Path, packed_size: usize) -> Self {
        let byte_limit = (packed_size as u64).saturating_mul(limits::UNPACK_RATIO).saturating_add(limits::UNPACK_SLACK);
        Self {
            root,
            byte_limit: byte_limit.min(limits::UNPACKED_BYTES),
            bytes_written: 0,
            entries: 0,
            links: Vec::new(),
        }
    }

    /// A stream that fails past the limit, whether its bytes are written or skipped.
    pub fn bounded<R: Read>(&self, stream: R) -> BoundedStream<R> {
        BoundedStream { stream, limit: self.byte_limit, read: 0, has_ended: false }
    }

    pub fn file(&mut self, name: &Path, contents: impl Read) -> io::Result<()> {
        let path = self.root.join(self.make_room_for(name)?);
        // A later entry of the same name must not change the files that are hard links to this one.
        let _ = fs::remove_file(&path);
        let mut contents = BoundedStream { read: self.bytes_written, ..self.bounded(contents) };
        self.bytes_written += io::copy(&mut contents, &mut File::create_new(path)?)?;
        Ok(())
    }

    /// Its target counts from the link's own folder, unless it is absolute.
    pub fn symbolic_link(&mut self, name: &Path, target: &Path) -> io::Result<()> {
        let inside = self.make_room_for(name)?;
        let target = confined(&inside.parent().unwrap_or(&inside).join(target));
        self.links.push((inside, target));
        Ok(())
    }

    /// Its target counts from the root.
    pub fn hard_link(&mut self, name: &Path, target: &Path) -> io::Result<()> {
        let path = self.root.join(self.make_room_for(name)?);
        let _ = fs::remove_file(&path);
        // Only a link to a symbolic link has no target yet.
        fs::hard_link(self.root.join(confined(target)), path)
            .or_else(|_| self.symbolic_link(name, &Path::new("/").join(target)))
    }

    /// Makes the entry's folder, and gives its path from the root.
    fn make_room_for(&mut self, name: &Path) -> io::Result<PathBuf> {
        self.entries += 1;
        if self.entries > limits::PACKAGE_ENTRIES {
            return Err(io::Error::other(format!("it has more than {} entries", limits::PACKAGE_ENTRIES)));
        }
        let inside = confined(name);
        let leaves = name.components().any(|part| part == Component::ParentDir);
        let folder = inside.parent().filter(|_| !leaves);
        let folder = folder.ok_or_else(|| io::Error::other(format!("its entry {} lies outside it", name.display())))?;
        fs::create_dir_all(self.root.join(folder))?;
        Ok(inside)
    }

    pub fn make_links(&self) -> io::Result<()> {
        for (link, target) in &self.links {
            let to_root: PathBuf = link.iter().skip(1).map(|_| Component::ParentDir).collect();
            match make_link(&self.root.join(link), &Path::new(".").join(to_root).join(target)) {
                // Entries were written below it, so it is a folder.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => made?,
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn make_link(link: &Path, target: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Few users may make symbolic links there, and only links to files matter.
#[cfg(not(unix))]
fn make_link(link: &Path, target: &Path) -> io::Result<()> {
    let file = link.with_file_name(target);
    if file.is_file() { fs::hard_link(file, link) } else { Ok(()) }
}

/// The target of a link that is stored as the contents of a file.
pub fn link_target(contents: impl Read) -> io::Result<PathBuf> {
    io::read_to_string(contents.take(limits::PATH_BYTES as u64)).map(PathBuf::from)
}

/// A path from the root, where the root is its own parent.
pub fn confined(path: &Path) -> PathBuf {
    let mut inside = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => inside.push(name),
            Component::ParentDir => _ = inside.pop(),
            Component::RootDir | Component::Prefix(_) | Component::CurDir => {}
        }
    }
    inside
}

pub struct BoundedStream<R> {
    stream: R,
    limit: u64,
    read: u64,
    has_ended: bool,
}

impl<R> BoundedStream<R> {
    /// Whether more was asked for than it has.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }
}

impl<R: Read> Read for BoundedStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.read += count as u64;
        self.has_ended |= count == 0 && !buffer.is_empty();
        match self.read > self.limit {
            true => {
                Err(io::Error::other(format!("it holds more than {} MiB, the limit for its size", self.limit >> 20)))
            }
            false => Ok(count),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_or_reached_outside_the_root() {
        let folder = tempfile::tempdir().unwrap();
        let (root, outside) = (folder.path().join("root"), folder.path().join("secret"));
        fs::write(&outside, "kept").unwrap();
        let mut unpacker = Unpacker::new(&root, 0);

        assert!(unpacker.file(Path::new("a/../../secret"), &b"lost"[..]).is_err());
        unpacker.symbolic_link(Path::new("up"), Path::new("..")).unwrap();
        unpacker.file(Path::new("up/secret"), &b"inside"[..]).unwrap();
        unpacker.symbolic_link(Path::new("a/absolute"), &outside).unwrap();
        unpacker.symbolic_link(Path::new("a/relative"), Path::new("../../secret")).unwrap();
        unpacker.hard_link(Path::new("a/hard"), Path::new("../secret")).unwrap();
        unpacker.symbolic_link(Path::new("a/sound"), Path::new("/up/secret")).unwrap();
        unpacker.make_links().unwrap();

        assert_eq!(fs::read(&outside).unwrap(), b"kept");
        assert!(["a/absolute", "a/relative", "a/hard"].iter().all(|link| !root.join(link).exists()));
        assert_eq!(fs::read(root.join("a/sound")).unwrap(), b"inside");
    }

    #[test]
    fn the_limit_holds_for_all_files_together() {
        let folder = tempfile::tempdir().unwrap();
        let mut unpacker = Unpacker { byte_limit: 10, ..Unpacker::new(folder.path(), 0) };
        assert!(unpacker.file(Path::new("a"), &[0; 6][..]).is_ok());
        assert!(unpacker.file(Path::new("b"), &[0; 6][..]).is_err());
    }
}
