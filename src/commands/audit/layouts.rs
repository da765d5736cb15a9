//! Reads the debug information of each audited file, and of the libraries and plugins that it uses.

use std::collections::{BTreeMap, BTreeSet};

use super::interfaces::{Agreement, Client, Provider, Tie, is_libcxx, is_runtime};
use super::plugins::Plugins;
use super::variants;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::base::prose::counted;
use crate::classes::Catalog;
use crate::gate::linker::{Bindings, FileIndex, Processes};
use crate::loader::Input;
use crate::model::{Findings, Gap};
use crate::program::Options;

pub struct Auditor<'a> {
    all: &'a Processes,
    options: &'a Options,
    diagnostics: &'a Diagnostics,
    report: Findings,
    tally: LayoutTally,
    providers: BTreeMap<FileIndex, Option<Provider>>,
}

impl<'a> Auditor<'a> {
    pub fn new(all: &'a Processes, options: &'a Options, diagnostics: &'a Diagnostics) -> Self {
        Self {
            all,
            options,
            diagnostics,
            report: Findings::default(),
            tally: LayoutTally::default(),
            providers: BTreeMap::new(),
        }
    }

    /// Each audited program and library: alone, against what it binds to, and against what it may load.
    pub fn across(&mut self, bindings: &Bindings) -> Result<()> {
        let (all, plugins) = (self.all, Plugins::among(self.all));
        for (index, file) in all.files.iter().enumerate().filter(|(_, file)| file.is_audited) {
            let Some(binary) = self.within(Input::open_single(&file.path))? else { continue };
            let linked = || bindings.get(&index).into_iter().flatten();
            let client = Client::new(file, &binary, linked().any(|(library, _)| is_libcxx(&all.files[*library].path)));
            for (&library, symbols) in linked() {
                self.against(&client, library, symbols, Tie::Linked)?;
            }
            for (plugin, symbols) in plugins.loaded_by(index, &binary) {
                self.against(&client, plugin, &symbols, Tie::Hosted)?;
            }
        }
        Ok(())
    }

    pub fn within(&mut self, input: Result<Input>) -> Result<Option<Catalog>> {
        let Some(binary) = self.load(input)? else { return Ok(None) };
        let file = binary.program.path().display().to_string();
        if binary.program.debug_info().is_some() {
            self.tally.files_with_debug_info += 1;
            self.report.extend(variants::rival_layouts(&binary).in_file(&file));
        } else {
            self.tally.stripped.insert(file);
        }
        Ok(Some(binary))
    }

    pub fn finish(mut self) -> Findings {
        self.tally.add_to(&mut self.report);
        self.report
    }

    /// A damaged file costs a warning. A debug file that does not fit is the user's mistake.
    fn load(&self, input: Result<Input>) -> Result<Option<Catalog>> {
        let loaded = input.and_then(|input| {
            let options = self.options.only_for(&input.path);
            Catalog::alone(input, &options, self.diagnostics)
        });
        match loaded {
            Err(damage) if self.options.debug_files.is_empty() => {
                self.diagnostics.warn_of(&damage);
                Ok(None)
            }
            loaded => loaded.map(Some),
        }
    }

    fn against(&mut self, client: &Client, index: FileIndex, symbols: &BTreeSet<&str>, tie: Tie) -> Result<()> {
        let library = &self.all.files[index];
        if is_runtime(&library.path) {
            return Ok(());
        }
        if !self.providers.contains_key(&index) {
            let wants_rtti = self.all.files.iter().any(|file| is_libcxx(&file.path));
            let binary = self.load(Input::open_single(&library.path))?;
            self.providers.insert(index, binary.map(|binary| Provider::of(binary, wants_rtti)));
        }
        let Some(provider) = &self.providers[&index] else { return Ok(()) };
        if !provider.surface.evidence.dwarf {
            let list = if library.is_audited { &mut self.tally.stripped } else { &mut self.tally.stripped_of_system };
            list.insert(library.linkage.file.clone());
        }
        let Agreement { report, types_compared } = Agreement::between(client, library, provider, symbols, tie);
        self.tally.shared_types += types_compared;
        self.report.extend(report);
        Ok(())
    }
}

/// Which layouts were checked, and which could not be.
#[derive(Default)]
struct LayoutTally {
    files_with_debug_info: usize,
    shared_types: usize,
    stripped: BTreeSet<String>,
    /// The libraries that the user did not name.
    stripped_of_system: BTreeSet<String>,
}

impl LayoutTally {
    fn add_to(&self, report: &mut Findings) {
        report.coverage.checked += self.files_with_debug_info;
        if self.files_with_debug_info > 0 {
            report.checked.push(format!("the definitions in {}", counted(self.files_with_debug_info, "file")));
        }
        if self.shared_types > 0 {
            report.checked.push(counted(self.shared_types, "shared type"));
        }

        let cause = "there is no debug information";
        if !self.stripped.is_empty() {
            let what = format!("the layouts in {}", counted(self.stripped.len(), "file"));
            report.skip(Gap::new(what, cause, "build with -g, or install the debug packages").about(&self.stripped));
        }
        if !self.stripped_of_system.is_empty() {
            let what =
                format!("the layouts in {} that you did not name", counted(self.stripped_of_system.len(), "library"));
            report.skip(
                Gap::new(what, cause, "install the debug packages").about(&self.stripped_of_system).beyond_cure(),
            );
        }
    }
}
