//! The library's entry point.

use std::path::Path;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::workers::on_workers;
use crate::classes::{Catalog, Inspector, Shown, Views};
use crate::model::Class;
use crate::program::Options;

/// An executable, shared library, object file or archive. It is read, and never run.
pub struct Binary(Catalog);

impl Binary {
    /// Opens a file, and finds its debug information as gdb would.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Options::default())
    }

    /// Opens a file, with further places to look for its debug information and libraries.
    pub fn open_with(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let (path, options) = (path.as_ref(), Options { full_scan: true, ..options.clone() });
        on_workers(|| Catalog::load(path, &options, &Diagnostics::default()).map(Self))
    }

    /// The one class of a name, which may be unqualified, a typedef or a mangled vtable name.
    pub fn class(&self, name: &str) -> Result<Class> {
        match <[Class; 1]>::try_from(self.classes(name)?) {
            Ok([class]) => Ok(class),
            Err(several) => Err(Error::new(
                ErrorKind::Ambiguous,
                self.0.program.path(),
                format!("{} classes fit that name; ask for them all", several.len()),
            )),
        }
    }

    /// Every class that fits a name, a template's name or a glob. Finding none is an error.
    pub fn classes(&self, pattern: &str) -> Result<Vec<Class>> {
        on_workers(|| {
            let inspector = Inspector::new(&self.0, Views::default());
            self.0.select_with_code(pattern, Shown::Named)?.iter().map(|found| inspector.class(found)).collect()
        })
    }

    /// What could not be read so far. An answer may lack what these entries held.
    pub fn warnings(&self) -> Vec<String> {
        self.0.program.diagnostics().warnings()
    }
}
