//! A binary with its debug information and its libraries: what classes and surfaces are looked up in.

mod linkage;
mod module;
mod options;
mod pdb;
mod read_ahead;
mod resolver;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use linkage::{offered, read_linkage};
use module::Module;
pub use options::Options;
use resolver::Resolver;

use crate::abi::choice::ChosenAbi;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::debug::definitions::DebugInfo;
use crate::headers::ClientView;
use crate::loader::{Input, NamedFiles, Platform};
use crate::model::Evidence;
use crate::names::printable;

pub struct Program {
    pub resolver: Resolver,
    /// What its installed headers give clients, if those are known.
    pub headers: Option<ClientView>,
    /// Whether a name is looked for in all the debug information, even where it is found early.
    pub full_scan: bool,
}

impl Drop for Program {
    fn drop(&mut self) {
        self.keep_indexes();
    }
}

impl Program {
    pub fn load(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        options.check_folders()?;
        Self::of_input(Input::open(path, diagnostics)?, options, diagnostics)
    }

    pub fn of_input(input: Input, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        let (input, paths) = (input.slice(options.arch.as_deref())?, options.search_paths());
        let named = input.sort_named_files(&options.debug_files, &paths)?;
        let open_for_types = |path: &PathBuf| {
            Module::open(
                Input::open(path, diagnostics)?.slice(options.arch.as_deref())?,
                &NamedFiles::default(),
                &paths,
                Some(&[]),
                diagnostics,
            )
        };
        let type_files = named.type_files.iter().map(open_for_types).collect::<Result<_>>()?;
        let own = Module::open(input, &named, &paths, options.few_classes.as_deref(), diagnostics)?;

        Ok(Self {
            resolver: Resolver::new(own, type_files, (!options.ignore_libraries).then_some(paths), diagnostics.clone()),
            headers: None,
            full_scan: options.full_scan,
        })
    }

    /// From now on, the binary's types come from there.
    pub fn replace_types(&mut self, debug: Option<Arc<dyn DebugInfo>>) {
        self.resolver.replace_types(debug);
    }

    /// Keeps the indexes of large files for later runs. Dropping the program does that too.
    pub fn keep_indexes(&self) {
        self.resolver.modules().for_each(Module::keep_index);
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

    /// The binary's classes and tables, as its C++ ABI has them.
    pub fn abi(&self) -> ChosenAbi<'_> {
        self.resolver.abi(self.own())
    }

    /// What the answers so far rest on.
    pub fn evidence(&self) -> Evidence {
        let (own, text) = (self.own(), |path: &PathBuf| printable(path.as_os_str().as_encoded_bytes()).into_owned());
        Evidence {
            file: text(&own.input.path),
            machine: own.image.machine.name(),
            pointer_size: own.image.machine.pointer_size(),
            dwarf: own.debug_info().map(|dwarf| dwarf.paths().iter().map(text).collect()).unwrap_or_default(),
            symbols: own.image.has_symtab,
            rtti: self.abi().has_rtti(),
            vtables: own.has_tables(),
            libraries: self.resolver.files_used().iter().map(text).collect(),
        }
    }

    /// Says what the file lacks, and how to get it.
    pub fn hint_at_missing_evidence(&self) {
        let hints = [self.hint_at_missing_tables(), self.hint_at_missing_debug_info()];
        hints.into_iter().flatten().for_each(|hint| self.diagnostics().hint(hint));
        self.hint_at_unused_headers();
    }

    pub fn hint_at_unused_headers(&self) {
        self.headers.iter().flat_map(ClientView::shortfalls).for_each(|hint| self.diagnostics().hint(hint));
    }

    fn hint_at_missing_tables(&self) -> Option<String> {
        let (own, path) = (self.own(), self.path().display());
        if own.input.is_debug_only() {
            return Some(format!(
                "{path} is a debug file: the bytes of its vtables are in the binary. Inspect that, with --debug-file {path}"
            ));
        }
        let machine = own.input.machine().name();
        let hint = || format!("vtables cannot be read for {machine}; they are computed from the debug information");
        (!own.has_tables()).then(hint)
    }

    /// What to do about a file without debug information.
    pub fn way_to_debug_info(&self) -> String {
        let (is_stripped, platform) = (!self.abi().has_all_symbols(), self.own().image.machine.platform);
        match self.own().input.wanted_debug_file() {
            wanted if platform == Platform::Msvc => match wanted {
                Some(pdb) => format!(
                    "put the whole {pdb} of this build beside it, or use --debug-file, or --debug-dir for a symbol store"
                ),
                None => "compile with /Zi and link with /DEBUG".to_owned(),
            },
            _ if platform == Platform::Apple => {
                "build with -g, and keep the objects or put the dSYM beside it, or name that with --debug-file"
                    .to_owned()
            }
            Some(wanted) if platform == Platform::MinGw => format!("put {wanted} beside it, or use --debug-file"),
            Some(wanted) if is_stripped => format!(
                "install its debug package ({wanted}), use --debug-file or --debuginfod, or build with -g and do not strip"
            ),
            _ => "rebuild with -g".to_owned(),
        }
    }

    fn hint_at_missing_debug_info(&self) -> Option<String> {
        if self.debug_info().is_some() {
            return None;
        }
        let advice = self.way_to_debug_info();
        Some(format!(
            "{} has no debug information, which the names and types of members need: {advice}",
            self.path().display()
        ))
    }
}
