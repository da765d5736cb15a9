//! The findings about one class, before they are traced to their causes.

use crate::model::surface::ClassShape;
use crate::model::{Change, Finding, FindingId, Harm, Severity};

/// What, other than the class's own source, can bring a finding about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Own,
    /// A change in the room that a base or a member takes.
    Layout,
    /// A change in a base's vtable.
    Vtable,
    /// A change in how a base or a member is passed.
    Passing,
}

pub struct CausedFinding {
    pub finding: Finding,
    pub cause: Cause,
}

/// One class on both sides, and what differs so far.
pub struct ClassDiff<'a> {
    pub name: &'a str,
    pub old: &'a ClassShape,
    pub new: &'a ClassShape,
    pub changes: Vec<CausedFinding>,
}

impl ClassDiff<'_> {
    /// Records a finding about the class, or about its `part`.
    pub fn add(&mut self, id: FindingId, cause: Cause, part: Option<&str>, change: Change, harm: Harm) {
        let subject = part.map_or(self.name.to_owned(), |part| format!("{}::{part}", self.name));
        let own = part.and_then(|part| self.new.part_sources.get(part));
        let class_source = self.new.source.as_ref().or(self.old.source.as_ref());
        let mut finding = Finding::judged(id, subject, change, harm).of_type(self.name).at(own.or(class_source));
        finding.context.class_source = class_source.cloned();
        self.changes.push(CausedFinding { finding, cause });
    }

    pub fn has_breaking(&self) -> bool {
        self.changes.iter().any(|change| change.finding.severity == Severity::Breaking)
    }

    pub fn has(&self, ids: &[FindingId]) -> bool {
        self.changes.iter().any(|change| ids.contains(&change.finding.id))
    }
}

/// Splits things that moved into runs that moved together. A long run is one finding, a short one several.
pub fn runs<T>(moved: &[T], together: impl Fn(&T, &T) -> bool) -> impl Iterator<Item = (&T, usize)> {
    const LONGEST_SPELLED_OUT: usize = 3;
    moved.chunk_by(together).flat_map(|run| {
        let (listed, followers) = if run.len() > LONGEST_SPELLED_OUT { (1, run.len() - 1) } else { (run.len(), 0) };
        run[..listed].iter().map(move |first| (first, followers))
    })
}
