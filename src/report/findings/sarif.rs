//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{capitalised, details};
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
    let mut fingerprints = Fingerprints::default();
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
            "results": all().map(|finding| result(finding, file, fingerprints.next(finding))).collect::<Value>(),
        }],
    });
    writeln!(out, "{log:#}")
}

/// Code scanning tells alerts apart by `primaryLocationLineHash` alone. Left to itself it hashes the source line,
/// and so makes one alert of all findings that share a line or have none.
#[derive(Default)]
struct Fingerprints {
    uses: BTreeMap<u64, usize>,
}

impl Fingerprints {
    /// In code scanning's form: a hash, and a count of those that had it. No line or offset goes in, so it outlasts edits.
    fn next(&mut self, finding: &Finding) -> String {
        let identity = [finding.id.as_str(), &finding.subject, finding.file.as_deref().unwrap_or_default()].join("\n");
        let hash = Sha256::digest(identity).iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte));
        let uses = self.uses.entry(hash).or_default();
        *uses += 1;
        format!("{hash:016x}:{uses}")
    }
}

fn result(finding: &Finding, file: &str, fingerprint: String) -> Value {
    let mut text = format!("{}: {}.", finding.subject, finding.message);
    text.extend(finding.file.as_ref().map(|library| format!(" In {library}.")));
    if !finding.exposed_by.is_empty() {
        text += &format!(" Exposed by {}.", finding.exposed_by.join(" → "));
    }
    text.extend(details(finding).into_iter().map(|(label, detail)| format!(" {} {detail}.", capitalised(label))));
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
        "partialFingerprints": {
            "primaryLocationLineHash": fingerprint,
            "idAndSubject/v1": format!("{} {}", finding.id.as_str(), finding.subject),
        },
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
