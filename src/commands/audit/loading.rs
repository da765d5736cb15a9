//! Gathers each audited file with its libraries, where audited ones stand in for those that no search path leads to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subjects::{Subject, Subjects};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::commands::trees::BinaryKind;
use crate::gate::linker::{FileIndex, Loaded, Process, Processes};
use crate::loader::{Input, LibraryPlace, LibrarySearch, Needed, SearchPaths, real_path};
use crate::program::read_linkage;

pub fn load_processes(subjects: &Subjects, paths: SearchPaths, diagnostics: &Diagnostics) -> Result<Processes> {
    let overlays = subjects.trees.values().map(|tree| tree.root.clone()).collect();
    let mut loader = ProcessLoader::new(subjects, LibrarySearch::exact(&SearchPaths { overlays, ..paths }));
    let of_kind = |kind| subjects.files.iter().filter(move |file| file.binary.kind == kind);

    let mut processes = Vec::new();
    for program in of_kind(BinaryKind::Program) {
        processes.extend(loader.processes(program)?);
    }
    let in_programs: FxHashSet<_> = processes.iter().flat_map(|process| process.files.clone()).collect();
    for library in of_kind(BinaryKind::Library) {
        if !in_programs.contains(&loader.index(&library.binary.path)) {
            processes.extend(loader.processes(library)?);
        }
    }

    let read = |(index, path): (usize, PathBuf)| {
        let linkage = read_linkage(&path).map_err(|damage| diagnostics.warn_of(&damage)).ok();
        let subject = loader.audited.get(index);
        let is_named = subject.is_some_and(|subject| !subjects.trees.contains_key(&subject.argument));
        let is_read = linkage.is_some();
        (is_read, Loaded { linkage: linkage.unwrap_or_default(), path, is_audited: subject.is_some(), is_named })
    };
    let (is_read, files): (Vec<_>, _) = loader.paths.clone().into_par_iter().enumerate().map(read).unzip();
    for process in &mut processes {
        process.is_complete &= process.files.iter().all(|file| is_read[*file]);
    }
    Ok(Processes { files, processes })
}

struct ProcessLoader<'a> {
    search: LibrarySearch,
    /// The first files, so that they keep the names that the user gave them.
    audited: Vec<&'a Subject>,
    /// The arguments that are folders, by their index.
    folders: &'a BTreeMap<usize, PathBuf>,
    paths: Vec<PathBuf>,
    /// By each path that a file was opened by, and by its real one.
    indices: FxHashMap<PathBuf, FileIndex>,
    /// The audited libraries, by SONAME and by file name.
    by_name: FxHashMap<String, Vec<FileIndex>>,
}

impl<'a> ProcessLoader<'a> {
    fn new(subjects: &'a Subjects, search: LibrarySearch) -> Self {
        let is_loadable = |file: &&Subject| matches!(file.binary.kind, BinaryKind::Program | BinaryKind::Library);
        let audited: Vec<_> = subjects.files.iter().filter(is_loadable).collect();
        let mut loader = Self {
            search,
            audited: audited.clone(),
            folders: &subjects.folders,
            paths: Vec::new(),
            indices: FxHashMap::default(),
            by_name: FxHashMap::default(),
        };
        for Subject { binary, .. } in audited {
            let index = loader.index(&binary.path);
            let file_name = binary.path.file_name().map(|name| name.to_string_lossy().into_owned());
            for name in
                binary.soname.clone().into_iter().chain(file_name).filter(|_| binary.kind == BinaryKind::Library)
            {
                loader.by_name.entry(name).or_default().push(index);
            }
        }
        loader
    }

    fn index(&mut self, path: &Path) -> FileIndex {
        if let Some(known) = self.indices.get(path) {
            return *known;
        }
        let index = *self.indices.entry(real_path(path)).or_insert(self.paths.len());
        if index == self.paths.len() {
            self.paths.push(path.to_owned());
        }
        self.indices.insert(path.to_owned(), index);
        index
    }

