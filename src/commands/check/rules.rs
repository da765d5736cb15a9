//! Finds the classes that a config's rules name, and has each judged.

use std::collections::BTreeSet;

use crate::base::error::{ErrorKind, Result};
use crate::base::prose::counted;
use crate::classes::Catalog;
use crate::gate::compare::rules::hold;
use crate::model::rules::Rule;
use crate::model::{Class, Finding, FindingId, Findings, Severity};

pub fn classes_named(binary: &Catalog, name: &str) -> Result<Vec<Class>> {
    crate::gate::surface::select_own(binary, name)?.iter().map(|found| binary.describe(found)).collect()
}

pub fn hold_to(binary: &Catalog, rules: &[Rule], cache_line: u64) -> Result<Findings> {
    let (mut report, mut held) = (Findings::default(), BTreeSet::new());
    for rule in rules {
        match classes_named(binary, &rule.name) {
            Ok(classes) => {
                report.findings.extend(classes.iter().flat_map(|class| hold(class, rule, cache_line)));
                held.extend(classes.into_iter().map(|class| class.name));
            }
            Err(error) if matches!(error.kind(), ErrorKind::NoSuchClass | ErrorKind::Ambiguous) => {
                let message = error.on_one_line();
                report.findings.push(
                    Finding::new(FindingId::RuleUnmatched, Severity::Breaking, &rule.name, message)
                        .at(rule.source.as_ref()),
                );
            }
            Err(error) => return Err(error),
        }
    }
    report.coverage.checked = rules.len();
    report.checked.push(format!("{} on {}", counted(rules.len(), "rule"), counted(held.len(), "class")));
    Ok(report)
}
