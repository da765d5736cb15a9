//! One side of a comparison: a binary or a snapshot.

use std::path::{Path, PathBuf};

use crate::classes::Catalog;
use crate::compare::{self, narrowed, select};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::snapshot;
use crate::loader::map_file;
use crate::model::Findings;
use crate::model::surface::Surface;
use crate::program::Options;
use crate::surface::Selected;

/// What stands for the exports of a file that has none.
const EVERY_CLASS: &str = "*";

pub struct Side {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    /// Never freed, since that would take as long as comparing.
    Binary(&'static Catalog),
    Snapshot(Box<Surface>),
}

impl Side {
    pub fn open(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        let bytes = map_file(path)?;
        let contents = match snapshot::is_snapshot(path, &bytes) {
            true => Contents::Snapshot(Box::new(snapshot::parse(path, &bytes)?)),
            false => Contents::Binary(Box::leak(Box::new(Catalog::load_alone(path, options, diagnostics)?))),
        };
        Ok(Self { path: path.to_owned(), contents })
    }

    /// The `CLASS` arguments that a snapshot was written with.
    pub fn queries(&self) -> Vec<String> {
        match &self.contents {
            Contents::Snapshot(surface) if !surface.exports_nothing => {
                surface.selection.iter().map(|selected| selected.query.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn is_snapshot_with_dwarf(&self) -> bool {
        matches!(&self.contents, Contents::Snapshot(surface) if surface.evidence.dwarf)
    }

    fn selected(&self, queries: &[String]) -> Result<Selected> {
        let Selected { surface, selection, misses } = match &self.contents {
            Contents::Binary(binary) => crate::surface::with_classes(binary, queries)?,
            Contents::Snapshot(surface) => {
                let selection = select(surface, queries);
                let miss = |query: &String| {
                    let cause = format!("the snapshot has no class {query}; write one that names it");
                    (query.clone(), Error::new(ErrorKind::NoSuchClass, &self.path, cause))
                };
                let misses = selection
                    .iter()
                    .filter(|selected| selected.classes.is_empty())
                    .map(|selected| miss(&selected.query))
                    .collect();
                Selected { surface: Surface { exports_nothing: false, ..*surface.clone() }, selection, misses }
            }
        };
        Ok(Selected { surface: narrowed(surface, selection.clone()), selection, misses })
    }

    fn whole(&self) -> Surface {
        match &self.contents {
            Contents::Binary(binary) => crate::surface::whole(&binary),
            Contents::Snapshot(surface) => *surface.clone(),
        }
    }

    fn every_class(&self) -> Result<Surface> {
        Ok(Surface { exports_nothing: true, ..self.selected(&[EVERY_CLASS.to_owned()])?.surface })
    }

    /// The exports, or the classes that the queries name. Each must name one.
    pub fn surface(&self, queries: &[String]) -> Result<Surface> {
        if !queries.is_empty() {
            let selected = self.selected(queries)?;
            return selected.misses.into_iter().next().map_or(Ok(selected.surface), |(_, miss)| Err(miss));
        }
        let mut surface = self.whole();
        if !surface.exports_nothing && surface.promised_symbols().next().is_none() {
            surface = self.every_class()?;
        }
        if surface.classes.is_empty() && surface.symbols.is_empty() {
            return Err(Error::file(
                &self.path,
                "exports nothing and describes no class, so there is nothing to compare; build it with -g",
            ));
        }
        Ok(surface)
    }
}

/// Without `CLASS` arguments, those that a snapshot was written with hold for both sides.
pub fn diff(old: &Side, new: &Side, typed: &[String]) -> Result<Findings> {
    let queries = [typed.to_vec(), old.queries(), new.queries()].into_iter().find(|queries| !queries.is_empty());
    let (before, after) = match queries {
        Some(queries) => {
            let (before, after) = rayon::join(|| old.selected(&queries), || new.selected(&queries));
            let (before, after) = (before?, after?);
            // A snapshot may lack a class only because no export led to it.
            let is_in_neither = |query: &String| {
                matches!(old.contents, Contents::Snapshot(_)) || after.misses.iter().any(|(other, _)| other == query)
            };
            if let Some((_, miss)) = before.misses.into_iter().find(|(query, _)| is_in_neither(query)) {
                return Err(miss);
            }
            (before.surface, after.surface)
        }
        None => match rayon::join(|| old.surface(&[]), || new.whole()) {
            (Ok(before), _) if before.exports_nothing => (before, new.every_class()?),
            (before, after) => (before?, after),
        },
    };
    if before.machine != after.machine {
        let cause = format!(
            "is for {}, but {} is for {}; compare builds for one machine",
            after.machine,
            old.path.display(),
            before.machine
        );
        return Err(Error::file(&new.path, cause));
    }
    let report = compare::diff(&before, &after);
    if report.checked.is_empty() && report.findings.is_empty() {
        return Err(Error::file(
            &new.path,
            format!(
                "has nothing in common with {} that can be compared; name the same binary on both sides",
                old.path.display()
            ),
        ));
    }
    Ok(report)
}
