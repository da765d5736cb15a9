//! The pairs of releases in `fixtures/abi`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Report, library, snapshot_of, stripped};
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

impl Pair {
    fn build(&self, work: &Workdir, side: char, compiler: Compiler, flags: &[&str], output: &str) -> PathBuf {
        let release = |text: &str| {
            let lines = text
                .lines()
                .filter_map(|line| line.strip_prefix(side).or((!line.starts_with([OLD, NEW])).then_some(line)));
            lines.collect::<Vec<_>>().join("\n")
        };
        let (header, source) = (release(&self.header), release(&self.source));
        let Some(flag) = &self.second_unit else { return library(work, compiler, [&header, &source], flags, output) };
        library(work, compiler, [&header, &source], &[flags, &["-c", flag]].concat(), "second.o");
        library(work, compiler, [&header, &source], &[flags, &["second.o"]].concat(), output)
    }

    fn accepts(&self, report: &Report) -> bool {
        let has_finding = self.finds.as_deref().is_none_or(|id| report.ids().contains(&id));
        match self.verdict {
            Verdict::Breaking => report.is_breaking() && has_finding,
            Verdict::Compatible => report.code == 0 && has_finding,
            Verdict::None => report.is_clean(),
        }
    }
}

/// What was compared, whether the verdict on it is right, and the report.
type Answer = (&'static str, bool, Report);

/// Asks about each pair, and fails with all the wrong answers together.
fn for_each_pair(file: &str, ask: fn(&Pair, &Workdir) -> Vec<Answer>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/abi").join(file).with_extension("toml");
    let pairs: BTreeMap<String, Pair> = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert!(!pairs.is_empty());
    let mut wrong = Vec::new();
    for (name, pair) in &pairs {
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
    let direct = Report::diff(&old, &new);
    let (verdict, ids) = (direct.json["verdict"].clone(), direct.ids().join(" "));
    let is_same = |report: &Report| report.json["verdict"] == verdict && report.ids().join(" ") == ids;
    let is_right_when_stripped = |report: &Report| match pair.verdict {
        Verdict::Breaking => report.is_breaking(),
        _ => report.code == 0,
    };
    let mut answers = vec![
        answer("binaries", direct, |report| pair.accepts(report)),
        answer("snapshot and binary", Report::diff(&old_snapshot, &new), is_same),
        answer("snapshots", Report::diff(&old_snapshot, &new_snapshot), is_same),
        answer("itself", Report::diff(&new, &new_snapshot), Report::is_clean),
        answer("stripped and its snapshot", Report::diff(&stripped(work, &new), &new_snapshot), Report::is_clean),
        answer("stripped and itself", Report::diff(&stripped(work, &new), &new), Report::is_clean),
    ];
    if pair.stripped || pair.verdict != Verdict::Breaking && !pair.needs_dwarf {
        answers.push(answer(
            "stripped",
            Report::diff(&stripped(work, &old), &stripped(work, &new)),
            is_right_when_stripped,
        ));
    }
    answers
}

fn across_compilers(pair: &Pair, work: &Workdir) -> Vec<Answer> {
    let old = pair.build(work, OLD, Compiler::Clang, &["-O2", "-fstandalone-debug"], "old.so");
    let new = pair.build(work, NEW, Compiler::Clang, &["-O2", "-fstandalone-debug"], "new.so");
    let gcc = pair.build(work, NEW, Compiler::Gcc, &["-O0", "-gdwarf-4"], "gcc.so");
    vec![
        answer("clang", Report::diff(&old, &new), |report| pair.accepts(report)),
        answer("g++ -O0 to clang -O2", Report::diff(&gcc, &new), Report::is_clean),
        answer("clang -O2 to g++ -O0", Report::diff(&new, &gcc), Report::is_clean),
    ]
}

macro_rules! files {
    ($($file:ident),*) => {$(
        mod $file {
            #[test]
            fn get_their_verdicts() {
                super::for_each_pair(stringify!($file), super::with_gcc);
            }

            #[test]
            #[cfg_attr(not(has_clang), ignore = "needs clang++")]
            fn are_alike_for_both_compilers() {
                super::for_each_pair(stringify!($file), super::across_compilers);
            }
        }
    )*};
}

files!(layout, vtables, calls, visibility);
