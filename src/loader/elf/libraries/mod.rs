//! Finds the libraries that a binary needs, as the dynamic linker of glibc or of musl would.

mod folders;
mod processors;
mod startup;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use folders::Dir;
use processors::Processor;
use rustc_hash::FxHashMap;
use startup::Startup;

use super::dynamic::Dynamic;
use super::file::Elf;
use super::system_folders::SystemFiles;
use crate::base::diagnostics::lock;
use crate::base::error::Result;
use crate::loader::Machine;
use crate::loader::container::Substitute;
use crate::loader::search::{LibraryPlace, Needed, SearchPaths, real_path};

/// Remembers each file that it has tried, so that it serves many binaries.
#[derive(Clone)]
pub struct LibrarySearch {
    disk: Arc<Disk>,
    /// An index into [`Processor::all_for`].
    processor: usize,
    /// Whether a relative path may count from the file that names it, which no dynamic linker allows.
    is_lenient: bool,
}

/// What has been seen of the file system.
struct Disk {
    paths: SearchPaths,
    /// Those of glibc.
    system: Vec<Dir>,
    tried: Mutex<FxHashMap<(Dir, String), Tried>>,
    /// For a folder, those of its subfolders that only some processors search.
    subfolders: Mutex<FxHashMap<Dir, Vec<&'static str>>>,
}

/// `None` where there is no such file.
type Tried = Option<Result<Arc<LoadedFile>>>;

/// What the search needs of a file.
struct LoadedFile {
    path: PathBuf,
    machine: Machine,
    dynamic: Dynamic,
    /// What `$ORIGIN` stands for.
    origin: Dir,
}

/// What the search for one name came to.
#[derive(Clone)]
struct Located {
    place: LibraryPlace,
    file: Option<Arc<LoadedFile>>,
}

impl LibrarySearch {
    /// To take types from the libraries.
    pub fn new(paths: &SearchPaths) -> Self {
        Self { is_lenient: true, ..Self::exact(paths) }
    }

    /// To tell whether a binary loads.
    pub fn exact(paths: &SearchPaths) -> Self {
        let system = SystemFiles::of(paths).glibc_folders().into_iter().map(Dir::OfSystem).collect();
        let disk = Disk { paths: paths.clone(), system, tried: Mutex::default(), subfolders: Mutex::default() };
        Self { disk: Arc::new(disk), processor: 0, is_lenient: false }
    }

    /// The same search on each kind of processor that the dynamic linker tells apart, by its name. It starts as the first.
    pub fn on_each_processor(&self, machine: Machine) -> impl Iterator<Item = (&'static str, Self)> {
        let all = Processor::all_for(machine).iter().enumerate();
        all.map(|(processor, Processor { name, .. })| (*name, Self { processor, ..self.clone() }))
    }

    /// Every library that is loaded with a binary, directly or not, in the order of symbol lookup.
    ///
    /// `substitute` sees what was found for each, and may name another file in its place.
    pub(in crate::loader) fn needed_by(&self, binary: &Elf, substitute: Substitute) -> Result<Vec<Needed>> {
        Startup::of(self, binary).load(substitute)
    }
}

impl Disk {
    /// What lies under the sysroot cannot leave it by `$ORIGIN/..` or by a link.
    fn dir_here(&self, folder: PathBuf) -> Dir {
        let inside =
            |root: &PathBuf| Some(Dir::InTree(root.clone(), folder.strip_prefix(real_path(root)).ok()?.to_owned()));
        self.paths.sysroot.as_ref().and_then(inside).unwrap_or(Dir::Here(folder))
    }

    /// A folder of the system is one in each overlay, and then one under the sysroot.
    fn concrete(&self, folder: &Dir) -> Vec<Dir> {
        let Dir::OfSystem(path) = folder else { return vec![folder.clone()] };
        let in_tree = |root: &PathBuf| Dir::InTree(root.clone(), path.clone());
        let last = self.paths.sysroot.as_ref().map_or_else(|| Dir::Here(path.clone()), in_tree);
        self.paths.overlays.iter().map(in_tree).chain([last]).collect()
    }

    /// The first file of this name for the machine, or else the first one at all.
    fn file_in(&self, folder: &Dir, name: &str, machine: Machine) -> Located {
        let open = |(folder, name): &(Dir, String)| {
            let path = folder.path_of(name);
            path.exists().then(|| Elf::open(&path).map(|elf| Arc::new(LoadedFile::new(&elf, folder.clone()))))
        };
        let mut passed_over = None;
        for folder in self.concrete(folder) {
            let tried = lock(&self.tried).entry((folder, name.to_owned())).or_insert_with_key(open).clone();
            let located = Located::of(tried, machine);
            match located.place {
                LibraryPlace::Nowhere => {}
                LibraryPlace::ForOtherMachine(..) => passed_over = passed_over.or(Some(located)),
                LibraryPlace::At(_) | LibraryPlace::Damaged(_) => return located,
            }
        }
        passed_over.unwrap_or(Located::NOWHERE)
    }

    fn processor_subfolders(&self, folder: &Dir) -> Vec<&'static str> {
        let list = |folder: &Dir| {
            let places = self.concrete(folder);
            Processor::every_subfolder().filter(|name| places.iter().any(|dir| dir.path_of(name).is_dir())).collect()
        };
        lock(&self.subfolders).entry(folder.clone()).or_insert_with_key(list).clone()
    }

    /// A file by its path on this machine.
    fn file_at(&self, path: &Path, machine: Machine) -> Located {
        self.only_in(&self.dir_here(path.parent().unwrap_or(path).to_owned()), path, machine)
    }

    /// A file by its path on the inspected system.
    fn system_file(&self, path: &Path, machine: Machine) -> Located {
        self.only_in(&Dir::OfSystem(path.parent().unwrap_or(path).to_owned()), path, machine)
    }

    fn only_in(&self, folder: &Dir, path: &Path, machine: Machine) -> Located {
        self.file_in(folder, &path.file_name().unwrap_or_default().to_string_lossy(), machine)
    }
}

impl Located {
    const NOWHERE: Self = Self { place: LibraryPlace::Nowhere, file: None };

    fn of(tried: Tried, machine: Machine) -> Self {
        let place = match tried {
            Some(Ok(file)) if file.machine == machine => {
                return Self { place: LibraryPlace::At(file.path.clone()), file: Some(file) };
            }
            Some(Ok(file)) => LibraryPlace::ForOtherMachine(file.path.clone(), file.machine.name()),
            Some(Err(damage)) => LibraryPlace::Damaged(damage),
            None => LibraryPlace::Nowhere,
        };
        Self { place, file: None }
    }
}

impl LoadedFile {
    fn new(elf: &Elf, origin: Dir) -> Self {
        Self { path: elf.path.clone(), machine: elf.machine, dynamic: Dynamic::parse(elf).unwrap_or_default(), origin }
    }
}
