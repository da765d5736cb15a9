//! An opened binary: the library's entry point.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::catalog::Shown;
use super::lengths::Lengths;
use super::module::{Given, Module};
use super::pairing::Pairing;
use super::recover::recover;
use super::resolver::Resolver;
use super::statics::Statics;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::loader::debug_files::{self, SearchPaths};
use crate::loader::libraries::needed_libraries;
use crate::loader::{Dynamic, Elf, ElfKind, Input};
use crate::model::{Class, Evidence};
use crate::names::printable;
use crate::scanner::Directory;

/// Where to look for the files that belong to a binary.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folder that stands for `/` in the search for libraries and debug files.
    pub sysroot: Option<PathBuf>,
    /// The binary's debug file, its dwz or split DWARF files, and libraries to take types from.
    pub debug_files: Vec<PathBuf>,
    /// Folders to search like `/usr/lib/debug`.
    pub debug_dirs: Vec<PathBuf>,
    /// Whether to ask the servers in `DEBUGINFOD_URLS`.
    pub debuginfod: bool,
    /// Read all of a large file's DWARF, even where a name is found early.
    pub(crate) full_scan: bool,
    /// Leave a base opaque if only a needed library defines it.
    pub(crate) ignore_libraries: bool,
}

impl Options {
    /// The options for one of several binaries: without the debug files of the others.
    pub(crate) fn only_for(&self, path: &Path) -> Self {
        let binary = Elf::open(path).ok();
        let pairs = |file: &Elf| binary.as_ref().is_some_and(|binary| debug_files::verify_pair(binary, file).is_ok());
        // One that cannot be opened stays, to be reported.
        let serves =
            |path: &&PathBuf| Elf::open(path).map_or(true, |file| debug_files::is_companion(&file) || pairs(&file));
        Self { debug_files: self.debug_files.iter().filter(serves).cloned().collect(), ..self.clone() }
    }

    pub(crate) fn search_paths(&self) -> SearchPaths {
        SearchPaths { sysroot: self.sysroot.clone(), debug_dirs: self.debug_dirs.clone(), debuginfod: self.debuginfod }
    }
}

/// An executable, shared library, object file or archive. It is read, and never run.
pub struct Binary {
    pub(super) resolver: Resolver,
    pub(super) pairing: Pairing,
    pub(super) statics: Statics,
    pub(super) lengths: OnceLock<Lengths>,
    pub(super) full_scan: bool,
    directory: OnceLock<Directory>,
}

/// Threads with room on their stacks for the deepest class that we accept.
pub fn workers(jobs: Option<usize>) -> Result<ThreadPool> {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(limits::THREADS));
    let pool = ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(cores)).stack_size(limits::STACK_BYTES).build();
    pool.map_err(|cause| Error::usage(format!("cannot start threads ({cause}); try fewer with --jobs")))
}

fn on_workers<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    static WORKERS: OnceLock<Result<ThreadPool>> = OnceLock::new();
    WORKERS.get_or_init(|| workers(None)).as_ref().map_err(Error::clone)?.install(work)
}

