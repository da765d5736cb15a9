//! Finds the libraries that a binary needs, as glibc's dynamic linker would.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::dynamic::Dynamic;
use super::file::Elf;
use super::system_folders::system_folders;
use crate::base::diagnostics::lock;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::loader::Machine;
use crate::loader::search::{LibraryPlace, Needed, SearchPaths, real_dir, real_path, under};

/// What `$LIB` stands for depends on how the C library was built.
const LIB_VALUES: [&str; 4] = ["lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64", "lib"];

/// Remembers each file that it has tried, so that it serves many binaries.
pub struct LibrarySearch {
    paths: SearchPaths,
    system: Vec<Dir>,
    tried: Mutex<FxHashMap<(Dir, String), Tried>>,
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

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Dir {
    Here(PathBuf),
    /// A folder of the system: in an overlay, or else under the sysroot.
    OfSystem(PathBuf),
    /// A folder inside a tree that stands for `/`.
    InTree(PathBuf, PathBuf),
}

impl LibrarySearch {
    pub fn new(paths: &SearchPaths) -> Self {
        let system = system_folders(paths).into_iter().map(Dir::OfSystem).collect();
        Self { paths: paths.clone(), system, tried: Mutex::default() }
    }

    /// Every `DT_NEEDED` entry, direct or not, breadth first, which is the order of symbol lookup.
    ///
    /// `substitute` sees what was found for each, and may name another file in its place.
    pub(in crate::loader) fn needed_by(
        &self,
        binary: &Elf,
        substitute: &mut dyn FnMut(&Needed) -> Option<PathBuf>,
    ) -> Result<Vec<Needed>> {
        // The kernel resolves the links to a program. Nothing resolves those to a library.
        let first = Arc::new(LoadedFile::new(binary, self.dir_here(real_dir(&binary.path))));
        let (mut seen, mut libraries) = (FxHashSet::from_iter(first.dynamic.soname.clone()), Vec::new());
        let mut queue = VecDeque::from([(first, Vec::new())]);
        while let Some((user, inherited)) = queue.pop_front() {
            let rpath = user.rpath(&inherited);
            let own = user.dynamic.runpath.as_ref().map_or_else(|| rpath.clone(), |list| user.folders(list));
            for name in &user.dynamic.needed {
                if !seen.insert(name.clone()) {
                    continue;
                }
                if libraries.len() == limits::LIBRARIES {
                    let cause = format!("needs more than {} libraries, which is the limit", limits::LIBRARIES);
                    return Err(Error::file(&binary.path, cause));
                }
                let (place, mut found) = self.find(name, &user, &own);
                let mut needed = Needed { name: name.clone(), has_own_folders: !own.is_empty(), place };
                if let Some(path) = substitute(&needed) {
                    (needed.place, found) = self.find_at(&path, user.machine);
                }
                libraries.push(needed);
                seen.extend(found.iter().filter_map(|library| library.dynamic.soname.clone()));
                queue.extend(found.map(|library| (library, rpath.clone())));
            }
        }
        Ok(libraries)
    }

    /// A name with a slash is a path, and is not searched for.
    fn find(&self, name: &str, user: &LoadedFile, own: &[Dir]) -> (LibraryPlace, Option<Arc<LoadedFile>>) {
        if let Some((folder, name)) = name.rsplit_once('/') {
            let mut folders = user.folders(&format!("{folder}/"));
            folders.extend((!folder.starts_with(['/', '$'])).then(|| user.origin.join(folder)));
            return self.first_in(folders.iter(), name, user.machine);
        }
        let system = self.system.iter().filter(|_| !user.dynamic.shuns_system_folders());
        self.first_in(own.iter().chain(system), name, user.machine)
    }

    fn find_at(&self, path: &Path, machine: Machine) -> (LibraryPlace, Option<Arc<LoadedFile>>) {
        let folder = self.dir_here(path.parent().unwrap_or(path).to_owned());
        self.first_in([&folder].into_iter(), &path.file_name().unwrap_or_default().to_string_lossy(), machine)
    }

    /// A library of another machine is passed over, but a file that is no library ends the search.
    fn first_in<'d>(
        &self,
        folders: impl Iterator<Item = &'d Dir>,
        name: &str,
        machine: Machine,
    ) -> (LibraryPlace, Option<Arc<LoadedFile>>) {
        let mut place = LibraryPlace::Nowhere;
        for folder in folders {
            for concrete in self.concrete(folder) {
                match self.try_file(concrete, name) {
                    Some(Ok(file)) if file.machine == machine => {
                        return (LibraryPlace::At(file.path.clone()), Some(file));
                    }
                    // A system may well have it only for its other machine.
                    Some(Ok(file)) if !self.system.contains(folder) => {
                        place = LibraryPlace::ForOtherMachine(file.path.clone(), file.machine.name())
                    }
                    Some(Err(damage)) => return (LibraryPlace::Damaged(damage), None),
                    _ => {}
                }
            }
        }
        (place, None)
    }

