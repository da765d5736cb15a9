//! What the reader has to say beside its answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::base::error::Error;
use crate::base::ledger::{FileGroup, FileLedger, FileOutcome};
use crate::names::printable;

/// Locks a cache. No lock here guards an invariant that a panic elsewhere could break.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Told how many bytes of a long task are done, and of how many.
pub type Progress = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

/// Collects messages from any thread. They are sorted, so the thread count does not show.
#[derive(Clone, Default)]
pub struct Diagnostics {
    /// By their text.
    warnings: Arc<Mutex<BTreeMap<String, Error>>>,
    hints: Arc<Mutex<BTreeSet<String>>>,
    /// Temporary folders, each with the package that it stands for.
    aliases: Arc<Mutex<Vec<[String; 2]>>>,
    files: Arc<Mutex<FileLedger>>,
    progress: Option<Progress>,
}

impl Diagnostics {
    pub fn new(progress: Option<Progress>) -> Self {
        Self { progress, ..Self::default() }
    }

    /// Something in the file could not be read. A check must not pass over it.
    pub fn warn(&self, path: &Path, cause: impl Display) {
        self.warn_of(&Error::file(path, cause));
    }

    /// As [`Self::warn`], for a whole file that is passed over.
    pub fn warn_of(&self, error: &Error) {
        if let Some(file) = error.file_name() {
            self.account(Path::new(file), FileOutcome::Damaged, error.cause());
        }
        let error = error.reworded(|text| self.shown(text));
        lock(&self.warnings).insert(error.to_string(), error);
    }

    /// Notes what became of a file. A warning does that for a damaged one.
    pub fn account(&self, path: &Path, outcome: FileOutcome, reason: &str) {
        let shown = self.shown(&printable(path.as_os_str().as_encoded_bytes()));
        let reason = self.shown(&printable(reason.as_bytes()));
        lock(&self.files).enter(path, shown, outcome, reason);
    }

    /// Every file that was accounted for.
    pub fn files(&self) -> Vec<FileGroup> {
        lock(&self.files).groups()
    }

    /// From now on, messages name the package in place of the folder that it was unpacked into.
    pub fn alias(&self, folder: &Path, package: &Path) {
        lock(&self.aliases)
            .push([folder, package].map(|path| printable(path.as_os_str().as_encoded_bytes()).into_owned()));
    }

    /// A text without the names of temporary folders.
    pub fn shown(&self, text: &str) -> String {
        lock(&self.aliases).iter().fold(text.to_owned(), |text, [folder, package]| text.replace(folder, package))
    }

    /// Evidence is absent, and this is how to get it.
    pub fn hint(&self, advice: impl Display) {
        let advice = self.shown(&printable(advice.to_string().as_bytes()));
        lock(&self.hints).insert(advice);
    }

    pub fn progress(&self, task: &str, done: u64, total: u64) {
        if let Some(progress) = &self.progress {
            progress(task, done, total);
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).keys().cloned().collect()
    }

    /// The warnings, each with its file apart from its cause.
    pub fn faults(&self) -> Vec<Error> {
        lock(&self.warnings).values().cloned().collect()
    }

    pub fn has_warnings(&self) -> bool {
        !lock(&self.warnings).is_empty()
    }

    pub fn hints(&self) -> Vec<String> {
        lock(&self.hints).iter().cloned().collect()
    }
}
