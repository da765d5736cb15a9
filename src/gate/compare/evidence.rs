//! What the new side no longer tells, where it is to blame for that.

use super::types::Sides;
use crate::base::prose::{counted, some_of};
use crate::gate::linker::binding::bind;
use crate::model::FindingId::*;
use crate::model::Severity::{Breaking, Compatible, Risky};
use crate::model::surface::{ClassShape, Export, ExportKind, Role, Surface, Type, split_version};
use crate::model::{Change, Finding, Knowledge};
use crate::names::is_standard_library;
use crate::symbols::query::Query;
use crate::symbols::{is_destructor, is_mangled, readable};

/// The findings for debug information, RTTI or code that only the old side has.
pub fn lost_evidence(old: &Surface, new: &Surface) -> Vec<Finding> {
    let finding = |(subject, loss)| Finding::new(EvidenceLost, Breaking, subject, Change::EvidenceGone(loss));
    losses(old, new).into_iter().map(finding).collect()
}

/// Each kind of evidence that is lost, with what to do about it.
pub fn losses(old: &Surface, new: &Surface) -> Vec<(&'static str, String)> {
    let sides = Sides { old, new };
    let code = (old.evidence.code && !new.evidence.code).then(|| {
        "the new file holds only debug information, so symbols and vtables are not compared; name the binary itself"
            .to_owned()
    });
    let losses = [("code", code), ("debug information", lost_debug_information(sides)), ("RTTI", lost_rtti(sides))];
    losses.into_iter().filter_map(|(subject, loss)| Some((subject, loss?))).collect()
}

fn lost_debug_information(sides: Sides) -> Option<String> {
    // Where headers are what is missing or falls short, a gap says so.
    let has_shortfall = sides.new.headers.as_ref().is_some_and(|headers| headers.compiled && !headers.is_complete());
    if sides.old.evidence.only_headers || has_shortfall {
        return None;
    }
    if sides.old.evidence.dwarf && !sides.new.evidence.dwarf {
        return Some("the new file has no debug information, so a change of layout would go unseen; build it with -g and do not strip it".to_owned());
    }
    let units = newly_bare_units(sides);
    let may_be_assembly = units.as_ref().is_some_and(Vec::is_empty);
    let symbols = undescribed_symbols(sides)
        .filter(|(key, new)| !may_be_assembly || is_mangled(key) || new.kind != ExportKind::Function);
    let symbols: Vec<_> = symbols.map(|(key, _)| readable(split_version(key).0)).collect();
    let units = units.unwrap_or_default();

    let lost = if !symbols.is_empty() {
        format!("{} ({})", counted(symbols.len(), "symbol"), some_of(&symbols))
    } else {
        let classes =
            Some(undefined_classes(sides.old, sides.new)).filter(|classes| !classes.is_empty() && !units.is_empty())?;
        format!("{} ({})", counted(classes.len(), "class"), some_of(&classes))
    };
    let units = if units.is_empty() { "every unit".to_owned() } else { some_of(&units) };
    Some(format!("the new file no longer describes {lost}; build {units} with -g"))
}

/// The source files that lack types only on the new side. `None` if it does not name its files.
fn newly_bare_units<'a>(Sides { old, new }: Sides<'a>) -> Option<Vec<&'a String>> {
    let was_bare = |unit: &String| old.bare_units.as_ref().is_some_and(|units| units.contains(unit));
    Some(new.bare_units.as_ref()?.iter().filter(|unit| !was_bare(unit)).collect())
}

/// The exports that lost their types, and not by becoming an ifunc, an alias or code in another language.
fn undescribed_symbols<'a>(Sides { old, new }: Sides<'a>) -> impl Iterator<Item = (&'a String, &'a Export)> {
    let described = old.symbols.iter().filter(|(_, export)| export.role == Role::Required && export.is_described());
    described.filter_map(move |(key, _)| bind(new, key)).filter(|(key, new)| {
        let is_explained = || new.indirect || new.undeclared || new.is_foreign() || is_destructor(split_version(key).0);
        new.role == Role::Required && !new.is_described() && !is_explained()
    })
}

/// The classes that only the old side defines.
pub fn undefined_classes<'a>(old: &'a Surface, new: &Surface) -> Vec<&'a String> {
    let is_defined =
        |surface: &Surface, name| surface.classes.get(name).is_some_and(|class| class.evidence.has_members());
    old.classes.keys().filter(|name| is_defined(old, *name) && !is_defined(new, *name)).collect()
}

fn lost_rtti(Sides { old, new }: Sides) -> Option<String> {
    let has =
        |surface: &Surface, name, evidence| surface.classes.get(name).is_some_and(|class| class.evidence == evidence);
    let classes =
        old.classes.keys().filter(|name| has(old, *name, Knowledge::Rtti) && has(new, *name, Knowledge::Symbols));
    let names = some_of(&Some(classes.collect::<Vec<_>>()).filter(|classes| !classes.is_empty())?);
    Some(format!("the new file has none for {names}, so their bases are not compared; build it without -fno-rtti"))
}

/// The findings for classes that went out of sight, and for those that were asked for and came or went.
pub fn vanished_classes(sides: Sides) -> Vec<Finding> {
    let mut findings = selected_classes(sides);
    findings.extend(super::headers::removed_types(sides));
    for (name, class) in &sides.old.classes {
        let is_doubted = |now: &ClassShape| now.evidence.has_members() && now.maybe_private;
        let is_hidden =
            sides.new.types.get(name) == Some(&Type::Private) || sides.new.classes.get(name).is_some_and(is_doubted);
        if is_hidden && class.evidence.has_members() && !class.maybe_private {
            findings.push(
                Finding::new(ClassHidden, Risky, name, Change::DefinitionHidden)
                    .of_type(name)
                    .at(class.source.as_ref()),
            );
        }
    }
    findings
}

fn selected_classes(Sides { old, new }: Sides) -> Vec<Finding> {
    let has = |surface: &Surface, name: &str| surface.classes.contains_key(name) || surface.enums.contains_key(name);
    let mut findings = Vec::new();
    for (was, is) in old.selection.iter().zip(&new.selection).filter(|_| !old.exports_nothing) {
        // Which templates and library classes a file describes depends on how it was optimised.
        let is_pattern = Query::parse(&was.query).is_glob() && !was.classes.contains(&was.query);
        let is_stable = |name: &&String| {
            !is_pattern || !(name.contains(['<', '{']) || is_standard_library(name) || name.starts_with('_'))
        };
        for name in was.classes.iter().filter(|name| !has(new, name)).filter(is_stable) {
            let severity = if is_pattern { Risky } else { Breaking };
            findings.push(Finding::new(ClassRemoved, severity, name, Change::DefinitionGone).of_type(name));
        }
        for name in is.classes.iter().filter(|name| !has(old, name)).filter(is_stable) {
            findings.push(Finding::new(ClassAdded, Compatible, name, Change::DefinitionNew).of_type(name));
        }
    }
    findings
}
