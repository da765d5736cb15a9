//! The verdicts of `diff --used-by`, in words that every format shares.

use std::cmp::Reverse;

use crate::base::prose::{counted, some_of};
use crate::model::programs::{Lead, LeadKind, ProgramCause, ProgramVerdict};
use crate::model::{Findings, Severity, Verdict};

/// A program that the change may hurt.
pub struct ProgramLine<'a> {
    pub label: &'static str,
    /// For its colour.
    pub severity: Severity,
    pub file: &'a str,
    pub why: String,
}

/// The worst first.
pub fn program_lines(report: &Findings) -> Vec<ProgramLine<'_>> {
    let mut lines: Vec<_> = report.programs.iter().filter_map(line).collect();
    lines.sort_by_key(|line| (Reverse(line.severity), line.label));
    lines
}

/// `3 breaking, 17 unharmed, 980 that do not use it`.
pub fn program_tally(report: &Findings) -> String {
    let labels: Vec<_> = report.programs.iter().map(label).collect();
    let counts = ["breaking", "undecided", "risky", UNHARMED, UNRELATED].into_iter().filter_map(|label| {
        let count = labels.iter().filter(|own| **own == label).count();
        (count > 0).then(|| format!("{count} {label}"))
    });
    counts.collect::<Vec<_>>().join(", ")
}

const UNHARMED: &str = "unharmed";
const UNRELATED: &str = "not using the library";

fn label(program: &ProgramVerdict) -> &'static str {
    match program.verdict {
        Verdict::Breaking => "breaking",
        _ if program.undecided => "undecided",
        Verdict::Risky => "risky",
        _ if program.uses_library => UNHARMED,
        _ => UNRELATED,
    }
}

fn line(program: &ProgramVerdict) -> Option<ProgramLine<'_>> {
    let mut harmful = program.causes.iter().filter(|cause| cause.severity > Severity::Compatible);
    let why = match harmful.next() {
        _ if program.undecided && program.verdict != Verdict::Breaking => "depends on what was not checked".to_owned(),
        Some(first) => match harmful.count() {
            0 => cause(first),
            others => format!("{}, and meets {}", cause(first), counted(others, "further finding")),
        },
        None if program.maybe_inlined.is_empty() => return None,
        None => format!("imports nothing that leads to {}, but may have it inlined", some_of(&program.maybe_inlined)),
    };
    let severity = if program.verdict == Verdict::Breaking { Severity::Breaking } else { Severity::Risky };
    Some(ProgramLine { label: label(program), severity, file: &program.file, why })
}

fn cause(ProgramCause { id, subject, lead, .. }: &ProgramCause) -> String {
    let Lead { by, name, through } = lead;
    let verb = match by {
        LeadKind::Import | LeadKind::WeakImport | LeadKind::UntypedImport => "imports",
        LeadKind::Copy => "has a copy of",
        LeadKind::SharedSymbol => "shares",
        LeadKind::Lookup => "looks up",
        LeadKind::Rtti => "has typeinfo for",
        LeadKind::Library => "loads",
    };
    let who = through.as_ref().map_or(String::new(), |library| format!("loads {library}, which "));
    let goal = match by {
        _ if name == subject => String::new(),
        LeadKind::UntypedImport | LeadKind::Library => format!(", and so may depend on {subject}"),
        _ => format!(", and so depends on {subject}"),
    };
    format!("{who}{verb} {name}{goal} [{}]", id.as_str())
}
