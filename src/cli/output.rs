//! Where results go: standard output, or a file that is replaced whole or not at all.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::adapter::StripBytes;
use anstream::{AutoStream, ColorChoice};

use super::args::{Common, Format};
use super::pager::Pager;
use crate::base::error::{Error, Result};
use crate::commands::store::{refuse_to_overwrite, write_file};

/// The width of text that no terminal shows, which is the same everywhere.
const PIPE_WIDTH: usize = 100;
const LEAST_WIDTH: usize = 40;

impl Common {
    /// Writes to `-o` or standard output. Colours in text are dropped where they are not wanted.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let choice = if self.output.is_some() { ColorChoice::global() } else { AutoStream::choice(&io::stdout()) };
        let strips = self.format == Format::Text && matches!(choice, ColorChoice::Never | ColorChoice::Auto);
        let filtered = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            if strips {
                write(&mut Uncoloured { stripper: StripBytes::new(), out: &mut out })?
            } else {
                write(&mut out)?
            }
            out.flush()
        };
        match &self.output {
            Some(path) if path != Path::new("-") => write_file(path, filtered),
            _ => match self.to_standard_output(filtered) {
                // The reader has all that it wants.
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written.map_err(|cause| Error::usage(format!("cannot write the output: {cause}"))),
            },
        }
    }

    fn to_standard_output(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        match (!self.no_pager).then(Pager::for_terminal).flatten() {
            Some(mut pager) => write(&mut pager).and(pager.finish()),
            // A console on Windows shows colours only once this stream has asked it to.
            None => write(&mut AutoStream::always(io::stdout().lock())),
        }
    }

    /// Refuses an `-o` that names one of the inputs.
    pub fn spare<'a>(&'a self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        let inputs = inputs.into_iter().chain(self.debug_file.iter().map(PathBuf::as_path));
        self.output.as_ref().map_or(Ok(()), |output| refuse_to_overwrite(output, inputs))
    }

    /// As [`Self::width`], but in a pipe or a file each row of a list is one line, for grep and sort.
    pub fn listing_width(&self) -> usize {
        if self.output.is_none() && io::stdout().is_terminal() { self.width() } else { usize::MAX }
    }

    /// The columns that text is folded to.
    pub fn width(&self) -> usize {
        let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let is_on_terminal = self.output.is_none() && io::stdout().is_terminal();
        let terminal = || terminal_size::terminal_size().filter(|_| is_on_terminal).map(|(width, _)| width.0.into());
        set.or_else(terminal).unwrap_or(PIPE_WIDTH).max(LEAST_WIDTH)
    }
}

/// Passes text on without its colours.
struct Uncoloured<W> {
    stripper: StripBytes,
    out: W,
}

impl<W: Write> Write for Uncoloured<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stripper.strip_next(bytes).try_for_each(|text| self.out.write_all(text))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
