//! Compares two surfaces.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::Causes;
use super::change::{Cause, Change, ClassDiff};
use super::exposure::{ByValue, Exposure, passed_by_value};
use super::side_by_side::side_by_side;
use super::types::Sides;
use super::{coverage, enums, layout, members, symbols, vtables};
use crate::model::FindingId::*;
use crate::model::Severity::{Breaking, Risky};
use crate::model::surface::{Surface, Type};
use crate::model::{Finding, Findings};
use crate::prose::counted;

/// What the change from `old` to `new` does to programs that were built against `old`.
pub fn diff(old: &Surface, new: &Surface) -> Findings {
    let sides = Sides { old, new };
    let mut report = coverage::coverage(sides);
    let mut causes = Causes::trace(sides, type_changes(sides, passed_by_value(old)));
    if old.evidence.code && new.evidence.code {
        symbols::compare_symbols(sides).into_iter().for_each(|finding| causes.add_symbol(finding));
    }
    report.findings.extend(causes.into_findings());
    if let Some((was, is)) = old.soname.as_ref().zip(new.soname.as_ref()).filter(|(was, is)| was != is) {
        let message = format!("the SONAME is now {is}: old clients go on asking for {was}");
        report.findings.push(Finding::new(SonameChanged, Risky, was, message));
    }
    let changed: BTreeSet<_> = report.findings.iter().filter_map(|finding| finding.type_name.clone()).collect();
    if !changed.is_empty() {
        let exposure = Exposure::of(old);
        for finding in &mut report.findings {
            finding.exposed_by = finding.type_name.as_ref().map(|name| exposure.path(name)).unwrap_or_default();
        }
    }
    let shown =
        |name: &String| Some(side_by_side(name, ["old", "new"], old.classes.get(name)?, new.classes.get(name)?));
    report.classes = changed.iter().filter_map(shown).collect();
    let shared = |count: usize, noun| (count > 0).then(|| counted(count, noun));
    report.checked = [
        shared(old.promised_symbols().count(), "symbol"),
        shared(old.classes.keys().filter(|name| new.classes.contains_key(*name)).count(), "class"),
        shared(old.enums.keys().filter(|name| new.enums.contains_key(*name)).count(), "enum"),
    ]
    .into_iter()
    .flatten()
    .collect();
    report
}

/// The differences in the classes and enums that both sides have, each root cause once. Either may call the other.
pub fn type_findings(old: &Surface, new: &Surface) -> Vec<Finding> {
    let sides = Sides { old, new };
    let by_value = passed_by_value(old).into_iter().chain(passed_by_value(new)).collect();
    Causes::trace(sides, type_changes(sides, by_value)).into_findings()
}

fn type_changes<'a>(sides: Sides<'a>, by_value: BTreeMap<&'a str, ByValue>) -> BTreeMap<&'a str, Vec<Change>> {
    let mut all = BTreeMap::new();
    for (name, old) in &sides.old.classes {
        let Some(new) = sides.new.classes.get(name) else { continue };
        let passed = by_value.get(name.as_str()).copied();
        let mut diff = ClassDiff { name, old, new, changes: Vec::new() };
        layout::compare_vptr(&mut diff);
        layout::compare_bases(&mut diff, sides);
        members::compare_members(&mut diff, sides, passed.is_some() && old.trivial_for_calls == Some(true));
        layout::compare_sizes(&mut diff);
        layout::compare_passing(&mut diff, passed, &sides.old.machine);
        vtables::compare_vtables(&mut diff, sides);
        all.insert(name.as_str(), doubted(diff.changes, old.maybe_private));
    }
    for (name, old) in &sides.old.enums {
        let findings = sides.new.enums.get(name).map(|new| enums::compare_enum(name, old, new));
        let changes = findings.into_iter().flatten().map(|finding| Change { finding, cause: Cause::Own });
        all.insert(name, doubted(changes.collect(), old.maybe_private));
    }
    for (name, passed) in by_value {
        if let Some(change) = standard_class_passing(sides, name, passed) {
            all.insert(name, vec![change]);
        }
    }
    all.retain(|_, changes| !changes.is_empty());
    all
}

/// `std::pair<T, int>` is trivial for calls only while `T` is.
fn standard_class_passing(sides: Sides, name: &str, passed: ByValue) -> Option<Change> {
    let triviality = |surface: &Surface| match surface.types.get(name)? {
        Type::Standard { trivial_for_calls, .. } => *trivial_for_calls,
        _ => None,
    };
    let verb = if passed == ByValue::Parameter { "passed" } else { "returned" };
    let message =
        format!("is {verb} in another way: old callers and the library look for the value in different places");
    let finding = Finding::new(PassingChanged, Breaking, name, message).of_type(name);
    (triviality(sides.old)? != triviality(sides.new)?).then_some(Change { finding, cause: Cause::Passing })
}

fn doubted(mut changes: Vec<Change>, maybe_private: bool) -> Vec<Change> {
    for Change { finding, .. } in
        changes.iter_mut().filter(|change| maybe_private && change.finding.severity == Breaking)
    {
        finding.severity = Risky;
        finding.message += ", if they see its definition";
    }
    changes
}
