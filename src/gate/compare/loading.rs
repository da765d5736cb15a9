//! Compares what a loader goes by: the library's name, its ordinals, and the libraries that it re-exports.

use std::collections::BTreeMap;

use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::Severity::Risky;
use crate::model::surface::{Ordinal, Surface};
use crate::model::{Change, Finding, Findings, Gap, Harm, Leniency};
use crate::symbols::readable;

/// Call when the findings on symbols are in the report.
pub fn compare_loading(sides: Sides, report: &mut Findings) {
    report.findings.extend(renamed_library(sides));
    compare_ordinals(sides, report);
    compare_reexports(sides, report);
}

fn renamed_library(Sides { old, new }: Sides) -> Option<Finding> {
    let install_names = old.loading.install_name.as_ref().zip(new.loading.install_name.as_ref());
    let (was, is) = install_names.or(old.soname.as_ref().zip(new.soname.as_ref()))?;
    let is_same = if old.machine.platform.is_windows() { was.eq_ignore_ascii_case(is) } else { was == is };
    let harm = Harm::risky(format!("old clients go on asking for {was}"));
    (!is_same).then(|| Finding::judged(SonameChanged, was, Change::Soname { to: is.clone() }, harm))
}

fn compare_ordinals(Sides { old, new }: Sides, report: &mut Findings) {
    if old.loading.ordinals.is_empty() {
        return;
    }
    let ordinals = all_ordinals(new);
    let by_number: BTreeMap<_, _> = ordinals.iter().map(|ordinal| (ordinal.number, ordinal)).collect();
    let numbers: BTreeMap<_, _> =
        ordinals.iter().flat_map(|it| it.names.iter().map(|name| (name, it.number))).collect();
    let mut untold = Vec::new();
    for was in &old.loading.ordinals {
        let now = by_number.get(&was.number);
        if now.is_some_and(|now| !now.names.is_disjoint(&was.names)) {
            continue;
        }
        let moved = was.names.iter().find_map(|name| Some((name, *numbers.get(name)?)));
        let replaced = was.names.first().zip(now.and_then(|now| now.names.first()));
        let (name, change) = match (moved, replaced) {
            (Some((name, to)), _) => (name, Change::Ordinal { from: was.number, to }),
            // Where it had a name, the loss of that is a finding already.
            _ if was.is_named || now.is_none() => continue,
            (None, Some((name, by))) => (name, Change::Replaced { by: readable(by) }),
            (None, None) => {
                untold.push(Ordinal::symbol(was.number));
                continue;
            }
        };
        let harm = match (was.is_named, moved.is_some()) {
            (false, true) => Harm::breaking("old clients ask for it by its number, and get another export or none"),
            (false, false) => Harm::risky("old clients get that by its number, which is right only if it was renamed"),
            (true, _) => Harm::risky("clients that import it by its number get another export or none"),
        };
        report.findings.push(Finding::judged(OrdinalChanged, readable(name), change, harm));
    }
    if !untold.is_empty() {
        let cure = "keep each PDB beside its DLL, or give its folder with --debug-dir";
        report.skip(Gap::new("what the ordinals lead to", "a side has no names for them", cure).about(untold));
    }
}

/// Where none are listed, the linker has numbered the names in their order.
fn all_ordinals(surface: &Surface) -> Vec<Ordinal> {
    let numbered = |(name, number): (&String, u32)| Ordinal { number, names: [name.clone()].into(), is_named: true };
    match surface.loading.ordinals.is_empty() {
        true => surface.symbols.keys().zip(1..).map(numbered).collect(),
        false => surface.loading.ordinals.clone(),
    }
}

/// The exports of a re-exported library that could be read are among the symbols. These are the others.
fn compare_reexports(Sides { old, new }: Sides, report: &mut Findings) {
    let is_unread = |surface: &Surface, name: &str| surface.loading.reexports.get(name) == Some(&false);
    for name in old.loading.reexports.keys().filter(|name| is_unread(old, name)) {
        if new.loading.reexports.contains_key(name) {
            let gap = Gap::new("the exports of a re-exported library", "it was not found", "compare that library too");
            report.skip(gap.about([name]).beyond_cure());
        } else {
            let harm = Harm::risky("old clients that use its symbols look for them here, and fail to load");
            report.findings.push(Finding::judged(ReexportRemoved, name, Change::Removed(None), harm));
        }
    }

    let newly_unread: Vec<_> =
        new.loading.reexports.keys().filter(|name| is_unread(new, name) && !is_unread(old, name)).collect();
    let mut removed = report.findings.iter_mut().filter(|finding| finding.id == SymbolRemoved).peekable();
    if !newly_unread.is_empty() && removed.peek().is_some() {
        removed.for_each(|finding| finding.lower_to(Risky, Leniency::Reexported));
        let (what, cure) = ("whether the removed symbols moved", "put those libraries beside the new one");
        report.skip(Gap::new(what, "libraries that it re-exports were not found", cure).about(newly_unread));
    }
}
