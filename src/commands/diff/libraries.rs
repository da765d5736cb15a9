//! Compares the shared libraries of two folders or packages.

use std::collections::BTreeSet;
use std::path::Path;

use super::pairing::{TreeLibrary, pair_libraries};
use super::programs::UsedBy;
use super::{Comparison, Prepared, compare_sides, open_both};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ledger::FileOutcome;
use crate::base::prose::counted;
use crate::commands::headers::share_among;
use crate::commands::side::Side;
use crate::commands::trees::{BinaryKind, FOREIGN_LIBRARY, Links, Listed, TreeContents};
use crate::loader::{Input, Machine, map_file};
use crate::model::Severity::{Breaking, Compatible, Risky};
use crate::model::{Change, ComparedCounts, Finding, FindingId, Findings, Gap, Leniency};
use crate::names::conventions::may_be_plugin;
use crate::program::Options;

pub fn compare_trees(old: &Prepared, new: &Prepared, comparison: Comparison) -> Result<Findings> {
    let diagnostics = comparison.diagnostics;
    let mut tally =
        TreeTally { must_headers_fit: old.has_named_headers || new.has_named_headers, ..TreeTally::default() };
    let before = libraries_of(old, &mut tally.report, diagnostics)?;
    let after = libraries_of(new, &mut tally.report, diagnostics)?;
    let places = pair_libraries(&before, &after);
    let replaced: Vec<_> = before.iter().filter_map(|library| library.soname.clone()).collect();
    let used_by = comparison.used_by.map(|used_by| UsedBy { replaced: &replaced, ..used_by });
    let comparison = Comparison { used_by, ..comparison };
    for (side, libraries) in [(old, &before), (new, &after)] {
        side.options.headers.iter().for_each(|headers| share_among(headers, libraries.iter().map(|it| &*it.path)));
    }

    for (was, place) in before.iter().zip(&places) {
        let Some(is) = place.map(|place| &after[place]) else { continue };
        let compare = |options: &[Options; 2]| {
            let sides = open_both([(&was.path, &options[0]), (&is.path, &options[1])], comparison)?;
            Ok(compare_sides(&sides, comparison))
        };
        let options = [options_for(was, old), options_for(is, new)];
        let (outcome, reason) = match tally.with_or_without_headers(is, options, compare, diagnostics) {
            Ok(outcome) => tally.add(is, outcome, comparison),
            Err(damage) => {
                diagnostics.warn_of(&damage);
                (FileOutcome::NotChecked, "it or its counterpart is damaged")
            }
        };
        [was, is].iter().for_each(|library| diagnostics.account(&library.path, outcome, reason));
    }

    // A library that comes with the release is there wherever the release is.
    let shipped: BTreeSet<_> = after.iter().filter_map(|library| library.soname.as_ref()).collect();
    let is_shipped = |change: &Change| matches!(change, Change::Needed { library, .. } if shipped.contains(library));
    tally.report.findings.retain(|finding| !is_shipped(&finding.change));

    // A program may use any one of the libraries.
    if used_by.is_none() {
        tell_shared_headers_once(&mut tally.report);
    }

    let unpaired = Unpaired::among(&before, &after, &places);
    let (outcome, reason) = if old.tree.is_some() && new.tree.is_some() {
        tally.report.findings.extend(unpaired.findings());
        (FileOutcome::Compared, "a library that was removed or added")
    } else {
        (FileOutcome::Private, "a library other than the one that was named")
    };
    unpaired.gone.iter().chain(&unpaired.added).for_each(|library| diagnostics.account(&library.path, outcome, reason));
    tally.finish(old.path, new.path, diagnostics)
}

/// Each library is compared with all the headers. What none of its exports leads to is told with a library that does
/// lead there, or else with the first.
fn tell_shared_headers_once(report: &mut Findings) {
    let key = |finding: &Finding| (finding.id, finding.subject.clone(), finding.change.clone());
    let is_loose = |finding: &Finding| {
        finding.id.is_about_headers() || finding.type_name.is_some() && finding.context.versions.is_empty()
    };
    let mut told: BTreeSet<_> = report.findings.iter().filter(|finding| !is_loose(finding)).map(key).collect();
    report.findings.retain(|finding| !is_loose(finding) || told.insert(key(finding)));
    let shown: BTreeSet<_> =
        report.findings.iter().filter_map(|it| Some((it.file.clone(), it.type_name.clone()?))).collect();
    report.classes.retain(|class| shown.contains(&(class.file.clone(), class.class.clone())));

    let mut told = BTreeSet::new();
    report.gaps.retain(|gap| {
        !gap.exports.is_empty() || gap.subjects.is_empty() || told.insert((gap.cause.clone(), gap.subjects.clone()))
    });
}

