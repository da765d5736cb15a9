//! Finds the definitions of exported functions and variables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::exports::Exports;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{DebugInfo, Entity, EntityId, EntityKind, TypeForm};
use crate::headers::is_from_headers;
use crate::loader::{Image, Platform, Symbol};
use crate::model::surface::Ordinal;
use crate::program::Program;
use crate::symbols::is_declared_in_source;
use crate::symbols::itanium::MangledName;

/// The definition of each of the exports, in their order, where there is one.
pub fn of_exports(program: &Program, exports: &Exports) -> Vec<Option<EntityId>> {
    let Some(debug) = program.debug_info() else { return vec![None; exports.symbols.len()] };
    let names: Vec<_> = exports.symbols.iter().map(|(symbol, _)| names_of(&program.own().image, symbol)).collect();
    let definitions = debug.entities(&names.iter().flatten().copied().collect::<FxHashSet<_>>());
    let entity = |((symbol, _), names): (&(&Symbol, _), &Vec<&str>)| {
        let own = names.iter().filter_map(|name| definitions.get(name).copied()).find(|it| !is_from_headers(*it));
        // Headers declare neither an alias nor an older version.
        own.or_else(|| definitions.get(&*symbol.name).copied().filter(|_| !symbol.is_superseded()))
    };
    exports.symbols.iter().zip(&names).map(entity).collect()
}

/// What the debug information may call a symbol, the likeliest first. One variant of a constructor
/// is often an alias of the other, and `.symver` or `alias` exports a function under another name.
fn names_of<'a>(image: &'a Image, symbol: &'a Symbol) -> Vec<&'a str> {
    let own = &*symbol.name;
    if !is_declared_in_source(own) {
        return Vec::new();
    }
    if Ordinal::is_symbol(own) {
        return names_behind_ordinal(image, symbol).collect();
    }
    // The other names at its address are its resolver's, or those of functions that Microsoft's linker folded with it.
    if symbol.indirect || image.machine.platform == Platform::Msvc {
        return vec![own];
    }
    let facts = MangledName::parse(own);
    let (may_be_renamed, twin) = (symbol.version.is_some() || facts.structor().is_none(), facts.other_variant());
    let is_twin = |name: &str| twin.as_deref() == Some(name);
    let aliases = symbol.address.into_iter().flat_map(|address| image.symbols_at(address));
    let mut names: Vec<_> = aliases.take(limits::EXPORT_ALIASES).map(Symbol::plain_name).collect();
    names.retain(|name| *name != own && (may_be_renamed || is_twin(name)));
    names.sort_by_key(|name| !is_twin(name));

    // The plain name of a superseded version is that of the current one.
    names.insert(if symbol.is_superseded() { names.len() } else { 0 }, own);
    names
}

/// What the PDB or the symbol table calls an export that has only an ordinal.
pub fn names_behind_ordinal<'a>(image: &'a Image, symbol: &Symbol) -> impl Iterator<Item = &'a str> {
    let there = symbol.address.into_iter().flat_map(|address| image.symbols_at(address));
    there.take(limits::EXPORT_ALIASES).map(|other| &*other.name).filter(|name| !Ordinal::is_symbol(name))
}

/// The resolvers of the ifuncs among the exports, by address.
pub fn resolvers(debug: &dyn DebugInfo, exports: &Exports) -> FxHashMap<u64, EntityId> {
    let ifuncs = exports.symbols.iter().filter(|(symbol, _)| symbol.indirect);
    let addresses: FxHashSet<_> = ifuncs.filter_map(|(symbol, _)| Some(symbol.address?.0)).collect();
    if addresses.is_empty() { FxHashMap::default() } else { debug.functions_at(&addresses) }
}

/// The function that a resolver says it returns a pointer to.
pub fn resolved_by(debug: &dyn DebugInfo, resolver: EntityId) -> Parsed<Option<Entity>> {
    let Entity { kind: EntityKind::Function { prototype, .. }, source, .. } = debug.read_entity(resolver)? else {
        return Ok(None);
    };
    let Some(TypeForm::Pointer { to: Some(pointee) }) = prototype.result.map(|ty| debug.form(ty)).transpose()? else {
        return Ok(None);
    };
    let TypeForm::Function(prototype) = debug.form(pointee)? else { return Ok(None) };
    Ok(Some(Entity { kind: EntityKind::Function { prototype, takes_this: false }, class: None, source }))
}
