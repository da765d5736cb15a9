//! Binds the imports of every file in every process.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::imports::{Scope, definition_in, link, missing_symbols, missing_version};
use super::process::{FileIndex, Process, Processes};
use super::unloaded::report_unloaded;
use crate::base::diagnostics::Diagnostics;
use crate::base::prose::counted;
use crate::model::linkage::{Import, Linkage};
use crate::model::{Finding, Findings, Severity};

/// For each audited file and each file that it binds to, the symbols that it takes from that.
pub type Bindings<'a> = BTreeMap<FileIndex, BTreeMap<FileIndex, BTreeSet<&'a str>>>;

pub fn link_all<'a>(all: &'a Processes, diagnostics: &Diagnostics) -> (Findings, Bindings<'a>) {
    let mut linker = ProcessLinker {
        all,
        report: Findings::default(),
        bindings: Bindings::new(),
        sound: FxHashMap::default(),
        imports_checked: BTreeMap::new(),
        reported: FxHashSet::default(),
    };
    let mut plugins = Vec::new();
    for process in &all.processes {
        // The libraries of a library are judged by themselves, or with the programs that load them.
        let members = if process.is_program { &process.files[..] } else { &process.files[..1] };
        for &file in members {
            match linker.link_file(file, process) {
                unbound if unbound.is_empty() || !process.is_complete => {}
                unbound if process.is_program => linker.report_missing(file, &unbound, process),
                unbound => plugins.push((process, unbound)),
            }
        }
    }
    linker.link_plugins(plugins);
    report_unloaded(all, &mut linker.report, diagnostics);
    linker.finish()
}

struct ProcessLinker<'a> {
    all: &'a Processes,
    report: Findings,
    bindings: Bindings<'a>,
    /// For a file, the files that gave it all that it needs in the last process where some did.
    sound: FxHashMap<FileIndex, Vec<FileIndex>>,
    imports_checked: BTreeMap<FileIndex, usize>,
    /// A library's fault is one finding, however many programs load it.
    reported: FxHashSet<(FileIndex, &'static str, String)>,
}

