//! Sets aside the findings that a project accepts.

use wildmatch::WildMatch;

use crate::demangle::owner;
use crate::model::rules::Allowance;
use crate::model::surface::split_version;
use crate::model::{Finding, FindingId, Findings, Severity};
use crate::names::canonical;

pub fn allow(report: &mut Findings, allowances: &[Allowance]) {
    let mut unused = Vec::new();
    for allowance in allowances {
        let pattern = WildMatch::new(&comparable(allowance.subject.as_deref().unwrap_or("*")));
        let covers = |finding: &mut Finding| {
            let names = [&finding.subject].into_iter().chain(&finding.type_name).chain(&finding.symbols).cloned();
            let owners = finding.symbols.iter().filter_map(|key| owner(split_version(key).0));
            finding.id == allowance.id && names.chain(owners).any(|name| pattern.matches(&comparable(&name)))
        };
        let covered: Vec<_> = report.findings.extract_if(.., covers).collect();
        // One that an earlier allowance has made needless still has its use when that one goes.
        if covered.is_empty() && !report.allowed.iter_mut().any(covers) {
            let subject = format!("{} for {}", allowance.id.as_str(), allowance.subject.as_deref().unwrap_or("*"));
            let message = "this allowance matches no finding; remove it, or it will hide a later one";
            unused.push(
                Finding::new(FindingId::AllowUnused, Severity::Compatible, subject, message)
                    .at(allowance.source.as_ref()),
            );
        }
        report
            .allowed
            .extend(covered.into_iter().map(|finding| Finding { reason: Some(allowance.reason.clone()), ..finding }));
    }
    report.findings.extend(unused);
}

fn comparable(name: &str) -> String {
    canonical(name).replace(' ', "")
}
