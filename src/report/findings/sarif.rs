//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::affected;
use crate::model::{Finding, FindingId, Findings, Severity};

/// Code scanning drops a result without a place, so one without a source line is put on `file`.
pub fn sarif(out: &mut dyn Write, report: &Findings, file: &str) -> io::Result<()> {
    let all = || report.findings.iter().chain(&report.allowed);
    let ids: BTreeSet<_> = all().map(|finding| finding.id).collect();
    let rule = |id: &FindingId| json!({"id": id.as_str(), "shortDescription": {"text": id.meaning()}});
    let notification = |gap: &String| json!({"level": "note", "message": message(&format!("Not checked: {gap}"))});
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
                "toolExecutionNotifications": report.not_checked.iter().map(notification).collect::<Value>(),
            }],
            "results": all().map(|finding| result(finding, file)).collect::<Value>(),
        }],
    });
    writeln!(out, "{log:#}")
}

fn result(finding: &Finding, file: &str) -> Value {
    let mut text = format!("{}: {}.", finding.subject, finding.message);
    if !finding.exposed_by.is_empty() {
        text += &format!(" Exposed by {}.", finding.exposed_by.join(" → "));
    }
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
    let encoded = path.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &encoded.collect::<String>()
}
