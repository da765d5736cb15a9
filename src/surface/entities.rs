//! Finds the definitions of exported functions and variables.

use rustc_hash::FxHashSet;

use super::exports::Exports;
use crate::definitions::EntityId;
use crate::itanium::mangling::symbols::{are_variants, is_declared_in_source, is_mangled};
use crate::limits;
use crate::loader::{Image, Symbol};
use crate::program::Program;

/// The definition of each of the exports, in their order, where there is one.
pub fn of_exports(program: &Program, exports: &Exports) -> Vec<Option<EntityId>> {
    let Some(debug) = program.debug_info() else { return vec![None; exports.symbols.len()] };
    let names: Vec<_> = exports.symbols.iter().map(|(symbol, _)| names_of(&program.own().image, symbol)).collect();
    let definitions = debug.entities(&names.iter().flatten().copied().collect::<FxHashSet<_>>());
    names.iter().map(|names| names.iter().find_map(|name| definitions.get(name).copied())).collect()
}

/// What the debug information may call a symbol, the likeliest first. One variant of a constructor
/// is often an alias of the other, and `.symver` exports a function under another name.
fn names_of<'a>(image: &'a Image, symbol: &'a Symbol) -> Vec<&'a str> {
    let own = &*symbol.name;
    if !is_declared_in_source(own) {
        return Vec::new();
    }
    let may_be_renamed = symbol.version.is_some() || !is_mangled(own);
    let aliases = symbol.address.into_iter().flat_map(|address| image.symbols_at(address));
    let mut names: Vec<_> = aliases.take(limits::EXPORT_ALIASES).map(Symbol::plain_name).collect();
    names.retain(|name| *name != own && (may_be_renamed || are_variants(name, own)));
    names.sort_by_key(|name| !are_variants(name, own));

    // The plain name of a superseded version is that of the current one.
    names.insert(if symbol.is_superseded() { names.len() } else { 0 }, own);
    names
}
