//! What the compiler made of the headers, opened as debug information.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::installed::Installed;
use super::probes;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::debug::definitions::{ClassId, DebugInfo, EntityId};
use crate::debug::dwarf::{Dwarf, Retention};
use crate::loader::{Input, NamedFiles, SearchPaths, map_file};
use crate::model::Source;
use crate::model::surface::Constant;

/// It outlives the files, which are mapped.
pub struct HeaderObject {
    pub debug: Arc<Dwarf>,
    first_unit: Bytes,
}

impl HeaderObject {
    /// `name` stands for the temporary files in messages.
    pub fn open(name: &Path, units: &[PathBuf]) -> Result<Self> {
        let unreadable = || Error::file(name, "the compiler's debug information for the headers cannot be read");
        let diagnostics = Diagnostics::default();
        let (input, mut data) = (Input::objects(name, units)?, None);
        input.load(&NamedFiles::default(), &SearchPaths::default(), &diagnostics, |found| data = Some(found))?;
        let debug = Dwarf::new(data.ok_or_else(unreadable)?, None, Retention::Keep, &diagnostics);
        debug.classes();
        match units.first().filter(|_| !diagnostics.has_warnings()) {
            Some(first) => Ok(Self { debug: Arc::new(debug), first_unit: map_file(first)? }),
            None => Err(unreadable()),
        }
    }

    /// A file for the same machine, in which the classes can be laid out apart from the binary.
    pub fn as_input(&self, name: &Path) -> Result<Input> {
        Input::parse(name, self.first_unit.clone(), &Diagnostics::default())
    }

    /// The classes that the library's own headers define.
    pub fn own_classes(&self, installed: &Installed) -> Vec<ClassId> {
        let mut is_own = own_sources(installed);
        self.debug.classes().into_iter().filter(|class| is_own(self.debug.class_source(*class))).collect()
    }

    /// Their typedefs of functions and of pointers to functions.
    pub fn own_callbacks(&self, installed: &Installed) -> BTreeMap<String, Constant> {
        let own = |(name, value, source): (Arc<str>, String, Option<Source>)| {
            let source = source?;
            let source = Source { file: installed.name_of(Path::new(&source.file))?, ..source };
            Some((name.to_string(), Constant { value, source: Some(source) }))
        };
        self.debug.callback_typedefs().into_iter().filter_map(own).collect()
    }

    /// For each symbol, the variable of its probe in one unit, if that compiled.
    pub fn answers(&self, unit: usize, symbols: usize) -> Vec<Option<EntityId>> {
        let variables: Vec<_> = (0..symbols).map(|symbol| probes::variable(unit, symbol)).collect();
        let defined = self.debug.entities(&variables.iter().map(String::as_str).collect());
        variables.iter().map(|variable| defined.get(variable.as_str()).copied()).collect()
    }
}

/// Tells whether a place in that debug information is in one of the library's own headers.
pub fn own_sources(installed: &Installed) -> impl FnMut(Option<Source>) -> bool {
    let mut known = FxHashMap::default();
    move |source| {
        let is_own = |file: &String| installed.name_of(Path::new(file)).is_some();
        source.is_some_and(|source| *known.entry(source.file).or_insert_with_key(is_own))
    }
}
