//! A binary with its debug information and its libraries: what classes and surfaces are looked up in.

pub mod files;
mod linkage;
mod module;
mod options;
mod resolver;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use linkage::{offered, read_linkage};
use module::{Given, Module};
pub use options::Options;
use resolver::Resolver;

use crate::definitions::DebugInfo;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, Result};
use crate::itanium::scanner::Directory;
use crate::itanium::vtable::{Lengths, Stripped, Tables, recover};
use crate::loader::debug_files::{self, SearchPaths};
use crate::loader::libraries::needed_libraries;
use crate::loader::{Dynamic, Elf, ImageKind, Input};
use crate::model::Evidence;
use crate::names::printable;

pub struct Program {
    pub resolver: Resolver,
    /// Whether a name is looked for in all the debug information, even where it is found early.
    pub full_scan: bool,
    directory: OnceLock<Directory>,
    lengths: OnceLock<Lengths>,
}

impl Program {
    pub fn load(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        if let Some(folder) = options.sysroot.iter().chain(&options.debug_dirs).find(|folder| !folder.is_dir()) {
            return Err(Error::file(folder, "no such folder; check the path given to --sysroot or --debug-dir"));
        }
        Self::of_input(Input::open(path, diagnostics)?, options, diagnostics)
    }

    pub fn of_input(input: Input, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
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
            lengths: OnceLock::new(),
            full_scan: options.full_scan,
            directory: OnceLock::new(),
        })
    }

    pub fn path(&self) -> &Path {
        self.own().path()
    }

    pub fn own(&self) -> &Module {
        &self.resolver.own
    }

    pub fn debug_info(&self) -> Option<&dyn DebugInfo> {
        self.own().debug_info().map(|debug| &**debug)
    }

    pub fn diagnostics(&self) -> &Diagnostics {
        &self.resolver.diagnostics
    }

    pub fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| {
            let mut directory = Directory::from_symbols(&self.own().image, &self.own().symbols);
            if let Some(scan) = self.own().scan() {
                let Module { image, symbols, .. } = self.own();
                let warn = |cause| self.diagnostics().warn(self.path(), cause);
                let binary = Stripped { image, symbols, classes: &self.resolver, warn: &warn };
                self.lengths.get_or_init(|| recover(&binary, scan, &mut directory));
            }
            directory
        })
    }

    pub fn tables(&self) -> Tables<'_> {
        Tables {
            image: &self.own().image,
            directory: self.directory(),
            classes: &self.resolver,
            lengths: &self.lengths,
        }
    }

    /// What the answers so far rest on.
    pub fn evidence(&self) -> Evidence {
        let (own, text) = (self.own(), |path: &PathBuf| printable(path.as_os_str().as_encoded_bytes()).into_owned());
        Evidence {
            file: text(&own.input.path),
            machine: own.image.machine.name(),
            pointer_size: own.image.machine.word,
            dwarf: own.debug_info().map(|dwarf| dwarf.paths().iter().map(text).collect()).unwrap_or_default(),
            symbols: own.image.has_symtab,
            rtti: !self.directory().typeinfos.is_empty(),
            vtables: own.has_tables(),
            libraries: self.resolver.files_used().iter().map(text).collect(),
        }
    }

    /// Says what the file lacks, and how to get it.
    pub fn hint_at_missing_evidence(&self) {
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
        if own.debug_info().is_none() {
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
        && (is_other_library || file.kind == ImageKind::Object && binary.has_dwarf() || serves_a_library())
}
