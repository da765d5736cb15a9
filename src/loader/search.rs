//! Where to look for the files that belong to a binary.

use std::path::{Component, Path, PathBuf};

use super::IndexFolder;
use crate::base::error::Error;
use crate::base::limits;

/// The debug files that the user named, by what each is to one binary.
#[derive(Default)]
pub struct NamedFiles {
    pub(super) debug_file: Option<PathBuf>,
    /// dwz files, `.dwo` files and packages of them.
    pub(super) companions: Vec<PathBuf>,
    /// Other binaries, or their debug files, to take types from.
    pub type_files: Vec<PathBuf>,
}

/// A library that a binary needs, directly or not.
#[derive(Debug, Clone)]
pub struct Needed {
    pub name: String,
    /// Whether the first file that needs it has folders of its own to search, as an RPATH.
    pub has_own_folders: bool,
    /// Whether one of those counts from the current folder, and only a system folder of an overlay has it.
    pub misses_relative_folder: bool,
    pub place: LibraryPlace,
    pub role: NeededAs,
    /// Whether another kind of processor may get another file.
    pub depends_on_processor: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NeededAs {
    Library,
    /// A name that musl's dynamic linker takes for itself, as it is the C library too.
    Musl,
    /// The dynamic linker that a program names. It is listed only if it cannot be loaded.
    Interpreter,
}

/// What the search for a library came to.
#[derive(Debug, Clone)]
pub enum LibraryPlace {
    At(PathBuf),
    /// The search ends at a file that cannot be loaded.
    Damaged(Error),
    /// The only file of that name, and its machine.
    ForOtherMachine(PathBuf, String),
    Nowhere,
}

impl Needed {
    pub fn is_interpreter(&self) -> bool {
        self.role == NeededAs::Interpreter
    }

    pub fn is_musl(&self) -> bool {
        self.role == NeededAs::Musl
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            LibraryPlace::At(path) => Some(path),
            _ => None,
        }
    }
}

/// Where to look for the files that belong to a binary.
#[derive(Debug, Clone, Default)]
pub struct SearchPaths {
    pub sysroot: Option<PathBuf>,
    /// Trees that stand for `/` too, and are searched for libraries before the sysroot.
    pub overlays: Vec<PathBuf>,
    pub debug_dirs: Vec<PathBuf>,
    pub debuginfod: bool,
    /// Where the indexes of large files are kept, if they are.
    pub index_folder: Option<IndexFolder>,
}

impl SearchPaths {
    /// A path of the inspected system as a path here. Its absolute links stay inside the sysroot.
    pub(super) fn rooted(&self, path: &Path) -> PathBuf {
        self.sysroot.as_ref().map_or_else(|| path.to_owned(), |root| under(root, path))
    }

    /// A real path here as the inspected system would name it.
    pub(super) fn unrooted(&self, path: &Path) -> PathBuf {
        let root = self.sysroot.as_deref().and_then(|root| root.canonicalize().ok());
        Path::new("/").join(root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path))
    }

    /// A path under each debug directory: those given, then the system's.
    pub(super) fn in_debug_dirs(&self, relative: &Path) -> Vec<PathBuf> {
        let relative = relative.strip_prefix("/").unwrap_or(relative);
        let given = self.debug_dirs.iter().map(|dir| dir.join(relative));
        given.chain([self.rooted(&Path::new("/usr/lib/debug").join(relative))]).collect()
    }

    /// Where a split unit's `.dwo` file may be.
    pub(super) fn dwo_candidates(&self, binary: &Path, build_dir: &Path, name: &Path) -> Vec<PathBuf> {
        let (built, beside) = (build_dir.join(name), real_dir(binary));
        let file_name = Path::new(name.file_name().unwrap_or_default());
        let mut candidates = vec![self.rooted(&built), built, beside.join(name), beside.join(file_name)];
        candidates.extend(self.in_debug_dirs(name));
        candidates.extend(self.in_debug_dirs(file_name));
        candidates
    }

    /// Where a package of all split units may be.
    pub(super) fn dwp_candidates(&self, binary: &Path) -> Vec<PathBuf> {
        let with_suffix = |path: &Path| PathBuf::from(format!("{}.dwp", path.display()));
        let real = with_suffix(&real_path(binary));
        let mut candidates = self.in_debug_dirs(Path::new(real.file_name().unwrap_or_default()));
        candidates.splice(0..0, [with_suffix(binary), real]);
        candidates
    }
}

/// A path below a folder that stands for `/`, which no link leaves.
pub(super) fn under(root: &Path, path: &Path) -> PathBuf {
    let mut pending: Vec<_> = path.components().rev().map(|part| PathBuf::from(part.as_os_str())).collect();
    let (mut inside, mut links_left) = (PathBuf::new(), limits::SYMBOLIC_LINKS);
    while let Some(part) = pending.pop() {
        match part.components().next() {
            Some(Component::RootDir) => inside.clear(),
            Some(Component::ParentDir) => _ = inside.pop(),
            Some(Component::Normal(name)) => match std::fs::read_link(root.join(&inside).join(name)) {
                Ok(target) if links_left > 0 => {
                    links_left -= 1;
                    pending.extend(target.components().rev().map(|part| PathBuf::from(part.as_os_str())));
                }
                _ => inside.push(name),
            },
            _ => {}
        }
    }
    root.join(inside)
}

/// A path without links, by which two names of one file are told to be the same.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub(super) fn real_dir(file: &Path) -> PathBuf {
    real_path(file).parent().map(Path::to_owned).unwrap_or_default()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn with_sysroot(root: &Path) -> SearchPaths {
        SearchPaths { sysroot: Some(root.to_owned()), ..SearchPaths::default() }
    }

    #[test]
    fn links_and_parents_stay_inside_the_sysroot() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        symlink("/usr/lib", root.join("lib")).unwrap();
        assert_eq!(with_sysroot(root).rooted(Path::new("/lib/a.so")), root.join("usr/lib/a.so"));
        assert_eq!(with_sysroot(root).rooted(Path::new("/lib/../bin")), root.join("usr/bin"));
        assert_eq!(with_sysroot(root).rooted(Path::new("/../../a.so")), root.join("a.so"));
    }

    #[test]
    fn a_circle_of_links_ends() {
        let folder = tempfile::tempdir().unwrap();
        symlink("/loop", folder.path().join("loop")).unwrap();
        assert_eq!(with_sysroot(folder.path()).rooted(Path::new("/loop")), folder.path().join("loop"));
    }

    #[test]
    fn given_debug_folders_come_before_the_systems() {
        let paths = SearchPaths { debug_dirs: vec!["given".into()], ..SearchPaths::default() };
        let expected = ["given/bin/a.debug", "/usr/lib/debug/bin/a.debug"].map(PathBuf::from);
        assert_eq!(paths.in_debug_dirs(Path::new("/bin/a.debug")), expected);
    }
}
