//! Findings as a comment on a pull request.

use std::io::{self, Write};

use super::programs::{ProgramLine, program_lines, program_tally};
use super::{ComparedLine, FindingGroup, capitalised, columns, details, groups, tally, verdict};
use crate::base::limits;
use crate::model::{Finding, Findings};

pub fn markdown(out: &mut dyn Write, report: &Findings) -> io::Result<()> {
    let mut blocks = vec![format!("## ABI: {}\n\n{}\n", verdict(report), escaped(&tally(report)))];
    if !report.programs.is_empty() {
        blocks.push(format!("\nPrograms: {}\n\n", program_tally(report)));
        let item = |ProgramLine { label, file, why, .. }| format!("- **{label}** {}: {}\n", code(&file), escaped(&why));
        blocks.extend(program_lines(report).into_iter().map(item));
    }
    if !report.not_checked.is_empty() {
        blocks.push("\nNot checked:\n\n".to_owned());
        blocks.extend(report.not_checked.iter().map(|gap| format!("- {}\n", escaped(gap))));
    }
    blocks.extend(groups(report).iter().flat_map(section));
    if !report.allowed.is_empty() {
        blocks.push("\n### Allowed\n\n".to_owned());
        blocks.extend(
            report
                .allowed
                .iter()
                .map(|finding| item(finding, finding.reason.clone().map(|reason| ("because", reason)))),
        );
    }
    let mut written = 0;
    for block in blocks {
        written += block.len();
        if written > limits::MARKDOWN_BYTES {
            return writeln!(out, "\nThe rest does not fit in a comment. The other formats have every finding.");
        }
        out.write_all(block.as_bytes())?;
    }
    Ok(())
}

fn section(group: &FindingGroup) -> Vec<String> {
    let mut heading = format!("\n### {}\n\n", group.type_name.map_or(group.title().to_owned(), code));
    for (label, text) in
        [("In", group.file.map(str::to_owned)), ("Defined at", group.source()), ("Exposed by", group.exposure())]
    {
        heading.extend(text.map(|text| format!("{label} {}\n\n", code(&text))));
    }
    let items =
        group.findings.iter().map(|finding| item(finding, group.own_source(finding).map(|source| ("at", source))));
    let tables = group.sides.iter().map(|sides| {
        let line = |ComparedLine { text, differs }| format!("{} {text}\n", if differs { '!' } else { ' ' });
        let body: String = columns(sides).into_iter().map(line).collect();
        let fence = fence(&body, 3);
        format!("\n{fence}diff\n{body}{fence}\n")
    });
    [heading].into_iter().chain(items).chain(tables).collect()
}

fn item(finding: &Finding, first_detail: Option<(&'static str, String)>) -> String {
    let severity = if finding.reason.is_some() { "allowed" } else { finding.severity.as_str() };
    let id = finding.id.as_str();
    let mut item = format!("- **{severity}** {}: {} (`{id}`)\n", code(&finding.subject), escaped(&finding.message));
    for (label, text) in first_detail.into_iter().chain(details(finding)) {
        item += &format!("  - {}: {}\n", capitalised(label), escaped(&text));
    }
    item
}

/// More backticks than the text has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let (fence, gap) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '@' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
