//! What became of each file that a run met: the files of its folders and packages, and the companions of its binaries.

use std::cmp::min_by_key;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

/// How a file ended. Where a run meets one file in several ways, the last of these holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileOutcome {
    /// No client depends on its ABI.
    Private,
    /// It may matter, but could not be used.
    NotChecked,
    /// It was judged, or gave evidence for a file that was.
    Compared,
    /// Some or all of it cannot be read, which is the finding `file-damaged`.
    Damaged,
}

/// The files that ended alike for one reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileGroup {
    pub outcome: FileOutcome,
    /// What they are, or why they ended so.
    pub reason: String,
    /// A file in a package has the package's path before its own.
    pub paths: Vec<String>,
}

/// Each file once, by the real path of its folder and its own name.
#[derive(Default)]
pub struct FileLedger(BTreeMap<PathBuf, LedgerEntry>);

struct LedgerEntry {
    shown: String,
    end: (FileOutcome, String),
}

impl FileLedger {
    /// `shown` is the path as the report has it. The result is the same in whatever order threads enter a file.
    pub fn enter(&mut self, path: &Path, shown: String, outcome: FileOutcome, reason: String) {
        let folder = Path::new(".").join(path).parent().and_then(|folder| folder.canonicalize().ok());
        let key = folder.zip(path.file_name()).map_or_else(|| path.to_owned(), |(folder, name)| folder.join(name));
        let mut entry = LedgerEntry { shown, end: (outcome, reason) };
        if let Some(earlier) = self.0.remove(&key) {
            entry.shown = min_by_key(entry.shown, earlier.shown, |shown| (shown.len(), shown.clone()));
            entry.end = entry.end.max(earlier.end);
        }
        self.0.insert(key, entry);
    }

    /// The worst first.
    pub fn groups(&self) -> Vec<FileGroup> {
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for LedgerEntry { shown, end } in self.0.values() {
            groups.entry(end.clone()).or_default().insert(shown.clone());
        }
        let group = |((outcome, reason), paths)| FileGroup { outcome, reason, paths: Vec::from_iter(paths) };
        groups.into_iter().rev().map(group).collect()
    }
}
