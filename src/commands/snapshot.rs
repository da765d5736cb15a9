//! `snapshot`: a binary's ABI, to be kept as a baseline.

use std::path::Path;

use super::side::Side;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::model::surface::Surface;
use crate::program::Options;

pub struct SnapshotRequest<'a> {
    pub file: &'a Path,
    /// Queries for the classes to record in place of the exports.
    pub classes: &'a [String],
    /// With the installed headers.
    pub options: &'a Options,
}

pub fn snapshot(request: &SnapshotRequest, diagnostics: &Diagnostics) -> Result<Surface> {
    let file = request.file;
    let side = Side::open(file, request.options, diagnostics)?;
    let headers = side.headers();
    let surface = side.surface(request.classes, headers.as_ref());
    headers.iter().flat_map(|headers| headers.shortfalls()).for_each(|shortfall| diagnostics.hint(shortfall));
    // Damage comes first, since it may be why a class was not found.
    if diagnostics.has_warnings() {
        return Err(Error::file(
            file,
            "cannot be read in full, and a snapshot with gaps would pass breaks; see the warnings",
        ));
    }

    let surface = surface?;
    if !surface.evidence.dwarf {
        diagnostics.hint(format!(
            "{} has no debug information, so the snapshot has no sizes, members or enums; give its headers with --headers, or build it with -g",
            file.display()
        ));
    }
    Ok(surface)
}
