//! A folder or a package as a tree of binaries, with its own debug files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::ledger::FileOutcome;
use crate::loader::packages::{SiblingPackages, Unpacked, is_package};
use crate::loader::{
    Input, MachSlice, Machine, Platform, TreeFile, binary_at, has_name_of_library, real_path, target_within,
};
use crate::program::Options;

const DEBUG_FOLDER: &str = "usr/lib/debug";

pub const FOREIGN_LIBRARY: &str = "it is WebAssembly or 32-bit Mach-O, which is not read";
const UNUSED_DEBUG_FILE: &str = "debug information that no compared file uses";
const ANOTHER_NAME: &str = "another name of a file or folder";

pub struct Tree {
    pub root: PathBuf,
    debug_dirs: Vec<PathBuf>,
}

/// What is known of a binary before it is read.
#[derive(Clone)]
pub struct Listed {
    pub path: PathBuf,
    pub kind: BinaryKind,
    pub machine: Machine,
    /// The architectures of a Mach-O file, of which a universal one has several.
    pub slices: Vec<MachSlice>,
    pub soname: Option<String>,
    /// Whether we know how its platform finds libraries and binds to them.
    pub has_known_loader: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryKind {
    Program,
    Library,
    Object,
    /// An archive, or the debug half of a binary.
    Unloadable,
}

impl Listed {
    pub fn of(input: &Input) -> Self {
        let kind = match () {
            () if input.is_loose_object() => BinaryKind::Object,
            () if !input.is_loadable() => BinaryKind::Unloadable,
            () if input.is_program() => BinaryKind::Program,
            () => BinaryKind::Library,
        };
        Self {
            path: input.path.clone(),
            kind,
            machine: input.machine(),
            slices: input.slices(),
            soname: input.soname(),
            has_known_loader: input.machine().platform == Platform::SystemV,
        }
    }
}

impl Tree {
    /// `None` for a single file. A package comes with the debug package beside it.
    pub fn open(path: &Path, unpacked: &mut Unpacked, diagnostics: &Diagnostics) -> Result<Option<Self>> {
        if binary_at(path).is_dir() {
            return Ok(Some(Self { root: path.to_owned(), debug_dirs: debug_dirs_in(path) }));
        }
        if !is_package(path) {
            return Ok(None);
        }
        let root = unpacked.add(path, diagnostics)?;
        diagnostics.account(path, FileOutcome::Compared, "a package");
        let mut debug_dirs = debug_dirs_in(&root);
        for companion in unpack_companions(&SiblingPackages::of(path).with_debug_files(), unpacked, diagnostics) {
            debug_dirs.extend(debug_dirs_in(&companion));
        }
        Ok(Some(Self { root, debug_dirs }))
    }

    /// The options with this tree's debug files first.
    pub fn with_debug_files(&self, options: &Options) -> Options {
        Options { debug_dirs: [&self.debug_dirs[..], &options.debug_dirs].concat(), ..options.clone() }
    }

    /// A file's path from the root, with slashes.
    pub fn inside(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.root).unwrap_or(path).iter().map(|part| part.to_string_lossy());
        parts.collect::<Vec<_>>().join("/")
    }

    /// The binaries of [`Self::contents`], for a command that judges them all.
    pub fn binaries(&self, links: Links, diagnostics: &Diagnostics) -> Result<Vec<Listed>> {
        let binaries = self.contents(links, diagnostics)?.binaries;
        binaries.iter().for_each(|binary| diagnostics.account(&binary.path, FileOutcome::Compared, "a binary"));
        Ok(binaries)
    }

