//! The vtable and typeinfo symbols of a binary, by the type that they belong to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Group;
use crate::loader::{Address, Image, ImageKind, SymbolId, SymbolKind};

#[derive(Default)]
pub struct TypeSymbols {
    /// Each `_ZTV`, `_ZTI`, `_ZTT` and `_ZTC` whose bytes are this binary's own, by name and then address.
    pub(super) defined: Vec<SymbolId>,
    /// The first typeinfo and the first vtable of each mangled type.
    by_type: FxHashMap<Box<str>, [Option<SymbolId>; 2]>,
    /// Whether local data objects have symbols, so that every table has one.
    pub are_complete: bool,
}

impl TypeSymbols {
    pub fn new(image: &Image) -> Self {
        let mut symbols = Self::default();
        let mut seen = FxHashSet::default();
        for (id, symbol) in image.symbols() {
            symbols.are_complete |= symbol.local && symbol.defined && symbol.kind == SymbolKind::Data;
            let Some(address) = symbol.address.filter(|address| symbol.defined && !image.is_copied_in(*address)) else {
                continue;
            };
            if let [b'_', b'Z', b'T', b'V' | b'I' | b'T' | b'C', _, ..] = symbol.name.as_bytes()
                && !symbol.plain_name().contains('.')
                && seen.insert((symbol.plain_name(), address))
            {
                symbols.defined.push(id);
            }
        }
        symbols.are_complete |= image.kind == ImageKind::Object;
        symbols.defined.sort_by_cached_key(|id| (image.symbol(*id).plain_name(), image.symbol(*id).address));
        for &id in &symbols.defined {
            let (prefix, mangled) = image.symbol(id).plain_name().split_at(4);
            if let Some(kind) = ["_ZTI", "_ZTV"].iter().position(|known| *known == prefix) {
                symbols.by_type.entry(mangled.into()).or_default()[kind].get_or_insert(id);
            }
        }
        symbols
    }

    pub fn typeinfo(&self, mangled: &str) -> Option<SymbolId> {
        self.by_type.get(mangled)?[0]
    }

    pub fn has_vtable(&self, mangled: &str) -> bool {
        self.by_type.get(mangled).is_some_and(|[_, vtable]| vtable.is_some())
    }

    /// The vtable or construction vtable that a symbol says an address is in.
    pub fn group_around(&self, image: &Image, address: Address) -> Option<Group> {
        let (symbol, _) = image
            .symbol_around(address)
            .filter(|(symbol, _)| symbol.name.starts_with("_ZTV") || symbol.name.starts_with("_ZTC"))?;
        let id =
            self.starting_with(image, symbol.plain_name()).find(|id| image.symbol(*id).address == symbol.address)?;
        Group::of_symbol(image, id).filter(|group| address < group.end())
    }

    /// The symbols whose names start so.
    pub fn starting_with<'a>(&'a self, image: &'a Image, prefix: &'a str) -> impl Iterator<Item = SymbolId> + 'a {
        let first = self.defined.partition_point(|id| image.symbol(*id).plain_name() < prefix);
        self.defined[first..].iter().copied().take_while(move |id| image.symbol(*id).name.starts_with(prefix))
    }
}