impl Binary {
    /// Opens a file, and finds its debug information as gdb would.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Options::default())
    }

    /// Opens a file, with further places to look for its debug information and libraries.
    pub fn open_with(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let (path, options) = (path.as_ref(), Options { full_scan: true, ..options.clone() });
        on_workers(|| Self::load(path, &options, &Diagnostics::default()))
    }

    /// The one class of a name, which may be unqualified, a typedef or a mangled vtable name.
    pub fn class(&self, name: &str) -> Result<Class> {
        match <[Class; 1]>::try_from(self.classes(name)?) {
            Ok([class]) => Ok(class),
            Err(several) => Err(Error::new(
                ErrorKind::Ambiguous,
                self.path(),
                format!("{} classes fit that name; ask for them all", several.len()),
            )),
        }
    }

    /// Every class that fits a name, a template's name or a glob. Finding none is an error.
    pub fn classes(&self, pattern: &str) -> Result<Vec<Class>> {
        on_workers(|| self.select(pattern, Shown::Named)?.iter().map(|found| self.describe(found)).collect())
    }

    /// What could not be read so far. An answer may lack what these entries held.
    pub fn warnings(&self) -> Vec<String> {
        self.diagnostics().warnings()
    }

    pub(crate) fn load(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        if let Some(folder) = options.sysroot.iter().chain(&options.debug_dirs).find(|folder| !folder.is_dir()) {
            return Err(Error::file(folder, "no such folder; check the path given to --sysroot or --debug-dir"));
        }
        Self::of_input(Input::open(path, diagnostics)?, options, diagnostics)
    }

    /// Opens a binary for its own ABI, which no library that happens to be installed may change.
    pub(crate) fn load_alone(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        Self::load(path, &Options { full_scan: true, ignore_libraries: true, ..options.clone() }, diagnostics)
    }

    pub(crate) fn of_input(input: Input, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        let paths = options.search_paths();
        let (mut given, mut type_files) = (Given::default(), Vec::new());
        for path in &options.debug_files {
            let file = Elf::open(path)?;
            match debug_files::verify_pair(input.elf(), &file) {
                Ok(()) => given.debug_file = Some(file),
                Err(_) if debug_files::is_companion(&file) => given.companions.push(path.clone()),
                Err(_) if is_for_types(input.elf(), &file, &paths) => {
                    type_files.push(Module::open(
                        Input::open(path, diagnostics)?,
                        Given::default(),
                        &paths,
                        diagnostics,
                    )?);
                }
                Err(refusal) => return Err(refusal),
            }
        }
        let own = Module::open(input, given, &paths, diagnostics)?;
        Ok(Self {
            resolver: Resolver::new(own, type_files, (!options.ignore_libraries).then_some(paths), diagnostics.clone()),
            pairing: Pairing::default(),
            statics: Statics::default(),
            lengths: OnceLock::new(),
            full_scan: options.full_scan,
            directory: OnceLock::new(),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.own().path()
    }

    pub(super) fn own(&self) -> &Module {
        &self.resolver.own
    }

    pub(crate) fn diagnostics(&self) -> &Diagnostics {
        &self.resolver.diagnostics
    }

    pub(super) fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| {
            let mut directory = Directory::from_symbols(&self.own().image, &self.own().symbols);
            if let Some(scan) = self.own().scan() {
                self.lengths.get_or_init(|| recover(&self.resolver, scan, &mut directory));
            }
            directory
        })
    }

    /// What the answers so far rest on.
    pub(crate) fn evidence(&self) -> Evidence {
        let (own, text) = (self.own(), |path: &PathBuf| printable(path.as_os_str().as_encoded_bytes()).into_owned());
        Evidence {
            file: text(&own.input.path),
            machine: own.image.machine.name(),
            pointer_size: own.image.machine.word,
            dwarf: own.dwarf().map(|dwarf| dwarf.paths.iter().map(text).collect()).unwrap_or_default(),
            symbols: own.image.has_symtab,
            rtti: !self.directory().typeinfos.is_empty(),
            vtables: own.has_tables(),
            libraries: self.resolver.files_used().iter().map(text).collect(),
        }
    }

    /// Says what the file lacks, and how to get it.
    pub(crate) fn hint_at_missing_evidence(&self) {
        let (own, path) = (self.own(), self.path().display());
        let elf = own.input.elf();
        if elf.is_debug_only() {
            self.diagnostics().hint(format!("{path} is a debug file: the bytes of its vtables are in the binary. Inspect that, with --debug-file {path}"));
        } else if !own.has_tables() {
            self.diagnostics().hint(format!(
                "vtables cannot be read for {}; they are computed from the debug information",
                elf.machine.name()
            ));
        }
        if own.dwarf().is_none() {
            let name = debug_files::debug_link(elf).map(|(name, _)| name.display().to_string());
            let advice = match name.or(elf.build_id.as_deref().map(|id| format!("build ID {}", debug_files::hex(id)))) {
                Some(wanted) if !own.symbols.are_complete => {
                    format!(
                        "install its debug package ({wanted}), use --debug-file or --debuginfod, or build with -g and do not strip"
                    )
                }
                _ => "rebuild with -g".to_owned(),
            };
            self.diagnostics().hint(format!("{path} has no debug information, which members and sizes need: {advice}"));
        }
    }
}

/// Whether a file is not the binary's own debug file, but one of a library that it builds on.
fn is_for_types(binary: &Elf, file: &Elf, paths: &SearchPaths) -> bool {
    let soname = |elf| Dynamic::parse(elf).ok().and_then(|dynamic| dynamic.soname);
    let is_other_library = soname(file).is_some() && soname(file) != soname(binary);
    let serves_a_library = || {
        let libraries =
            needed_libraries(binary, paths, &[]).into_iter().filter_map(|needed| Elf::open(&needed.path?).ok());
        libraries.into_iter().any(|library| debug_files::verify_pair(&library, file).is_ok())
    };
    file.machine == binary.machine
        && file.has_dwarf()
        && (is_other_library || file.kind == ElfKind::Object && binary.has_dwarf() || serves_a_library())
}
