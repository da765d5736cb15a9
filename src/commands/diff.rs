//! `diff`: what the change from one binary or snapshot to another does to old clients.

use std::path::Path;

use super::side::Side;
use crate::compare;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::model::Findings;
use crate::model::surface::Surface;
use crate::program::Options;

pub struct DiffRequest<'a> {
    pub old: &'a Path,
    pub new: &'a Path,
    /// Queries for the classes to compare in place of the exports.
    pub classes: &'a [String],
    /// With the debug files of both sides.
    pub options: &'a Options,
}

pub fn diff(request: &DiffRequest, diagnostics: &Diagnostics) -> Result<Findings> {
    let [for_old, for_new] = [request.old, request.new].map(|path| request.options.only_for(path));
    let serves_a_side = |file| for_old.debug_files.contains(file) || for_new.debug_files.contains(file);
    if let Some(stray) = request.options.debug_files.iter().find(|file| !serves_a_side(file)) {
        return Err(Error::file(stray, "is the debug file of neither side; give the one from the same build"));
    }

    let (old, new) = rayon::join(
        || Side::open(request.old, &for_old, diagnostics),
        || Side::open(request.new, &for_new, diagnostics),
    );
    compare_sides(&old?, &new?, request.classes)
}

/// Without `classes`, the queries that a snapshot was written with hold for both sides.
pub(super) fn compare_sides(old: &Side, new: &Side, classes: &[String]) -> Result<Findings> {
    let queries = [classes.to_vec(), old.queries(), new.queries()].into_iter().find(|queries| !queries.is_empty());
    let [before, mut after] = match queries {
        Some(queries) => surfaces_of_classes(old, new, &queries)?,
        None => surfaces_of_exports(old, new)?,
    };

    let old_name = old.path().display();
    if before.machine != after.machine {
        let cause = format!(
            "is for {}, but {old_name} is for {}; compare builds for one machine",
            after.machine, before.machine
        );
        return Err(Error::file(new.path(), cause));
    }

    after.build.inlined = new.inlined(&before, &after);
    let report = compare::diff(&before, &after);
    if report.checked.is_empty() && report.findings.is_empty() {
        let cause =
            format!("has nothing in common with {old_name} that can be compared; name the same binary on both sides");
        return Err(Error::file(new.path(), cause));
    }
    Ok(report)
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
fn surfaces_of_exports(old: &Side, new: &Side) -> Result<[Surface; 2]> {
    let (before, after) = rayon::join(|| old.surface(&[]), || new.whole());
    let before = before?;
    let after = if before.exports_nothing { new.every_class()? } else { after };
    Ok([before, after])
}
