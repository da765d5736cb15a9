//! Enters how Windows and macOS find the exports: by ordinals, and in other libraries.

use rustc_hash::FxHashMap;

use crate::gate::surface::entities::names_behind_ordinal;
use crate::loader::Image;
use crate::model::surface::{Export, LoadFacts, Ordinal, Role, Surface};
use crate::program::offered;

/// Call when the binary's own exports are entered.
pub fn enter_load_facts(surface: &mut Surface, image: &Image) {
    surface.loading = LoadFacts { ordinals: named_ordinals(image), ..image.loading.clone() };
    for symbol in &image.reexported {
        let role = if symbol.weak { Role::Incidental } else { Role::Required };
        surface.symbols.entry(symbol.name.to_string()).or_insert(Export { role, forwarded: true, ..Export::default() });
    }
}

/// An export that has only an ordinal gets its names from the PDB or the symbol table.
fn named_ordinals(image: &Image) -> Vec<Ordinal> {
    let nameless = offered(image).filter(|symbol| Ordinal::is_symbol(&symbol.name));
    let nameless: FxHashMap<_, _> = nameless.map(|symbol| (&*symbol.name, symbol)).collect();
    let mut ordinals = image.loading.ordinals.clone();
    for ordinal in &mut ordinals {
        if let Some(symbol) = nameless.get(&*Ordinal::symbol(ordinal.number)) {
            ordinal.names = names_behind_ordinal(image, symbol).map(str::to_owned).collect();
        }
    }
    ordinals
}
