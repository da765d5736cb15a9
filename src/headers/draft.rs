//! One unit while it is being made to compile: which headers it starts from, and what becomes of those that fail.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::compiler::{Complaint, ComplaintKind, Culprit};
use super::includes::IncludeGraph;
use super::installed::{FileId, Installed};

/// What a header that is not self-contained takes for granted, as `jpeglib.h` does with `FILE`.
const USUAL_INCLUDES: [&str; 4] = ["stddef.h", "stdint.h", "stdarg.h", "stdio.h"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum IncludeEntry {
    Header(FileId),
    Usual(&'static str),
}

/// What to do with a header that an error led back to.
#[derive(Debug, PartialEq, Eq)]
enum Remedy {
    /// It may only lack what the others include.
    TryLast,
    /// It clashes with another, or an earlier error may be to blame.
    Postpone,
    GiveUp,
}

pub struct DraftUnit {
    lines: Vec<IncludeEntry>,
    /// The headers that are for this unit, and that no line names.
    waiting: Vec<FileId>,
    tried_last: FxHashSet<FileId>,
    /// Those that need another unit.
    pub postponed: Vec<FileId>,
}

impl DraftUnit {
    pub fn new(headers: Vec<FileId>) -> Self {
        Self { lines: Vec::new(), waiting: headers, tried_last: FxHashSet::default(), postponed: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.headers().next().is_none()
    }

    fn headers(&self) -> impl Iterator<Item = FileId> {
        self.lines.iter().filter_map(|line| if let IncludeEntry::Header(file) = line { Some(*file) } else { None })
    }

    pub fn entries<'a>(&self, installed: &'a Installed) -> Vec<&'a Path> {
        let path = |line: &IncludeEntry| match *line {
            IncludeEntry::Header(file) => installed.files[file].path.as_path(),
            IncludeEntry::Usual(name) => Path::new(name),
        };
        self.lines.iter().map(path).collect()
    }

    /// Adds lines for the waiting headers that the unit has not read. `false` if there are none.
    pub fn cover(&mut self, graph: &IncludeGraph, is_read: impl Fn(FileId) -> bool) -> bool {
        let unread: Vec<_> = self.waiting.iter().copied().filter(|file| !is_read(*file)).collect();
        let roots = graph.roots(&unread);
        let taken: FxHashSet<_> = roots.iter().collect();
        self.waiting.retain(|file| !taken.contains(file));
        self.lines.extend(roots.iter().copied().map(IncludeEntry::Header));
        !roots.is_empty()
    }

    /// Takes out the headers that cannot be compiled in this way, and gives them.
    pub fn remove(&mut self, files: &FxHashSet<FileId>) -> Vec<FileId> {
        let removed = self.headers().chain(self.waiting.iter().copied()).filter(|file| files.contains(file)).collect();
        self.lines.retain(|line| !matches!(line, IncludeEntry::Header(file) if files.contains(file)));
        self.waiting.retain(|file| !files.contains(file));
        removed
    }

    /// Changes the unit so that the next run gets further, and gives the headers that have failed for good.
    /// `is_sure` tells the errors that cannot follow from an earlier one.
    pub fn mend<'c>(
        &mut self,
        complaints: &'c [Complaint],
        is_sure: impl Fn(&Complaint) -> bool,
    ) -> Vec<(FileId, &'c Complaint)> {
        let (mut blamed, mut seen) = (Vec::new(), FxHashSet::default());
        for (order, complaint) in complaints.iter().enumerate() {
            if let Culprit::Entry(at) = complaint.culprit
                && let Some(&IncludeEntry::Header(file)) = self.lines.get(at)
                && seen.insert(file)
            {
                let remedy = self.remedy(file, complaint, order == 0 || is_sure(complaint));
                blamed.push((file, complaint, remedy));
            }
        }
        if blamed.is_empty() {
            return Vec::from_iter(self.halve().zip(complaints.first()));
        }

        // One must be settled in each round, and the first error may have named no header.
        if blamed.len() == self.headers().count() && blamed.iter().all(|(.., remedy)| *remedy == Remedy::Postpone) {
            blamed[0].2 = Remedy::GiveUp;
        }
        self.remove(&seen);
        let mut failed = Vec::new();
        for (file, complaint, remedy) in blamed {
            match remedy {
                Remedy::TryLast => self.try_last(file),
                Remedy::Postpone => self.postponed.push(file),
                Remedy::GiveUp => failed.push((file, complaint)),
            }
        }
        failed
    }

    fn remedy(&self, file: FileId, complaint: &Complaint, is_sure: bool) -> Remedy {
        match complaint.kind {
            ComplaintKind::MissingFile | ComplaintKind::Forbidden => Remedy::GiveUp,
            ComplaintKind::Clash if self.headers().next() != Some(file) => Remedy::Postpone,
            _ if !self.tried_last.contains(&file) => Remedy::TryLast,
            _ if is_sure => Remedy::GiveUp,
            _ => Remedy::Postpone,
        }
    }

    fn try_last(&mut self, file: FileId) {
        if self.tried_last.is_empty() {
            self.lines.extend(USUAL_INCLUDES.map(IncludeEntry::Usual));
        }
        self.tried_last.insert(file);
        self.lines.push(IncludeEntry::Header(file));
    }

    /// For an error that names no header. Gives the header once only one is left.
    fn halve(&mut self) -> Option<FileId> {
        let headers: Vec<_> = self.headers().collect();
        let later = &headers[headers.len() / 2..];
        self.remove(&later.iter().copied().collect());
        // They would come back into this unit, and one of them may be the cause.
        self.postponed.append(&mut self.waiting);
        match headers[..] {
            [only] => return Some(only),
            _ => self.postponed.extend(later),
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(headers: usize) -> DraftUnit {
        DraftUnit { lines: (0..headers).map(IncludeEntry::Header).collect(), ..DraftUnit::new(Vec::new()) }
    }

    fn error_at(entry: usize, kind: ComplaintKind) -> Complaint {
        Complaint { culprit: Culprit::Entry(entry), kind, ..Complaint::forbidden("") }
    }

    #[test]
    fn a_header_gets_a_second_chance_and_only_the_first_error_is_final() {
        let mut draft = draft(3);
        let errors = [0, 1].map(|entry| error_at(entry, ComplaintKind::Other));
        assert!(draft.mend(&errors, |_| false).is_empty());
        assert_eq!(Vec::from_iter(draft.headers()), [2, 0, 1]);

        let errors = [5, 6].map(|entry| error_at(entry, ComplaintKind::Other));
        assert_eq!(Vec::from_iter(draft.mend(&errors, |_| false).iter().map(|(file, _)| *file)), [0]);
        assert_eq!((Vec::from_iter(draft.headers()), draft.postponed), (vec![2], vec![1]));
    }

    #[test]
    fn an_error_without_a_header_halves_the_unit() {
        let (mut draft, errors) = (draft(3), [Complaint::forbidden("")]);
        assert!(draft.mend(&errors, |_| false).is_empty());
        assert_eq!(draft.mend(&errors, |_| false)[0].0, 0);
        assert_eq!(draft.postponed, [1, 2]);
    }
}
