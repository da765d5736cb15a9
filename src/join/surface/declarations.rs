//! Finds the DWARF entries of exported functions and variables, and of enums.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::exports::Exports;
use crate::dwarf::{Die, DieId};
use crate::error::Parsed;
use crate::join::Binary;
use crate::loader::{Image, Symbol};

/// The definition of each of the exports, in their order, where there is one.
pub fn of_exports(binary: &Binary, exports: &Exports) -> Vec<Option<DieId>> {
    let Some(dwarf) = binary.own().dwarf() else { return vec![None; exports.symbols.len()] };
    let names: Vec<_> = exports.symbols.iter().map(|(symbol, _)| names_of(&binary.own().image, symbol)).collect();
    let wanted: FxHashSet<_> = names.iter().flatten().copied().collect();
    let found = dwarf.search(&[gimli::DW_TAG_subprogram, gimli::DW_TAG_variable], |die| {
        let name = if die.flag(gimli::DW_AT_declaration) { None } else { symbol_name(die)? };
        Ok(name.and_then(|name| Some((*wanted.get(&*name)?, die.id))))
    });
    let definitions: FxHashMap<_, _> = found.into_iter().rev().collect();
    names.iter().map(|names| names.iter().find_map(|name| definitions.get(name).copied())).collect()
}

/// What DWARF may call a symbol, the likeliest first. One variant of a constructor is often an alias
/// of the other, and `.symver` exports a function under another name.
fn names_of<'a>(image: &'a Image, symbol: &'a Symbol) -> Vec<&'a str> {
    const MOST_ALIASES: usize = 16;
    // Tables, thunks and guards are the compiler's own.
    if symbol.name.starts_with("_ZT") || symbol.name.starts_with("_ZG") {
        return Vec::new();
    }
    let is_variant = |other: &str| {
        let mut pairs = other.bytes().zip(symbol.name.bytes());
        other.len() == symbol.name.len()
            && pairs.all(|pair| pair.0 == pair.1 || matches!(pair, (b'1', b'2') | (b'2', b'1')))
    };
    let may_be_renamed = symbol.version.is_some() || !symbol.name.starts_with("_Z");
    let aliases = symbol
        .address
        .into_iter()
        .flat_map(|address| image.symbols_at(address))
        .take(MOST_ALIASES)
        .map(Symbol::plain_name);
    let mut names: Vec<_> =
        aliases.filter(|name| **name != *symbol.name && (may_be_renamed || is_variant(name))).collect();
    names.sort_by_key(|name| !is_variant(name));
    let is_superseded = symbol.version.as_ref().is_some_and(|version| !version.is_default);
    names.insert(if is_superseded { names.len() } else { 0 }, &symbol.name);
    names
}

/// An entry and those that it completes, from the most concrete.
pub fn with_origins(die: Die) -> Parsed<Vec<Die>> {
    const MOST: usize = 8;
    let mut chain = vec![die];
    while let Some(last) = chain.last().filter(|_| chain.len() < MOST)
        && let Some(origin) =
            last.reference(gimli::DW_AT_abstract_origin)?.or(last.reference(gimli::DW_AT_specification)?)
    {
        chain.push(origin);
    }
    Ok(chain)
}

fn symbol_name(die: Die<'_>) -> Parsed<Option<std::borrow::Cow<'_, str>>> {
    let chain = with_origins(die)?;
    for link in &chain {
        if let Some(name) = link.linkage_name()? {
            return Ok(Some(name));
        }
    }
    let declared = chain[chain.len() - 1];
    let is_external = chain.iter().any(|link| link.flag(gimli::DW_AT_external));
    if is_external { declared.name() } else { Ok(None) }
}

pub fn enums_named(binary: &Binary, wanted: &BTreeSet<&str>) -> Vec<DieId> {
    let stems: FxHashSet<_> = wanted.iter().map(|name| crate::names::stem(name)).collect();
    let is_wanted = |die: Die| {
        let may_be = die.name()?.is_none_or(|name| stems.contains(&*name));
        Ok((may_be && wanted.contains(&*die.qualified_name()?)).then_some(die.id))
    };
    binary.own().dwarf().map(|dwarf| dwarf.search(&[gimli::DW_TAG_enumeration_type], is_wanted)).unwrap_or_default()
}
