//! The findings of `diff`, `check` and `audit`, in each format.

mod html;
mod markdown;
mod sarif;
mod text;

use std::collections::BTreeMap;

pub use html::html;
pub use markdown::markdown;
pub use sarif::sarif;
pub use text::text;

use crate::model::{Finding, Findings, Severity, SideBySide, Source, Verdict};

/// The findings about one type, or those of one severity about none.
struct Group<'a> {
    type_name: Option<&'a str>,
    /// The worst first.
    findings: Vec<&'a Finding>,
    sides: Vec<&'a SideBySide>,
}

impl<'a> Group<'a> {
    fn title(&self) -> &'a str {
        self.type_name.unwrap_or(match self.findings[0].severity {
            Severity::Breaking => "Symbols and files: breaking",
            Severity::Risky => "Symbols and files: risky",
            Severity::Compatible => "Symbols and files: compatible",
        })
    }

    fn source(&self) -> Option<String> {
        self.type_name.and(self.findings[0].source.as_ref()).map(place)
    }

    fn exposure(&self) -> Option<String> {
        let path = &self.findings[0].exposed_by;
        (!path.is_empty()).then(|| path.join(" → "))
    }

    /// A finding's source, unless the group's heading gives it.
    fn own_source(&self, finding: &Finding) -> Option<String> {
        finding.source.as_ref().map(place).filter(|own| Some(own) != self.source().as_ref())
    }
}

/// The worst group first.
fn groups(report: &Findings) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    let mut by_key = BTreeMap::new();
    for finding in &report.findings {
        let type_name = finding.type_name.as_deref();
        let index = *by_key.entry(type_name.ok_or(finding.severity)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Group { type_name, findings: Vec::new(), sides: Vec::new() });
        }
        groups[index].findings.push(finding);
    }
    for sides in &report.classes {
        if let Some(&index) = by_key.get(&Ok(sides.class.as_str())) {
            groups[index].sides.push(sides);
        }
    }
    groups
}

fn place(source: &Source) -> String {
    format!("{}:{}", source.file, source.line)
}

fn verdict(report: &Findings) -> &'static str {
    match report.verdict {
        Verdict::Unchanged => "no findings",
        Verdict::Compatible => "compatible",
        Verdict::Risky => "risky",
        Verdict::Breaking => "breaking",
    }
}

/// `2 breaking, 1 allowed; checked 5 symbols, 1 class`.
fn tally(report: &Findings) -> String {
    let count =
        |severity: Severity| (report.findings.iter().filter(|f| f.severity == severity).count(), severity.as_str());
    let counts = [Severity::Breaking, Severity::Risky, Severity::Compatible]
        .map(count)
        .into_iter()
        .chain([(report.allowed.len(), "allowed")]);
    let counts: Vec<_> =
        counts.filter(|(count, _)| *count > 0).map(|(count, label)| format!("{count} {label}")).collect();
    let checked = if report.checked.is_empty() { "nothing".to_owned() } else { report.checked.join(", ") };
    format!("{}{}checked {checked}", counts.join(", "), if counts.is_empty() { "" } else { "; " })
}

/// The first of a finding's affected classes and symbols. JSON has them all.
fn affected(finding: &Finding) -> Option<String> {
    const SHOWN: usize = 12;
    let (shown, rest) = finding.affected.split_at(finding.affected.len().min(SHOWN));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!shown.is_empty()).then(|| shown.join(", ") + &more)
}

/// Two columns of text, each line with whether its sides differ.
fn columns(sides: &SideBySide) -> Vec<(bool, String)> {
    const WIDEST: usize = 60;
    let rows = sides.rows.iter().map(|row| (row.old != row.new, [&row.old, &row.new]));
    let rows: Vec<_> = [(false, sides.titles.each_ref())].into_iter().chain(rows).collect();
    let width = rows.iter().map(|(_, [old, _])| old.chars().count()).max().unwrap_or(0).min(WIDEST);
    let mut lines = Vec::new();
    for (differs, [mut old, new]) in rows.into_iter().map(|(differs, sides)| (differs, sides.map(String::as_str))) {
        if old.chars().count() > width {
            lines.push((differs, std::mem::take(&mut old).to_owned()));
        }
        lines.push((differs, format!("{old:width$}  │  {new}").trim_end().to_owned()));
    }
    lines
}
