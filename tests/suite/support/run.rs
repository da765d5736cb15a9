//! Runs the program under test.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    /// `None` if a signal ended the program.
    pub code: Option<i32>,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            code: output.status.code(),
        }
    }

    /// The JSON that a successful run printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "vtinspect failed: {}", self.stderr);
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("vtinspect printed no JSON: {error}\n{}", self.stderr))
    }

    /// The run must have ended so, with all these words on standard output.
    #[track_caller]
    pub fn prints(&self, code: i32, words: &[&str]) {
        let has_words = words.iter().all(|word| self.stdout.contains(word));
        assert!(
            self.code == Some(code) && has_words,
            "exit {:?}, {words:?} in: {}{}",
            self.code,
            self.stdout,
            self.stderr
        );
    }

    /// The run must have ended so, with all these words on standard error.
    #[track_caller]
    pub fn says(&self, code: i32, words: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in: {}", self.stderr);
        }
    }
}

/// The program that cargo built, or the one that `VTINSPECT_BIN` names.
pub fn program() -> PathBuf {
    env::var_os("VTINSPECT_BIN").unwrap_or(env!("CARGO_BIN_EXE_vtinspect").into()).into()
}

/// The program, cut off from the developer's own settings.
pub fn vtinspect_command(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(program());
    command.args(args).env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    for setting in ["DEBUGINFOD_URLS", "COLUMNS", "NO_COLOR", "CLICOLOR_FORCE"] {
        command.env_remove(setting);
    }
    command
}

pub fn vtinspect(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    Outcome::of(&mut vtinspect_command(args))
}