    /// Each binary once, under its own name rather than that of a link. Every other file is accounted for here.
    pub fn contents(&self, links: Links, diagnostics: &Diagnostics) -> Result<TreeContents> {
        let mut entries = Vec::new();
        for entry in WalkDir::new(&self.root).min_depth(1).sort_by_file_name() {
            entries.push(entry.map_err(|error| unlistable(&self.root, &error))?);
        }
        entries.retain(|entry| !entry.file_type().is_dir());
        entries.sort_by_key(DirEntry::path_is_symlink);

        let (mut contents, mut seen) = (TreeContents::default(), BTreeSet::new());
        for entry in entries {
            let path = entry.path();
            let private = |reason| diagnostics.account(path, FileOutcome::Private, reason);
            if let Some(reason) = self.reason_to_leave_closed(&entry, links, &mut seen) {
                private(reason);
                continue;
            }
            match TreeFile::open(path, diagnostics) {
                Ok(TreeFile::Binary(input)) => contents.binaries.push(Listed::of(&input)),
                Ok(TreeFile::ForeignLibrary) => {
                    diagnostics.account(path, FileOutcome::NotChecked, FOREIGN_LIBRARY);
                    contents.foreign_libraries.push(path.to_owned());
                }
                Ok(TreeFile::DebugInformation) => private(UNUSED_DEBUG_FILE),
                Ok(TreeFile::Package) => private("a package, which is opened only if it is named"),
                Ok(TreeFile::Data) => private("no binary"),
                Err(damage) => diagnostics.warn_of(&damage),
            }
        }
        Ok(contents)
    }

    /// `seen` has the files outside the tree that links have led to.
    fn reason_to_leave_closed(&self, entry: &DirEntry, links: Links, seen: &mut BTreeSet<PathBuf>) -> Option<&str> {
        let path = entry.path();
        if path.starts_with(self.root.join(DEBUG_FOLDER)) {
            return Some(UNUSED_DEBUG_FILE);
        }
        if !entry.path_is_symlink() {
            return (!entry.file_type().is_file()).then_some("a pipe or a device");
        }
        let is_inside = target_within(&self.root, path).exists() || real_path(path).starts_with(real_path(&self.root));
        match () {
            () if is_inside => Some(ANOTHER_NAME),
            () if !path.is_file() => Some("a link to a folder or to nothing"),
            () if links == Links::ToLibraries && !has_name_of_library(path) => Some("a link out of the tree"),
            () => (!seen.insert(real_path(path))).then_some(ANOTHER_NAME),
        }
    }
}

#[derive(Default)]
pub struct TreeContents {
    pub binaries: Vec<Listed>,
    /// Those of a format that we do not read.
    pub foreign_libraries: Vec<PathBuf>,
}

/// Which links out of a tree are followed, to a file that then counts as the tree's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Links {
    Followed,
    ToLibraries,
}

/// The folders of packages that nobody named. One that is damaged costs a warning, as a damaged debug file does.
pub fn unpack_companions(packages: &[PathBuf], unpacked: &mut Unpacked, diagnostics: &Diagnostics) -> Vec<PathBuf> {
    let unpack = |package: &PathBuf| {
        diagnostics.account(package, FileOutcome::Compared, "a package");
        unpacked.add(package, diagnostics).map_err(|damage| diagnostics.warn_of(&damage)).ok()
    };
    packages.iter().filter_map(unpack).collect()
}

fn debug_dirs_in(root: &Path) -> Vec<PathBuf> {
    [root.join(DEBUG_FOLDER), root.join("lib/debug"), root.to_owned()]
        .into_iter()
        .filter(|folder| folder.is_dir())
        .collect()
}

fn unlistable(root: &Path, error: &walkdir::Error) -> Error {
    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
    Error::file(error.path().unwrap_or(root), format!("cannot be listed: {cause}"))
}

/// A package that is named as a debug file becomes a folder to search.
pub fn with_debug_packages(options: &Options, unpacked: &mut Unpacked, diagnostics: &Diagnostics) -> Result<Options> {
    let (packages, debug_files): (Vec<_>, _) = options.debug_files.iter().cloned().partition(|path| is_package(path));
    let mut options = Options { debug_files, ..options.clone() };
    for package in packages {
        options.debug_dirs.extend(debug_dirs_in(&unpacked.add(&package, diagnostics)?));
    }
    Ok(options)
}
