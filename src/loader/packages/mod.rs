//! Unpacks tar files, `.deb`, `.rpm`, wheels and conda packages into a temporary folder.

mod checksums;
mod compression;
mod formats;
mod rpm;
mod siblings;
mod sparse;
mod tarball;
mod unpacker;

use std::path::{Path, PathBuf};

use checksums::Manifest;
pub(super) use compression::decompressed;
use formats::PackageFormat;
pub use siblings::SiblingPackages;
use unpacker::Unpacker;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::scratch::Scratch;
use crate::loader::map::{is_lfs_pointer, map_file};

pub fn is_package(path: &Path) -> bool {
    map_file(path).is_ok_and(|bytes| PackageFormat::of(&bytes).is_some())
}

/// The packages of one run. They go when this is dropped.
#[derive(Default)]
pub struct Unpacked {
    scratch: Option<Scratch>,
    count: usize,
}

impl Unpacked {
    /// The folder that now holds the package's files. Messages call it by the package's name.
    pub fn add(&mut self, package: &Path, diagnostics: &Diagnostics) -> Result<PathBuf> {
        self.add_contents(package, &map_file(package)?, diagnostics)
    }

    /// As [`Self::add`], for a package that is in memory.
    pub fn add_contents(&mut self, package: &Path, bytes: &[u8], diagnostics: &Diagnostics) -> Result<PathBuf> {
        let format = PackageFormat::of(bytes).ok_or_else(|| match is_lfs_pointer(bytes) {
            true => Error::file(package, "is a Git LFS pointer, not a package; run `git lfs pull`"),
            false => Error::file(package, "has the name of a package, but does not start as one; get it again"),
        })?;
        let root = self.new_folder().map_err(|cause| {
            Error::file(package, format!("there is no temporary folder to unpack it in: {cause}; set TMPDIR"))
        })?;
        diagnostics.alias(&root, package);

        unpack_and_verify(package, format, bytes, &root).map_err(|cause| {
            let cause = crate::names::printable(cause.to_string().as_bytes()).into_owned();
            Error::file(package, format!("cannot be unpacked: {cause}; get it again, or unpack it and name the folder"))
        })?;
        Ok(root)
    }

    /// Numbered, so that paths sort alike in every run.
    fn new_folder(&mut self) -> std::io::Result<PathBuf> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => Scratch::folder()?,
        };
        self.count += 1;
        let folder = self.scratch.insert(scratch).path().canonicalize()?.join(format!("{:08}", self.count));
        std::fs::create_dir(&folder)?;
        Ok(folder)
    }
}

fn unpack_and_verify(package: &Path, format: PackageFormat, bytes: &[u8], root: &Path) -> std::io::Result<()> {
    let mut unpacker = Unpacker::new(root, bytes.len());
    let manifest = format.unpack(bytes, &mut unpacker)?;
    unpacker.make_links()?;
    manifest.or_else(|| Manifest::among_files(package, root)).map_or(Ok(()), |manifest| manifest.verify(root))
}
