//! Drives `audit`: loads files as processes would, and has them judged alone and against each other.

mod process;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use process::{Loaded, Processes};

use crate::classes::Catalog;
use crate::compare::Exposure;
use crate::compare::conflicts::{View, conflicts, subclass_conflicts};
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::model::surface::{Surface, split_version};
use crate::model::{FindingId, Findings, Knowledge, Severity};
use crate::program::{Options, files};
use crate::prose::{counted, some_of};

/// The C and C++ runtimes, whose types differ inside and outside by design. Their symbols are checked all the same.
const RUNTIMES: [&str; 7] =
    ["libc.so", "libm.so", "ld-linux", "libgcc_s.so", "libstdc++.so", "libc++.so", "libc++abi.so"];

struct Audit<'a> {
    options: &'a Options,
    diagnostics: &'a Diagnostics,
    report: Findings,
    surfaces: BTreeMap<PathBuf, Surface>,
    without_dwarf: BTreeSet<String>,
    compared: usize,
}

pub fn audit(arguments: &[PathBuf], options: &Options, diagnostics: &Diagnostics) -> Result<Findings> {
    let files = files::binaries(arguments, diagnostics)?;
    let processes = Processes::load(&files, &options.search_paths(), diagnostics)?;
    let (report, surfaces, without_dwarf) = (processes.link(), BTreeMap::new(), BTreeSet::new());
    let mut audit = Audit { options, diagnostics, report, surfaces, without_dwarf, compared: 0 };
    let mut with_dwarf = 0;
    for file in &files {
        let binary = Catalog::load_alone(file, &options.only_for(file), diagnostics)?;
        if binary.program.debug_info().is_some() {
            with_dwarf += 1;
            audit.within(&binary);
        } else {
            audit.without_dwarf.insert(file.display().to_string());
        }
        for (library, imports) in
            processes.providers(file).into_iter().filter(|(library, _)| !is_runtime(&library.path))
        {
            audit.against(&binary, library, &imports)?;
        }
    }
    let Audit { mut report, without_dwarf, compared, .. } = audit;
    report.checked.extend((with_dwarf > 0).then(|| format!("the definitions in {}", counted(with_dwarf, "file"))));
    report.checked.extend((compared > 0).then(|| counted(compared, "shared type")));
    report
        .not_checked
        .extend(without_dwarf.iter().map(|file| format!("the layouts in {file}: it has no debug information")));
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

impl Audit<'_> {
    /// One class with two layouts in one file.
    fn within(&mut self, binary: &Catalog) {
        let variants = crate::surface::variants(binary);
        let Some((first, others)) = variants.split_first() else { return };
        let mut reported = BTreeSet::new();
        for other in others {
            let [first_unit, other_unit] =
                [first, other].map(|variant| move |class: &str| variant.units.get(class).cloned().unwrap_or_default());
            let views = [
                View { surface: &first.surface, holder: &first_unit },
                View { surface: &other.surface, holder: &other_unit },
            ];
            let mut found = conflicts(FindingId::OdrViolation, views[0], views[1]);
            found
                .findings
                .retain(|finding| first.units.contains_key(&finding.subject) && !reported.contains(&finding.subject));
            found.classes.retain(|sides| reported.insert(sides.class.clone()));
            for finding in &mut found.findings {
                let file = |surface: &'_ Surface| {
                    Some(
                        Path::new(&surface.classes.get(&finding.subject)?.source.as_ref()?.file)
                            .file_name()?
                            .to_owned(),
                    )
                };
                if file(&first.surface) != file(&other.surface) && !crate::surface::links_by(binary, &finding.subject) {
                    finding.severity = Severity::Risky;
                    finding.message += ", if they share any, which no symbol shows";
                }
                finding.message = format!("in {}, {}", binary.program.path().display(), finding.message);
            }
            self.report.extend(found);
        }
    }

    /// The types that a client's imports from one library lead to.
    fn against(&mut self, client: &Catalog, library: &Loaded, imports: &BTreeSet<&str>) -> Result<()> {
        if !self.surfaces.contains_key(&library.path) {
            let binary = Catalog::load_alone(&library.path, &self.options.only_for(&library.path), self.diagnostics)?;
            self.surfaces.insert(library.path.clone(), crate::surface::whole(&binary));
        }
        let (surface, [client_name, library_name]) = (
            &self.surfaces[&library.path],
            [client.program.path(), &library.path].map(|path| path.display().to_string()),
        );
        if !surface.evidence.dwarf {
            self.without_dwarf.insert(library_name.clone());
        }
        let exposure = Exposure::from_symbols(
            surface,
            surface.symbols.iter().filter(|(key, _)| imports.contains(split_version(key).0)),
        );
        let names = surface.classes.keys().chain(surface.enums.keys());
        let shared: BTreeSet<_> = names.map(String::as_str).filter(|name| exposure.reaches(name)).collect();
        if shared.is_empty() {
            return Ok(());
        }
        let view = crate::surface::view_of(client, &shared);
        let (as_client, as_library) = (|_: &str| client_name.clone(), |_: &str| library_name.clone());
        let views = [View { surface: &view, holder: &as_client }, View { surface, holder: &as_library }];
        let mut found = conflicts(FindingId::LayoutMismatch, views[0], views[1]);
        let by_subclasses = subclass_conflicts(views[0], views[1]);
        let known: BTreeSet<_> = found.findings.iter().map(|finding| finding.subject.clone()).collect();
        found.findings.extend(by_subclasses.into_iter().filter(|finding| !known.contains(&finding.subject)));
        found.findings.retain(|finding| shared.contains(finding.subject.as_str()));
        found.findings.iter_mut().for_each(|finding| finding.exposed_by = exposure.path(&finding.subject));
        self.compared +=
            shared.iter().filter(|name| view.classes.contains_key(**name) || view.enums.contains_key(**name)).count();
        // g++ only declares a class whose vtable is in a library.
        let is_declared = |name: &&str| {
            surface.classes.get(*name).is_some_and(|class| class.dynamic)
                && view.classes.get(*name).is_none_or(|class| class.evidence < Knowledge::Dwarf)
        };
        let declared: Vec<_> = shared.iter().copied().filter(is_declared).collect();
        if client.program.debug_info().is_some() && !declared.is_empty() {
            let (count, names) = (counted(declared.len(), "class"), some_of(&declared));
            found.not_checked.push(format!("{count} of {library_name} ({names}), except by their subclasses: {client_name} does not define them; -femit-class-debug-always (g++) or -fstandalone-debug (clang) adds those that it uses"));
        }
        self.report.extend(found);
        Ok(())
    }
}
