//! What two surfaces do not allow to be compared, and whether the new one is to blame.

use super::symbols::counterpart;
use super::types::Sides;
use crate::demangle::{is_destructor, readable};
use crate::model::FindingId::*;
use crate::model::Severity::{Breaking, Compatible, Risky};
use crate::model::surface::{ClassShape, Export, Role, Type, split_version};
use crate::model::{Finding, Findings, Knowledge};
use crate::names::is_standard_library;
use crate::prose::{counted, some_of};
use crate::query::Query;

pub fn coverage(sides: Sides) -> Findings {
    let mut report = Findings::default();
    file_evidence(sides, &mut report);
    class_evidence(sides, &mut report);
    selected_classes(sides, &mut report);
    report
}

fn file_evidence(Sides { old, new }: Sides, report: &mut Findings) {
    let mut lost = |subject: &str, message: String| {
        report.findings.push(Finding::new(EvidenceLost, Breaking, subject, message));
    };
    if old.evidence.code && !new.evidence.code {
        lost("code", "the new file holds only debug information, so symbols and vtables are not compared; name the binary itself".to_owned());
    }
    if old.evidence.dwarf && !new.evidence.dwarf {
        lost("debug information", "the new file has none, so a change of layout would go unseen; build it with -g and do not strip it, or allow evidence-lost".to_owned());
    } else {
        let undescribed = old.symbols.iter().filter(|(key, export)| {
            let is_bare = |other: &Export| other.role == Role::Required && !other.is_described();
            export.role == Role::Required && export.is_described() && counterpart(new, key).is_some_and(is_bare)
        });
        let names = undescribed.map(|(key, _)| split_version(key).0);
        // A destructor may be an alias without an entry, and its name tells all its types.
        let names: Vec<_> = names.filter(|name| !is_destructor(name)).map(readable).collect();
        if !names.is_empty() {
            let (count, names) = (counted(names.len(), "symbol"), some_of(&names));
            lost(
                "debug information",
                format!(
                    "the new file no longer describes {count} ({names}); build every unit with -g, or allow evidence-lost"
                ),
            );
        }
    }
    let without_dwarf = match (old.evidence.dwarf, new.evidence.dwarf) {
        (true, true) => None,
        (true, false) => Some("the new side has no"),
        (false, true) => Some("the old side has no"),
        (false, false) => Some("neither side has"),
    };
    report.not_checked.extend(
        without_dwarf
            .map(|sides| format!("sizes, members, enums, and parameter and result types: {sides} debug information")),
    );
    if !old.evidence.code {
        report.not_checked.push("symbols: the old side holds only debug information".to_owned());
    }
}

fn class_evidence(Sides { old, new }: Sides, report: &mut Findings) {
    let (mut undefined, mut without_rtti, mut unnamed_slots) = (Vec::new(), Vec::new(), Vec::new());
    let mut without_vtable = Vec::new();
    for (name, class) in &old.classes {
        match (new.classes.get(name), new.types.get(name)) {
            (Some(other), _) => {
                if (class.evidence, other.evidence) == (Knowledge::Rtti, Knowledge::Symbols) {
                    without_rtti.push(name);
                } else if class.evidence.min(other.evidence) < Knowledge::Dwarf {
                    undefined.push(name);
                }
                let slots = class.tables.iter().chain(&other.tables).flat_map(|table| &table.slots);
                unnamed_slots.extend(slots.into_iter().any(|slot| slot.function.is_none()).then_some(name));
                without_vtable.extend((tells_purity(class) && !tells_purity(other)).then_some(name));
            }
            (None, Some(Type::Private)) if class.evidence == Knowledge::Dwarf && !class.maybe_private => {
                let message = "is now defined only in a source file: its layout is no longer checked, but old clients have it compiled in";
                report
                    .findings
                    .push(Finding::new(ClassHidden, Risky, name, message).of_type(name).at(class.source.as_ref()));
            }
            (None, Some(Type::Undefined)) => undefined.push(name),
            _ => {}
        }
    }
    if !without_rtti.is_empty() {
        let message = format!(
            "the new file has none for {}, so their bases are not compared; build it without -fno-rtti, or allow evidence-lost",
            some_of(&without_rtti)
        );
        report.findings.push(Finding::new(EvidenceLost, Breaking, "RTTI", message));
    }
    let mut note = |names: &[&String], what: &str, why: &str| {
        if !names.is_empty() {
            report.not_checked.push(format!("{what} of {} ({}): {why}", counted(names.len(), "class"), some_of(names)));
        }
    };
    if old.evidence.dwarf && new.evidence.dwarf {
        undefined.extend(old.types.iter().filter(|(_, ty)| **ty == Type::Undefined).map(|(name, _)| name));
        note(
            &undefined,
            "the layout",
            "a side has only a declaration; -fstandalone-debug (clang) or -femit-class-debug-always (g++) adds those that headers define",
        );
        let private: Vec<_> = old.types.iter().filter(|(_, ty)| **ty == Type::Private).map(|(name, _)| name).collect();
        note(
            &private,
            "the layout",
            "clients cannot see what no header defines; name a class to compare it all the same",
        );
    }
    note(&without_vtable, "the purity of the virtual functions", "the new side emits no vtable");
    note(&unnamed_slots, "the order of some slots", "they are pure, empty or hold functions without a symbol");
}

fn tells_purity(class: &ClassShape) -> bool {
    class.tables.iter().flat_map(|table| &table.slots).any(|slot| slot.pure.is_some())
}

fn selected_classes(Sides { old, new }: Sides, report: &mut Findings) {
    for (was, is) in old.selection.iter().zip(&new.selection).filter(|_| !old.exports_nothing) {
        // Which templates and library classes a file describes depends on how it was optimised.
        let is_pattern = Query::parse(&was.query).is_glob() && !was.classes.contains(&was.query);
        let is_stable = |name: &&String| {
            !is_pattern || !(name.contains(['<', '{']) || is_standard_library(name) || name.starts_with('_'))
        };
        for name in was.classes.iter().filter(|name| !new.classes.contains_key(*name)).filter(is_stable) {
            let severity = if is_pattern { Risky } else { Breaking };
            let message = "the new file does not define it: it was removed or renamed, or nothing uses it any more";
            report.findings.push(Finding::new(ClassRemoved, severity, name, message).of_type(name));
        }
        for name in is.classes.iter().filter(|name| !old.classes.contains_key(*name)).filter(is_stable) {
            let message = "only the new file defines it, so there is nothing to compare it with";
            report.findings.push(Finding::new(ClassAdded, Compatible, name, message).of_type(name));
        }
    }
}
