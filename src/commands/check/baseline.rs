//! The baseline that a config names: comparing a binary with it, and writing it afresh.

use std::path::Path;

use super::CheckRequest;
use crate::commands::diff::compare_sides;
use crate::commands::side::Side;
use crate::commands::snapshot::{SnapshotRequest, snapshot};
use crate::commands::store::write_file;
use crate::compare;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::formats::snapshot::to_text;
use crate::loader::is_binary;
use crate::model::Findings;
use crate::model::surface::Surface;
use crate::prose::{counted, some_of};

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
    if let Some(old) = old {
        refuse_losses(&old.whole(), &surface, file, baseline, diagnostics)?;
    }

    let text = to_text(surface);
    let folder = baseline.parent().unwrap_or(baseline);
    std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder, format!("cannot be created: {cause}")))?;
    write_file(baseline, |out| out.write_all(text.as_bytes()))?;
    diagnostics.hint(format!("wrote {}; review and commit it", baseline.display()));
    Ok(())
}

/// A baseline must not lose what it knows because of how the binary was built.
fn refuse_losses(old: &Surface, new: &Surface, file: &Path, baseline: &Path, diagnostics: &Diagnostics) -> Result<()> {
    let baseline = baseline.display();
    if let Some(loss) = compare::lost_evidence(old, new).first() {
        let cause = format!("{baseline} would lose its layouts: {}, or delete the baseline", loss.change);
        return Err(Error::file(file, cause));
    }
    let dropped = compare::undefined_classes(old, new);
    if !dropped.is_empty() {
        diagnostics.hint(format!(
            "{baseline} no longer has the layout of {} ({})",
            counted(dropped.len(), "class"),
            some_of(&dropped)
        ));
    }
    Ok(())
}
