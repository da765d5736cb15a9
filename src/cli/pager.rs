//! Sends text that is taller than the terminal to `$PAGER`.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::process::{Child, Command, Stdio};

use anstream::AutoStream;

pub struct Pager {
    /// The program and its arguments.
    command: Vec<String>,
    state: PagerState,
}

enum PagerState {
    /// The text so far, which fits the screen, and how many more lines would.
    Holding {
        text: Vec<u8>,
        room: usize,
    },
    Paging(Child),
    /// The text went to the terminal: it was short, or the pager could not be started.
    Direct,
}

impl Pager {
    /// `None` unless standard output is a terminal. An empty `PAGER` turns paging off.
    pub fn for_terminal() -> Option<Self> {
        let (_, height) = terminal_size::terminal_size().filter(|_| io::stdout().is_terminal())?;
        let command = shlex::split(&env::var("PAGER").unwrap_or("less".to_owned()))?;
        let is_wanted = !command.is_empty() && env::var("TERM").as_deref() != Ok("dumb");
        // The shell's prompt takes the last line.
        let room = usize::from(height.0).saturating_sub(1);
        is_wanted.then_some(Self { command, state: PagerState::Holding { text: Vec::new(), room } })
    }

    /// Waits until the reader has left the pager.
    pub fn finish(mut self) -> io::Result<()> {
        if let PagerState::Paging(pager) = &mut self.state { pager.wait().map(drop) } else { self.flush() }
    }

    fn start(&self) -> PagerState {
        // -R shows colours. -K ends less on Ctrl-C, which ends us too and would leave it fighting the shell for keys.
        let less_options = format!("-R -K {}", env::var("LESS").unwrap_or("-F -X".to_owned()));
        let mut pager = Command::new(&self.command[0]);
        pager.args(&self.command[1..]).env("LESS", less_options).stdin(Stdio::piped());
        pager.spawn().map_or(PagerState::Direct, PagerState::Paging)
    }
}

impl Write for Pager {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.state {
            PagerState::Holding { text, room } => {
                text.extend_from_slice(bytes);
                if let Some(left) = room.checked_sub(memchr::memchr_iter(b'\n', bytes).count()) {
                    *room = left;
                } else {
                    let text = std::mem::take(text);
                    self.state = self.start();
                    self.write_all(&text)?;
                }
                Ok(bytes.len())
            }
            PagerState::Paging(pager) => pager.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(bytes),
            PagerState::Direct => AutoStream::always(io::stdout()).write(bytes),
        }
    }

    /// Text that fits is shown now, since what follows may take long and be nothing.
    fn flush(&mut self) -> io::Result<()> {
        if let PagerState::Holding { text, .. } = &mut self.state {
            let text = std::mem::take(text);
            self.state = PagerState::Direct;
            self.write_all(&text)?;
        }
        io::stdout().flush()
    }
}
