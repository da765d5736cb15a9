//! The pairs of releases in `fixtures/abi/*.toml`. `VTINSPECT_PAIR=NAME` runs only that one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::Deserialize;

use super::{Report, library, snapshot_of, stripped};
use crate::support::effort::is_long_run;
use crate::support::{Compiler, Workdir};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Pair {
    verdict: Verdict,
    finds: Option<String>,
    #[serde(default)]
    stripped: bool,
    #[serde(default)]
    needs_dwarf: bool,
    why: String,
    header: String,
    source: String,
    second_unit: Option<String>,
    #[serde(default)]
    flags: Vec<String>,
    client: Option<String>,
    no_client: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Breaking,
    Compatible,
    None,
}

const OLD: char = '-';
const NEW: char = '+';

const CLIENT_PRELUDE: &str = r#"#include "api.h"
static void show(double number) { __builtin_printf("%g\n", number); }
#include <new>
template <class T> struct Fenced {
    union { T value; };
    volatile int fence = 77;
    Fenced() { new (&value) T; }
    ~Fenced() {}
};"#;

impl Pair {
    fn build(&self, work: &Workdir, side: char, compiler: Compiler, flags: &[&str], output: &str) -> PathBuf {
        let release = |text: &str| {
            let lines = text
                .lines()
                .filter_map(|line| line.strip_prefix(side).or((!line.starts_with([OLD, NEW])).then_some(line)));
            lines.collect::<Vec<_>>().join("\n")
        };
        let flags = &flags.iter().copied().chain(self.flags.iter().map(String::as_str)).collect::<Vec<_>>()[..];
        let (header, source) = (release(&self.header), release(&self.source));
        let Some(flag) = &self.second_unit else { return library(work, compiler, [&header, &source], flags, output) };
        library(work, compiler, [&header, &source], &[flags, &["-c", flag]].concat(), "second.o");
        library(work, compiler, [&header, &source], &[flags, &["second.o"]].concat(), output)
    }

    fn accepts(&self, report: &Report) -> bool {
        let has_finding = self.finds.as_deref().is_none_or(|id| report.ids().contains(&id));
        let has_verdict = match self.verdict {
            Verdict::Breaking => report.is_breaking(),
            Verdict::Compatible => report.code == 0,
            Verdict::None => report.is_clean(),
        };
        has_verdict && has_finding
    }
}

/// What was compared, whether the verdict on it is right, and the report.
type Answer = (&'static str, bool, Report);

fn pairs_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/abi")
}

/// The pairs of one file, each by its name.
fn pairs_in(file: &str) -> BTreeMap<String, Pair> {
    let text = fs::read_to_string(pairs_folder().join(file).with_extension("toml")).unwrap();
    toml::from_str(&text).unwrap_or_else(|error| panic!("{file}.toml: {error}"))
}

/// The finding ids that some pair fails without.
pub fn demanded_ids() -> Vec<String> {
    FILES.iter().flat_map(|file| pairs_in(file)).filter_map(|(_, pair)| pair.finds).collect()
}

fn wanted_pairs(file: &str) -> Vec<(String, Pair)> {
    let Ok(wanted) = env::var("VTINSPECT_PAIR") else { return pairs_in(file).into_iter().collect() };
    assert!(FILES.iter().any(|file| pairs_in(file).contains_key(&wanted)), "there is no such pair");
    pairs_in(file).remove_entry(&wanted).into_iter().collect()
}

