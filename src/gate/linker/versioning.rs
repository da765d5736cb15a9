//! Which version of a symbol a reference gets, by the rules of `check_match` in glibc's `ld.so`.

/// One definition of a name in a library.
#[derive(Clone, Copy)]
pub struct VersionedDefinition<'a, T> {
    pub definition: T,
    pub version: Option<&'a str>,
    /// Whether it is an older version, which new links do not get: `f@V1` beside `f@@V2`.
    pub is_superseded: bool,
}

/// The definition for a reference that names the version `wanted`, or none. `defined` are the library's versions in order.
pub fn choose<'a, T>(
    offered: impl Iterator<Item = VersionedDefinition<'a, T>> + Clone,
    wanted: Option<&str>,
    defined: &[String],
) -> Option<T> {
    let in_version = |version: Option<&str>| offered.clone().find(|own| own.version == version);
    let chosen = match wanted {
        Some(_) => in_version(wanted).or_else(|| in_version(None)),
        // A client from before the versions gets the first version that the library defines, or else the current one.
        None => in_version(None)
            .or_else(|| in_version(Some(defined.first()?)))
            .or_else(|| offered.clone().find(|own| !own.is_superseded)),
    };
    chosen.map(|own| own.definition)
}

/// What the dynamic linker makes of a version that a file needs from a library. It checks this before it binds any symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VersionCheck {
    Defined,
    /// The library has no versions at all, which only draws a warning.
    Unversioned,
    /// The file does not load.
    Missing,
}

impl VersionCheck {
    pub fn of(needed: &str, defined: &[String]) -> Self {
        match defined {
            [] => Self::Unversioned,
            _ if defined.iter().any(|own| own == needed) => Self::Defined,
            _ => Self::Missing,
        }
    }
}
