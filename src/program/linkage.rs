//! A binary's dynamic symbols as the plain model.

use std::path::Path;

use crate::base::error::Result;
use crate::loader::{Image, Input, Symbol, SymbolKind};
use crate::model::linkage::{Definition, Import, Linkage};
use crate::model::surface::ExportKind;

/// This opens no debug information.
pub fn read_linkage(path: &Path) -> Result<Linkage> {
    let input = Input::open_single(path)?;
    let image = input.dynamic_image()?;
    let mut linkage = Linkage {
        file: path.display().to_string(),
        soname: input.soname(),
        versions: image.versions.clone(),
        needed_versions: input.needed_versions()?,
        ..Linkage::default()
    };
    for (_, symbol) in image.symbols().filter(|(_, symbol)| symbol.dynamic) {
        let (name, version) = (symbol.name.clone(), symbol.version.as_ref().map(|version| version.name.clone()));
        let copy_size = is_copy(&image, symbol).then_some(symbol.size);
        let kind = kind_of(symbol);
        if symbol.defined && copy_size.is_none() {
            linkage.exports.entry(name).or_default().push(Definition {
                version,
                superseded: symbol.is_superseded(),
                weak: symbol.weak,
                kind,
                is_bound_inside: symbol.protected,
                is_read_only: symbol.kind == SymbolKind::Data
                    && symbol.address.is_some_and(|at| image.is_read_only(at)),
                size: symbol.size,
            });
        } else {
            let is_optional = symbol.weak && copy_size.is_none();
            linkage.imports.push(Import { name, version, is_optional, kind, copy_size });
        }
    }
    Ok(linkage)
}

/// The symbols that other binaries can bind to.
pub fn offered(image: &Image) -> impl Iterator<Item = &Symbol> {
    let names_a_version =
        |symbol: &Symbol| symbol.version.as_ref().is_some_and(|version| *version.name == *symbol.name);
    let symbols = image.symbols().map(|(_, symbol)| symbol);
    symbols
        .filter(move |symbol| symbol.dynamic && symbol.defined && !is_copy(image, symbol) && !names_a_version(symbol))
}

fn kind_of(symbol: &Symbol) -> Option<ExportKind> {
    match symbol.kind {
        SymbolKind::Function => Some(ExportKind::Function),
        SymbolKind::Data => Some(ExportKind::Data),
        SymbolKind::ThreadLocal => Some(ExportKind::ThreadLocal),
        SymbolKind::Other => None,
    }
}

fn is_copy(image: &Image, symbol: &Symbol) -> bool {
    symbol.defined && symbol.size > 0 && symbol.address.is_some_and(|address| image.is_copied_in(address))
}
