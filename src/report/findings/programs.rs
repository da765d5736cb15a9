//! The verdicts of `diff --used-by`, in words that every format shares.

use std::cmp::Reverse;

use crate::base::prose::some_of;
use crate::model::programs::{LeadKind, ProgramCause, ProgramLead, ProgramVerdict};
use crate::model::{Findings, Severity, Verdict};

/// A program that the change may hurt.
pub struct ProgramLine {
    pub label: &'static str,
    /// For its colour.
    pub severity: Severity,
    pub file: String,
    pub why: String,
}

/// The worst first. Those that are only undecided share a line, since the gaps say why.
pub fn program_lines(report: &Findings) -> Vec<ProgramLine> {
    let mut lines: Vec<_> = report.programs.iter().filter_map(line).collect();
    let is_only_undecided = |program: &&ProgramVerdict| program.undecided && harmful(program).next().is_none();
    let files: Vec<_> = report.programs.iter().filter(is_only_undecided).map(|program| &program.file).collect();
    if !files.is_empty() {
        let why = "some of the imports are among what was not checked".to_owned();
        lines.push(ProgramLine { label: "undecided", severity: Severity::Risky, file: some_of(&files), why });
    }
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

fn harmful(program: &ProgramVerdict) -> impl Iterator<Item = &ProgramCause> {
    program.causes.iter().filter(|cause| cause.severity > Severity::Compatible)
}

fn line(program: &ProgramVerdict) -> Option<ProgramLine> {
    let mut harmful = harmful(program);
    let why = match harmful.next() {
        Some(first) => cause(first) + if harmful.next().is_some() { ", among other findings" } else { "" },
        None if program.undecided || program.maybe_inlined.is_empty() => return None,
        None => format!("imports nothing that leads to {}, but may have it inlined", some_of(&program.maybe_inlined)),
    };
    let severity = if program.verdict == Verdict::Breaking { Severity::Breaking } else { Severity::Risky };
    Some(ProgramLine { label: label(program), severity, file: program.file.clone(), why })
}

fn cause(ProgramCause { id, subject, lead, .. }: &ProgramCause) -> String {
    let ProgramLead { by, name, through } = lead;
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
        LeadKind::Library if id.is_about_the_file() => String::new(),
        LeadKind::UntypedImport | LeadKind::Library => format!(", and so may depend on {subject}"),
        _ => format!(", and so depends on {subject}"),
    };
    format!("{who}{verb} {name}{goal} [{}]", id.as_str())
}
