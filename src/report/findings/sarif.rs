//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{affected, lowerings};
use crate::model::{Finding, FindingId, Findings, Gap, Severity};

/// All but the slash and what RFC 3986 calls unreserved.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Code scanning drops a result without a place, so one without a source line is put on `file`.
pub fn sarif(out: &mut dyn Write, report: &Findings, file: &str) -> io::Result<()> {
    let all = || report.findings.iter().chain(&report.allowed);
    let ids: BTreeSet<_> = all().map(|finding| finding.id).collect();
    let rule = |id: &FindingId| json!({"id": id.as_str(), "shortDescription": {"text": id.meaning()}});
    let notification = |gap: &Gap| {
        let level = if gap.open { "warning" } else { "note" };
        json!({"level": level, "message": message(&format!("Not checked: {gap}"))})
    };
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": ids.iter().map(rule).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": !ids.contains(&FindingId::FileDamaged),
                "toolExecutionNotifications": report.gaps.iter().map(notification).collect::<Value>(),
            }],
            "results": all().map(|finding| result(finding, file)).collect::<Value>(),
        }],
    });
    writeln!(out, "{log:#}")
}

fn result(finding: &Finding, file: &str) -> Value {
    let mut text = format!("{}: {}.", finding.subject, finding.message);
    text.extend(finding.file.as_ref().map(|library| format!(" In {library}.")));
    if !finding.exposed_by.is_empty() {
        text += &format!(" Exposed by {}.", finding.exposed_by.join(" → "));
    }
    text.extend(lowerings(finding).map(|rules| format!(" Lowered by {rules}.")));
    text.extend(affected(finding).map(|names| format!(" Also affects {names}.")));
    let (file, line) = finding.source.as_ref().map_or((file, 1), |source| (&source.file, source.line.max(1)));
    let mut result = json!({
        "ruleId": finding.id.as_str(),
        "level": match finding.severity {
            Severity::Breaking => "error",
            Severity::Risky => "warning",
            Severity::Compatible => "note",
        },
        "message": message(&text),
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line}},
            "logicalLocations": [{"fullyQualifiedName": finding.subject}],
        }],
        "partialFingerprints": {"idAndSubject/v1": format!("{} {}", finding.id.as_str(), finding.subject)},
    });
    if let Some(library) = &finding.file {
        result["partialFingerprints"]["file/v1"] = json!(library);
    }
    if let Some(reason) = &finding.reason {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    result
}

/// In a message, brackets make links and braces placeholders.
fn message(text: &str) -> Value {
    json!({"text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn uri(path: &str) -> String {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path, ESCAPED_IN_PATH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_becomes_a_uri_reference() {
        assert_eq!(uri("/src/a-b_c~.h"), "file:///src/a-b_c~.h");
        assert_eq!(uri("c:/my é#1%.h"), "c%3A/my%20%C3%A9%231%25.h");
    }
}