#[test]
fn every_file_of_pairs_has_its_tests() {
    let files = fs::read_dir(pairs_folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let untested: Vec<_> =
        files.filter(|file| file.strip_suffix(".toml").is_some_and(|name| !FILES.contains(&name))).collect();
    assert_eq!(untested, [""; 0]);
}

/// The exit code where a side has no debug information, and nothing breaks.
const UNDECIDED: i32 = 3;

/// A quick run gives every pair its verdict, and tries clang and the client on one pair in this many.
const QUICK_STRIDE: usize = 5;

fn sample(pairs: Vec<(String, Pair)>) -> Vec<(String, Pair)> {
    pairs.into_iter().step_by(if is_long_run() { 1 } else { QUICK_STRIDE }).collect()
}

/// Asks about each pair, and fails with all the wrong answers together.
fn ask_about(pairs: &[(String, Pair)], ask: fn(&Pair, &Workdir) -> Vec<Answer>) {
    let mut wrong = Vec::new();
    for (name, pair) in pairs {
        let answers = ask(pair, &Workdir::new()).into_iter().filter(|(_, is_right, _)| !is_right);
        wrong.extend(answers.map(|(form, _, report)| format!("{name}, {form} ({}): {report}", pair.why)));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn answer(form: &'static str, report: Report, is_right: impl Fn(&Report) -> bool) -> Answer {
    (form, is_right(&report), report)
}

fn with_gcc(pair: &Pair, work: &Workdir) -> Vec<Answer> {
    let [old, new] =
        [(OLD, "old.so"), (NEW, "new.so")].map(|(side, name)| pair.build(work, side, Compiler::Gcc, &[], name));
    let (old_snapshot, new_snapshot) = (snapshot_of(&old), snapshot_of(&new));
    let new_stripped = stripped(work, &new);
    let direct = Report::diff(&old, &new);
    let (verdict, ids) = (direct.json["verdict"].clone(), direct.ids().join(" "));
    let is_same = |report: &Report| report.json["verdict"] == verdict && report.ids().join(" ") == ids;
    let is_right_when_stripped = |report: &Report| match pair.verdict {
        Verdict::Breaking => report.is_breaking(),
        _ if work.bytes("old.stripped") == work.bytes("new.stripped") => report.code == 0,
        _ => report.code == UNDECIDED,
    };
    let finds_nothing = |report: &Report| report.code == UNDECIDED && report.findings().is_empty();
    let mut answers = vec![
        answer("binaries", direct, |report| pair.accepts(report)),
        answer("snapshots", Report::diff(&old_snapshot, &new_snapshot), is_same),
        answer("stripped and its snapshot", Report::diff(&new_stripped, &new_snapshot), finds_nothing),
    ];
    if is_long_run() {
        answers.extend([
            answer("snapshot and binary", Report::diff(&old_snapshot, &new), is_same),
            answer("itself", Report::diff(&new, &new_snapshot), Report::is_clean),
            answer("stripped and itself", Report::diff(&new_stripped, &new), finds_nothing),
        ]);
    }
    if pair.stripped || pair.verdict != Verdict::Breaking && !pair.needs_dwarf {
        answers.push(answer("stripped", Report::diff(&stripped(work, &old), &new_stripped), is_right_when_stripped));
    }
    answers
}

fn across_compilers(pair: &Pair, work: &Workdir) -> Vec<Answer> {
    let old = pair.build(work, OLD, Compiler::Clang, &["-O2", "-fstandalone-debug"], "old.so");
    let new = pair.build(work, NEW, Compiler::Clang, &["-O2", "-fstandalone-debug"], "new.so");
    let gcc = pair.build(work, NEW, Compiler::Gcc, &["-O0", "-gdwarf-4"], "gcc.so");
    vec![
        answer("clang", Report::diff(&old, &new), |report| pair.accepts(report)),
        answer("g++ -O0 to clang -O2", Report::diff(&gcc, &new), Report::has_same_abi),
        answer("clang -O2 to g++ -O0", Report::diff(&new, &gcc), Report::has_same_abi),
    ]
}

/// Whether a client that was built against the old release does otherwise with the new one.
fn client_breaks(pair: &Pair, body: &str, work: &Workdir) -> bool {
    let build = |side| pair.build(work, side, Compiler::Gcc, &["-Wl,-soname,libapi.so"], "libapi.so");
    let run = || {
        let output = Command::new(work.path("client")).env("LD_LIBRARY_PATH", work.root()).output().unwrap();
        (output.status.success(), output.stdout)
    };

    build(OLD);
    let flags: Vec<_> = ["-w", "libapi.so"].into_iter().chain(pair.flags.iter().map(String::as_str)).collect();
    work.build_source(Compiler::Gcc, &format!("{CLIENT_PRELUDE}\nint main() {{ {body} }}"), &flags, "client");
    let before = run();
    assert!(before.0 && !before.1.is_empty(), "the client fails with its own library: {body}");
    build(NEW);
    run() != before
}

fn assert_clients_agree(pairs: &[(String, Pair)]) {
    let mut wrong = Vec::new();
    for (name, pair) in pairs {
        assert!(pair.client.is_some() != pair.no_client.is_some(), "{name} needs a client, or the reason for none");
        let Some(body) = &pair.client else { continue };
        if client_breaks(pair, body, &Workdir::new()) != (pair.verdict == Verdict::Breaking) {
            wrong.push(name);
        }
    }
    assert!(wrong.is_empty(), "the client does not show the verdict of {wrong:?}");
}

/// Three tests for each file of pairs.
macro_rules! files_of_pairs {
    ($($file:ident),*) => {
        const FILES: &[&str] = &[$(stringify!($file)),*];

        $(mod $file {
            use super::*;

            #[test]
            fn get_their_verdicts() {
                ask_about(&wanted_pairs(stringify!($file)), with_gcc);
            }

            #[test]
            #[cfg_attr(not(target_arch = "x86_64"), ignore = "the verdicts are those of x86-64")]
            fn have_the_verdicts_of_their_clients() {
                assert_clients_agree(&sample(wanted_pairs(stringify!($file))));
            }

            #[test]
            #[cfg_attr(not(has_clang), ignore = "needs clang++")]
            fn are_alike_for_both_compilers() {
                ask_about(&sample(wanted_pairs(stringify!($file))), across_compilers);
            }
        })*
    };
}

files_of_pairs!(calls, layout, visibility, vtables);
