//! Runs a program with bounds on its memory, its time and what it writes.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::base::limits;

#[derive(Debug, Clone, Copy)]
pub struct RunBounds {
    pub memory_bytes: u64,
    pub cpu_seconds: u64,
    /// For a program that waits, as on a pipe that a header includes.
    pub wall_seconds: u64,
}

/// How a program ended.
pub struct Ended {
    pub succeeded: bool,
    /// Its standard error. `None` if it ran out of time or said too much, so that a part is missing.
    pub messages: Option<String>,
}

/// The program gets no input, and its temporary files go to `folder`.
pub fn run(arguments: &[OsString], bounds: RunBounds, folder: &Path) -> io::Result<Ended> {
    let log = folder.join("messages");
    let mut command = limited(bounds);
    command.args(arguments).env("LC_ALL", "C").env("TMPDIR", folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?);

    let status = wait_or_end(command, Duration::from_secs(bounds.wall_seconds))?;
    let is_whole = status.is_some() && log.metadata()?.len() <= limits::COMPILER_MESSAGE_BYTES;
    let messages = is_whole.then(|| std::fs::read(&log)).transpose()?;
    Ok(Ended {
        succeeded: status.is_some_and(|status| status.success()),
        messages: messages.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
    })
}

/// The shell sets the limits before the program starts. It fails to only where a lower one is in force already.
fn limited(bounds: RunBounds) -> Command {
    let (kilobytes, blocks) = (bounds.memory_bytes >> 10, limits::COMPILER_OUTPUT_BYTES / 512);
    let seconds = bounds.cpu_seconds;
    let script = format!(
        "{{ ulimit -c 0; ulimit -t {seconds}; ulimit -f {blocks}; ulimit -v {kilobytes}; }} 2>/dev/null; exec \"$@\""
    );
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script, "sh"]);
    command
}

/// `None` if the time ran out. A compiler is several processes, so all of its group are ended.
#[cfg(unix)]
fn wait_or_end(mut command: Command, patience: Duration) -> io::Result<Option<ExitStatus>> {
    use rustix::process::{Pid, Signal, kill_process_group};

    let mut child = std::os::unix::process::CommandExt::process_group(&mut command, 0).spawn()?;
    let group = Pid::from_child(&child);
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || sender.send(child.wait()));
        match receiver.recv_timeout(patience) {
            Ok(status) => status.map(Some),
            Err(_) => Ok(kill_process_group(group, Signal::KILL).map(|()| None)?),
        }
    })
}

#[cfg(not(unix))]
fn wait_or_end(_command: Command, _patience: Duration) -> io::Result<Option<ExitStatus>> {
    Err(io::Error::other("a compiler cannot be bounded on this system"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const SMALL: RunBounds = RunBounds { memory_bytes: 256 << 20, cpu_seconds: 1, wall_seconds: 100 };

    fn shell(script: &str, bounds: RunBounds) -> Ended {
        let folder = tempfile::tempdir().unwrap();
        run(&["sh", "-c", script].map(OsString::from), bounds, folder.path()).unwrap()
    }

    #[test]
    fn the_limits_are_in_force_and_there_is_no_input() {
        let ended = shell("{ ulimit -t; ulimit -v; cat; } >&2", SMALL);
        assert_eq!((ended.succeeded, ended.messages.as_deref()), (true, Some("1\n262144\n")));
    }

    #[test]
    fn a_program_that_waits_is_ended() {
        let ended = shell("sleep 1000; true", RunBounds { wall_seconds: 1, ..SMALL });
        assert!(!ended.succeeded && ended.messages.is_none());
    }
}
