//! The search for a binary's debug file, dwz file, PDB or dSYM among the places where it may be.

use std::path::{Path, PathBuf};

use super::search::real_path;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Error;
use crate::base::ledger::FileOutcome;

/// Why a file in such a place is not used.
pub enum CompanionRefusal {
    /// It is sound, but of another build, or of a kind that we do not read.
    Unfit(Error),
    /// It cannot be read, so it may be the right one.
    Damaged(Error),
}

pub type OpenedCompanion<T> = Result<T, CompanionRefusal>;

impl From<Error> for CompanionRefusal {
    fn from(error: Error) -> Self {
        Self::Damaged(error)
    }
}

impl From<CompanionRefusal> for Error {
    fn from(refusal: CompanionRefusal) -> Self {
        let (CompanionRefusal::Unfit(error) | CompanionRefusal::Damaged(error)) = refusal;
        error
    }
}

/// The first candidate that fits. If none does, each that exists is either damage or not checked.
pub fn first_fitting<T>(
    candidates: &[PathBuf],
    open: impl Fn(&Path) -> OpenedCompanion<T>,
    diagnostics: &Diagnostics,
) -> Option<T> {
    let mut refusals = Vec::new();
    for path in candidates.iter().filter(|path| path.exists()) {
        match open(path) {
            Ok(companion) => {
                for (passed, _) in refusals {
                    diagnostics.account(passed, FileOutcome::Private, "another file has the debug information");
                }
                note_use(path, diagnostics);
                return Some(companion);
            }
            Err(refusal) => refusals.push((path.as_path(), refusal)),
        }
    }
    for (path, refusal) in refusals {
        match refusal {
            CompanionRefusal::Unfit(cause) => {
                diagnostics.hint(format!("ignored {cause}"));
                diagnostics.account(path, FileOutcome::NotChecked, cause.cause());
            }
            CompanionRefusal::Damaged(damage) => diagnostics.warn_of(&damage),
        }
    }
    None
}

/// A link, as in `.build-id`, is used together with its target.
pub fn note_use(companion: &Path, diagnostics: &Diagnostics) {
    for path in [companion, &real_path(companion)] {
        diagnostics.account(path, FileOutcome::Compared, "debug information");
    }
}
