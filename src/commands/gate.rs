//! The end of `diff`, `check` and `audit`: what is allowed, what is damaged, and whether the run passes.

use std::collections::BTreeMap;
use std::path::Path;

use crate::compare::allow;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::formats::config;
use crate::loader::map_file;
use crate::model::rules::Allowance;
use crate::model::{Finding, FindingId, Findings, Severity};
use crate::prose::counted;

/// What a run may find and still pass.
pub struct Gate {
    /// The least severity that fails.
    pub fail_on: Severity,
    /// Whether anything that was not checked fails too.
    pub strict: bool,
    pub allowances: Vec<Allowance>,
}

pub struct Conclusion {
    pub report: Findings,
    pub passes: bool,
}

impl Gate {
    /// Every warning so far is a breaking finding, which no allowance covers.
    pub fn conclude(&self, mut report: Findings, diagnostics: &Diagnostics) -> Conclusion {
        allow(&mut report, &self.allowances);
        report.findings.extend(damage(&diagnostics.faults()));

        let report = report.concluded();
        let has_gaps = self.strict && report.coverage.not_checked > 0;
        let passes = report.worst().is_none_or(|worst| worst < self.fail_on) && !has_gaps;
        Conclusion { report, passes }
    }
}

/// A config's allowances for the findings that a command can have. The others would count as unused.
pub fn allowances_in(config: &Path, can_find: fn(FindingId) -> bool) -> Result<Vec<Allowance>> {
    let mut allowances = config::parse(config, &map_file(config)?)?.allowances;
    allowances.retain(|allowance| can_find(allowance.id));
    Ok(allowances)
}

/// One finding for each file that the warnings are about.
fn damage(warnings: &[Error]) -> Vec<Finding> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for warning in warnings {
        by_file.entry(warning.file_name().unwrap_or(warning.cause())).or_default().push(warning.cause());
    }
    by_file.into_iter().map(|(file, causes)| damaged_file(file, &causes)).collect()
}

fn damaged_file(file: &str, causes: &[&str]) -> Finding {
    let more = match causes.len() - 1 {
        0 => String::new(),
        others => format!(" (and {})", counted(others, "more warning")),
    };
    let message = format!("{}{more}: what cannot be read may hide a break", causes[0]);
    Finding::new(FindingId::FileDamaged, Severity::Breaking, file, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gate(fail_on: Severity, allowed: &[FindingId]) -> Gate {
        let allowance = |&id| Allowance { id, subject: None, reason: "agreed".to_owned(), source: None };
        Gate { fail_on, strict: false, allowances: allowed.iter().map(allowance).collect() }
    }

    fn size_change(severity: Severity) -> Findings {
        Findings { findings: vec![Finding::new(FindingId::SizeChanged, severity, "A", "grew")], ..Findings::default() }
    }

    #[test]
    fn a_run_fails_from_the_chosen_severity_up() {
        let levels = [Severity::Compatible, Severity::Risky, Severity::Breaking];
        let passes = |fail_on| {
            levels.map(|found| gate(fail_on, &[]).conclude(size_change(found), &Diagnostics::default()).passes)
        };
        assert_eq!(levels.map(passes), [[false, false, false], [true, false, false], [true, true, false]]);
        assert!(gate(Severity::Compatible, &[]).conclude(Findings::default(), &Diagnostics::default()).passes);
    }

    #[test]
    fn an_allowed_break_passes_and_stays_in_the_report() {
        let gate = gate(Severity::Breaking, &[FindingId::SizeChanged]);
        let Conclusion { report, passes } = gate.conclude(size_change(Severity::Breaking), &Diagnostics::default());
        assert!(passes);
        assert_eq!(report.allowed[0].reason.as_deref(), Some("agreed"));
    }

    #[test]
    fn each_damaged_file_fails_the_run_once_whatever_its_name() {
        let diagnostics = Diagnostics::default();
        for (file, cause) in [("v2: a.so", "unit 2: cut"), ("v2: b.so", "cut"), ("v2: a.so", "unit 1: cut")] {
            diagnostics.warn(Path::new(file), cause);
        }
        let gate = gate(Severity::Breaking, &[FindingId::FileDamaged]);
        let Conclusion { report, passes } = gate.conclude(Findings::default(), &diagnostics);

        let damaged: Vec<_> = report.findings.iter().filter(|finding| finding.id == FindingId::FileDamaged).collect();
        assert!(!passes);
        assert_eq!(damaged.iter().map(|finding| &finding.subject).collect::<Vec<_>>(), ["v2: a.so", "v2: b.so"]);
        assert!(damaged[0].message.starts_with("unit 1: cut (and 1 more warning): "));
    }
}
