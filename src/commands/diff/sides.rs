//! Compares one binary or snapshot with another.

use super::mirrors::{compare_named_mirror, mirror_names};
use super::moved::follow_moved;
use super::programs::UsedBy;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::ledger::FileOutcome;
use crate::commands::side::Side;
use crate::gate::compare::{self, opaque};
use crate::gate::linker::binding::bind;
use crate::gate::surface::hidden_tables;
use crate::headers::ClientView;
use crate::model::Findings;
use crate::model::rules::OpaqueType;
use crate::model::surface::{Role, Surface};

/// What is to be compared of two sides.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    /// Without any, the queries that a snapshot was written with hold for both sides.
    pub classes: &'a [String],
    pub opaque: &'a [OpaqueType],
    pub used_by: Option<UsedBy<'a>>,
    pub diagnostics: &'a Diagnostics,
}

pub fn compare_sides(sides: &[Side; 2], comparison: Comparison) -> Result<Findings> {
    let (mirrors, classes): (Vec<_>, Vec<_>) =
        comparison.classes.iter().cloned().partition(|typed| mirror_names(typed).is_some());
    let mut report = match classes.is_empty() && !mirrors.is_empty() {
        true => Findings::default(),
        false => compare_surfaces(sides, Comparison { classes: &classes, ..comparison })?,
    };
    for names in mirrors.iter().filter_map(|typed| mirror_names(typed)) {
        report.extend(compare_named_mirror(sides, names)?);
        sides.iter().for_each(|side| comparison.diagnostics.account(side.path(), FileOutcome::Compared, "a binary"));
    }
    Ok(report)
}

fn compare_surfaces([old, new]: &[Side; 2], comparison: Comparison) -> Result<Findings> {
    let queries =
        [comparison.classes.to_vec(), old.queries(), new.queries()].into_iter().find(|queries| !queries.is_empty());
    let [mut before, mut after] = match queries {
        Some(queries) => surfaces_of_classes(old, new, &queries)?,
        None => surfaces_of_exports(old, new, comparison)?,
    };

    let old_name = old.path().display();
    if before.machine != after.machine && !comparison.classes.is_empty() {
        comparison.diagnostics.hint(format!(
            "old is {} and new is {}, so only layouts and vtables are compared",
            before.machine, after.machine
        ));
        [&mut before, &mut after].into_iter().for_each(keep_only_layouts);
    } else if before.machine != after.machine {
        let cause = format!(
            "is for {}, but {old_name} is for {}; compare builds for one machine, or name the classes to set side by side",
            after.machine, before.machine
        );
        return Err(Error::file(new.path(), cause));
    }

    follow_moved(new, &before, &mut after, comparison.diagnostics)?;
    let closed = opaque::opaque_classes(&before, comparison.opaque);
    [&mut before, &mut after].into_iter().for_each(|surface| opaque::close(surface, &closed));
    after.build.hidden = new.binary().map(|binary| hidden_tables(binary, &before, &after)).unwrap_or_default();
    after.build.inlined = new.inlined(&before, &after);
    let mut report = compare::diff(&before, &after);
    if report.checked.is_empty() && report.findings.is_empty() {
        let cause =
            format!("has nothing in common with {old_name} that can be compared; name the same binary on both sides");
        return Err(Error::file(new.path(), cause));
    }

    if let Some(used_by) = comparison.used_by {
        used_by.trace(&mut report, [old.path(), new.path()], [&before, &after], comparison.diagnostics);
    }

    report.private_types.extend(closed.into_iter().filter(|name| before.classes.contains_key(name)));
    [old, new]
        .iter()
        .for_each(|side| comparison.diagnostics.account(side.path(), FileOutcome::Compared, "a binary or a snapshot"));
    let paths = [old, new].map(|side| side.path().display().to_string());
    let names: Vec<_> = paths.into_iter().chain(before.soname).chain(after.soname).collect();
    report.known_as(&names);
    if !report.gaps.is_empty() && old.is_identical_to(new) {
        report.between_identical_files();
    }
    Ok(report)
}

/// No call goes from one machine to another.
fn keep_only_layouts(surface: &mut Surface) {
    surface.symbols.clear();
    (surface.soname, surface.inlined) = Default::default();
    for class in surface.classes.values_mut() {
        class.trivial_for_calls = None;
        class.tables.iter_mut().flat_map(|table| &mut table.slots).for_each(|slot| slot.convention = None);
    }
}

/// A class that one binary lacks was added or removed. One that both lack is a mistake in the query.
fn surfaces_of_classes(old: &Side, new: &Side, queries: &[String]) -> Result<[Surface; 2]> {
    let (before, after) = rayon::join(|| old.selected(queries), || new.selected(queries));
    let (before, after) = (before?, after?);
    for (query, miss) in before.misses {
        // A snapshot may lack a class only because no export led to it, so it cannot show that one is new.
        if old.is_snapshot() || after.misses.iter().any(|(other, _)| *other == query) {
            return Err(miss);
        }
    }
    Ok([before.surface, after.surface])
}

/// Where the old side exports nothing, all classes stand for the exports on both sides.
fn surfaces_of_exports(old: &Side, new: &Side, comparison: Comparison) -> Result<[Surface; 2]> {
    match [old, new].map(Side::headers) {
        [None, Some(_)] if old.is_snapshot() => {
            let advice = "was written without the installed headers, so the types of all headers count; write it again with them";
            comparison.diagnostics.hint(format!("{} {advice}", old.path().display()));
        }
        [None, None] => {}
        // The headers of one side are the best guess at which types the other makes public.
        [Some(for_old), for_new] => {
            return public_surfaces(old, new, [&for_old, &for_new.unwrap_or_else(|| for_old.lent())]);
        }
        [None, Some(for_new)] => {
            let [mut before, after] = public_surfaces(old, new, [&for_new.lent(), &for_new])?;
            restore_removed_exports(old, &mut before, &after);
            return Ok([before, after]);
        }
    }

    let (before, after) = rayon::join(|| old.surface(&[], None), || new.whole());
    let before = before?;
    let after = if before.exports_nothing { new.every_class()? } else { after };
    Ok([before, after])
}

/// What old clients saw stays public, wherever the new release defines it.
fn public_surfaces(old: &Side, new: &Side, [for_old, for_new]: [&ClientView; 2]) -> Result<[Surface; 2]> {
    let before = old.surface(&[], Some(for_old))?;
    let classes = before.classes.iter().filter(|(_, class)| !class.maybe_private).map(|(name, _)| name);
    let enums = before.enums.iter().filter(|(_, shape)| !shape.maybe_private).map(|(name, _)| name);
    let after = new.public(for_new, &classes.chain(enums).cloned().collect())?;
    Ok([before, after])
}

/// The new side's headers cannot clear a removal: what left the library has most likely left them too.
fn restore_removed_exports(old: &Side, before: &mut Surface, after: &Surface) {
    let without_headers = std::cell::LazyCell::new(|| old.whole());
    for (key, export) in before.symbols.iter_mut().filter(|(key, _)| bind(after, key).is_none()) {
        (export.undeclared, export.private_member) = (false, false);
        if matches!(export.role, Role::Unseen | Role::Private) {
            export.role = without_headers.symbols.get(key).map_or(export.role, |plain| plain.role);
        }
    }
}
