//! Unpacks tar files, `.deb`, `.rpm`, wheels and conda packages into a temporary folder.

mod debug_package;
mod formats;
mod unpacker;

use std::path::{Path, PathBuf};

pub use debug_package::debug_packages_beside;
use formats::PackageFormat;
use unpacker::Unpacker;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::scratch::Scratch;
use crate::loader::map_file;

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
        let bytes = map_file(package)?;
        let format = PackageFormat::of(&bytes).ok_or_else(|| Error::file(package, "is no package; name a folder"))?;
        let root = self.new_folder().map_err(|cause| {
            Error::file(package, format!("there is no temporary folder to unpack it in: {cause}; set TMPDIR"))
        })?;
        diagnostics.alias(&root, package);

        let mut unpacker = Unpacker::new(&root, bytes.len());
        format.unpack(&bytes, &mut unpacker).and_then(|()| unpacker.make_links()).map_err(|cause| {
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
