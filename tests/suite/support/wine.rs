//! Runs programs for 64-bit Windows.

use std::process::{Command, Stdio};
use std::sync::Once;

/// Wine, to which the program is to be added. Give it no pipes: the services that it starts would hold them open.
pub fn wine() -> Command {
    static PREFIX_IS_MADE: Once = Once::new();
    PREFIX_IS_MADE.call_once(|| assert!(bare_wine().args(["wineboot", "--init"]).status().unwrap().success()));
    bare_wine()
}

fn bare_wine() -> Command {
    let mut command = Command::new("wine");
    command.env("WINEPREFIX", concat!(env!("CARGO_TARGET_TMPDIR"), "/wine")).env("WINEDEBUG", "-all");
    // It would offer to download .NET and a browser, and wait in a debugger after a crash.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml=;winedbg.exe=d;winemenubuilder.exe=d");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}
