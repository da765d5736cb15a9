//! Fits the help to each command, and helps with a mistyped one.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, CommandFactory, ValueEnum};

use super::Answer;
use super::args::{Cli, Format, index_folder};
use crate::base::error::{Error, Result};
use crate::symbols::query::closest;

/// The command line, in which each command shows only the shared flags and the formats that it heeds.
///
/// The others stay, hidden, since a shared flag may be typed before the command.
pub fn definition() -> clap::Command {
    let root = Cli::command();
    let shared: Vec<_> = root.get_arguments().filter(|arg| arg.is_global_set()).cloned().collect();
    let fitted = |command: clap::Command| {
        let name = command.get_name().to_owned();
        command.args(shared.iter().map(|arg| fitted_to(&name, arg.clone())))
    };
    root.mut_subcommands(fitted).mut_args(|arg| fitted_to("", arg))
}

/// As [`definition`], with what is true only on this machine.
pub fn local_definition() -> clap::Command {
    let Some(folder) = index_folder() else { return definition() };
    let help = format!("Neither read nor write the index of a large file in {}", folder.display());
    let local = |arg: Arg| if arg.get_id() == "no_cache" { arg.help(&help) } else { arg };
    definition().mut_args(local).mut_subcommands(|command| command.mut_args(local))
}

fn fitted_to(command: &str, arg: Arg) -> Arg {
    let id = arg.get_id().as_str();
    let is_heeded = match command {
        "help" => false,
        "schema" | "completions" => ["output", "no_pager"].contains(&id),
        "snapshot" => !["format", "color"].contains(&id),
        "heap" => id != "arch",
        _ => true,
    };
    if id != "format" {
        return if is_heeded { arg } else { arg.hide(true) };
    }
    let values = Format::value_variants().iter();
    let values = values.filter_map(|format| Some(format.to_possible_value()?.hide(!writes(command, *format))));
    arg.hide(!is_heeded).value_parser(PossibleValuesParser::new(values).try_map(|name| Format::from_str(&name, false)))
}

fn writes(command: &str, format: Format) -> bool {
    match format {
        Format::Text | Format::Json | Format::Html => true,
        Format::Markdown | Format::Sarif => ["diff", "check", "audit"].contains(&command),
        _ => command.is_empty(),
    }
}

/// `vtinspect help [COMMAND]`.
pub fn run(name: Option<&str>) -> Result<Answer> {
    let root = local_definition();
    if let Some(name) = name.filter(|name| root.find_subcommand(name).is_none()) {
        let advice = similar_command(name).map_or("`vtinspect help` lists them".to_owned(), did_you_mean);
        return Err(Error::usage(format!("there is no command {name}; {advice}")));
    }
    if let Err(help) = root.try_get_matches_from(["vtinspect"].into_iter().chain(name).chain(["--help"])) {
        // The reader may have closed the pipe.
        let _ = help.print();
    }
    Ok(Answer::Yes)
}

/// Exits if what stands for FILE is no file, but a word close to a command.
pub fn refuse_mistyped_command(file: &Path) {
    let word = file.to_str().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !file.exists());
    if let Some((word, command)) = word.zip(word.and_then(similar_command)) {
        let message = format!("{word}: no such file or command; {}\n", did_you_mean(command));
        clap::Error::raw(ErrorKind::InvalidSubcommand, message).exit();
    }
}

fn similar_command(word: &str) -> Option<String> {
    let root = Cli::command();
    let names = root.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
    closest(word, names).first().map(|name| name.to_string())
}

fn did_you_mean(command: String) -> String {
    format!("did you mean `vtinspect {command}`?")
}
