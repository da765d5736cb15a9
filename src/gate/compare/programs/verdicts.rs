//! Gives each program its verdict, and keeps the findings and gaps that concern any of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::gate::linker::uses::file_name;
use crate::model::FindingId::*;
use crate::model::Severity::{self, Compatible, Risky};
use crate::model::programs::{LeadKind, LibraryUsage, ProgramCause, ProgramLead, ProgramVerdict};
use crate::model::{Finding, Findings, Gap, Leniency, Verdict};

/// How a finding bears on one program that uses its library.
enum Bearing {
    Led(ProgramLead),
    /// The type is in the library's headers, and inline code leaves no import.
    MaybeInlined,
}

/// Does nothing to a report that names no program. Damage may hide a break from any that uses a library.
pub fn judge_programs(report: &mut Findings, has_damage: bool) {
    if report.programs.is_empty() {
        return;
    }
    let Findings { findings, programs, usages, gaps, coverage, .. } = report;
    let mut by_library = BTreeMap::<_, Vec<_>>::new();
    for usage in usages.iter() {
        programs[usage.program].uses_library = true;
        by_library.entry(&usage.library).or_default().push(usage);
    }
    let users = |names: &[String]| names.iter().find_map(|name| by_library.get(name)).map_or(&[][..], Vec::as_slice);

    findings.retain_mut(|finding| {
        let bearings = match finding.id {
            id if !id.is_from_diff() => return true,
            LibraryRemoved => {
                // It is no plugin to a program that is linked with it.
                (finding.severity, finding.lowered_by) = (Severity::Breaking, BTreeSet::new());
                loaders_of(&finding.subject, programs)
            }
            _ => bearings_of(finding, users(&finding.context.file_names)),
        };
        let worst = bearings.into_iter().map(|(program, bearing)| note(&mut programs[program], finding, bearing)).max();
        worst.inspect(|worst| finding.lower_to(*worst, Leniency::NotKnownUsed)).is_some()
    });
    gaps.retain_mut(|gap| narrow(gap, users(&gap.file_names), programs));
    let unchecked: BTreeSet<_> = gaps.iter().flat_map(|gap| gap.exports.iter().map(|key| (&gap.file, key))).collect();
    let others = gaps.iter().filter(|gap| gap.exports.is_empty()).map(|gap| gap.subjects.len().max(1));
    coverage.not_checked = unchecked.len() + others.sum::<usize>();

    for program in programs {
        program.causes.sort_by_key(|cause| (Reverse(cause.severity), cause.lead.through.is_some()));
        program.undecided |= has_damage && program.uses_library;
        program.maybe_inlined.sort();
        program.maybe_inlined.dedup();
        let inlined = (!program.maybe_inlined.is_empty()).then_some(Risky);
        program.verdict = Verdict::of(program.causes.first().map(|cause| cause.severity).max(inlined));
    }
}

fn whole_library(name: &str) -> Bearing {
    Bearing::Led(ProgramLead { by: LeadKind::Library, name: file_name(name).to_owned(), through: None })
}

fn loaders_of(library: &str, programs: &[ProgramVerdict]) -> Vec<(usize, Bearing)> {
    let loads = |program: &ProgramVerdict| program.libraries.iter().any(|name| file_name(name) == library);
    let loaders = programs.iter().enumerate().filter(|(_, program)| loads(program));
    loaders.map(|(index, _)| (index, whole_library(library))).collect()
}

fn bearings_of(finding: &Finding, users: &[&LibraryUsage]) -> Vec<(usize, Bearing)> {
    users.iter().filter_map(|usage| Some((usage.program, bearing(finding, usage)?))).collect()
}

fn bearing(finding: &Finding, usage: &LibraryUsage) -> Option<Bearing> {
    let by_symbol = finding.symbols.iter().find_map(|key| usage.symbols.get(key));
    let lead = by_symbol.or_else(|| usage.types.get(finding.type_name.as_ref()?));
    let is_about_symbols = finding.type_name.is_none() && !finding.symbols.is_empty();
    match lead {
        Some(lead) => Some(Bearing::Led(lead.clone())),
        None if usage.is_unread => Some(whole_library(&usage.library)),
        None if is_about_symbols || finding.severity == Compatible => None,
        None if finding.id.is_about_the_file() => Some(whole_library(&usage.library)),
        None => Some(Bearing::MaybeInlined),
    }
}

/// Gives the finding's severity for this program.
fn note(program: &mut ProgramVerdict, finding: &Finding, bearing: Bearing) -> Severity {
    program.uses_library = true;
    let Bearing::Led(lead) = bearing else {
        program.maybe_inlined.push(finding.type_name.as_ref().unwrap_or(&finding.subject).clone());
        return Risky;
    };
    let ceiling = match (lead.by, finding.id) {
        (LeadKind::WeakImport | LeadKind::Lookup, SymbolRemoved) => Risky,
        // A program that only gets an object from the library does not reserve its room.
        (LeadKind::UntypedImport, SizeChanged) => Risky,
        _ => Severity::Breaking,
    };
    let severity = finding.severity.min(ceiling);
    program.causes.push(ProgramCause { id: finding.id, severity, subject: finding.subject.clone(), lead });
    severity
}

/// Keeps the exports of a gap that some program uses, and says whether the gap concerns any.
fn narrow(gap: &mut Gap, users: &[&LibraryUsage], programs: &mut [ProgramVerdict]) -> bool {
    // A gap in a folder as a whole is about no library that we could tie a program to.
    if gap.file_names.is_empty() {
        return true;
    }
    let depends = |usage: &LibraryUsage, key| usage.is_unread || usage.symbols.contains_key(key);
    let concerned =
        users.iter().filter(|usage| gap.exports.is_empty() || gap.exports.iter().any(|key| depends(usage, key)));
    let concerned: Vec<_> = concerned.map(|usage| usage.program).collect();
    for program in &concerned {
        programs[*program].undecided |= gap.reason.is_none() && gap.matters_at(Severity::Breaking);
    }
    gap.exports.retain(|key| users.iter().any(|usage| usage.is_unread || usage.symbols.contains_key(key)));
    !concerned.is_empty()
}
