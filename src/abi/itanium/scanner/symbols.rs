//! The vtable and typeinfo symbols of a binary, by the type that they belong to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Group;
use crate::loader::{Address, Image, ImageKind, SymbolId, SymbolKind};
use crate::symbols::itanium::NameKind::{self, ConstructionVtable, Typeinfo, Vtable, Vtt};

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
            if let kind @ (Vtable | Typeinfo | Vtt | ConstructionVtable) = NameKind::of(&symbol.name)
                && kind.type_in(symbol.plain_name()).is_some_and(|mangled| !mangled.is_empty())
                && !symbol.plain_name().contains('.')
                && seen.insert((symbol.plain_name(), address))
            {
                symbols.defined.push(id);
            }
        }
        symbols.are_complete |= image.kind == ImageKind::Object;
        symbols.defined.sort_by_cached_key(|id| (image.symbol(*id).plain_name(), image.symbol(*id).address));
        for &id in &symbols.defined {
            for (place, kind) in [Typeinfo, Vtable].into_iter().enumerate() {
                if let Some(mangled) = kind.type_in(image.symbol(id).plain_name()) {
                    symbols.by_type.entry(mangled.into()).or_default()[place].get_or_insert(id);
                }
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
        let (symbol, _) =
            image.symbol_around(address).filter(|(symbol, _)| NameKind::of(&symbol.name).is_vtable_group())?;
        let id =
            self.starting_with(image, symbol.plain_name()).find(|id| image.symbol(*id).address == symbol.address)?;
        Group::of_symbol(image, id).filter(|group| address < group.end())
    }

    pub fn of_kind<'a>(&'a self, image: &'a Image, kind: NameKind) -> impl Iterator<Item = SymbolId> + 'a {
        kind.prefix().into_iter().flat_map(|prefix| self.starting_with(image, prefix))
    }

    /// The symbols whose names start so.
    pub fn starting_with<'a>(&'a self, image: &'a Image, prefix: &'a str) -> impl Iterator<Item = SymbolId> + 'a {
        let first = self.defined.partition_point(|id| image.symbol(*id).plain_name() < prefix);
        self.defined[first..].iter().copied().take_while(move |id| image.symbol(*id).name.starts_with(prefix))
    }
}
