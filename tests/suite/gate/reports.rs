//! Each format of the findings.

use serde_json::Value;

use super::{arg, snapshot};
use crate::support::json::list;
use crate::support::{Workdir, vtinspect};

/// A name with all that one format or another would act on.
const HOSTILE: &str = r"<script>`|*x*[a](b)\u001b[2J";

/// The report on a snapshot in which a member has that name and then moves.
fn report(format: &str) -> String {
    let work = Workdir::new();
    let old = snapshot::FORMAT_1.replace("\"origin\"", &format!("\"{HOSTILE}\""));
    let new = old.replace("\"type\": \"geo::Point\", \"offset\": 16", "\"type\": \"geo::Point\", \"offset\": 20");
    let outcome = vtinspect([
        "diff",
        arg(&work.write("old.json", old)),
        arg(&work.write("new one.json", new)),
        "--format",
        format,
    ]);
    assert_eq!(outcome.code, Some(1), "{}", outcome.stderr);
    assert!(outcome.stdout.contains("moved from offset 16 to offset 20") && !outcome.stdout.contains('\x1b'));
    outcome.stdout
}

#[test]
fn text_shows_old_beside_new() {
    let text = report("text");
    assert!(
        text.lines()
            .any(|line| line.split_once('│').is_some_and(|(old, new)| old.contains("cache") && new.contains("cache"))),
        "{text}"
    );
    assert!(text.lines().last().unwrap().starts_with("breaking: 1 breaking; checked "), "{text}");
}

#[test]
fn markdown_keeps_names_in_code() {
    let markdown = report("markdown");
    assert!(markdown.starts_with("## ABI: breaking\n"));
    assert!(markdown.contains(r"- **breaking** `` geo::Shape::<script>`|*x*[a](b)\u{1b}[2J ``: moved"), "{markdown}");
}

#[test]
fn html_keeps_names_as_text() {
    let html = report("html");
    assert!(!html.contains("<script") && html.contains("&lt;script&gt;") && html.contains("<del>"), "{html}");
}

#[test]
fn sarif_gives_each_result_a_rule_and_a_place() {
    let log: Value = serde_json::from_str(&report("sarif")).unwrap();
    let run = &log["runs"][0];
    let [result] = list(&run["results"]) else { panic!("{run}") };
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(
        [&result["ruleId"], &run["tool"]["driver"]["rules"][0]["id"], &result["level"]],
        ["member-moved", "member-moved", "error"]
    );
    let uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri.starts_with("file:///") && uri.ends_with("/new%20one.json"), "{uri}");
}
