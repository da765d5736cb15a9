//! Symbol tables as plain records.

use std::sync::Arc;

use super::image::Address;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::names::printable;
use crate::symbols::itanium::NameKind;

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
    /// A global symbol of unknown size that is not exported.
    pub fn definition(name: Box<str>, kind: SymbolKind, address: Option<Address>) -> Self {
        Self {
            name,
            address,
            size: 0,
            kind,
            defined: true,
            weak: false,
            local: false,
            dynamic: false,
            protected: false,
            indirect: false,
            version: None,
            file: None,
        }
    }

    /// Something in another binary, of which only the name is known.
    pub(super) fn import(name: Box<str>) -> Self {
        Self { defined: false, dynamic: true, ..Self::definition(name, SymbolKind::Other, None) }
    }

    /// Whether it is an older version, which new links do not get.
    pub fn is_superseded(&self) -> bool {
        self.version.as_ref().is_some_and(|version| !version.is_default)
    }

    /// The name without a suffix that the optimiser added, such as `.lto_priv.0`.
    pub fn plain_name(&self) -> &str {
        match memchr::memchr(b'.', self.name.as_bytes()).map(|dot| (&self.name[..dot], &self.name[dot + 1..])) {
            // These are other things, and not the function or typeinfo that they are named after.
            Some((_, suffix)) if suffix.starts_with("rtti_proxy") || suffix.starts_with("cold") => &self.name,
            Some((plain, _)) if NameKind::of(plain).is_mangled() => plain,
            _ => &self.name,
        }
    }
}

/// Bounds the bytes of the names read from one table, in which they can overlap.
pub(super) struct NameBudget(usize);

impl NameBudget {
    pub fn new(table_bytes: usize) -> Self {
        Self(table_bytes.saturating_mul(limits::NAME_OVERLAP).saturating_add(limits::NAME_BYTES))
    }

    pub fn take(&mut self, name: &[u8]) -> Parsed<Box<str>> {
        self.0 = self.0.checked_sub(name.len()).ok_or_else(|| {
            Damage(format!("symbol names are past the limit of {} times the size of their table", limits::NAME_OVERLAP))
        })?;
        Ok(printable(name).into())
    }
}
