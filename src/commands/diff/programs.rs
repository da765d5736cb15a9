//! The programs that `--used-by` names, loaded as `audit` loads them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::classes::Catalog;
use crate::commands::audit::{Subjects, load_processes};
use crate::gate::compare::programs::{LeadTracer, ProgramContents, gaps_if_imported};
use crate::gate::linker::binding::versions;
use crate::gate::linker::uses::{Upgrade, file_name};
use crate::gate::linker::{FileIndex, Process, Processes};
use crate::gate::surface::client::{identifiers_in_data, own_rtti, strings_in_data};
use crate::loader::packages::Unpacked;
use crate::loader::{Image, Input, Machine};
use crate::model::Findings;
use crate::model::programs::{LibraryUsage, ProgramVerdict};
use crate::model::surface::{Surface, split_version};
use crate::program::Options;
use crate::symbols::is_mangled;

pub struct Programs {
    all: Processes,
    /// The programs and libraries that were named, in the order of the report.
    clients: Vec<NamedClient>,
    /// Those of Windows and macOS, each with its machine. They follow the others in the report.
    unread: Vec<(String, Machine)>,
    options: Options,
}

struct NamedClient {
    file: FileIndex,
    /// Its own, or else the first that loads it.
    process: usize,
    /// The classes that it has typeinfo for, and their bases.
    classes: OnceLock<BTreeSet<String>>,
    /// The file names of libraries among its strings, if it calls `dlopen`.
    opened: OnceLock<BTreeSet<String>>,
}

/// The programs, while one release is compared with the next.
#[derive(Clone, Copy)]
pub struct UsedBy<'a> {
    pub programs: &'a Programs,
    /// The SONAMEs of all libraries of the old side. They are replaced together, so none is a client of another.
    pub replaced: &'a [String],
}

impl Programs {
    /// `None` if no path is given.
    pub fn load(
        paths: &[PathBuf],
        options: &Options,
        unpacked: &mut Unpacked,
        diagnostics: &Diagnostics,
    ) -> Result<Option<Self>> {
        let Some(first) = paths.first() else { return Ok(None) };
        let subjects = Subjects::of(paths, unpacked, diagnostics)?;
        let all = load_processes(&subjects, options.search_paths(), diagnostics)?;

        let mut homes = BTreeMap::new();
        let processes = || all.processes.iter().enumerate();
        let roots = processes().map(|(index, process)| (process.files[0], index));
        let members = processes().flat_map(|(index, process)| process.files.iter().map(move |file| (*file, index)));
        roots
            .chain(members)
            .filter(|(file, _)| all.files[*file].is_audited)
            .for_each(|(file, process)| _ = homes.entry(file).or_insert(process));
        let client = |(file, process)| NamedClient { file, process, classes: OnceLock::new(), opened: OnceLock::new() };
        let clients: Vec<_> = homes.into_iter().map(client).collect();

        let listed = subjects.files.iter().map(|file| (file.binary.path.display().to_string(), file.binary.machine));
        let unread: Vec<_> = listed.filter(|(file, _)| subjects.unfollowed.contains(file)).collect();
        if clients.is_empty() && unread.is_empty() {
            return Err(Error::file(
                first,
                "is no program or shared library; --used-by takes what the linker has made",
            ));
        }
        let options = Options { debug_files: Vec::new(), ..options.clone() };
        Ok(Some(Self { all, clients, unread, options }))
    }

    /// Enters each program, as yet without a verdict.
    pub fn list_in(&self, report: &mut Findings, diagnostics: &Diagnostics) {
        let listed = |client: &NamedClient| {
            let libraries = self.all.processes[client.process].needed_names().cloned().collect();
            ProgramVerdict::new(self.all.files[client.file].linkage.file.clone(), libraries)
        };
        let unread = self.unread.iter().map(|(file, _)| ProgramVerdict::new(file.clone(), Vec::new()));
        report.programs = self.clients.iter().map(listed).chain(unread).collect();
        if report.usages.iter().any(|usage| usage.is_unread) {
            diagnostics
                .hint("the imports of programs for Windows and macOS are not read, so every finding counts for them");
        }
    }

