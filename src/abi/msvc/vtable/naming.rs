//! Chooses among symbols: that of a table for a vfptr or a vbptr, and that of a function for a slot.

use std::sync::Arc;

use super::MicrosoftTables;
use crate::base::limits;
use crate::loader::{Address, Image, SymbolId};
use crate::model::Adjustment;
use crate::symbols::msvc::{self, DecoratedMethod, MethodSieve, TableSymbol};

/// The symbol among a class's that names these bases.
pub fn table_named(image: &Image, symbols: impl Iterator<Item = SymbolId>, bases: &[Arc<str>]) -> Option<SymbolId> {
    let name = |id: &SymbolId| &*image.symbol(*id).name;
    let mut fitting: Vec<_> =
        symbols.filter(|id| TableSymbol::parse(name(id)).is_some_and(|table| table.has_path(bases))).collect();
    // Instances of one template have one identifier.
    if let (Some(first), [_, _, ..]) = (bases.first(), &fitting[..]) {
        fitting.retain(|id| msvc::table_target(name(id)).is_some_and(|target| target == **first));
    }
    // A longer one names further bases.
    fitting.sort_by_key(|id| name(id).len());
    match fitting[..] {
        [first, second, ..] if name(&first).len() == name(&second).len() => None,
        _ => fitting.first().copied(),
    }
}

/// What the definitions say a slot holds.
pub struct SlotFunction<'a> {
    pub class: &'a str,
    pub signature: &'a str,
    pub is_destructor: bool,
    pub this: Option<Adjustment>,
    /// That of the function that the slot was made for. Folded thunks of a covariant overrider differ in nothing else.
    pub result_class: Option<&'a str>,
}

impl<'a> MicrosoftTables<'a> {
    /// Of the names at an address, that of the wanted function or of a thunk to it.
    pub(super) fn symbol_for(&self, address: Address, wanted: &SlotFunction) -> Option<String> {
        let sieve = match wanted.is_destructor {
            true => MethodSieve::for_destructor(wanted.class),
            false => MethodSieve::for_function(wanted.class, wanted.signature),
        };
        let named = sieve.starts.iter().flat_map(|start| self.directory.names_at(self.image, address, start));
        let likely: Vec<_> = named.filter(|name| sieve.lets_through(name)).take(limits::SLOT_ALIASES).collect();

        let resemblance = |name: &&&str| {
            let method = DecoratedMethod::parse(name)?;
            let this = method.this.unwrap_or_default();
            let is_function = (method.class == wanted.class, method.signature == wanted.signature);
            Some((is_function, Some(this) == wanted.this, msvc::result_class(name).as_deref() == wanted.result_class))
        };
        let best = if let [only] = &likely[..] { Some(only) } else { likely.iter().rev().max_by_key(resemblance) };
        best.map(|name| name.to_string())
    }

    pub(super) fn is_named(&self, address: Address, name: &str) -> bool {
        self.directory.names_at(self.image, address, name).next() == Some(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_names_its_bases_innermost_first() {
        let fits = |path: &str, bases: &[&str]| {
            let bases: Vec<_> = bases.iter().map(|base| Arc::from(*base)).collect();
            TableSymbol::parse(&format!("??_7D@@6B{path}")).unwrap().has_path(&bases)
        };
        assert!(fits("@", &[]) && fits("A@1@B@1@@", &["n::A", "n::B"]) && fits("?$T@H@@@", &["T<int>"]));
        assert!(!fits("A@@@", &[]) && !fits("B@@A@@@", &["A", "B"]) && !fits("AB@@@", &["A"]));
    }
}