fn options_for(library: &TreeLibrary, side: &Prepared) -> Options {
    Options { arch: library.slice.clone(), ..side.options.only_for(&library.path) }
}

/// A single file is a side with one library, or one for each of its slices.
fn libraries_of(side: &Prepared, report: &mut Findings, diagnostics: &Diagnostics) -> Result<Vec<TreeLibrary>> {
    let Some(tree) = &side.tree else { return named_library(side, diagnostics) };
    let TreeContents { mut binaries, foreign_libraries } = tree.contents(Links::ToLibraries, diagnostics)?;
    for path in foreign_libraries {
        report.skip(Gap::new(tree.inside(&path), FOREIGN_LIBRARY, "compare it with another tool").beyond_cure());
    }

    // Of several copies, the one that programs load is kept.
    binaries.sort_by_key(|binary| binary.path.file_name().and_then(|name| name.to_str()) != binary.soname.as_deref());
    let mut libraries = Vec::new();
    for binary in binaries {
        let count = libraries.len();
        let reason = match binary.kind {
            BinaryKind::Library if libraries.iter().any(|known| is_copy_of(&binary, known)) => {
                "a copy of another library"
            }
            BinaryKind::Library => {
                libraries.extend(slices_of(&binary, tree.inside(&binary.path), &side.options));
                "it has no slice for the architecture that was named"
            }
            BinaryKind::Program => "a program, which is compared only if it is named",
            BinaryKind::Object | BinaryKind::Unloadable => {
                "a static library or an object, which clients have a copy of"
            }
        };
        if libraries.len() == count {
            diagnostics.account(&binary.path, FileOutcome::Private, reason);
        }
    }
    match libraries.is_empty() && !diagnostics.has_warnings() {
        true => {
            Err(Error::file(side.path, "holds no shared library; name the folder or package that does, or one binary"))
        }
        false => Ok(libraries),
    }
}

/// Wheels and some other packages hold copies for want of links.
fn is_copy_of(binary: &Listed, known: &TreeLibrary) -> bool {
    let have_same_bytes = || matches!((map_file(&binary.path), map_file(&known.path)), (Ok(a), Ok(b)) if a == b);
    binary.soname.is_some() && binary.soname == known.soname && have_same_bytes()
}

fn named_library(side: &Prepared, diagnostics: &Diagnostics) -> Result<Vec<TreeLibrary>> {
    let inside = side.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if let Ok(input) = Input::open_single(side.path) {
        return Ok(slices_of(&Listed::of(&input), inside, &side.options));
    }
    let surface = Side::open(side.path, &side.options.only_for(side.path), diagnostics)?.whole();
    let (path, slice) = (side.path.to_owned(), side.options.arch.clone());
    Ok(vec![TreeLibrary { path, inside, soname: surface.soname, machine: surface.machine, slice, is_universal: false }])
}

/// Each slice of a universal file is a library of its own, unless `--arch` names one.
fn slices_of(binary: &Listed, inside: String, options: &Options) -> Vec<TreeLibrary> {
    let library = |machine: &Machine, slice: Option<&String>| TreeLibrary {
        path: binary.path.clone(),
        inside: inside.clone(),
        soname: binary.soname.clone(),
        machine: *machine,
        slice: slice.cloned(),
        is_universal: binary.slices.len() > 1,
    };
    if binary.slices.is_empty() {
        return vec![library(&binary.machine, None)];
    }
    let wanted = binary.slices.iter().filter(|slice| options.arch.as_ref().is_none_or(|arch| slice.is_named(arch)));
    wanted.map(|slice| library(&slice.machine, Some(&slice.name))).collect()
}

/// The libraries that only one side has.
struct Unpaired<'a> {
    gone: Vec<&'a TreeLibrary>,
    added: Vec<&'a TreeLibrary>,
}

