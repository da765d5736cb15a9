//! Which definition in a new library an old client's reference binds to, by the rules of glibc's `ld.so`.

use crate::model::surface::{Export, Surface, join_version, split_version};
use crate::symbols::variants;

/// Each version of a name.
pub fn versions<'a>(surface: &'a Surface, name: &str) -> impl Iterator<Item = (&'a String, &'a Export)> + use<'a> {
    let versioned = surface.symbols.range(format!("{name}@")..format!("{name}A"));
    let versioned = versioned.filter(|(key, _)| split_version(key).1.is_some());
    surface.symbols.get_key_value(name).into_iter().chain(versioned)
}

/// The symbol that a reference to `key` gets from a surface, if the client loads at all.
pub fn bind<'a>(surface: &'a Surface, key: &str) -> Option<(&'a String, &'a Export)> {
    if let Some(exact) = surface.symbols.get_key_value(key) {
        return Some(exact);
    }
    match split_version(key) {
        (name, Some(version)) => surface.symbols.get_key_value(name).filter(|_| accepts_version(surface, version)),
        (name, None) => bind_unversioned(surface, name),
    }
}

/// A library that has versions must have each that a client needs. One without any only draws a warning.
fn accepts_version(surface: &Surface, version: &str) -> bool {
    if !surface.is_format_1() {
        return surface.versions.is_empty() || surface.versions.iter().any(|own| own == version);
    }
    let mut used = surface.symbols.keys().filter_map(|key| split_version(key).1).peekable();
    used.peek().is_none() || used.any(|own| own == version)
}

/// A client from before the versions gets the first version that the library defines, or else the current one.
fn bind_unversioned<'a>(surface: &'a Surface, name: &str) -> Option<(&'a String, &'a Export)> {
    let first =
        surface.versions.first().and_then(|first| surface.symbols.get_key_value(&join_version(name, Some(first))));
    let current = || versions(surface, name).find(|(_, export)| !export.superseded);
    let any = || versions(surface, name).next().filter(|_| surface.is_format_1());
    first.or_else(current).or_else(any)
}

/// Whether the binding depends on the order of the versions, which format 1 does not keep.
pub fn is_binding_unknown(surface: &Surface, key: &str) -> bool {
    surface.is_format_1()
        && !surface.symbols.contains_key(key)
        && versions(surface, key).any(|(_, export)| export.superseded)
}

/// Compilers differ in whether they emit the variant of a constructor or destructor that no client
/// can call: the complete one of an abstract class, the base one of a final class.
pub fn has_other_variant(surface: &Surface, key: &str) -> bool {
    let (name, version) = split_version(key);
    variants(name).into_iter().any(|twin| surface.symbols.contains_key(&join_version(&twin, version)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Symbols as `nm` prints them, where `@@` marks the current version.
    fn library(versions: &[&str], symbols: &[&str]) -> Surface {
        let symbol = |text: &&str| {
            (
                text.replace("@@", "@"),
                Export { superseded: text.contains('@') && !text.contains("@@"), ..Export::default() },
            )
        };
        Surface {
            schema_version: Surface::FORMAT,
            versions: versions.iter().map(|version| version.to_string()).collect(),
            symbols: symbols.iter().map(symbol).collect(),
            ..Surface::default()
        }
    }

    fn bound(surface: &Surface, key: &str) -> Option<String> {
        bind(surface, key).map(|(key, _)| key.clone())
    }

    #[test]
    fn an_unversioned_reference_prefers_the_first_version_and_takes_no_other_hidden_one() {
        let surface = library(&["V9", "V10", "V11"], &["f@V9", "f@@V10", "g@V10", "g@@V11", "h@V10"]);
        assert_eq!(["f", "g", "h"].map(|key| bound(&surface, key)), [Some("f@V9".into()), Some("g@V11".into()), None]);
    }

    #[test]
    fn a_versioned_reference_takes_an_unversioned_symbol_if_the_client_loads() {
        assert_eq!(bound(&library(&["V1"], &["f"]), "f@V1"), Some("f".into()));
        assert_eq!(bound(&library(&["V2"], &["f"]), "f@V1"), None);
        assert_eq!(bound(&library(&["V1", "V2"], &["f@@V2"]), "f@V1"), None);
    }
}
