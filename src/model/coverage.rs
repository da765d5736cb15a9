//! What a run did and did not check.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Severity;
use crate::base::prose::{counted, some_of};

/// Counts the exports of `diff`, the rules of `check`, and the imports and files of `audit`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Coverage {
    /// Those that were judged in full: an export with all the types that it reaches.
    pub checked: usize,
    /// The others. A gap that no export leads to counts by its subjects.
    pub not_checked: usize,
}

/// What became of the old side's exports in one comparison. Each is counted once, so the parts add up to `total`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ExportAccount {
    /// As in a finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub total: usize,
    pub compared: usize,
    /// The `exports` of the gaps name them.
    pub not_checked: usize,
    /// A side's description of them, or of a class that they lead to, could not be read.
    pub damaged: usize,
    /// Those that no client depends on, by the reason.
    pub private: BTreeMap<PrivacyReason, Vec<String>>,
    #[serde(skip)]
    pub counts: ComparedCounts,
}

/// What the last line of a report says was checked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ComparedCounts {
    /// With all their types.
    pub symbols: usize,
    /// The symbols of which only the name was compared.
    pub names: usize,
    pub classes: usize,
    pub enums: usize,
}

impl ComparedCounts {
    pub fn of_all(accounts: &[ExportAccount]) -> Self {
        accounts.iter().fold(Self::default(), |sum, ExportAccount { counts, .. }| Self {
            symbols: sum.symbols + counts.symbols,
            names: sum.names + counts.names,
            classes: sum.classes + counts.classes,
            enums: sum.enums + counts.enums,
        })
    }

    /// Those that are not zero.
    pub fn phrases(self) -> Vec<String> {
        let all = [
            (self.symbols, "symbol"),
            (self.names, "further symbol name"),
            (self.classes, "class"),
            (self.enums, "enum"),
        ];
        all.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PrivacyReason {
    /// Inline code, an instance of a template, or a part of the runtime: each client gets it elsewhere.
    ClientsOwnCopy,
    /// It belongs to a class that clients cannot see.
    PrivateClass,
    /// A source file defines its class, and no installed header declares it.
    Undeclared,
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
    /// Whether the user can do anything about it. If not, it is only counted.
    pub curable: bool,
    /// The worst finding that it may hide. There is none between two identical files.
    pub may_hide: Option<Severity>,
    /// Whether it keeps this run from passing.
    pub open: bool,
    /// The subjects that allowances cover, if they do not cover all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<String>,
    /// If all of it is allowed, why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The paths and SONAMEs of its library.
    #[serde(skip)]
    pub file_names: Vec<String>,
    /// Whether it may come from debug information that the new side lost. Accepting that loss then accepts it too.
    #[serde(skip)]
    pub follows_from_loss: bool,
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
            curable: true,
            may_hide: Some(Severity::Breaking),
            open: false,
            allowed: Vec::new(),
            reason: None,
            file_names: Vec::new(),
            follows_from_loss: false,
        }
    }

    pub fn about(self, subjects: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { subjects: subjects.into_iter().map(Into::into).collect(), ..self }
    }

    /// For what no flag, file or rebuild would let us check, such as assembly.
    pub fn beyond_cure(self) -> Self {
        Self { curable: false, ..self }
    }

    pub fn following_from_loss(self) -> Self {
        Self { follows_from_loss: true, ..self }
    }

    /// For what would be no worse than `risky` if it were checked.
    pub fn at_most_risky(self) -> Self {
        Self { may_hide: Some(Severity::Risky), ..self }
    }

    /// Whether a run that fails from this severity up cannot be decided without its cure.
    pub fn matters_at(&self, fail_on: Severity) -> bool {
        self.curable && self.may_hide >= Some(fail_on)
    }

    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.subjects
            .iter_mut()
            .chain(&mut self.exports)
            .chain(&mut self.file)
            .chain(&mut self.allowed)
            .chain(&mut self.reason)
            .chain([&mut self.what, &mut self.cause, &mut self.cure])
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subjects = if self.subjects.is_empty() { String::new() } else { format!(" ({})", some_of(&self.subjects)) };
        let file = self.file.as_ref().map_or(String::new(), |file| format!(" in {file}"));
        write!(f, "{}{subjects}{file}: {}; {}", self.what, self.cause, self.cure)?;
        match (&self.reason, &self.allowed[..]) {
            (Some(reason), _) => write!(f, " (allowed: {reason})"),
            (None, []) => Ok(()),
            (None, some) => write!(f, " (allowed only for {})", some_of(some)),
        }
    }
}
