//! Reads a PDB, which gives a binary its symbols as well as its types.

use std::sync::Arc;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Damage, Error, Result};
use crate::debug::definitions::DebugInfo;
use crate::debug::pdb::{Pdb, public_symbols};
use crate::loader::{Image, PdbFile};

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
