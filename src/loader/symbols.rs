//! Symbol tables as plain records.

use std::sync::Arc;

use super::image::Address;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub(super) usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    ThreadLocal,
    Other,
}

#[derive(Debug, Clone)]
pub struct Symbol {
    /// Without any `@VERSION`.
    pub name: Box<str>,
    /// An undefined function has one too, if its PLT stub stands for it.
    pub address: Option<Address>,
    pub size: u64,
    pub kind: SymbolKind,
    pub defined: bool,
    pub weak: bool,
    pub local: bool,
    /// Other binaries can bind to it, or it binds to them.
    pub dynamic: bool,
    /// The binary's own code uses this definition, even where a program has a copy.
    pub protected: bool,
    /// Its address is that of a resolver, which chooses the function at load time.
    pub indirect: bool,
    pub version: Option<SymbolVersion>,
    /// The source file, which local symbols are filed under.
    pub file: Option<Arc<str>>,
}

#[derive(Debug, Clone)]
pub struct SymbolVersion {
    pub name: Arc<str>,
    /// `name@@VERSION`, which new links get, as against `name@VERSION`.
    pub is_default: bool,
}

impl Symbol {
    /// Whether it is an older version, which new links do not get.
    pub fn is_superseded(&self) -> bool {
        self.version.as_ref().is_some_and(|version| !version.is_default)
    }

    /// The name without a suffix that the optimiser added, such as `.lto_priv.0`.
    pub fn plain_name(&self) -> &str {
        match self.name.split_once('.') {
            // These are other things, and not the function or typeinfo that they are named after.
            Some((_, suffix)) if suffix.starts_with("rtti_proxy") || suffix.starts_with("cold") => &self.name,
            Some((plain, _)) if plain.starts_with("_Z") => plain,
            _ => &self.name,
        }
    }
}