impl<'a> ProcessLinker<'a> {
    fn linkage(&self, file: FileIndex) -> &'a Linkage {
        &self.all.files[file].linkage
    }

    fn scope(&self, process: &Process) -> Scope<'a> {
        Scope {
            files: process.files.iter().map(|file| self.linkage(*file)).collect(),
            is_closed: process.is_program,
            processor: process.processor,
            ignores_versions: process.ignores_versions,
        }
    }

    fn add(&mut self, file: FileIndex, findings: Vec<Finding>) {
        for finding in findings {
            if self.reported.insert((file, finding.id.as_str(), finding.subject.clone())) {
                self.report.findings.push(Finding { file: Some(self.linkage(file).file.clone()), ..finding });
            }
        }
    }

    /// Gives the imports that are left, less those that a missing version accounts for.
    fn link_file(&mut self, file: FileIndex, process: &Process) -> Vec<&'a Import> {
        let linkage = self.linkage(file);
        let lacking = self.check_versions(file, process);
        if self
            .sound
            .get(&file)
            .is_some_and(|providers| providers.iter().all(|provider| process.files.contains(provider)))
        {
            return Vec::new();
        }

        let linked = link(linkage, &self.scope(process));
        self.add(file, linked.findings);
        let open = if process.is_complete { 0 } else { linked.unbound.len() };
        let checked = self.imports_checked.entry(file).or_default();
        *checked = (linkage.imports.len() - open).max(*checked);
        if linked.unbound.is_empty() {
            self.sound.insert(file, linked.bound.keys().map(|place| process.files[*place]).collect());
        }
        for (place, imports) in linked.bound {
            self.note_binding(file, process.files[place], imports);
        }
        let is_accounted_for =
            |import: &&Import| import.version.as_deref().is_some_and(|version| lacking.contains(&version));
        linked.unbound.into_iter().filter(|import| !is_accounted_for(import)).collect()
    }

    /// Gives the versions for whose lack it fails to load.
    fn check_versions(&mut self, file: FileIndex, process: &Process) -> Vec<&'a str> {
        let (linkage, mut lacking) = (self.linkage(file), Vec::new());
        for needed in linkage.needed_versions.iter().filter(|_| !process.ignores_versions) {
            let library = process.libraries.get(&needed.library).map(|library| self.linkage(*library));
            let Some(finding) = library.and_then(|library| missing_version(linkage, needed, library)) else { continue };
            lacking.extend((finding.severity == Severity::Breaking).then_some(needed.name.as_str()));
            self.add(file, vec![finding]);
        }
        lacking
    }

    fn note_binding(&mut self, file: FileIndex, provider: FileIndex, imports: impl IntoIterator<Item = &'a Import>) {
        if self.all.files[file].is_audited {
            let symbols = self.bindings.entry(file).or_default().entry(provider).or_default();
            symbols.extend(imports.into_iter().map(|import| &*import.name));
        }
    }

    fn report_missing(&mut self, file: FileIndex, unbound: &[&Import], process: &Process) {
        self.add(file, missing_symbols(self.linkage(file), unbound, &self.scope(process)));
    }

    /// A library may be a plugin, so what its own libraries lack may come from any file that another process loads.
    fn link_plugins(&mut self, plugins: Vec<(&'a Process, Vec<&'a Import>)>) {
        let wanted: FxHashSet<_> =
            plugins.iter().flat_map(|(_, unbound)| unbound).map(|import| &*import.name).collect();
        let (mut hosts, mut seen) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for process in self.all.processes.iter().filter(|_| !wanted.is_empty()) {
            for &file in process.files.iter().filter(|file| seen.insert(**file)) {
                for name in self.linkage(file).exports.keys().filter(|name| wanted.contains(&***name)) {
                    hosts.entry((process.machine, &**name)).or_default().push(file);
                }
            }
        }

        for (process, unbound) in plugins {
            let defining = |import: &Import| {
                let candidates = hosts.get(&(process.machine, &*import.name)).into_iter().flatten().copied();
                // An import with a version was linked against a library that the file itself loads.
                let fits =
                    |host: &FileIndex| import.version.is_none() && definition_in(self.linkage(*host), import).is_some();
                candidates.filter(|host| *host != process.files[0]).filter(fits).collect()
            };
            let candidates = unbound.iter().map(|import| defining(import)).collect();
            self.link_plugin(process, unbound, candidates);
        }
    }

    /// Of the files that define an import, the one that defines the most of them is the likeliest host.
    fn link_plugin(&mut self, process: &Process, unbound: Vec<&'a Import>, candidates: Vec<Vec<FileIndex>>) {
        let mut supplied = FxHashMap::<_, usize>::default();
        candidates.iter().flatten().for_each(|host| *supplied.entry(*host).or_default() += 1);
        let hosts = candidates.iter().map(|hosts| hosts.iter().rev().max_by_key(|host| supplied[*host]).copied());
        let (bound, missing): (Vec<_>, Vec<_>) = unbound.into_iter().zip(hosts).partition(|(_, host)| host.is_some());

        // A file that supplies only some may be another version of the host, whose types are no measure.
        for (import, host) in bound.into_iter().filter(|_| missing.is_empty()) {
            host.inspect(|host| self.note_binding(process.files[0], *host, [import]));
        }
        let missing: Vec<_> = missing.into_iter().map(|(import, _)| import).collect();
        self.report_missing(process.files[0], &missing, process);
    }

    fn finish(mut self) -> (Findings, Bindings<'a>) {
        let imports: usize = self.imports_checked.values().sum();
        self.report.coverage.checked += imports;
        if imports > 0 {
            let files = counted(self.imports_checked.len(), "file");
            self.report.checked.push(format!("{} in {files}", counted(imports, "import")));
        }
        (self.report, self.bindings)
    }
}
