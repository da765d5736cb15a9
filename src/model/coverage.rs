//! What a run did not check.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::prose::some_of;

/// Counts the exports of `diff`, the rules of `check`, and the imports and files of `audit`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Coverage {
    /// Those that were judged in full: an export with all the types that it reaches.
    pub checked: usize,
    /// The others. A gap that no export leads to counts by its subjects.
    pub not_checked: usize,
}

/// Something that could not be judged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Gap {
    pub what: String,
    /// As in a finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The classes, symbols or files that it is about.
    pub subjects: Vec<String>,
    pub cause: String,
    pub cure: String,
    /// The exports that it leaves unchecked, as a snapshot names them.
    pub exports: Vec<String>,
}

impl Gap {
    pub fn new(what: impl Into<String>, cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            file: None,
            subjects: Vec::new(),
            cause: cause.into(),
            cure: cure.into(),
            exports: Vec::new(),
        }
    }

    pub fn about(self, subjects: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { subjects: subjects.into_iter().map(Into::into).collect(), ..self }
    }

    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.subjects.iter_mut().chain(&mut self.exports).chain(&mut self.file).chain([
            &mut self.what,
            &mut self.cause,
            &mut self.cure,
        ])
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subjects = if self.subjects.is_empty() { String::new() } else { format!(" ({})", some_of(&self.subjects)) };
        let file = self.file.as_ref().map_or(String::new(), |file| format!(" in {file}"));
        write!(f, "{}{subjects}{file}: {}; {}", self.what, self.cause, self.cure)
    }
}
