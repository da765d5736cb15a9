//! Drives `audit`: loads files as processes would, and has them judged alone and against each other.

mod loading;
mod shared_types;
mod subjects;
mod variants;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use shared_types::SharedTypes;
use subjects::Subjects;

use super::trees::{BinaryKind, with_debug_packages};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::prose::counted;
use crate::classes::Catalog;
use crate::gate::linker::{FileIndex, Loaded, link_all};
use crate::loader::Input;
use crate::loader::packages::Unpacked;
use crate::model::surface::Surface;
use crate::model::{Findings, Gap};
use crate::program::Options;

/// The C and C++ runtimes, whose types differ inside and outside by design. Their symbols are checked all the same.
const RUNTIMES: [&str; 7] =
    ["libc.so", "libm.so", "ld-linux", "libgcc_s.so", "libstdc++.so", "libc++.so", "libc++abi.so"];

pub fn audit(arguments: &[PathBuf], options: &Options, diagnostics: &Diagnostics) -> Result<Findings> {
    options.check_folders()?;
    let mut unpacked = Unpacked::default();
    let subjects = Subjects::of(arguments, &mut unpacked, diagnostics)?;
    let options = &subjects.with_debug_files(&with_debug_packages(options, &mut unpacked, diagnostics)?);
    let processes = loading::load(&subjects, options.search_paths(), diagnostics)?;
    let (report, bindings) = link_all(&processes, diagnostics);

    let mut auditor =
        Auditor { options, diagnostics, report, tally: LayoutTally::default(), surfaces: BTreeMap::new() };
    for (index, file) in processes.files.iter().enumerate().filter(|(_, file)| file.is_audited) {
        let Some(binary) = auditor.within(Input::open_single(&file.path))? else { continue };
        for (&provider, symbols) in bindings.get(&index).into_iter().flatten() {
            auditor.against(&binary, file, (provider, &processes.files[provider]), symbols)?;
        }
    }
    for file in subjects.files.iter().filter(|file| file.binary.kind == BinaryKind::Unloadable) {
        let open = || Input::open(&file.binary.path, diagnostics);
        if file.binary.slices.len() < 2 || options.arch.is_some() {
            auditor.within(open())?;
            continue;
        }
        for slice in &file.binary.slices {
            auditor.within(open().and_then(|universal| universal.slice(Some(&slice.name))))?;
        }
    }
    for ((name, _), objects) in subjects.object_groups() {
        auditor.within(Input::objects(if objects.len() == 1 { &objects[0] } else { &name }, &objects))?;
    }
    let Auditor { mut report, tally, .. } = auditor;
    tally.add_to(&mut report);
    if !subjects.unfollowed.is_empty() {
        let what = format!("the imports of {}", counted(subjects.unfollowed.len(), "file"));
        let (cause, cure) = (
            "audit does not follow imports on Windows and macOS",
            "compare each library with the one that its clients were built against, by diff",
        );
        report.skip(Gap::new(what, cause, cure).about(&subjects.unfollowed));
    }

    if report.checked.is_empty() && report.findings.is_empty() && diagnostics.warnings().is_empty() {
        let imports =
            if subjects.unfollowed.is_empty() { "needs no library" } else { "audit does not follow its imports" };
        return Err(Error::file(
            &arguments[0],
            format!("has no debug information and {imports}, so there is nothing to audit; build it with -g"),
        ));
    }
    Ok(report)
}

fn is_runtime(path: &Path) -> bool {
    RUNTIMES.iter().any(|runtime| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(runtime)))
}

struct Auditor<'a> {
    options: &'a Options,
    diagnostics: &'a Diagnostics,
    report: Findings,
    tally: LayoutTally,
    /// Of the libraries, which many files may need.
    surfaces: BTreeMap<FileIndex, Option<Surface>>,
}

impl Auditor<'_> {
    /// A damaged file costs a warning. A debug file that does not fit is the user's mistake.
    fn load(&self, input: Result<Input>) -> Result<Option<Catalog>> {
        let loaded = input.and_then(|input| {
            let options = self.options.only_for(&input.path);
            Catalog::alone(input, &options, self.diagnostics)
        });
        match loaded {
            Err(damage) if self.options.debug_files.is_empty() => {
                self.diagnostics.warn_of(&damage);
                Ok(None)
            }
            loaded => loaded.map(Some),
        }
    }

    fn within(&mut self, input: Result<Input>) -> Result<Option<Catalog>> {
        let Some(binary) = self.load(input)? else { return Ok(None) };
        let file = binary.program.path().display().to_string();
        if binary.program.debug_info().is_some() {
            self.tally.files_with_debug_info += 1;
            self.report.extend(variants::rival_layouts(&binary).in_file(&file));
        } else {
            self.tally.without_debug_info.insert(file);
        }
        Ok(Some(binary))
    }

    fn against(
        &mut self,
        binary: &Catalog,
        client: &Loaded,
        (index, library): (FileIndex, &Loaded),
        symbols: &BTreeSet<&str>,
    ) -> Result<()> {
        if is_runtime(&library.path) {
            return Ok(());
        }
        if !self.surfaces.contains_key(&index) {
            let surface =
                self.load(Input::open_single(&library.path))?.map(|library| crate::gate::surface::whole(&library));
            self.surfaces.insert(index, surface);
        }
        let Some(surface) = &self.surfaces[&index] else { return Ok(()) };
        if !surface.evidence.dwarf {
            self.tally.without_debug_info.insert(library.linkage.file.clone());
        }
        if let Some(shared) = SharedTypes::between(binary, [&client.linkage, &library.linkage], symbols, surface) {
            self.tally.shared_types += shared.compared();
            self.report.extend(shared.findings().in_file(&client.linkage.file));
        }
        Ok(())
    }
}

/// Which layouts were checked, and which could not be.
#[derive(Default)]
struct LayoutTally {
    files_with_debug_info: usize,
    shared_types: usize,
    without_debug_info: BTreeSet<String>,
}

impl LayoutTally {
    fn add_to(&self, report: &mut Findings) {
        report.coverage.checked += self.files_with_debug_info;
        if self.files_with_debug_info > 0 {
            report.checked.push(format!("the definitions in {}", counted(self.files_with_debug_info, "file")));
        }
        if self.shared_types > 0 {
            report.checked.push(counted(self.shared_types, "shared type"));
        }
        if !self.without_debug_info.is_empty() {
            let what = format!("the layouts in {}", counted(self.without_debug_info.len(), "file"));
            let cure = "build with -g, or install the debug packages";
            report.skip(Gap::new(what, "there is no debug information", cure).about(&self.without_debug_info));
        }
    }
}
