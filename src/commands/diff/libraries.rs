//! Compares the shared libraries of two folders or packages.

use std::path::{Path, PathBuf};

use super::pairing::{TreeLibrary, pair_libraries};
use super::{Comparison, Prepared, compare_sides, open_both};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::prose::counted;
use crate::commands::side::Side;
use crate::commands::trees::{BinaryKind, Links};
use crate::model::Severity::{Breaking, Compatible};
use crate::model::{Finding, FindingId, Findings, Gap};

pub fn compare_trees(old: &Prepared, new: &Prepared, comparison: Comparison) -> Result<Findings> {
    let diagnostics = comparison.diagnostics;
    let ((old_paths, before), (new_paths, after)) = (libraries_of(old, diagnostics)?, libraries_of(new, diagnostics)?);
    let places = pair_libraries(&before, &after);

    let mut tally = TreeTally::default();
    for (old_path, place) in old_paths.iter().zip(&places) {
        let Some(place) = *place else { continue };
        let options = [old.options.only_for(old_path), new.options.only_for(&new_paths[place])];
        match open_both([(old_path, &options[0]), (&new_paths[place], &options[1])], diagnostics) {
            Ok(sides) => tally.add(&after[place].inside, &sides, comparison),
            Err(damage) => diagnostics.warn_of(&damage),
        }
    }

    if old.tree.is_some() && new.tree.is_some() {
        tally.report.findings.extend(came_and_went(&before, &after, &places));
    }
    tally.finish(old.path, new.path, diagnostics)
}

/// A single file is a side with one library.
fn libraries_of(side: &Prepared, diagnostics: &Diagnostics) -> Result<(Vec<PathBuf>, Vec<TreeLibrary>)> {
    let Some(tree) = &side.tree else {
        let surface = Side::open(side.path, &side.options.only_for(side.path), diagnostics)?.whole();
        let inside = side.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok((
            vec![side.path.to_owned()],
            vec![TreeLibrary { inside, soname: surface.soname, machine: surface.machine }],
        ));
    };
    let libraries =
        tree.binaries(Links::Skipped, diagnostics)?.into_iter().filter(|file| file.kind == BinaryKind::Library);
    let listed: (Vec<_>, Vec<_>) = libraries
        .map(|file| {
            (
                file.path.clone(),
                TreeLibrary { inside: tree.inside(&file.path), soname: file.soname, machine: file.machine },
            )
        })
        .unzip();
    match listed.0.is_empty() && !diagnostics.has_warnings() {
        true => {
            Err(Error::file(side.path, "holds no shared library; name the folder or package that does, or one binary"))
        }
        false => Ok(listed),
    }
}

fn came_and_went(old: &[TreeLibrary], new: &[TreeLibrary], places: &[Option<usize>]) -> Vec<Finding> {
    let finding = |library: &TreeLibrary, id, (severity, message)| {
        let name = library.soname.as_deref().or(library.inside.rsplit('/').next()).unwrap_or_default();
        let mut finding = Finding { file: Some(library.inside.clone()), ..Finding::new(id, severity, name, message) };
        finding.context.file_names.push(name.to_owned());
        finding
    };
    let mut is_new = vec![true; new.len()];
    places.iter().flatten().for_each(|place| is_new[*place] = false);

    let gone = old.iter().zip(places).filter(|(_, place)| place.is_none());
    let gone = gone.map(|(library, _)| {
        finding(library, FindingId::LibraryRemoved, (Breaking, "removed: old clients that need it fail to load"))
    });
    let added = new.iter().zip(is_new).filter(|(_, is_new)| *is_new);
    gone.chain(added.map(|(library, _)| {
        finding(library, FindingId::LibraryAdded, (Compatible, "added: old clients do not use it"))
    }))
    .collect()
}

#[derive(Default)]
struct TreeTally {
    report: Findings,
    compared: usize,
    /// Whether the installed headers are those of any library.
    headers_fit: bool,
    /// Why some library was not compared with the headers, or not at all.
    unfit_headers: Option<Error>,
    refusal: Option<Error>,
}

impl TreeTally {
    fn add(&mut self, file: &str, sides: &[Side; 2], comparison: Comparison) {
        let outcome = match compare_sides(sides, comparison) {
            // They are those of another library, which must not make all of this one private.
            Err(unfit) if unfit.kind() == ErrorKind::Usage => {
                comparison
                    .diagnostics
                    .hint(format!("the headers do not declare {file}, so it is compared without them"));
                self.unfit_headers.get_or_insert(unfit);
                compare_sides(sides, Comparison { headers: [None; 2], ..comparison })
            }
            outcome => outcome.inspect(|_| self.headers_fit = true),
        };
        match outcome {
            Ok(report) => {
                self.compared += 1;
                self.report.extend(report.in_file(file));
            }
            Err(miss) if miss.kind() == ErrorKind::NoSuchClass && !comparison.classes.is_empty() => {
                _ = self.refusal.get_or_insert(miss)
            }
            Err(refusal) => {
                self.report.skip(Gap::new(file, "it has nothing to compare", "compare it alone to see why"));
                self.refusal.get_or_insert(refusal);
            }
        }
    }

    fn finish(mut self, old: &Path, new: &Path, diagnostics: &Diagnostics) -> Result<Findings> {
        if let Some(unfit) = self.unfit_headers.filter(|_| !self.headers_fit) {
            return Err(unfit);
        }
        if self.compared == 0 && self.report.findings.is_empty() && !diagnostics.has_warnings() {
            let cause = format!("has no library in common with {}; name two releases of one thing", old.display());
            return Err(self.refusal.unwrap_or_else(|| Error::file(new, cause)));
        }
        let checked = counted(self.report.coverage.checked, "export");
        self.report.checked =
            Vec::from_iter((self.compared > 0).then(|| format!("{checked} in {}", counted(self.compared, "library"))));
        self.report.private_types.sort();
        self.report.private_types.dedup();
        Ok(self.report)
    }
}
