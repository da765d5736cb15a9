//! The files that would be loaded together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::compare::linking::{Scope, link};
use crate::demangle::is_made_by_compiler;
use crate::diagnostics::Diagnostics;
use crate::error::Result;
use crate::loader::{Input, Machine, SearchPaths, real_path};
use crate::model::linkage::Linkage;
use crate::model::{Finding, FindingId, Findings, Gap, Severity};
use crate::program::read_linkage;
use crate::prose::{counted, some_of};

struct Loaded {
    path: PathBuf,
    linkage: Linkage,
}

/// One audited file with its libraries.
struct Process {
    /// Indices of files in the order of lookup, the audited one first.
    files: Vec<usize>,
    missing: Vec<String>,
    machine: Machine,
}

impl Process {
    fn audited(&self) -> usize {
        self.files[0]
    }
}

/// A file that an audited one binds to.
pub struct Provider<'a> {
    pub path: &'a Path,
    /// The symbols that the two share.
    pub symbols: BTreeSet<&'a str>,
}

#[derive(Default)]
pub struct Processes {
    files: Vec<Loaded>,
    by_identity: BTreeMap<PathBuf, usize>,
    processes: Vec<Process>,
}

impl Processes {
    /// The audited files' folders are searched for libraries, as if `LD_LIBRARY_PATH` named them.
    pub fn load(audited: &[PathBuf], paths: &SearchPaths, diagnostics: &Diagnostics) -> Result<Self> {
        let folders: BTreeSet<_> = audited.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
        let inputs = audited.iter().filter_map(|file| Input::open_single(file).ok());
        let loadable: Vec<_> = inputs.filter(Input::is_loadable).collect();

        // The audited files are taken in first, so that they keep the names that the user gave them.
        let mut all = Self::default();
        for input in &loadable {
            all.index(&input.path, diagnostics)?;
        }
        for input in &loadable {
            let beside = input.path.parent().map(Path::to_owned);
            let dirs: Vec<_> = beside.into_iter().chain(folders.iter().cloned()).collect();
            let files = vec![all.index(&input.path, diagnostics)?];
            let mut process = Process { files, missing: Vec::new(), machine: input.machine() };
            for needed in input.needed_libraries(paths, &dirs) {
                match needed.path {
                    Some(path) => process.files.push(all.index(&path, diagnostics)?),
                    None => process.missing.push(needed.name),
                }
            }
            all.processes.push(process);
        }
        Ok(all)
    }

    fn index(&mut self, path: &Path, diagnostics: &Diagnostics) -> Result<usize> {
        let index = *self.by_identity.entry(real_path(path)).or_insert(self.files.len());
        if index == self.files.len() {
            self.files.push(Loaded { path: path.to_owned(), linkage: read_linkage(path, diagnostics)? });
        }
        Ok(index)
    }

    fn is_program(&self, process: &Process) -> bool {
        self.files[process.audited()].linkage.is_program
    }

    /// A library may be a plugin, so after its own libraries come all that the other audited files load.
    fn lookup_order(&self, process: &Process) -> Vec<usize> {
        let others =
            self.processes.iter().filter(|other| !self.is_program(process) && other.machine == process.machine);
        let mut seen = BTreeSet::new();
        process
            .files
            .iter()
            .chain(others.flat_map(|other| &other.files))
            .copied()
            .filter(|file| seen.insert(*file))
            .collect()
    }

    fn scope(&self, process: &Process) -> Scope<'_> {
        let files = self.lookup_order(process).into_iter().map(|file| &self.files[file].linkage).collect();
        Scope { files, is_complete: process.missing.is_empty(), is_closed: self.is_program(process) }
    }

    /// Binds every import of each audited file, and of the libraries that an audited program loads.
    pub fn link(&self) -> Findings {
        let mut report = Findings::default();
        let (mut judged, mut imports) = (BTreeSet::new(), 0);
        let mut users_of_missing = BTreeMap::<_, Vec<_>>::new();

        // A file is judged once, and best in a program, whose scope is closed.
        let (programs, libraries): (Vec<_>, Vec<_>) =
            self.processes.iter().partition(|process| self.is_program(process));
        for process in programs.into_iter().chain(libraries) {
            let scope = self.scope(process);
            let members = if scope.is_closed { &process.files[..] } else { &process.files[..1] };
            for file in members.iter().filter(|file| judged.insert(**file)).map(|file| &self.files[*file].linkage) {
                report.findings.extend(link(file, &scope));
                imports += imports_checked(file, &scope);
            }

            let audited = &self.files[process.audited()].linkage.file;
            for library in &process.missing {
                users_of_missing.entry(library).or_default().push(audited);
            }
            if !scope.is_complete {
                let missing = some_of(&process.missing);
                let cure = "audit them together, or give --sysroot";
                report.skip(Gap::new(
                    format!("missing symbols of {audited}"),
                    format!("{missing} cannot be found"),
                    cure,
                ));
            }
        }

        report.findings.extend(users_of_missing.iter().map(|(library, users)| library_missing(library, users)));
        report.coverage.checked += imports;
        if imports > 0 {
            report.checked.push(format!("{} in {}", counted(imports, "import"), counted(judged.len(), "file")));
        }
        report
    }

    /// The files that an audited one binds to, each with the symbols that it provides.
    pub fn providers(&self, audited: &Path) -> Vec<Provider<'_>> {
        let index = self.by_identity.get(&real_path(audited));
        let Some(process) = self.processes.iter().find(|process| process.files.first() == index) else {
            return Vec::new();
        };
        let (order, scope, client) =
            (self.lookup_order(process), self.scope(process), &self.files[process.audited()].linkage);
        let mut providers = BTreeMap::<_, BTreeSet<_>>::new();
        for import in &client.imports {
            if let Some((place, _)) = scope.bind(client, import) {
                providers.entry(place).or_default().insert(import.name.as_str());
            }
        }
        // Both have the tables of a class whose functions are all inline, and the dynamic linker makes them one.
        for (place, symbols) in &mut providers {
            let is_shared =
                |name: &&String| is_made_by_compiler(name) && scope.files[*place].exports.contains_key(*name);
            symbols.extend(client.exports.keys().filter(is_shared).map(String::as_str));
        }
        providers
            .into_iter()
            .map(|(place, symbols)| Provider { path: &self.files[order[place]].path, symbols })
            .collect()
    }
}

/// While a library is missing, nothing is known of an import that binds to no other.
fn imports_checked(file: &Linkage, scope: &Scope) -> usize {
    file.imports.iter().filter(|import| scope.is_complete || scope.bind(file, import).is_some()).count()
}

fn library_missing(library: &str, users: &[&String]) -> Finding {
    let message = format!(
        "is needed by {}, but was not found: it fails to load unless the library is elsewhere; audit them together, or give --sysroot",
        some_of(users)
    );
    Finding::new(FindingId::LibraryMissing, Severity::Risky, library, message)
}