    fn concrete(&self, folder: &Dir) -> Vec<Dir> {
        let Dir::OfSystem(path) = folder else { return vec![folder.clone()] };
        let in_tree = |root: &PathBuf| Dir::InTree(root.clone(), path.clone());
        let last = self.paths.sysroot.as_ref().map_or_else(|| Dir::Here(path.clone()), in_tree);
        self.paths.overlays.iter().map(in_tree).chain([last]).collect()
    }

    /// What lies under the sysroot cannot leave it by `$ORIGIN/..` or by a link.
    fn dir_here(&self, folder: PathBuf) -> Dir {
        let inside =
            |root: &PathBuf| Some(Dir::InTree(root.clone(), folder.strip_prefix(real_path(root)).ok()?.to_owned()));
        self.paths.sysroot.as_ref().and_then(inside).unwrap_or(Dir::Here(folder))
    }

    fn try_file(&self, folder: Dir, name: &str) -> Tried {
        let open = |(folder, name): &(Dir, String)| {
            let path = match folder {
                Dir::InTree(root, inside) => under(root, &inside.join(name)),
                Dir::Here(path) | Dir::OfSystem(path) => path.join(name),
            };
            path.exists().then(|| Elf::open(&path).map(|elf| Arc::new(LoadedFile::new(&elf, folder.clone()))))
        };
        lock(&self.tried).entry((folder, name.to_owned())).or_insert_with_key(open).clone()
    }
}

impl LoadedFile {
    fn new(elf: &Elf, origin: Dir) -> Self {
        Self { path: elf.path.clone(), machine: elf.machine, dynamic: Dynamic::parse(elf).unwrap_or_default(), origin }
    }

    /// The RPATH that its libraries inherit. A RUNPATH turns its own off, and is not inherited.
    fn rpath(&self, inherited: &[Dir]) -> Vec<Dir> {
        let own = self.dynamic.rpath.as_ref().filter(|_| self.dynamic.runpath.is_none());
        let own = own.map(|list| self.folders(list)).unwrap_or_default();
        own.into_iter().chain(inherited.iter().cloned()).take(limits::LIBRARIES).collect()
    }

    fn folders(&self, list: &str) -> Vec<Dir> {
        let entries = list.split(':').take(limits::LIBRARIES).map(|entry| entry.replace("${LIB}", "$LIB"));
        let values = |entry: &String| if entry.contains("$LIB") { LIB_VALUES.len() } else { 1 };
        let entries =
            entries.flat_map(|entry| LIB_VALUES[..values(&entry)].iter().map(move |lib| entry.replace("$LIB", lib)));
        let place = |entry: String| match entry.strip_prefix("$ORIGIN").or(entry.strip_prefix("${ORIGIN}")) {
            Some(rest) => self.origin.join(rest.trim_start_matches('/')),
            None => Dir::OfSystem(entry.into()),
        };
        entries.map(place).collect()
    }
}

impl Dir {
    fn join(&self, rest: &str) -> Self {
        match self {
            Self::Here(path) => Self::Here(real_path(&path.join(rest))),
            Self::OfSystem(path) => Self::OfSystem(path.join(rest)),
            Self::InTree(root, path) => Self::InTree(root.clone(), path.join(rest)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loader::elf::machine::machine;

    fn dirs(names: &[&str]) -> Vec<Dir> {
        names.iter().map(|name| Dir::OfSystem(name.into())).collect()
    }

    fn file(runpath: Option<&str>) -> LoadedFile {
        let mut dynamic = Dynamic::default();
        (dynamic.rpath, dynamic.runpath) = (Some("/rpath".to_owned()), runpath.map(str::to_owned));
        let machine = machine(object::elf::EM_X86_64, 8, object::Endianness::Little);
        LoadedFile { path: "/nonexistent/app".into(), machine, dynamic, origin: Dir::Here("/nonexistent".into()) }
    }

    #[test]
    fn an_rpath_is_inherited_unless_a_runpath_turns_it_off() {
        assert_eq!(file(None).rpath(&dirs(&["/inherited"])), dirs(&["/rpath", "/inherited"]));
        assert_eq!(file(Some("/runpath")).rpath(&dirs(&["/inherited"])), dirs(&["/inherited"]));
    }

    #[test]
    fn origin_is_the_files_folder_and_not_under_the_sysroot() {
        let found = file(None).folders("$ORIGIN/lib:${ORIGIN}");
        assert_eq!(found, [Dir::Here("/nonexistent/lib".into()), Dir::Here("/nonexistent".into())]);
    }
}