    /// One process, or one for each kind of processor that gets other files.
    fn processes(&mut self, subject: &Subject) -> Result<Vec<Process>> {
        let input = Input::open_single(&subject.binary.path)?;
        let mut processes: Vec<Process> = Vec::new();
        for (processor, search) in self.search.clone().on_each_processor(input.machine()) {
            let (process, depends_on_processor) = self.process(subject, &input, &search)?;
            let is_alike = |other: &Process| other.files == process.files && other.faults.len() == process.faults.len();
            if !processes.iter().any(is_alike) {
                processes.push(Process { processor: Some(processor), ..process });
            }
            if !depends_on_processor {
                break;
            }
        }
        if let [only] = &mut processes[..] {
            only.processor = None;
        }
        Ok(processes)
    }

    /// Tells too whether another processor may get other files.
    fn process(&mut self, subject: &Subject, input: &Input, search: &LibrarySearch) -> Result<(Process, bool)> {
        let (mut faults, mut off_the_path) = (Vec::new(), Vec::new());
        let mut substitute = |needed: &Needed| {
            if self.is_found_only_if_installed(subject, needed) {
                faults.push(Needed { place: LibraryPlace::Nowhere, ..needed.clone() });
                return None;
            }
            let (stand_in, is_intended) = self.stand_in(subject, needed).unzip();
            let is_foreign = stand_in.is_some_and(|library| library.binary.machine != subject.binary.machine);
            if needed.path().is_none() && is_intended != Some(true) && !is_foreign {
                faults.push(needed.clone());
            } else if needed.path().is_none() && stand_in.is_some_and(|library| library.argument == subject.argument) {
                off_the_path.push(needed.name.clone());
            }
            stand_in.map(|library| library.binary.path.clone())
        };
        let needed = input.needed_libraries(search, &mut substitute)?;
        let depends_on_processor = needed.iter().any(|needed| needed.depends_on_processor);

        let mut process = Process {
            files: vec![self.index(&subject.binary.path)],
            libraries: FxHashMap::default(),
            is_complete: needed.iter().all(|needed| needed.path().is_some() || needed.is_interpreter()),
            processor: None,
            ignores_versions: needed.iter().any(Needed::is_musl),
            faults,
            off_the_path,
            is_program: subject.binary.kind == BinaryKind::Program,
            machine: subject.binary.machine,
        };
        for needed in needed {
            match needed.path().map(|path| self.index(path)) {
                Some(index) => {
                    process.files.extend((!process.files.contains(&index)).then_some(index));
                    process.libraries.insert(needed.name, index);
                }
                None if process.faults.iter().all(|fault| fault.name != needed.name) => process.faults.push(needed),
                None => {}
            }
        }
        Ok((process, depends_on_processor))
    }

    /// A folder may be a staged install, and so its `lib` counts as `/lib`. But a file whose search path is `lib` is meant
    /// to run where it lies, and does so from one current folder only.
    fn is_found_only_if_installed(&self, user: &Subject, needed: &Needed) -> bool {
        let is_inside = |path: &Path| self.folders.get(&user.argument).is_some_and(|root| path.starts_with(root));
        needed.misses_relative_folder && needed.path().is_some_and(is_inside)
    }

    /// The audited library to take where the dynamic linker would take none, and whether `LD_LIBRARY_PATH` is likely to
    /// name it. It is not if the file has a search path of its own, which is meant to reach the libraries beside it.
    fn stand_in(&self, user: &Subject, needed: &Needed) -> Option<(&'a Subject, bool)> {
        let namesakes = self.by_name.get(&needed.name)?.iter().map(|index| self.audited[*index]);
        let is_audited =
            |path: &Path| self.indices.get(&real_path(path)).is_some_and(|index| *index < self.audited.len());
        let nearness = |library: &&Subject| {
            let shared = library.binary.path.iter().zip(&user.binary.path).take_while(|(a, b)| a == b).count();
            (library.binary.machine == user.binary.machine, shared)
        };
        let nearest = namesakes.rev().max_by_key(nearness)?;
        let is_intended = nearest.argument != user.argument || !needed.has_own_folders;
        let is_usable = nearest.binary.machine == user.binary.machine;
        match &needed.place {
            LibraryPlace::At(path) => (is_intended && is_usable && !is_audited(path)).then_some((nearest, true)),
            LibraryPlace::Damaged(_) => None,
            LibraryPlace::ForOtherMachine(..) | LibraryPlace::Nowhere => Some((nearest, is_intended)),
        }
    }
}
