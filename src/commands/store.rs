//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::scratch::Scratch;
use crate::loader::{is_own_debug_file, map_file, real_path};

/// A binary may be an input without being named, as a debug file or a library is.
pub fn refuse_to_overwrite<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    if !output.is_file() {
        return Ok(());
    }
    let target = real_path(output);
    if inputs.into_iter().any(|input| real_path(input) == target) {
        return Err(Error::file(output, "is an input, which -o would overwrite; name another file"));
    }
    match is_text(output) || map_file(output).is_ok_and(|bytes| is_own_debug_file(&bytes)) {
        true => Ok(()),
        false => Err(Error::file(output, "is a binary, which -o would overwrite; name another file")),
    }
}

/// But for a debug file, only text can be an earlier output of ours. Any other file may be an archive, a package or a damaged binary.
pub fn is_text(path: &Path) -> bool {
    const ESCAPE: u8 = 0x1b;
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && *byte != ESCAPE;
    map_file(path).is_ok_and(|bytes| match bytes[..] {
        // An archive starts with text, and a thin one has little else.
        [b'!', b'<', ..] => false,
        // PowerShell redirects output as UTF-16.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] => true,
        _ => !bytes.iter().take(limits::OPENING_BYTES).any(is_control),
    })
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
