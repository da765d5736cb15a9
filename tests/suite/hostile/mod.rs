//! Files that are damaged, or made to hurt.

mod companions;
mod limits;
mod mutation;

use std::process::Command;

use crate::support::{Outcome, Workdir, program};

/// Runs vtinspect in 2 GiB of address space. A hang ends with the status 124 of `timeout`.
pub fn confined(dir: &Workdir, seconds: u32, args: &[&str]) -> Outcome {
    let script = format!(r#"ulimit -v 2097152; exec timeout {seconds} "$@""#);
    Outcome::of(Command::new("sh").args(["-c", &script, "sh"]).arg(program()).args(args).current_dir(dir.root()))
}

/// Long enough for a debug build on a busy machine: it tells a hang, and measures no speed.
pub const PATIENCE: u32 = 120;
