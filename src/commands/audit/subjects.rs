//! The binaries that the arguments of `audit` stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::commands::trees::{BinaryKind, Links, Listed, Tree};
use crate::loader::packages::Unpacked;
use crate::loader::{Input, Machine, real_path};
use crate::program::Options;

pub struct Subject {
    pub binary: Listed,
    /// The index of the argument that led to it.
    pub argument: usize,
}

pub struct Subjects {
    /// Each once, however many links lead to it.
    pub files: Vec<Subject>,
    /// By the index of their argument.
    pub trees: BTreeMap<usize, Tree>,
    /// The roots of those that are no packages.
    pub folders: BTreeMap<usize, PathBuf>,
    /// The programs and libraries of Windows and macOS, which are audited alone.
    pub unfollowed: Vec<String>,
}

impl Subjects {
    pub fn of(arguments: &[PathBuf], unpacked: &mut Unpacked, diagnostics: &Diagnostics) -> Result<Self> {
        let (mut files, mut trees) = (Vec::new(), BTreeMap::new());
        for (argument, path) in arguments.iter().enumerate() {
            let binaries = match Tree::open(path, unpacked, diagnostics)? {
                Some(tree) => trees.entry(argument).or_insert(tree).binaries(Links::Followed, diagnostics)?,
                None => vec![Listed::of(&Input::open(path, diagnostics)?)],
            };
            // Of `*.deb`, some hold only headers, data or debug files.
            if binaries.is_empty() && path.is_dir() {
                return Err(nothing_in(path));
            }
            files.extend(binaries.into_iter().map(|binary| Subject { binary, argument }));
        }
        let mut seen = BTreeSet::new();
        files.retain(|file| seen.insert(real_path(&file.binary.path)));
        let mut unfollowed = Vec::new();
        for Subject { binary, .. } in files.iter_mut().filter(|file| !file.binary.has_known_loader) {
            if matches!(binary.kind, BinaryKind::Program | BinaryKind::Library) {
                unfollowed.push(binary.path.display().to_string());
            }
            binary.kind = BinaryKind::Unloadable;
        }
        let folders = arguments.iter().cloned().enumerate().filter(|(_, path)| path.is_dir()).collect();
        if files.is_empty() { Err(nothing_in(&arguments[0])) } else { Ok(Self { files, trees, folders, unfollowed }) }
    }

    /// The options with the debug files of every tree.
    pub fn with_debug_files(&self, options: &Options) -> Options {
        self.trees.values().fold(options.clone(), |options, tree| tree.with_debug_files(&options))
    }

    /// The loose objects that are likely to be linked together, by a name for each lot.
    pub fn object_groups(&self) -> BTreeMap<(PathBuf, Machine), Vec<PathBuf>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for Subject { binary, argument } in self.files.iter().filter(|file| file.binary.kind == BinaryKind::Object) {
            let name = match self.trees.get(argument) {
                Some(tree) => target_folder(&binary.path, &tree.root),
                None => Path::new("the object files"),
            };
            groups.entry((name.to_owned(), binary.machine)).or_default().push(binary.path.clone());
        }
        groups
    }
}

/// CMake and Meson keep the objects of each target in a folder of its own.
fn target_folder<'a>(object: &'a Path, root: &'a Path) -> &'a Path {
    let mut folders = object.ancestors().skip(1).take_while(|folder| *folder != root);
    folders.find(|folder| folder.extension().is_some_and(|end| end == "dir" || end == "p")).unwrap_or(root)
}

fn nothing_in(path: &Path) -> Error {
    Error::file(path, "holds no binary that can be audited; name the folder of the built binaries")
}
