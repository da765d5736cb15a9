//! Findings as one page that needs no other file and runs no script.

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::programs::{program_lines, program_tally};
use super::{FindingGroup, groups, lowerings, tally, verdict};
use crate::model::{Finding, Findings, RunOutcome, SideBySide};

pub fn html(out: &mut dyn Write, report: &Findings, file: &str) -> io::Result<()> {
    let badge = match report.outcome {
        RunOutcome::Undecided => "risky",
        _ => report.worst().map_or("compatible", |worst| worst.as_str()),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (file) ": " (verdict(report)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (file) " " span.badge.(badge) { (verdict(report)) } }
                    p.quiet { (tally(report)) }
                }
                main {
                    @if !report.programs.is_empty() { (programs(report)) }
                    @for group in groups(report) { (section(&group)) }
                    @if !report.allowed.is_empty() {
                        section { h2 { "Allowed" } ul.findings { @for finding in &report.allowed { (item(finding, None)) } } }
                    }
                    @if !report.not_checked.is_empty() {
                        section { h2 { "Not checked" } ul { @for gap in &report.not_checked { li { (gap) } } } }
                    }
                }
            }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn programs(report: &Findings) -> Markup {
    html! {
        section {
            h2 { "Programs" }
            p.quiet { (program_tally(report)) }
            ul.findings {
                @for line in program_lines(report) {
                    li { span.badge.(line.severity.as_str()) { (line.label) } div { code { b { (line.file) } } ": " (line.why) } }
                }
            }
        }
    }
}

fn section(group: &FindingGroup) -> Markup {
    html! {
        section {
            h2 { (group.title()) @if let Some(place) = group.place() { " " (place) } @if let Some(source) = group.source() { " " small.quiet { (source) } } }
            @if let Some(path) = group.exposure() { p.quiet { "Exposed by " code { (path) } } }
            ul.findings { @for finding in &group.findings { (item(finding, group.own_source(finding))) } }
            @for sides in &group.sides { (table(sides)) }
        }
    }
}

fn item(finding: &Finding, source: Option<String>) -> Markup {
    html! {
        li {
            span.badge.(finding.severity.as_str()) { (finding.severity.as_str()) }
            div {
                code { b { (finding.subject) } } ": " (finding.message) " " small.quiet { (finding.id.as_str()) }
                @if let Some(source) = source { p.quiet { "At " (source) } }
                @if let Some(rules) = lowerings(finding) { p.quiet { "Lowered by " (rules) } }
                @if let Some(reason) = &finding.reason { p.quiet { "Because: " (reason) } }
                (folded("Likewise in", &finding.instances))
                (folded("Also affects", &finding.affected))
            }
        }
    }
}

fn folded(label: &str, names: &[String]) -> Markup {
    html! {
        @if !names.is_empty() {
            details {
                summary { (label) " " (names.len()) }
                ul { @for name in names { li { code { (name) } } } }
            }
        }
    }
}

fn table(sides: &SideBySide) -> Markup {
    html! {
        table {
            thead { tr { @for title in &sides.titles { th scope="col" { (title) } } } }
            tbody {
                @for row in &sides.rows {
                    tr {
                        @if row.old == row.new { td { (row.old) } td { (row.new) } }
                        @else { td.old { del { (marked(&row.old, &row.new)) } } td.new { ins { (marked(&row.new, &row.old)) } } }
                    }
                }
            }
        }
    }
}

/// A text with the words marked that lie between the start and the end which it shares with another.
fn marked(text: &str, other: &str) -> Markup {
    let (own, others) = (words(text), words(other));
    let start = own.iter().zip(&others).take_while(|(a, b)| a == b).count();
    let shared_end = own[start..].iter().rev().zip(others[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let [before, differing, after] =
        [&own[..start], &own[start..own.len() - shared_end], &own[own.len() - shared_end..]];
    html! { (before.concat()) @if !differing.is_empty() { mark { (differing.concat()) } } (after.concat()) }
}

/// Each identifier or number, and each other character by itself.
fn words(text: &str) -> Vec<String> {
    let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
    text.chars().collect::<Vec<_>>().chunk_by(|a, b| is_word(a) && is_word(b)).map(String::from_iter).collect()
}
