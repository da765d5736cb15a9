//! Which definition in a new library an old client's reference binds to.

use super::versioning::{VersionCheck, VersionedDefinition, choose};
use crate::model::surface::{Export, Surface, SurfaceFact, join_version, split_version};
use crate::symbols::variants;

/// Each version of a name.
pub fn versions<'a>(
    surface: &'a Surface,
    name: &str,
) -> impl Iterator<Item = (&'a String, &'a Export)> + Clone + use<'a> {
    let versioned = surface.symbols.range(format!("{name}@")..format!("{name}A"));
    let versioned = versioned.filter(|(key, _)| split_version(key).1.is_some());
    surface.symbols.get_key_value(name).into_iter().chain(versioned)
}

/// The symbol that a reference to `key` gets from a surface, if the client loads at all.
pub fn bind<'a>(surface: &'a Surface, key: &str) -> Option<(&'a String, &'a Export)> {
    // Nearly every symbol stays as it was.
    if let Some(exact) = surface.symbols.get_key_value(key) {
        return Some(exact);
    }
    let (name, wanted) = split_version(key);
    if wanted.is_some_and(|version| !accepts_version(surface, version)) {
        return None;
    }
    let offered = versions(surface, name).map(|(key, export)| VersionedDefinition {
        definition: (key, export),
        version: split_version(key).1,
        is_superseded: export.superseded,
    });
    let any =
        || versions(surface, name).next().filter(|_| wanted.is_none() && !surface.knows(SurfaceFact::VersionList));
    choose(offered, wanted, &surface.versions).or_else(any)
}

fn accepts_version(surface: &Surface, version: &str) -> bool {
    if surface.knows(SurfaceFact::VersionList) {
        return VersionCheck::of(version, &surface.versions) != VersionCheck::Missing;
    }
    let mut used = surface.symbols.keys().filter_map(|key| split_version(key).1).peekable();
    used.peek().is_none() || used.any(|own| own == version)
}

/// Whether the binding depends on an order of the versions that is not known.
pub fn is_binding_unknown(surface: &Surface, key: &str) -> bool {
    !surface.knows(SurfaceFact::VersionList)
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
