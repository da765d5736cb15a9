//! The end of `diff`, `check` and `audit`: what is allowed, what is damaged, and whether the run passes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::prose::{counted, some_of};
use crate::gate::compare::opaque::unused_opaque;
use crate::gate::compare::programs::judge_programs;
use crate::gate::compare::{allow, allow_growth, merge_shared_causes};
use crate::gate::stored::config;
use crate::loader::map_file;
use crate::model::rules::{Allowance, Config, ExtensibleType, OpaqueType};
use crate::model::{Change, Finding, FindingId, Findings, Harm, RunOutcome, Severity};

/// What a run may find and still pass.
pub struct Gate {
    /// The least severity that fails.
    pub fail_on: Severity,
    /// Whether anything that was not checked fails too.
    pub strict: bool,
    /// Whether a library that has a new SONAME may break its old clients.
    pub trusts_soname: bool,
    pub allowances: Vec<Allowance>,
    pub opaque: Vec<OpaqueType>,
    pub extensible: Vec<ExtensibleType>,
}

impl Gate {
    /// Adds what a config says on the findings that a command can have.
    pub fn with_config(self, config: &Config, can_find: fn(FindingId) -> bool) -> Self {
        let configured = config
            .allowances
            .iter()
            .filter(|allowance| allowance.may_cover(can_find) || allowance.may_cover_gaps())
            .cloned();
        Self {
            strict: self.strict || config.strict,
            allowances: configured.chain(self.allowances).collect(),
            opaque: if can_find(FindingId::SizeChanged) { config.opaque.clone() } else { Vec::new() },
            extensible: config.extensible.clone(),
            ..self
        }
    }

    /// Every warning so far is a breaking finding, which no allowance covers.
    pub fn conclude(&self, mut report: Findings, diagnostics: &Diagnostics) -> Findings {
        report.reword(|text| diagnostics.shown(text));
        let renamed =
            report.findings.iter().filter(|finding| self.trusts_soname && finding.id == FindingId::SonameChanged);
        let renamed: BTreeSet<_> = renamed.map(|finding| finding.file.clone()).collect();

        allow_growth(&mut report.findings, &self.extensible);
        allow(&mut report, &self.allowances);
        judge_programs(&mut report, !diagnostics.faults().is_empty());
        [&mut report.findings, &mut report.allowed].into_iter().for_each(merge_shared_causes);
        report.merge_instances();
        report.findings.extend(unused_opaque(&self.opaque, &report.private_types));
        report.findings.extend(damage(&diagnostics.faults()));
        report.files = diagnostics.files();
        let mut report = report.concluded();

        let is_excused = |finding: &&Finding| {
            finding.id.is_from_diff() && finding.id != FindingId::FileDamaged && renamed.contains(&finding.file)
        };
        let (excused, failing): (Vec<_>, Vec<_>) =
            report.findings.iter().filter(|finding| finding.severity >= self.fail_on).partition(is_excused);
        if !excused.is_empty() {
            diagnostics.hint(format!("the SONAME changed, which excuses {}", counted(excused.len(), "finding")));
        }
        hint_at_headers(&failing, diagnostics);
        let has_failed = !failing.is_empty();

        for gap in report.gaps.iter_mut().filter(|gap| gap.reason.is_none()) {
            gap.open = self.strict || gap.matters_at(self.fail_on) && !renamed.contains(&gap.file);
        }
        let has_open_gap = report.gaps.iter().any(|gap| gap.open);
        report.outcome = match () {
            () if has_failed || has_open_gap && self.strict => RunOutcome::Failed,
            () if has_open_gap => RunOutcome::Undecided,
            () => RunOutcome::Passed,
        };
        report
    }
}

pub fn read_config(path: &Path) -> Result<Config> {
    config::parse(path, &map_file(path)?)
}

fn hint_at_headers(failing: &[&Finding], diagnostics: &Diagnostics) {
    let doubted = failing.iter().filter(|finding| finding.context.may_be_private);
    let names: BTreeSet<_> = doubted.map(|finding| finding.type_name.as_ref().unwrap_or(&finding.subject)).collect();
    if !names.is_empty() {
        let names = some_of(&Vec::from_iter(names));
        diagnostics.hint(format!(
            "all headers count as public; if no installed one has {names}, name those with --headers DIR"
        ));
    }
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
    let change = Change::Unreadable { first_cause: causes[0].to_owned(), others: causes.len() - 1 };
    Finding::judged(FindingId::FileDamaged, file, change, Harm::breaking("what cannot be read may hide a break"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::rules::IdPattern;

    fn gate(fail_on: Severity, allowed: &[FindingId]) -> Gate {
        let allowance = |id: &FindingId| Allowance {
            id: IdPattern::parse(id.as_str()),
            reason: "agreed".to_owned(),
            ..Allowance::default()
        };
        Gate {
            fail_on,
            strict: false,
            trusts_soname: false,
            opaque: Vec::new(),
            extensible: Vec::new(),
            allowances: allowed.iter().map(allowance).collect(),
        }
    }

    fn size_change(severity: Severity) -> Findings {
        Findings { findings: vec![Finding::new(FindingId::SizeChanged, severity, "A", "grew")], ..Findings::default() }
    }

    #[test]
    fn a_run_fails_from_the_chosen_severity_up() {
        let levels = [Severity::Compatible, Severity::Risky, Severity::Breaking];
        let passes = |fail_on| {
            levels.map(|found| {
                gate(fail_on, &[]).conclude(size_change(found), &Diagnostics::default()).outcome == RunOutcome::Passed
            })
        };
        assert_eq!(levels.map(passes), [[false, false, false], [true, false, false], [true, true, false]]);
        assert!(
            gate(Severity::Compatible, &[]).conclude(Findings::default(), &Diagnostics::default()).outcome
                == RunOutcome::Passed
        );
    }

    #[test]
    fn an_allowed_break_passes_and_stays_in_the_report() {
        let gate = gate(Severity::Breaking, &[FindingId::SizeChanged]);
        let report = gate.conclude(size_change(Severity::Breaking), &Diagnostics::default());
        assert_eq!(report.outcome, RunOutcome::Passed);
        assert_eq!(report.allowed[0].reason.as_deref(), Some("agreed"));
    }

    #[test]
    fn each_damaged_file_fails_the_run_once_whatever_its_name() {
        let diagnostics = Diagnostics::default();
        for (file, cause) in [("v2: a.so", "unit 2: cut"), ("v2: b.so", "cut"), ("v2: a.so", "unit 1: cut")] {
            diagnostics.warn(Path::new(file), cause);
        }
        let gate = gate(Severity::Breaking, &[FindingId::FileDamaged]);
        let report = gate.conclude(Findings::default(), &diagnostics);

        let damaged: Vec<_> = report.findings.iter().filter(|finding| finding.id == FindingId::FileDamaged).collect();
        assert_eq!(report.outcome, RunOutcome::Failed);
        assert_eq!(damaged.iter().map(|finding| &finding.subject).collect::<Vec<_>>(), ["v2: a.so", "v2: b.so"]);
        assert_eq!(damaged[0].change, Change::Unreadable { first_cause: "unit 1: cut".to_owned(), others: 1 });
    }
}
