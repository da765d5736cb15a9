//! Completions and man pages, generated from the command line's own definition.

use std::io::{self, Write};
use std::path::Path;

use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::Answer;
use super::args::{Cli, Common};
use crate::base::error::Result;
use crate::commands::store::write_file;

/// The date on the pages. It is fixed so that they can be tested as current.
const REVISED: &str = "2026-12-26";

const EXIT_CODES: [(&str, &str); 4] = [
    ("0", "Done, and nothing failed."),
    ("1", "The answer is no: no such class, an ABI break, a rule broken, a conflict."),
    ("2", "No answer: bad usage, an ambiguous name, an unreadable or unsupported file, a bad config."),
    ("3", "Undecided: diff, check or audit found no break, but left something unchecked that has a cure."),
];

const ENVIRONMENT: [(&str, &str); 7] = [
    ("NO_COLOR", "Turns colour off, unless --color always is given."),
    ("COLUMNS", "The width that text is folded to, in place of the terminal's."),
    ("DEBUGINFOD_URLS", "The servers that --debuginfod asks, separated by spaces."),
    ("DEBUGINFOD_CACHE_PATH", "Where downloads are kept, in place of ~/.cache/debuginfod_client."),
    ("DEBUGINFOD_TIMEOUT", "Seconds to wait for a server's answer; 90 by default."),
    ("DEBUGINFOD_MAXTIME", "Seconds that one download may take; 1800 by default."),
    ("DEBUGINFOD_MAXSIZE", "Bytes that one download may have; 16 GiB by default."),
];

pub fn completions(shell: clap_complete::Shell, common: &Common) -> Result<Answer> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "vtinspect", &mut script);
    common.write(|out| out.write_all(&script)).map(|()| Answer::Yes)
}

pub fn write_pages(folder: &Path) -> Result<Answer> {
    let mut root = Cli::command();
    root.build();
    for command in root.get_subcommands().filter(|command| !command.is_hide_set()).chain([&root]) {
        let name = command.get_display_name().unwrap_or(command.get_name());
        write_file(&folder.join(format!("{name}.1")), |out| page(out, command, name))?;
    }
    Ok(Answer::Yes)
}

fn page(out: &mut dyn Write, command: &clap::Command, name: &str) -> io::Result<()> {
    let man = Man::new(command.clone())
        .title(name.to_uppercase())
        .date(REVISED)
        .source(concat!("vtinspect ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    man.render_title(&mut text)?;
    man.render_name_section(&mut text)?;
    man.render_synopsis_section(&mut text)?;
    man.render_description_section(&mut text)?;
    man.render_options_section(&mut text)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut text)?;
    }
    let mut roff = Roff::new();
    for (title, items) in [("ENVIRONMENT", &ENVIRONMENT[..]), ("EXIT STATUS", &EXIT_CODES)] {
        roff.control("SH", [title]);
        for (term, meaning) in items {
            roff.control("TP", []).text([bold(*term)]).text([roman(*meaning)]);
        }
    }
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in command.get_before_help().map(ToString::to_string).unwrap_or_default().lines().skip(1) {
        roff.text([roman(line.trim_start())]);
    }
    roff.control("fi", []).to_writer(&mut text)?;
    out.write_all(tidy(&String::from_utf8_lossy(&text)).as_bytes())
}

/// Mends what mandoc objects to: each section's repeat of the preamble, blank lines and long ones.
fn tidy(page: &str) -> String {
    let (mut tidied, mut is_filled) = (String::new(), true);
    for (number, mut line) in page.lines().map(str::trim_end).enumerate() {
        let is_preamble = line.starts_with(".ie \\n(.g") || line.starts_with(".el .ds Aq");
        is_filled &= line != ".nf";
        while is_filled && let Some((first, rest)) = folded(line) {
            tidied.extend([first, "\n"]);
            line = rest;
        }
        if !line.is_empty() && line != ".br" && (number < 2 || !is_preamble) {
            tidied.extend([line, "\n"]);
        }
    }
    tidied
}

/// Splits a long line of text at a space. A line that starts with a dot is a request, and not text.
fn folded(line: &str) -> Option<(&str, &str)> {
    const LONGEST: usize = 80;
    let halves = line.match_indices(' ').map(|(at, _)| (&line[..at], &line[at + 1..]));
    let mut fitting = halves.filter(|(first, rest)| first.len() <= LONGEST && !rest.starts_with('.'));
    fitting.next_back().filter(|_| line.len() > LONGEST && !line.starts_with('.'))
}
