//! Drives `audit`: loads files as processes would, and has them judged alone and against each other.

mod allocations;
mod interfaces;
mod layouts;
mod loading;
mod plugins;
mod shared_types;
mod subjects;
mod variants;

use std::path::PathBuf;

use layouts::Auditor;
pub(super) use loading::load_processes;
pub(super) use subjects::Subjects;

use super::trees::{BinaryKind, with_debug_packages};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::prose::counted;
use crate::gate::linker::link_all;
use crate::loader::Input;
use crate::loader::packages::Unpacked;
use crate::model::{Findings, Gap};
use crate::program::Options;

pub fn audit(arguments: &[PathBuf], options: &Options, diagnostics: &Diagnostics) -> Result<Findings> {
    options.check_folders()?;
    let mut unpacked = Unpacked::default();
    let subjects = Subjects::of(arguments, &mut unpacked, diagnostics)?;
    let options = &subjects.with_debug_files(&with_debug_packages(options, &mut unpacked, diagnostics)?);
    let processes = load_processes(&subjects, options.search_paths(), diagnostics)?;
    let (mut report, bindings) = link_all(&processes, diagnostics);

    let mut auditor = Auditor::new(&processes, options, diagnostics);
    auditor.across(&bindings)?;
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
    report.extend(auditor.finish());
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