    fn classes_of<'a>(&self, client: &'a NamedClient, diagnostics: &Diagnostics) -> &'a BTreeSet<String> {
        client.classes.get_or_init(|| {
            let file = &self.all.files[client.file];
            if !file.linkage.imports.iter().any(|import| is_mangled(&import.name)) {
                return BTreeSet::new();
            }
            let binary =
                Input::open_single(&file.path).and_then(|input| Catalog::alone(input, &self.options, diagnostics));
            let rtti = binary.map(|binary| own_rtti(&binary)).map_err(|damage| diagnostics.warn_of(&damage));
            rtti.into_iter().flatten().flat_map(|(class, rtti)| rtti.bases.into_iter().chain([class])).collect()
        })
    }

    /// Its damage was reported when its symbols were read.
    fn image_of(&self, client: &NamedClient) -> Option<Image> {
        Input::open_single(&self.all.files[client.file].path).and_then(|input| input.dynamic_image()).ok()
    }

    /// A program may ask for `libz.so` and get `libz.so.1`.
    fn may_open(&self, client: &NamedClient, names: &BTreeSet<&str>) -> bool {
        let opened = client.opened.get_or_init(|| {
            let calls_dlopen = self.all.files[client.file].linkage.imports_symbol("dlopen");
            let Some(image) = calls_dlopen.then(|| self.image_of(client)).flatten() else { return BTreeSet::new() };
            strings_in_data(&image).filter(|text| text.contains(".so")).map(|path| file_name(path).to_owned()).collect()
        });
        let is_link_to = |link: &String, name: &str| {
            name.strip_prefix(link).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        opened.iter().any(|link| link.contains(".so") && names.iter().any(|name| is_link_to(link, name)))
    }
}

/// One library that programs may use.
struct OldLibrary<'a> {
    surface: &'a Surface,
    /// The names that a program may need it by.
    names: BTreeSet<&'a str>,
}

impl<'a> UsedBy<'a> {
    /// Notes in the report of one comparison what each program takes from the old library.
    pub fn trace(
        self,
        report: &mut Findings,
        paths: [&'a Path; 2],
        surfaces: [&'a Surface; 2],
        diagnostics: &Diagnostics,
    ) {
        let file_names = paths.iter().filter_map(|path| path.file_name()?.to_str());
        let names =
            surfaces[0].soname.as_deref().map_or_else(|| file_names.collect(), |soname| BTreeSet::from([soname]));
        let old = OldLibrary { surface: surfaces[0], names };
        let (library, machine) = (paths[0].display().to_string(), old.surface.machine);
        let Programs { all, clients, unread, .. } = self.programs;

        report.gaps.extend(gaps_if_imported(surfaces));
        let tracer = LeadTracer::new(all, surfaces, report);
        let trace_one = |(program, client): (usize, &'a NamedClient)| {
            let is_for_machine = all.processes[client.process].machine == machine;
            let mut contents = is_for_machine.then(|| self.contents(client, &old))??;
            if tracer.has_changed_types() {
                contents.classes.extend(self.programs.classes_of(client, diagnostics).iter().map(String::as_str));
            }
            Some((
                LibraryUsage { program, library: library.clone(), ..tracer.usage(&contents) },
                tracer.lost(&contents),
            ))
        };
        let (usages, lost): (Vec<_>, Vec<_>) = clients.par_iter().enumerate().filter_map(trace_one).unzip();
        tracer.raise_lost(lost.into_iter().flatten().collect(), report);

        let unread = unread.iter().zip(clients.len()..).filter(|((_, own), _)| *own == machine);
        let unread = unread.map(|(_, program)| LibraryUsage {
            program,
            library: library.clone(),
            is_unread: true,
            ..LibraryUsage::default()
        });
        report.usages = usages.into_iter().chain(unread).collect();
    }

    /// `None` if it does not use the library.
    fn contents(self, client: &'a NamedClient, old: &OldLibrary<'a>) -> Option<ProgramContents<'a>> {
        let (all, file) = (&self.programs.all, client.file);
        let process = &all.processes[client.process];
        if self.is_replaced(file, old) {
            return None;
        }
        let mut contents = ProgramContents { file, references: Vec::new(), looked_up: Vec::new(), classes: Vec::new() };
        if let Some(upgrade) = Upgrade::of(all, process, old.surface, &old.names) {
            contents.references =
                self.members(process, file, old).flat_map(|file| upgrade.references_of(file)).collect();
            // A library that another program loads is known to use this one only by its imports.
            if process.files[0] == file || !contents.references.is_empty() {
                return Some(contents);
            }
        }
        let image = self.programs.may_open(client, &old.names).then(|| self.programs.image_of(client))??;
        let exports = identifiers_in_data(&image).filter_map(|name| versions(old.surface, name).next());
        contents.looked_up = exports.map(|(key, _)| split_version(key).0).collect();
        Some(contents)
    }

    /// A file, and then the libraries that it brings into a process.
    fn members(self, process: &'a Process, file: FileIndex, old: &OldLibrary) -> impl Iterator<Item = FileIndex> {
        let libraries = if process.files[0] == file { &process.files[1..] } else { &[] };
        [file].into_iter().chain(libraries.iter().copied().filter(move |library| !self.is_replaced(*library, old)))
    }

    fn is_replaced(self, file: FileIndex, old: &OldLibrary) -> bool {
        let linkage = &self.programs.all.files[file].linkage;
        let name = linkage.soname.as_deref().unwrap_or(file_name(&linkage.file));
        old.names.contains(name) || self.replaced.iter().any(|replaced| replaced == name)
    }
}
