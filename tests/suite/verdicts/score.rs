//! Holds `diff` to what an oracle saw, and tallies its verdicts by the kind of mutation.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::mutation::{Mutation, Promise};
use super::platform::Target;
use super::settings;
use crate::support::{Compiler, Outcome, Workdir, tool, vtinspect_command};

const UNDECIDED: i32 = 3;

/// The bits of abidiff's exit code.
const PEER_ERROR: i32 = 1;
const PEER_CHANGE: i32 = 4;
const PEER_INCOMPATIBLE: i32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Same,
    Broken,
}

/// Cases of one sort, and how many of them each tool failed.
#[derive(Default)]
struct Failures {
    cases: usize,
    ours: usize,
    /// Those for which `diff` gave no verdict, and said so.
    not_checked: usize,
    peer_incompatible: usize,
    peer_changed: usize,
}

#[derive(Default)]
struct KindScore {
    breaks: Failures,
    harmless: Failures,
    undecided: usize,
}

pub struct Scoreboard {
    title: String,
    target: Target,
    /// If the libraries are to be stripped: the compiler for their headers.
    header_compiler: Option<Compiler>,
    kinds: BTreeMap<&'static str, KindScore>,
    mistakes: Vec<String>,
}

impl Scoreboard {
    pub fn new(title: String, target: Target) -> Self {
        Self { title, target, header_compiler: None, kinds: BTreeMap::new(), mistakes: Vec::new() }
    }

    pub fn with_headers_read_by(self, compiler: Compiler) -> Self {
        Self { header_compiler: Some(compiler), ..self }
    }

    /// Judges the libraries in the folders `old` and `side`.
    pub fn judge(&mut self, workdir: &Workdir, side: &str, mutation: Mutation, effect: Effect) {
        let score = self.kinds.entry(mutation.kind).or_default();
        let (failures, right_code, mistake) = match (effect, mutation.promise) {
            (Effect::Broken, Promise::Open) => (&mut score.breaks, 1, "missed break"),
            (Effect::Same, Promise::Harmless) => (&mut score.harmless, 0, "false alarm"),
            (Effect::Same, Promise::Open) => return score.undecided += 1,
            (Effect::Broken, Promise::Harmless) => {
                return self.note("not harmless, so the generator is wrong", mutation, &keep(workdir, side));
            }
        };

        let libraries = ["old", side].map(|side| format!("{side}/{}", self.target.library_name()));
        let outcome = match self.header_compiler {
            Some(compiler) => diff_stripped(workdir, side, compiler),
            None => workdir.vtinspect(&["diff", &libraries[0], &libraries[1]]),
        };
        failures.cases += 1;
        failures.ours += usize::from(outcome.code == Some(1));
        if let Some(peer) = settings::peer() {
            let status = Command::new(peer).args(libraries).current_dir(workdir.root()).output().unwrap().status;
            // A run that crashed or gave up has reported nothing.
            let bits = status.code().filter(|code| code & PEER_ERROR == 0).unwrap_or(0);
            failures.peer_incompatible += usize::from(bits & PEER_INCOMPATIBLE != 0);
            failures.peer_changed += usize::from(bits & PEER_CHANGE != 0);
        }

        // A PDB does not tell `= default` from a body, nor g++ a default argument. Both decide how a small class travels.
        let hides_copying = self.target == Target::WindowsX64 || outcome.stdout.contains("g++ does not tell");
        let may_be_open = hides_copying && outcome.stdout.contains("the way of passing");
        if outcome.code == Some(UNDECIDED) && may_be_open {
            failures.not_checked += 1;
        } else if outcome.code != Some(right_code) {
            workdir.write(&format!("{side}/diff.txt"), outcome.stdout + &outcome.stderr);
            let mistake = if matches!(outcome.code, Some(0 | 1)) { mistake } else { "no verdict" };
            self.note(mistake, mutation, &keep(workdir, side));
        }
    }

    fn note(&mut self, mistake: &str, mutation: Mutation, folder: &Path) {
        self.mistakes.push(format!("{mistake} ({}): {}", mutation.kind, folder.display()));
    }

    /// Prints the tally, and fails if any verdict was wrong, or if the oracle left too many cases open to prove much.
    pub fn conclude(mut self, least_decided_percent: usize) {
        println!("\n{}, seed {}\n{}", self.title, settings::seed(), self.table());
        self.mistakes.sort();
        assert!(self.mistakes.is_empty(), "{}:\n{}", self.title, self.mistakes.join("\n"));

        let count = |cases: fn(&KindScore) -> usize| self.kinds.values().map(cases).sum::<usize>();
        let decided = count(|score| score.breaks.cases + score.harmless.cases);
        let total = decided + count(|score| score.undecided);
        assert!(
            decided > 0 && decided * 100 >= total * least_decided_percent,
            "{}: the oracle decided only {decided} of {total} cases",
            self.title
        );
    }

    fn table(&self) -> String {
        let mut headings =
            vec!["breaks", "caught", "harmless", "failed", "undecided", "breaks, exit 3", "harmless, exit 3"];
        if settings::peer().is_some() {
            headings.extend(["peer caught (8)", "peer failed (8)", "peer caught (4)", "peer failed (4)"]);
        }
        let line = |label: &str, cells: Vec<String>| {
            let cells = headings.iter().zip(cells).map(|(heading, cell)| format!(" {cell:>0$} |", heading.len()));
            format!("| {label:<48} |{}\n", cells.collect::<String>())
        };

        let mut table = line("mutation", headings.iter().map(ToString::to_string).collect());
        let mut totals = [0; 11];
        for (kind, score) in &self.kinds {
            let counts = score.counts();
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            table += &line(kind, counts.map(|count| count.to_string()).into());
        }
        table + &line("total", totals.map(|count| count.to_string()).into())
    }
}

impl KindScore {
    /// In the order of the table's columns.
    fn counts(&self) -> [usize; 11] {
        let Self { breaks, harmless, undecided } = self;
        [
            breaks.cases,
            breaks.ours,
            harmless.cases,
            harmless.ours,
            *undecided,
            breaks.not_checked,
            harmless.not_checked,
            breaks.peer_incompatible,
            harmless.peer_incompatible,
            breaks.peer_changed,
            harmless.peer_changed,
        ]
    }
}

fn diff_stripped(workdir: &Workdir, side: &str, compiler: Compiler) -> Outcome {
    let [old, new] = ["old", side].map(|side| {
        let copy = format!("{side}/stripped.so");
        workdir.run("strip", [&format!("{side}/libl.so"), "-o", &copy]);
        [copy, format!("{side}/api.h")]
    });
    let mut command = vtinspect_command(["diff", &old[0], &new[0], "--old-headers", &old[1], "--new-headers", &new[1]]);
    let compiler = tool(compiler.program());
    Outcome::of(command.env("CC", &compiler).env("CXX", &compiler).current_dir(workdir.root()))
}

/// Copies one case to a lasting folder, as `old` and `new`.
fn keep(workdir: &Workdir, side: &str) -> PathBuf {
    let kept = TempDir::with_prefix("vtinspect-verdict-").unwrap().keep();
    for (from, to) in [("old", "old"), (side, "new")] {
        fs::create_dir(kept.join(to)).unwrap();
        for file in fs::read_dir(workdir.path(from)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), kept.join(to).join(file.file_name())).unwrap();
        }
    }
    kept
}
