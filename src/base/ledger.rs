//! What became of each file that a run met: the files of its folders and packages, and the companions of its binaries.

use std::collections::BTreeMap;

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

/// Each file once, by its path.
#[derive(Default)]
pub struct FileLedger(BTreeMap<String, (FileOutcome, String)>);

impl FileLedger {
    /// Of two reasons for one outcome, the same one stays in whatever order threads enter them.
    pub fn enter(&mut self, path: String, outcome: FileOutcome, reason: &str) {
        let entry = (outcome, reason.to_owned());
        if self.0.get(&path).is_none_or(|earlier| *earlier < entry) {
            self.0.insert(path, entry);
        }
    }

    /// The worst first.
    pub fn groups(&self) -> Vec<FileGroup> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.0.iter().for_each(|(path, end)| groups.entry(end.clone()).or_default().push(path.clone()));
        groups.into_iter().rev().map(|((outcome, reason), paths)| FileGroup { outcome, reason, paths }).collect()
    }
}
