//! Where results go: standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};

use super::args::{Common, Format};
use crate::error::{Error, Result};

/// The width of text that no terminal shows, which is the same everywhere.
const PIPE_WIDTH: usize = 100;

impl Common {
    /// Writes to `-o` or standard output. Colours in text are dropped where they are not wanted.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let choice = if self.output.is_some() { ColorChoice::global() } else { AutoStream::choice(&io::stdout()) };
        let strips = self.format == Format::Text && matches!(choice, ColorChoice::Never | ColorChoice::Auto);
        let filtered = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            if strips {
                write(&mut Plain(anstream::adapter::StripBytes::new(), &mut out))?
            } else {
                write(&mut out)?
            }
            out.flush()
        };
        match &self.output {
            Some(path) if path != Path::new("-") => write_file(path, filtered),
            _ => match filtered(&mut io::stdout().lock()) {
                // The reader has all that it wants.
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written.map_err(|cause| Error::usage(format!("cannot write the output: {cause}"))),
            },
        }
    }

    /// The columns that text is folded to.
    pub fn width(&self) -> usize {
        let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let terminal = || comfy_table::Table::new().width().map(usize::from).filter(|_| self.output.is_none());
        set.or_else(terminal).unwrap_or(PIPE_WIDTH).max(40)
    }
}

struct Plain<W>(anstream::adapter::StripBytes, W);

impl<W: Write> Write for Plain<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.strip_next(bytes).try_for_each(|text| self.1.write_all(text))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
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
    let mut new = tempfile::Builder::new().prefix(".vtinspect-").make_in(folder, |path| File::create_new(path))?;
    write(&mut new)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
