//! The findings of `diff`, `check` and `audit`, in each format.

mod html;
mod markdown;
mod programs;
mod sarif;
mod text;
mod wording;

use std::collections::BTreeMap;

pub use html::html;
pub use markdown::markdown;
pub use sarif::sarif;
pub use text::text;
pub use wording::worded;

use crate::model::{Finding, Findings, RunOutcome, Severity, SideBySide, Source, Verdict};

/// The findings about one type, or those of one severity about none.
struct FindingGroup<'a> {
    file: Option<&'a str>,
    type_name: Option<&'a str>,
    /// The worst first.
    findings: Vec<&'a Finding>,
    sides: Vec<&'a SideBySide>,
}

impl<'a> FindingGroup<'a> {
    /// What follows the title where several files are judged.
    fn place(&self) -> Option<String> {
        self.file.map(|file| format!("in {file}"))
    }

    fn title(&self) -> &'a str {
        self.type_name.unwrap_or(match self.findings[0].severity {
            Severity::Breaking => "Symbols and files: breaking",
            Severity::Risky => "Symbols and files: risky",
            Severity::Compatible => "Symbols and files: compatible",
        })
    }

    fn source(&self) -> Option<String> {
        let first = self.findings[0];
        self.type_name.and(first.context.class_source.as_ref().or(first.source.as_ref())).map(place)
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

/// What the findings of one group share.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Topic<'a> {
    Type(&'a str),
    SymbolsAndFiles(Severity),
}

/// The worst group first.
fn groups(report: &Findings) -> Vec<FindingGroup<'_>> {
    let mut groups = Vec::new();
    let mut by_topic = BTreeMap::new();
    for finding in &report.findings {
        let type_name = finding.type_name.as_deref();
        let topic = type_name.map_or(Topic::SymbolsAndFiles(finding.severity), Topic::Type);
        let file = finding.file.as_deref();
        let index = *by_topic.entry((file, topic)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(FindingGroup { file, type_name, findings: Vec::new(), sides: Vec::new() });
        }
        groups[index].findings.push(finding);
    }
    for sides in &report.classes {
        if let Some(&index) = by_topic.get(&(sides.file.as_deref(), Topic::Type(&sides.class))) {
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
        _ if report.outcome == RunOutcome::Undecided => "undecided",
        Verdict::Unchanged if report.outcome == RunOutcome::Failed => "failed by --strict",
        Verdict::Unchanged if !report.allowed.is_empty() => "all allowed",
        Verdict::Unchanged => "no findings",
        Verdict::Compatible => "compatible",
        Verdict::Risky => "risky",
        Verdict::Breaking => "breaking",
    }
}

/// `2 breaking, 1 allowed; checked 5 symbols, 1 class; 0 not checked`.
fn tally(report: &Findings) -> String {
    let mut counts = Vec::new();
    for severity in [Severity::Breaking, Severity::Risky, Severity::Compatible] {
        let count = report.findings.iter().filter(|finding| finding.severity == severity).count();
        if count > 0 {
            counts.push(format!("{count} {}", severity.as_str()));
        }
    }
    if !report.allowed.is_empty() {
        counts.push(format!("{} allowed", report.allowed.len()));
    }
    let checked = if report.checked.is_empty() { "nothing".to_owned() } else { report.checked.join(", ") };
    let found = if counts.is_empty() { String::new() } else { counts.join(", ") + "; " };
    format!("{found}checked {checked}; {} not checked{}", report.coverage.not_checked, cures(report))
}

/// What would decide an undecided run.
fn cures(report: &Findings) -> String {
    let mut open = report.gaps.iter().filter(|gap| gap.open && report.outcome == RunOutcome::Undecided);
    let Some(first) = open.next() else { return String::new() };
    let more = if open.any(|gap| gap.cure != first.cure) { ", and see the list for the rest" } else { "" };
    format!("; cure: {}{more}; or accept that with --allow not-checked", first.cure)
}

/// What a report says under a finding, each with its label. JSON has the whole lists.
fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let all = [
        ("lowered by", lowerings(finding)),
        ("likewise in", first_of(&finding.instances)),
        ("also affects", first_of(&finding.affected)),
    ];
    all.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

fn first_of(names: &[String]) -> Option<String> {
    const SHOWN: usize = 12;
    let (shown, rest) = names.split_at(names.len().min(SHOWN));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!shown.is_empty()).then(|| shown.join(", ") + &more)
}

/// A label at the start of a sentence.
fn capitalised(label: &str) -> String {
    label[..1].to_uppercase() + &label[1..]
}

/// The rules that made a finding milder, each with its ground.
fn lowerings(finding: &Finding) -> Option<String> {
    let rules: Vec<_> =
        finding.lowered_by.iter().map(|rule| format!("{} ({})", rule.as_str(), rule.ground())).collect();
    (!rules.is_empty()).then(|| rules.join(", "))
}

struct ComparedLine {
    text: String,
    differs: bool,
}

/// Two columns of text under their titles. A left side that is too wide gets a line of its own.
fn columns(sides: &SideBySide) -> Vec<ComparedLine> {
    const WIDEST: usize = 60;
    let [old_title, new_title] = &sides.titles;
    let left_sides = sides.rows.iter().map(|row| &row.old).chain([old_title]);
    let width = left_sides.map(|old| old.chars().count()).max().unwrap_or(0).min(WIDEST);

    let joined = |old: &str, new: &str| format!("{old:width$}  │  {new}").trim_end().to_owned();
    let texts = |old: &str, new: &str| {
        if old.chars().count() > width { vec![old.to_owned(), joined("", new)] } else { vec![joined(old, new)] }
    };
    let titles = texts(old_title, new_title).into_iter();
    let mut lines: Vec<_> = titles.map(|text| ComparedLine { text, differs: false }).collect();
    for row in &sides.rows {
        let differs = row.old != row.new;
        lines.extend(texts(&row.old, &row.new).into_iter().map(|text| ComparedLine { text, differs }));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FindingId;

    fn finding(severity: Severity) -> Finding {
        Finding::new(FindingId::SizeChanged, severity, "subject", "message")
    }

    #[test]
    fn a_type_keeps_its_findings_together_and_the_rest_go_by_severity() {
        let (breaking, risky) = (finding(Severity::Breaking), finding(Severity::Risky));
        let findings = vec![breaking.clone().of_type("A"), breaking, risky.clone().of_type("A"), risky];
        let report = Findings { findings, ..Findings::default() };
        let grouped: Vec<_> = groups(&report).iter().map(|group| (group.title(), group.findings.len())).collect();
        assert_eq!(grouped, [("A", 2), ("Symbols and files: breaking", 1), ("Symbols and files: risky", 1)]);
    }

    #[test]
    fn the_tally_leaves_out_zeros_and_admits_to_checking_nothing() {
        assert_eq!(tally(&Findings::default()), "checked nothing; 0 not checked");
        let (findings, allowed) = (vec![finding(Severity::Risky)], vec![finding(Severity::Breaking)]);
        let report = Findings { findings, allowed, checked: vec!["1 class".into()], ..Findings::default() };
        assert_eq!(tally(&report), "1 risky, 1 allowed; checked 1 class; 0 not checked");
    }
}
