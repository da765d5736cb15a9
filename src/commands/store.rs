//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::scratch::Scratch;
use crate::loader::{is_binary, real_path};

/// A binary may be an input without being named, as a debug file or a library is.
pub fn refuse_to_overwrite<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    if !output.is_file() {
        return Ok(());
    }
    let target = real_path(output);
    if inputs.into_iter().any(|input| real_path(input) == target) {
        return Err(Error::file(output, "is an input, which -o would overwrite; name another file"));
    }
    match is_binary(output) {
        true => Err(Error::file(output, "is a binary, which -o would overwrite; name another file")),
        false => Ok(()),
    }
}

/// A failure or an interrupt leaves the old file as it was.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, write).map_err(|cause| {
        Error::file(path, format!("cannot be written: {}; check its folder and the free space", cause.kind()))
    })
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe, such as /dev/stdout, must not be replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&mut File::options().write(true).open(path)?);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(Path::new("."));
    let (mut new, scratch) = Scratch::file_in(folder)?;
    write(&mut new)?;
    if let Some(old) = old {
        new.set_permissions(old.permissions())?;
    }
    new.sync_all()?;
    scratch.keep_as(&path)
}
