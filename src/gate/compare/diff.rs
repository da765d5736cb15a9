//! Compares two surfaces.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::Direction;
use super::causes::Causes;
use super::change::{Cause, CausedFinding, ClassDiff};
use super::exposure::Exposure;
use super::passing::{ByValue, convention_change, passed_by_value, register_change, triviality_change};
use super::side_by_side::side_by_side;
use super::sizes::{differing, resizing_harm};
use super::types::Sides;
use super::{bases, bytes, code_sizes, coverage, enums, evidence, growth, members, sizes, symbols, vtables};
use crate::model::FindingId::*;
use crate::model::Severity::Risky;
use crate::model::surface::{ClassShape, Surface, Type, split_version};
use crate::model::{Change, Finding, Findings, Leniency, Property};
use crate::names::conventions::is_private_version;

/// What the change from `old` to `new` does to programs that were built against `old`.
pub fn diff(old: &Surface, new: &Surface) -> Findings {
    let sides = Sides { old, new };
    let by_value = passed_by_value(&[old]);
    let mut report = coverage::coverage(sides, &by_value);
    report.findings.extend(evidence::lost_evidence(old, new).into_iter().chain(evidence::vanished_classes(sides)));

    let mut causes = Causes::trace(sides, type_changes(sides, &by_value));
    if old.evidence.code && new.evidence.code {
        symbols::compare_symbols(sides).into_iter().for_each(|finding| causes.add_symbol(finding));
    }
    report.findings.extend(causes.into_findings());
    super::loading::compare_loading(sides, &mut report);
    report.findings.extend(super::needs::compare_needs(sides));
    report.findings.extend(super::inlined::compare_inlined(&old.inlined, &new.inlined));
    report.findings.retain(|finding| !super::inlined::is_about_version(&old.inlined, finding));
    let changed: BTreeSet<_> = report.findings.iter().filter_map(|finding| finding.type_name.clone()).collect();
    if !changed.is_empty() {
        let exposure = Exposure::of(old);
        for finding in &mut report.findings {
            finding.exposed_by = finding.type_name.as_ref().map(|name| exposure.path(name)).unwrap_or_default();
        }
    }
    super::headers::doubt_inline_classes(old, &mut report.findings);
    note_versions(old, &mut report.findings);
    report.findings.iter_mut().for_each(|finding| doubt_private_version(old, finding));
    note_what_may_be_private(old, &by_value, &mut report.findings);
    let machines = [old.machine.name(), new.machine.name()];
    let titles = if old.machine == new.machine { ["old", "new"] } else { [&*machines[0], &*machines[1]] };
    let shown = |name: &String| Some(side_by_side(name, titles, old.classes.get(name)?, new.classes.get(name)?));
    report.classes = changed.iter().filter_map(shown).collect();
    report
}

/// Gives each finding the versions of its symbols, or of those that lead to its type.
fn note_versions(old: &Surface, findings: &mut [Finding]) {
    let version = |key: &'_ String| split_version(key).1.unwrap_or_default().to_owned();
    for finding in findings.iter_mut() {
        finding.context.versions.extend(finding.symbols.iter().map(version));
    }
    if findings.iter().all(|finding| finding.type_name.is_none()) {
        return;
    }
    let mut by_version = BTreeMap::<_, Vec<_>>::new();
    old.promised_symbols().for_each(|symbol| by_version.entry(version(symbol.0)).or_default().push(symbol));
    for (version, symbols) in by_version {
        let exposure = Exposure::from_symbols(old, symbols.into_iter());
        let is_reached = |finding: &&mut Finding| finding.type_name.as_ref().is_some_and(|name| exposure.reaches(name));
        findings.iter_mut().filter(is_reached).for_each(|finding| _ = finding.context.versions.insert(version.clone()));
    }
}

/// A type of an installed header is public whichever symbols lead to it.
fn doubt_private_version(old: &Surface, finding: &mut Finding) {
    let versions = &finding.context.versions;
    let is_private = !versions.is_empty() && versions.iter().all(|version| is_private_version(version));
    if is_private && (finding.type_name.is_none() || old.headers.is_none()) {
        finding.lower_to(Risky, Leniency::PrivateVersion);
    }
}

/// Installed headers cannot make a type private that a call hands over, or one that was asked for by name.
fn note_what_may_be_private(old: &Surface, by_value: &ByValue, findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|_| old.headers.is_none() && old.selection.is_empty()) {
        finding.context.may_be_private = match &finding.type_name {
            Some(name) => !by_value.contains_key(name.as_str()),
            None => finding.id == SymbolRemoved,
        };
    }
}

