//! The default command: chooses classes of a binary, and lists or describes them.

use std::cmp::Reverse;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::classes::{Catalog, Found, Inspector, Shown, Views};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::model::{ClassSummary, Evidence, Inspection};
use crate::program::Options;

pub struct InspectRequest<'a> {
    pub file: &'a Path,
    /// Queries for the classes to show. None stands for the whole file.
    pub classes: &'a [String],
    pub breadth: Breadth,
    pub order: ListOrder,
    pub views: Views,
    pub options: &'a Options,
}

/// Whether the standard library's classes and unnamed ones count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    Usual,
    All,
}

#[derive(Debug, Clone, Copy)]
pub enum ListOrder {
    ByName,
    LargestFirst,
    MostPaddingFirst,
}

impl ListOrder {
    /// For a stable sort of classes that are in the order of their names.
    fn key(self, size: Option<u64>, padding: Option<u64>) -> Reverse<Option<u64>> {
        Reverse(match self {
            Self::ByName => None,
            Self::LargestFirst => size,
            Self::MostPaddingFirst => padding,
        })
    }
}

/// The classes that a request names, found but not yet described. There is at least one.
pub struct ChosenClasses<'a> {
    request: &'a InspectRequest<'a>,
    /// Never freed, since that would take longer than printing from it.
    binary: &'static Catalog,
    found: Vec<Found>,
    /// They are the whole file's, less those that [`Breadth::All`] adds.
    pub is_abridged: bool,
}

/// Classes to browse among.
pub struct ClassesWithRelatives {
    /// The chosen ones in the order asked for, and then their relatives.
    pub classes: Vec<Inspection>,
    pub chosen_count: usize,
}

pub fn choose<'a>(request: &'a InspectRequest, diagnostics: &Diagnostics) -> Result<ChosenClasses<'a>> {
    let binary: &Catalog = Box::leak(Box::new(Catalog::load(request.file, request.options, diagnostics)?));
    let chosen = |found| ChosenClasses { request, binary, found, is_abridged: false };
    if !request.classes.is_empty() {
        return matching_queries(binary, request).map(chosen);
    }

    // A file with no class of its own shows the others.
    if request.breadth == Breadth::Usual {
        let own = binary.all(Shown::Own);
        if !own.is_empty() {
            return Ok(ChosenClasses { is_abridged: true, ..chosen(own) });
        }
    }
    let all = binary.all(Shown::All);
    if all.is_empty() { Err(binary.no_classes()) } else { Ok(chosen(all)) }
}

/// Each class once, in the order of the queries.
fn matching_queries(binary: &Catalog, request: &InspectRequest) -> Result<Vec<Found>> {
    let shown = match request.breadth {
        Breadth::Usual => Shown::Named,
        Breadth::All => Shown::All,
    };
    let mut found = Vec::new();
    for query in request.classes {
        found.extend(binary.select(query, shown)?);
    }
    let mut seen = FxHashSet::default();
    found.retain(|found| seen.insert((found.class.name.clone(), found.definition, found.table)));
    Ok(found)
}

impl ChosenClasses<'_> {
    pub fn summaries(&self) -> Result<Vec<ClassSummary>> {
        let mut classes: Vec<_> = self.found.par_iter().filter_map(|found| self.binary.summarise(found)).collect();
        if classes.is_empty() {
            return Err(self.binary.no_classes());
        }
        classes.sort_by_key(|class| self.request.order.key(class.size, class.padding_bytes));
        Ok(classes)
    }

    /// Describes the classes as they are asked for, so that a whole binary need not be in memory.
    pub fn stream(&self) -> Result<impl Iterator<Item = Inspection>> {
        let inspector = self.inspector();
        let mut classes =
            self.found.chunks(limits::CLASSES_AT_A_TIME).flat_map(move |batch| inspect(&inspector, batch)).peekable();
        if classes.peek().is_none() { Err(self.unreadable()) } else { Ok(classes) }
    }

    pub fn all_at_once(&self) -> Result<Vec<Inspection>> {
        self.inspected_by(&self.inspector())
    }

    pub fn with_relatives(&self) -> Result<ClassesWithRelatives> {
        let inspector = self.inspector();
        let mut classes = self.inspected_by(&inspector)?;
        let chosen_count = classes.len();
        classes.sort_by_key(|Inspection { class, .. }| self.request.order.key(class.size, class.padding_bytes()));
        if !self.request.classes.is_empty() {
            classes.extend(inspect(&inspector, &inspector.relatives(&self.found)));
        }
        Ok(ClassesWithRelatives { classes, chosen_count })
    }

    /// What the descriptions so far rest on.
    pub fn evidence(&self) -> Evidence {
        self.binary.program.evidence()
    }

    /// Hints at what the descriptions lacked.
    pub fn finish(self) {
        self.binary.program.hint_at_missing_evidence();
    }

    fn inspector(&self) -> Inspector<'static> {
        Inspector::new(self.binary, self.request.views)
    }

    fn inspected_by(&self, inspector: &Inspector) -> Result<Vec<Inspection>> {
        let classes = inspect(inspector, &self.found);
        if classes.is_empty() { Err(self.unreadable()) } else { Ok(classes) }
    }

    fn unreadable(&self) -> Error {
        let cause = "the classes asked for cannot be read; see the warnings";
        Error::new(ErrorKind::Unreadable, self.binary.program.path(), cause)
    }
}

fn inspect(inspector: &Inspector, found: &[Found]) -> Vec<Inspection> {
    found.par_iter().filter_map(|found| inspector.inspect(found)).collect()
}

/// Of a whole file, `--reorder` shows only the classes that another order makes smaller.
pub fn worth_reordering(
    classes: impl Iterator<Item = Inspection>,
    diagnostics: &Diagnostics,
) -> impl Iterator<Item = Inspection> {
    let mut smaller = classes.filter(|class| matches!(class.reorder, Some(Some(_)))).peekable();
    if smaller.peek().is_none() {
        diagnostics.hint("no class is known to get smaller in another order");
    }
    smaller
}
