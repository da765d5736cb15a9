//! The command line. It is no part of the library's stable interface.

mod args;
mod audit;
mod check;
mod diff;
mod gate;
mod headers;
mod heap;
mod help;
mod inspect;
mod manual;
mod messages;
mod output;
mod pager;
mod schema;
mod snapshot;

use std::process::ExitCode;

use args::{Cli, Command};
use messages::Messages;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{ErrorKind, Result};
use crate::classes::Catalog;

/// How a command ended, if it had an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Answer {
    Yes,
    No,
    Undecided,
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let cli = Cli::from_arguments();
    cli.common.color.write_global();
    let messages = Messages::new();
    let diagnostics = Diagnostics::new(messages.progress());
    let answer = crate::base::workers::workers(cli.common.jobs.map(usize::from))
        .and_then(|pool| pool.install(|| dispatch(&cli, &diagnostics)));
    messages.finish(&diagnostics, answer.as_ref().err());
    ExitCode::from(match answer {
        Ok(Answer::Yes) => 0,
        Ok(Answer::No) => 1,
        Ok(Answer::Undecided) => 3,
        Err(error) if error.kind() == ErrorKind::NoSuchClass => 1,
        Err(_) => 2,
    })
}

fn dispatch(cli: &Cli, diagnostics: &Diagnostics) -> Result<Answer> {
    match &cli.command {
        None => inspect::run(&cli.inspect, &cli.common, diagnostics),
        Some(Command::Snapshot(args)) => snapshot::run(args, &cli.common, diagnostics),
        Some(Command::Diff(args)) => diff::run(args, &cli.common, diagnostics),
        Some(Command::Check(args)) => check::run(args, &cli.common, diagnostics),
        Some(Command::Audit(args)) => audit::run(args, &cli.common, diagnostics),
        Some(Command::Heap(args)) => heap::run(args, &cli.common, diagnostics),
        Some(Command::Schema { document }) => schema::run(*document, &cli.common),
        Some(Command::Completions { shell }) => manual::completions(*shell, &cli.common),
        Some(Command::Help { command }) => help::run(command.as_deref()),
        Some(Command::ManPages { folder }) => manual::write_pages(folder),
    }
}

/// Leaves a binary's memory to the end of the process, since freeing it would take as long as the answer did.
fn abandon(binary: Catalog) {
    binary.program.keep_indexes();
    std::mem::forget(binary);
}