impl<'a> Unpaired<'a> {
    fn among(old: &'a [TreeLibrary], new: &'a [TreeLibrary], places: &[Option<usize>]) -> Self {
        let taken: BTreeSet<_> = places.iter().flatten().collect();
        Self {
            gone: old.iter().zip(places).filter(|(_, place)| place.is_none()).map(|(library, _)| library).collect(),
            added: new
                .iter()
                .enumerate()
                .filter(|(index, _)| !taken.contains(index))
                .map(|(_, library)| library)
                .collect(),
        }
    }

    fn findings(&self) -> impl Iterator<Item = Finding> {
        let finding = |library: &TreeLibrary, id, (severity, message): (_, &str)| {
            let name = library.soname.as_deref().or(library.inside.rsplit('/').next()).unwrap_or_default();
            let mut finding = Finding { file: Some(library.label()), ..Finding::new(id, severity, name, message) };
            finding.context.file_names.extend([name.to_owned(), library.inside.clone()]);
            finding
        };
        let gone = self.gone.iter().map(move |library| {
            let harm = (Breaking, "removed: old clients that need it fail to load");
            let mut finding = finding(library, FindingId::LibraryRemoved, harm);
            if may_be_plugin(&library.inside) {
                finding.lower_to(Risky, Leniency::Plugin);
            }
            finding
        });
        gone.chain(self.added.iter().map(move |library| {
            finding(library, FindingId::LibraryAdded, (Compatible, "added: old clients do not use it"))
        }))
    }
}

#[derive(Default)]
struct TreeTally {
    report: Findings,
    compared: usize,
    /// Headers that were only found may well be those of something else.
    must_headers_fit: bool,
    /// Whether the installed headers are those of any library.
    headers_fit: bool,
    /// Why some library was not compared with the headers, or not at all.
    unfit_headers: Option<Error>,
    refusal: Option<Error>,
}

impl TreeTally {
    /// The outer error is for a file that cannot be opened, and the inner one for two that cannot be compared.
    fn with_or_without_headers(
        &mut self,
        library: &TreeLibrary,
        options: [Options; 2],
        compare: impl Fn(&[Options; 2]) -> Result<Result<Findings>>,
        diagnostics: &Diagnostics,
    ) -> Result<Result<Findings>> {
        match compare(&options)? {
            // They are those of another library, which must not make all of this one private.
            Err(unfit) if unfit.kind() == ErrorKind::Usage => {
                diagnostics
                    .hint(format!("the headers do not declare {}, so it is compared without them", library.label()));
                self.unfit_headers.get_or_insert(unfit);
                compare(&options.map(|options| Options { headers: None, ..options }))
            }
            outcome => Ok(outcome.inspect(|_| self.headers_fit = true)),
        }
    }

    /// Gives what became of the two libraries, and why.
    fn add(
        &mut self,
        library: &TreeLibrary,
        outcome: Result<Findings>,
        comparison: Comparison,
    ) -> (FileOutcome, &'static str) {
        let file = &library.label();
        match outcome {
            Ok(mut report) => {
                self.compared += 1;
                report.findings.iter_mut().for_each(|finding| finding.context.file_names.push(library.inside.clone()));
                self.report.extend(report.in_file(file));
                (FileOutcome::Compared, "a library")
            }
            Err(miss) if miss.kind() == ErrorKind::NoSuchClass && !comparison.classes.is_empty() => {
                self.refusal.get_or_insert(miss);
                (FileOutcome::Private, "it has none of the classes that were named")
            }
            Err(refusal) => {
                self.report.skip(Gap::new(file, "it has nothing to compare", "compare it alone to see why"));
                self.refusal.get_or_insert(refusal);
                (FileOutcome::NotChecked, "it has nothing to compare")
            }
        }
    }

    fn finish(mut self, old: &Path, new: &Path, diagnostics: &Diagnostics) -> Result<Findings> {
        if let Some(unfit) = self.unfit_headers.filter(|_| self.must_headers_fit && !self.headers_fit) {
            return Err(unfit);
        }
        if self.compared == 0 && self.report.findings.is_empty() && !diagnostics.has_warnings() {
            let cause = format!("has no library in common with {}; name two releases of one thing", old.display());
            return Err(self.refusal.unwrap_or_else(|| Error::file(new, cause)));
        }
        self.report.checked = ComparedCounts::of_all(&self.report.exports).phrases();
        if let Some(last) = self.report.checked.last_mut() {
            *last = format!("{last} in {}", counted(self.compared, "library"));
        }
        self.report.private_types.sort();
        self.report.private_types.dedup();
        Ok(self.report)
    }
}
