//! Drives `audit`: loads files as processes would, and has them judged alone and against each other.

mod process;
mod shared_types;
mod variants;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use process::{Processes, Provider};
use shared_types::SharedTypes;

use crate::classes::Catalog;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::model::surface::Surface;
use crate::model::{Findings, Gap};
use crate::program::{Options, files};
use crate::prose::counted;

/// The C and C++ runtimes, whose types differ inside and outside by design. Their symbols are checked all the same.
const RUNTIMES: [&str; 7] =
    ["libc.so", "libm.so", "ld-linux", "libgcc_s.so", "libstdc++.so", "libc++.so", "libc++abi.so"];

pub fn audit(arguments: &[PathBuf], options: &Options, diagnostics: &Diagnostics) -> Result<Findings> {
    let files = files::binaries(arguments, diagnostics)?;
    let processes = Processes::load(&files, &options.search_paths(), diagnostics)?;

    let (report, tally) = (processes.link(), LayoutTally::default());
    let mut auditor = Auditor { options, diagnostics, report, tally, surfaces: BTreeMap::new() };
    for file in &files {
        let binary = auditor.load(file)?;
        auditor.within(file, &binary);
        for library in processes.providers(file).iter().filter(|library| !is_runtime(library.path)) {
            auditor.against(&binary, library)?;
        }
    }
    let Auditor { mut report, tally, .. } = auditor;
    tally.add_to(&mut report);

    if report.checked.is_empty() && report.findings.is_empty() && diagnostics.warnings().is_empty() {
        return Err(Error::file(
            &files[0],
            "has no debug information and needs no library, so there is nothing to audit; build it with -g",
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
    surfaces: BTreeMap<PathBuf, Surface>,
}

impl Auditor<'_> {
    fn load(&self, file: &Path) -> Result<Catalog> {
        Catalog::load_alone(file, &self.options.only_for(file), self.diagnostics)
    }

    fn within(&mut self, file: &Path, binary: &Catalog) {
        if binary.program.debug_info().is_some() {
            self.tally.files_with_debug_info += 1;
            variants::report_rival_layouts(binary, &mut self.report);
        } else {
            self.tally.without_debug_info.insert(file.display().to_string());
        }
    }

    fn against(&mut self, client: &Catalog, library: &Provider) -> Result<()> {
        if !self.surfaces.contains_key(library.path) {
            self.surfaces.insert(library.path.to_owned(), crate::surface::whole(&self.load(library.path)?));
        }
        let surface = &self.surfaces[library.path];
        if !surface.evidence.dwarf {
            self.tally.without_debug_info.insert(library.path.display().to_string());
        }
        if let Some(shared) = SharedTypes::between(client, library, surface) {
            self.tally.shared_types += shared.compared();
            self.report.extend(shared.findings());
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
        for file in &self.without_debug_info {
            let cure = "build it with -g, or install its debug package";
            report.skip(Gap::new(format!("the layouts in {file}"), "it has no debug information", cure));
        }
    }
}
