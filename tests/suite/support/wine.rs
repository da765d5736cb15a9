//! Runs programs for 64-bit Windows.

use std::process::{Command, Stdio};
use std::sync::Once;

const PREFIX: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/wine");

/// Wine, to which the program is to be added. Give it no pipes: the services that it starts would hold them open.
pub fn wine() -> Command {
    static PREFIX_IS_MADE: Once = Once::new();
    PREFIX_IS_MADE.call_once(|| {
        // Debian's server would end with each program, and all services start again for the next. One may be running.
        std::fs::create_dir_all(PREFIX).unwrap();
        in_prefix("wineserver").arg("--persistent=20").status().unwrap();
        assert!(in_prefix("wine").args(["wineboot", "--init"]).status().unwrap().success());
    });
    in_prefix("wine")
}

fn in_prefix(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("WINEPREFIX", PREFIX).env("WINEDEBUG", "-all");
    // It would offer to download .NET and a browser, and wait in a debugger after a crash.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml=;winedbg.exe=d;winemenubuilder.exe=d");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}