/// The differences in the classes and enums that both sides have, each root cause once. Either may call the other.
pub fn type_findings(old: &Surface, new: &Surface) -> Vec<Finding> {
    let sides = Sides { old, new };
    Causes::trace(sides, type_changes(sides, &passed_by_value(&[old, new]))).into_findings()
}

fn type_changes<'a>(sides: Sides<'a>, by_value: &ByValue<'a>) -> BTreeMap<&'a str, Vec<CausedFinding>> {
    let (mut all, never) = (BTreeMap::new(), BTreeSet::new());
    let directions = |name: &str| by_value.get(name).unwrap_or(&never);
    for (name, old) in &sides.old.classes {
        let Some(new) = sides.new.classes.get(name) else { continue };
        all.insert(name.as_str(), doubted(class_changes(sides, name, [old, new], directions(name)), old.maybe_private));
    }
    for (name, old) in &sides.old.enums {
        let findings = enums::counterpart(sides, name).map(|new| enums::compare_enum(name, old, new));
        let changes = findings.into_iter().flatten().map(|finding| CausedFinding { finding, cause: Cause::Own });
        all.insert(name, doubted(changes.collect(), old.maybe_private));
    }
    for (name, old) in &sides.old.types {
        all.insert(name, Vec::from_iter(other_type_change(sides, name, old, directions(name))));
    }
    code_sizes::resized_classes(sides).for_each(|(name, change)| all.entry(name).or_default().push(change));
    all.retain(|_, changes| !changes.is_empty());
    // Between machines no edit is to be traced: how each class differs is what was asked for.
    if sides.old.machine != sides.new.machine {
        all.values_mut().flatten().for_each(|change| change.cause = Cause::Own);
    }
    all
}

fn class_changes<'a>(
    sides: Sides<'a>,
    name: &'a str,
    [old, new]: [&'a ClassShape; 2],
    directions: &BTreeSet<Direction>,
) -> Vec<CausedFinding> {
    let mut diff = ClassDiff { name, old, new, changes: Vec::new() };
    bases::compare_vptr(&mut diff);
    bases::compare_bases(&mut diff, sides);
    members::compare_members(&mut diff, sides);
    sizes::compare_sizes(&mut diff, sides);
    bases::compare_vbptr(&mut diff);
    growth::note_growth(&mut diff, sides, !directions.is_empty());
    growth::doubt_reserved_insides(&mut diff);

    // A vptr or a broken layout says it all.
    let passing = triviality_change(sides, name, directions).filter(|_| !diff.has(&[VptrAdded, VptrRemoved]));
    let passing = passing.or_else(|| register_change(sides, name, directions).filter(|_| !diff.has_breaking()));
    if let Some((change, harm)) = passing {
        diff.add(PassingChanged, Cause::Passing, None, change, harm);
    }
    vtables::compare_vtables(&mut diff, sides);
    diff.changes
}

/// A type of the runtime or the language changes with a flag, as `timespec` does with `-D_TIME_BITS=64`,
/// or with its arguments, as `std::pair<T, int>` does.
fn other_type_change(sides: Sides, name: &str, old: &Type, directions: &BTreeSet<Direction>) -> Option<CausedFinding> {
    let sizes = || differing(bytes::size_of(sides.old, name), bytes::size_of(sides.new, name));
    let (id, cause, (change, harm)) = match (old, sides.new.types.get(name)) {
        (Type::Function { convention: was, .. }, Some(Type::Function { convention: is, .. })) => {
            (ConventionChanged, Cause::Own, convention_change(sides, was, is)?)
        }
        (Type::Standard { .. } | Type::Integer { .. } | Type::Float { .. }, Some(new)) if !new.is_opaque() => {
            match sizes() {
                Some((from, to)) => {
                    (SizeChanged, Cause::Layout, (Change::altered(Property::Size, from, to), resizing_harm(from, to)))
                }
                None if directions.is_empty() => return None,
                None => {
                    let change =
                        triviality_change(sides, name, directions).or_else(|| register_change(sides, name, directions));
                    (PassingChanged, Cause::Passing, change?)
                }
            }
        }
        _ => return None,
    };
    Some(CausedFinding { finding: Finding::judged(id, name, change, harm).of_type(name), cause })
}

fn doubted(mut changes: Vec<CausedFinding>, maybe_private: bool) -> Vec<CausedFinding> {
    if maybe_private {
        changes.iter_mut().for_each(|change| change.finding.lower_to(Risky, Leniency::MaybePrivate));
    }
    changes
}
