//! Completions and man pages, generated from the command line's own definition.

use std::io::{self, Write};
use std::path::Path;

use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::Answer;
use super::args::Common;
use super::help::definition;
use crate::base::error::Result;
use crate::commands::store::write_file;

/// The date on the pages. It is fixed so that they can be tested as current.
const REVISED: &str = "2026-12-26";

const GATES: &[&str] = &["diff", "check", "audit"];

const EXIT_CODES: [ManualItem; 5] = [
    ("0", "Done, and nothing failed.", &[]),
    ("1", "There is no such class, or nothing at that offset or address.", &["vtinspect", "snapshot", "heap"]),
    ("1", "A finding fails the run, or a class that was named is not there.", GATES),
    ("2", "No answer: bad usage, an ambiguous name, an unreadable or unsupported file, a bad config.", &[]),
    ("3", "Undecided: nothing failed, but something was not checked. The report says how to have it checked.", GATES),
];

/// A term, its meaning, and the commands whose pages have it. No command stands for all that read a binary.
type ManualItem = (&'static str, &'static str, &'static [&'static str]);

const COMPILING: &[&str] = &["vtinspect", "snapshot", "diff", "check"];

const ENVIRONMENT: [ManualItem; 10] = [
    ("PAGER", "The program that shows long text on a terminal; less by default. An empty value turns paging off.", &[]),
    ("NO_COLOR", "Turns colour off, unless --color always is given.", &[]),
    ("COLUMNS", "The width that text is folded to, in place of the terminal's.", &["vtinspect", "heap"]),
    ("CC, CXX", "The compilers that read the installed headers.", COMPILING),
    ("TMPDIR", "Where packages are unpacked and headers are compiled.", &[]),
    ("DEBUGINFOD_URLS", "The servers that --debuginfod asks, separated by spaces.", &[]),
    ("DEBUGINFOD_CACHE_PATH", "Where downloads are kept, in place of ~/.cache/debuginfod_client.", &[]),
    ("DEBUGINFOD_TIMEOUT", "Seconds to wait for a server's answer; 90 by default.", &[]),
    ("DEBUGINFOD_MAXTIME", "Seconds that one download may take; 1800 by default.", &[]),
    ("DEBUGINFOD_MAXSIZE", "Bytes that one download may have; 16 GiB by default.", &[]),
];

const FILES: [ManualItem; 4] = [
    ("vtinspect.toml", "The rules, the baseline's path and the allowances. --config names another file.", &["check"]),
    ("/usr/lib/debug", "Where separate debug files are looked for, under --sysroot if that is given.", &[]),
    (
        "~/.cache/vtinspect",
        "The indexes of large files, which are safe to delete. On macOS the folder is in ~/Library/Caches, \
         and on Windows in %LOCALAPPDATA%. If XDG_CACHE_HOME is set, it is there.",
        &[],
    ),
    ("~/.cache/debuginfod_client", "The files that --debuginfod has fetched, shared with elfutils.", &[]),
];

/// The paragraphs of each page's DESCRIPTION.
fn description(command: &str) -> &'static [&'static str] {
    match command {
        "vtinspect" => &[
            "vtinspect reads a program or library for Linux, Windows or macOS, and shows what the C++ compiler built: \
             where each member, base and vptr lies, and what each vtable slot holds. It never runs the file.",
            "With FILE alone it lists the classes. With CLASS it shows the layout and the vtables of each. Members \
             need debug information; a stripped file still gives bases and vtables.",
            "A number that the file does not state is marked as computed or inferred, and one that it cannot tell is \
             shown as a question mark.",
        ],
        "snapshot" => &["Writes the exports of FILE, and the types that they lead to, as JSON. Commit that file, and \
             give it to diff as the old side or to check as the baseline, so that CI needs no old build."],
        "diff" => &[
            "Compares the exports of OLD and NEW, and the types that they lead to. For each change it says what \
             happens to a client that was built against OLD and runs with NEW.",
            "A finding is breaking, risky (it breaks only some clients) or compatible. The last line of the report \
             counts what was not checked, as where a side has no debug information.",
        ],
        "check" => &["Holds FILE to the rules in vtinspect.toml, such as the size of a class or the offset of a \
             member. If the config names a baseline, it also compares FILE with that, as diff does."],
        "audit" => &["Finds the libraries of each program as the dynamic linker would, without running anything. It \
             reports missing symbols, classes that two files lay out differently, and violations of the \
             one-definition rule within one file."],
        "heap" => &["Finds the blocks that malloc has handed out in a core dump or a running process, and counts the \
             objects in them by class. With CLASS it lists those objects, and with ADDRESS it shows the object there."],
        "schema" => &["Prints the JSON Schema of one of vtinspect's outputs or stored files. It describes each field."],
        "completions" => &["Prints a script that completes the commands and flags of vtinspect in a shell."],
        _ => &[],
    }
}

