//! Findings for a terminal or a log. Each is one line, so that it can be searched for.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::programs::{ProgramLine, program_lines, program_tally};
use super::{ComparedLine, FindingGroup, columns, details, groups, tally, verdict};
use crate::base::prose::{counted, some_of};
use crate::model::surface::split_version;
use crate::model::{Finding, Findings, PrivacyReason, RunOutcome, Severity};
use crate::symbols::readable;

const BOLD: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const CHANGED: Style = AnsiColor::Yellow.on_default();
/// Details start under a finding's subject.
const MARGIN: &str = "              ";

pub fn text(out: &mut dyn Write, report: &Findings) -> io::Result<()> {
    for group in groups(report) {
        write_group(out, &group)?;
    }
    if !report.allowed.is_empty() {
        writeln!(out, "{BOLD}Allowed{BOLD:#}")?;
        for finding in &report.allowed {
            line(out, QUIET, "allowed", finding)?;
            let (severity, reason) = (finding.severity.as_str(), finding.reason.as_deref().unwrap_or_default());
            writeln!(out, "{MARGIN}{QUIET}{severity}, but allowed because: {reason}{QUIET:#}")?;
        }
        writeln!(out)?;
    }
    if !report.not_checked.is_empty() {
        writeln!(out, "{BOLD}Not checked{BOLD:#}")?;
        report.not_checked.iter().try_for_each(|gap| writeln!(out, "  {gap}"))?;
        writeln!(out)?;
    }
    if !report.private_types.is_empty() {
        let (count, names) = (counted(report.private_types.len(), "type"), some_of(&report.private_types));
        writeln!(out, "{QUIET}Left out as private: {count} ({names}); name one to compare it all the same{QUIET:#}\n")?;
    }
    let undeclared = report.exports.iter().filter_map(|account| account.private.get(&PrivacyReason::Undeclared));
    let undeclared: Vec<_> = undeclared.flatten().collect();
    if !undeclared.is_empty() {
        let first = undeclared.iter().take(3).map(|key| readable(split_version(key).0));
        let (count, names) = (counted(undeclared.len(), "export"), first.collect::<Vec<_>>().join(", "));
        let cure = "if a macro unlocks one, define it with --cflags";
        writeln!(out, "{QUIET}Left out as in no header: {count}, such as {names}; {cure}{QUIET:#}\n")?;
    }
    if !report.programs.is_empty() {
        writeln!(out, "{BOLD}Programs{BOLD:#}: {}", program_tally(report))?;
        for ProgramLine { label, severity, file, why } in program_lines(report) {
            let style = colour(Some(severity));
            writeln!(out, "  {style}{label:10}{style:#}  {BOLD}{file}{BOLD:#}: {why}")?;
        }
        writeln!(out)?;
    }
    let style = if report.outcome == RunOutcome::Undecided { CHANGED } else { colour(report.worst()) }.bold();
    writeln!(out, "{style}{}{style:#}: {}", verdict(report), tally(report))
}

fn write_group(out: &mut dyn Write, group: &FindingGroup) -> io::Result<()> {
    let source = group.source().map_or(String::new(), |source| format!("  {QUIET}{source}{QUIET:#}"));
    let place = group.place().map_or(String::new(), |place| format!(" {place}"));
    writeln!(out, "{BOLD}{}{BOLD:#}{place}{source}", group.title())?;
    if let Some(path) = group.exposure() {
        writeln!(out, "  {QUIET}exposed by {path}{QUIET:#}")?;
    }
    for finding in &group.findings {
        line(out, colour(Some(finding.severity)), finding.severity.as_str(), finding)?;
        for (label, detail) in
            group.own_source(finding).map(|source| ("at", source)).into_iter().chain(details(finding))
        {
            writeln!(out, "{MARGIN}{QUIET}{label} {detail}{QUIET:#}")?;
        }
    }
    for sides in &group.sides {
        writeln!(out)?;
        for ComparedLine { text, differs } in columns(sides) {
            let (mark, style) = if differs { ('*', CHANGED) } else { (' ', Style::new()) };
            writeln!(out, "  {style}{mark} {text}{style:#}")?;
        }
    }
    writeln!(out)
}

fn line(out: &mut dyn Write, style: Style, label: &str, finding: &Finding) -> io::Result<()> {
    let Finding { subject, message, id, .. } = finding;
    writeln!(out, "  {style}{label:10}{style:#}  {BOLD}{subject}{BOLD:#}: {message} {QUIET}[{}]{QUIET:#}", id.as_str())
}

fn colour(severity: Option<Severity>) -> Style {
    match severity {
        Some(Severity::Breaking) => AnsiColor::Red.on_default(),
        Some(Severity::Risky) => AnsiColor::Yellow.on_default(),
        Some(Severity::Compatible) | None => AnsiColor::Green.on_default(),
    }
}
