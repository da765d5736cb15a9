//! A folder or a package as a tree of binaries, with its own debug files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::loader::packages::{Unpacked, debug_packages_beside, is_package};
use crate::loader::{Input, Platform, binary_at, open_if_binary, real_path};
use crate::program::Options;

const DEBUG_FOLDER: &str = "usr/lib/debug";

pub struct Tree {
    pub root: PathBuf,
    debug_dirs: Vec<PathBuf>,
}

/// What is known of a binary before it is read.
#[derive(Clone)]
pub struct Listed {
    pub path: PathBuf,
    pub kind: BinaryKind,
    pub machine: String,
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
            machine: input.machine().name(),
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
        let mut debug_dirs = debug_dirs_in(&root);
        for package in debug_packages_beside(path) {
            debug_dirs.extend(debug_dirs_in(&unpacked.add(&package, diagnostics)?));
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

    /// Each once, under its own name rather than that of a link. Links to folders are not followed.
    pub fn binaries(&self, links: Links, diagnostics: &Diagnostics) -> Result<Vec<Listed>> {
        let mut entries = Vec::new();
        // What lies there serves the other files, and is not loaded.
        let debug_folder = self.root.join(DEBUG_FOLDER);
        for entry in WalkDir::new(&self.root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.path() != debug_folder)
        {
            entries.push(entry.map_err(|error| unlistable(&self.root, &error))?);
        }
        entries.retain(|entry| (links == Links::Followed || !entry.path_is_symlink()) && entry.path().is_file());
        entries.sort_by_key(walkdir::DirEntry::path_is_symlink);

        let (mut binaries, mut seen) = (Vec::new(), BTreeSet::new());
        for entry in entries {
            match open_if_binary(entry.path(), diagnostics) {
                Ok(Some(input)) if seen.insert(real_path(entry.path())) => binaries.push(Listed::of(&input)),
                Ok(_) => {}
                // Its target has had its warning.
                Err(_) if entry.path_is_symlink() && real_path(entry.path()).starts_with(real_path(&self.root)) => {}
                Err(error) => diagnostics.warn_of(&error),
            }
        }
        Ok(binaries)
    }
}

/// What becomes of a link to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Links {
    /// It may lead out of the tree, to a file that counts as the tree's.
    Followed,
    Skipped,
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

/// A package that is named for its headers becomes the folder that holds them.
pub fn header_folders(named: &[PathBuf], unpacked: &mut Unpacked, diagnostics: &Diagnostics) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for path in named {
        let root = if is_package(path) { Some(unpacked.add(path, diagnostics)?) } else { None };
        let inside = |root: PathBuf| {
            ["usr/include", "include"].iter().map(|name| root.join(name)).find(|folder| folder.is_dir()).unwrap_or(root)
        };
        folders.push(root.map_or_else(|| path.clone(), inside));
    }
    Ok(folders)
}