pub fn completions(shell: clap_complete::Shell, common: &Common) -> Result<Answer> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), "vtinspect", &mut script);
    common.write(|out| out.write_all(&script)).map(|()| Answer::Yes)
}

pub fn write_pages(folder: &Path) -> Result<Answer> {
    let mut root = definition().mut_subcommand("help", |help| help.hide(true));
    root.build();
    let commands: Vec<_> = [&root].into_iter().chain(root.get_subcommands().filter(|sub| !sub.is_hide_set())).collect();
    for command in &commands {
        write_file(&folder.join(format!("{}.1", page_name(command))), |out| page(out, command, &commands))?;
    }
    Ok(Answer::Yes)
}

fn page_name(command: &clap::Command) -> &str {
    command.get_display_name().unwrap_or(command.get_name())
}

fn page(out: &mut dyn Write, command: &clap::Command, all: &[&clap::Command]) -> io::Result<()> {
    let man = Man::new(command.clone())
        .title(page_name(command).to_uppercase())
        .date(REVISED)
        .source(concat!("vtinspect ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    man.render_title(&mut text)?;
    man.render_name_section(&mut text)?;
    man.render_synopsis_section(&mut text)?;
    description_section(command.get_name()).to_writer(&mut text)?;
    man.render_options_section(&mut text)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut text)?;
    }
    closing_sections(command, all).to_writer(&mut text)?;
    out.write_all(tidy(&String::from_utf8_lossy(&text)).as_bytes())
}

fn description_section(command: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["DESCRIPTION"]);
    for (number, paragraph) in description(command).iter().enumerate() {
        if number > 0 {
            roff.control("PP", []);
        }
        roff.text([roman(*paragraph)]);
    }
    roff
}

fn closing_sections(command: &clap::Command, all: &[&clap::Command]) -> Roff {
    let (name, mut roff) = (command.get_name(), Roff::new());
    let reads_binaries = !["schema", "completions"].contains(&name);
    let is_own = |(_, _, pages): &&ManualItem| pages.contains(&name) || pages.is_empty() && reads_binaries;
    for (title, items) in [("ENVIRONMENT", &ENVIRONMENT[..]), ("FILES", &FILES), ("EXIT STATUS", &EXIT_CODES)] {
        for (number, (term, meaning, _)) in items.iter().filter(is_own).enumerate() {
            if number == 0 {
                roff.control("SH", [title]);
            }
            roff.control("TP", []).text([bold(*term)]).text([roman(*meaning)]);
        }
    }

    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in command.get_before_help().map(ToString::to_string).unwrap_or_default().lines().skip(1) {
        roff.text([roman(line.trim_start())]);
    }
    roff.control("fi", []).control("SH", ["SEE ALSO"]);
    let others: Vec<_> = all.iter().filter(|other| other.get_name() != name).collect();
    for (number, other) in others.iter().enumerate() {
        roff.control("BR", [page_name(other), if number + 1 < others.len() { "(1)," } else { "(1)" }]);
    }
    roff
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
