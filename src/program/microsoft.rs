//! What a binary of Microsoft's ABI has in place of DWARF and Itanium's typeinfo: a PDB, and its own RTTI.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::module::Module;
use crate::abi::graph::ClassParts;
use crate::abi::msvc::layout::Layouts;
use crate::abi::msvc::scanner::TableDirectory;
use crate::abi::msvc::vtable::MicrosoftTables;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Damage, Error, Result};
use crate::debug::definitions::{DebugInfo, Dialect, MicrosoftFacts};
use crate::debug::pdb::{Pdb, public_symbols};
use crate::loader::{Image, PdbFile, Platform};
use crate::model::FactSources;
use crate::symbols::msvc::class_name;

/// What is worked out when it is first needed.
#[derive(Default)]
pub struct MicrosoftCaches {
    directory: OnceLock<TableDirectory>,
    layouts: Layouts,
    /// Positions in the directory.
    by_name: OnceLock<FxHashMap<String, usize>>,
}

/// Adds the symbols of a PDB to the image, and gives its types unless it is stripped.
pub fn read_pdb(file: PdbFile, image: Image, diagnostics: &Diagnostics) -> Result<(Image, Option<Arc<dyn DebugInfo>>)> {
    let path = file.path.clone();
    let damaged = |damage: Damage| {
        Error::file(&path, format!("the PDB is truncated or damaged ({damage}); copy or build it again"))
    };
    // A PDB alone has no image to put them in.
    let has_image = image.data().next().is_some();
    let (symbols, types) =
        rayon::join(|| has_image.then(|| public_symbols(&file, &image)), || Pdb::read(file.clone(), diagnostics));
    let (symbols, types) = (symbols.transpose().map_err(damaged)?, types.map_err(damaged)?);
    if types.is_none() {
        diagnostics.hint(format!("{} is stripped: it has symbols, but no types", path.display()));
    }
    Ok((image.with_symbols(symbols.unwrap_or_default()), types.map(|types| Arc::new(types) as _)))
}

impl Module {
    /// `None` under the Itanium ABI.
    pub fn microsoft(&self) -> Option<MicrosoftTables<'_>> {
        (self.image.machine.platform == Platform::Msvc).then(|| MicrosoftTables {
            image: &self.image,
            directory: self
                .microsoft
                .directory
                .get_or_init(|| TableDirectory::new(&self.image, self.input.function_ranges())),
            layouts: &self.microsoft.layouts,
        })
    }

    /// The decorated name of a class that has tables or RTTI here.
    pub(super) fn decorated_name(&self, name: &str) -> Option<&str> {
        let classes = self.microsoft()?.directory.classes();
        let by_name = self.microsoft.by_name.get_or_init(|| {
            classes.iter().enumerate().map(|(position, (decorated, _))| (class_name(decorated), position)).collect()
        });
        Some(&classes[*by_name.get(name)?].0)
    }

    /// A class that only its tables and its RTTI tell of, so far without its bases.
    pub(super) fn undefined_class(&self, decorated: &str) -> ClassParts {
        let tables = self.microsoft().and_then(|tables| tables.directory.of(decorated));
        let sources = match tables {
            Some(tables) if tables.hierarchy.is_some() => FactSources::RTTI,
            Some(_) => FactSources::ONLY_VTABLE,
            None => FactSources::ONLY_NAME,
        };
        let mut parts = ClassParts::named(class_name(decorated).into(), sources, self.image.machine.word);
        parts.dialect = Dialect::Microsoft;
        parts.has_own_vptr = tables.is_some_and(|tables| tables.starts_with_vfptr());
        parts.microsoft =
            Some(Box::new(MicrosoftFacts { decorated: Some(decorated.into()), ..MicrosoftFacts::default() }));
        parts
    }
}
