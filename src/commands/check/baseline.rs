//! The baseline that a config names: comparing a binary with it, and writing it afresh.

use std::path::Path;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::prose::{counted, some_of};
use crate::commands::diff::{Comparison, compare_sides};
use crate::commands::side::Side;
use crate::commands::snapshot::{SnapshotRequest, snapshot};
use crate::commands::store::{is_text, write_file};
use crate::gate::compare;
use crate::gate::stored::snapshot::to_text;
use crate::model::rules::OpaqueType;
use crate::model::surface::Surface;
use crate::model::{Finding, Findings};
use crate::program::Options;

pub struct Baseline<'a> {
    pub path: &'a Path,
    /// The binary that is held to it.
    pub file: &'a Path,
    /// With the installed headers of that binary.
    pub options: &'a Options,
    pub diagnostics: &'a Diagnostics,
}

impl Baseline<'_> {
    /// It may be a binary, and today's headers are not its own.
    fn open(&self) -> Result<Side> {
        Side::open(self.path, &Options { headers: None, ..self.options.clone() }, self.diagnostics)
    }

    pub fn compare(&self, opaque: &[OpaqueType]) -> Result<Findings> {
        let Self { path, file, options, diagnostics } = *self;
        if !path.exists() {
            return Err(Error::file(path, "the baseline is missing; write it with --update"));
        }
        let sides = [self.open()?, Side::open(file, options, diagnostics)?];
        compare_sides(&sides, Comparison { classes: &[], opaque, used_by: None, diagnostics })
    }

    /// Writes it afresh. The report has what changed since the old one, as accepted.
    pub fn accept(&self, opaque: &[OpaqueType]) -> Result<Findings> {
        let changes = self.compare(opaque).map(|report| report.findings).unwrap_or_default();
        self.update()?;
        let mut report = self.compare(opaque)?;
        report.between_identical_files();
        let accepted = |finding| Finding { reason: Some("the new baseline accepts it".to_owned()), ..finding };
        report.findings.extend(changes.into_iter().map(accepted));
        Ok(report)
    }

    /// The new baseline is of the classes that the old one was asked for.
    fn update(&self) -> Result<()> {
        let Self { path, file, options, diagnostics } = *self;
        if path.is_file() && !is_text(path) {
            return Err(Error::file(
                path,
                "is a binary, which --update would overwrite; name a snapshot as the baseline",
            ));
        }

        // A baseline that cannot be read, as after a merge, is the very one to replace.
        let old = self.open().ok();
        if options.headers.is_none() && old.as_ref().is_some_and(|old| old.headers().is_some()) {
            return Err(Error::file(
                path,
                "was written with the installed headers; name them with --headers, or `headers` in the config",
            ));
        }
        let classes = old.as_ref().map(Side::queries).unwrap_or_default();
        let surface = snapshot(&SnapshotRequest { file, classes: &classes, options }, diagnostics)?;
        if let Some(old) = old {
            refuse_losses(&old.whole(), &surface, file, path, diagnostics)?;
        }

        let text = to_text(surface);
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder, format!("cannot be created: {cause}")))?;
        write_file(path, |out| out.write_all(text.as_bytes()))?;
        diagnostics.hint(format!("wrote {}; review and commit it", path.display()));
        Ok(())
    }
}

/// A baseline must not lose what it knows because of how the binary was built.
fn refuse_losses(old: &Surface, new: &Surface, file: &Path, baseline: &Path, diagnostics: &Diagnostics) -> Result<()> {
    let baseline = baseline.display();
    if let Some((_, loss)) = compare::losses(old, new).first() {
        let cause = format!("{baseline} would lose its layouts: {loss}, or delete the baseline");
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
