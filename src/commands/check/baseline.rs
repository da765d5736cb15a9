//! The baseline that a config names: comparing a binary with it, and writing it afresh.

use std::path::Path;

use super::CheckRequest;
use crate::commands::diff::compare_sides;
use crate::commands::side::Side;
use crate::commands::snapshot::{SnapshotRequest, snapshot};
use crate::commands::store::write_file;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::formats::snapshot::to_text;
use crate::loader::is_binary;
use crate::model::Findings;

pub fn compare_with(request: &CheckRequest, baseline: &Path, diagnostics: &Diagnostics) -> Result<Findings> {
    if !baseline.exists() {
        return Err(Error::file(baseline, "the baseline is missing; write it with --update"));
    }
    let open = |path| Side::open(path, request.options, diagnostics);
    compare_sides(&open(baseline)?, &open(request.file)?, &[])
}

/// The new baseline is of the classes that the old one was asked for.
pub fn update(request: &CheckRequest, baseline: &Path, diagnostics: &Diagnostics) -> Result<()> {
    let CheckRequest { file, options, .. } = *request;
    if is_binary(baseline) {
        let cause = "is a binary, which --update would overwrite; name a snapshot as the baseline";
        return Err(Error::file(baseline, cause));
    }

    // A baseline that cannot be read, as after a merge, is the very one to replace.
    let old = Side::open(baseline, options, diagnostics).ok();
    let classes = old.as_ref().map(Side::queries).unwrap_or_default();
    let surface = snapshot(&SnapshotRequest { file, classes: &classes, options }, diagnostics)?;
    if !surface.evidence.dwarf && old.as_ref().is_some_and(Side::is_snapshot_with_dwarf) {
        let cause = format!(
            "has no debug information, so {} would lose its layouts; build it with -g, or delete the baseline",
            baseline.display()
        );
        return Err(Error::file(file, cause));
    }

    let text = to_text(surface);
    let folder = baseline.parent().unwrap_or(baseline);
    std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder, format!("cannot be created: {cause}")))?;
    write_file(baseline, |out| out.write_all(text.as_bytes()))?;
    diagnostics.hint(format!("wrote {}; review and commit it", baseline.display()));
    Ok(())
}
