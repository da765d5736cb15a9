//! Runs the program under test.

use std::env;
use std::ffi::OsStr;
use std::process::Command;

use serde_json::Value;

pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    /// `None` if a signal ended the program.
    pub code: Option<i32>,
}

impl Outcome {
    /// The JSON that a successful run printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.code, Some(0), "vtinspect failed: {}", self.stderr);
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("vtinspect printed no JSON: {error}\n{}", self.stderr))
    }
}

/// Runs the program that cargo built, or the one that `VTINSPECT_BIN` names.
pub fn vtinspect(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
    let program = env::var_os("VTINSPECT_BIN").unwrap_or(env!("CARGO_BIN_EXE_vtinspect").into());
    let mut command = Command::new(program);
    let output = command.args(args).env_remove("DEBUGINFOD_URLS").output().unwrap();
    Outcome {
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
        code: output.status.code(),
    }
}
