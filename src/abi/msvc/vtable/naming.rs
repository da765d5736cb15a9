//! Chooses among symbols: that of a table for a vfptr or a vbptr, and that of a function for a slot.

use std::sync::Arc;

use super::MicrosoftTables;
use crate::base::limits;
use crate::loader::{Address, Image, SymbolId};
use crate::model::Adjustment;
use crate::names;
use crate::symbols::msvc::{self as mangling, DecoratedMethod, TableSymbol};

/// The symbol among a class's that names these bases.
pub fn table_named(image: &Image, symbols: impl Iterator<Item = SymbolId>, bases: &[Arc<str>]) -> Option<SymbolId> {
    let name = |id: &SymbolId| &*image.symbol(*id).name;
    let mut fitting: Vec<_> = symbols
        .filter(|id| TableSymbol::parse(name(id)).is_some_and(|table| names_in_order(table.path, bases)))
        .collect();
    // Instances of one template have one identifier.
    if let (Some(first), [_, _, ..]) = (bases.first(), &fitting[..]) {
        fitting.retain(|id| mangling::table_target(name(id)).is_some_and(|target| target == **first));
    }
    // A longer one names further bases.
    fitting.sort_by_key(|id| name(id).len());
    match fitting[..] {
        [first, second, ..] if name(&first).len() == name(&second).len() => None,
        _ => fitting.first().copied(),
    }
}

/// Whether a path starts with the identifier of the first of these bases, and goes on to those of the others.
fn names_in_order(path: &str, bases: &[Arc<str>]) -> bool {
    let Some((first, others)) = bases.split_first() else { return path == "@" };
    let mut identifiers = mangling::identifiers(path).map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()));
    // A digit stands for a name that came before, as that of the class itself does.
    let is_repeat = path.starts_with(|c: char| c.is_ascii_digit());
    (identifiers.next() == Some(names::stem(first)) || is_repeat)
        && others.iter().all(|base| path.ends_with("0@@") || identifiers.any(|part| part == names::stem(base)))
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
        let (stem, identifier) = (names::stem(wanted.class), names::function_identifier(wanted.signature));
        let class = format!("{}{stem}@", if wanted.class.ends_with('>') { "?$" } else { "" });
        let starts = match wanted.is_destructor {
            true => vec![format!("??_G{class}"), format!("??_E{class}")],
            false if identifier.starts_with("operator") => vec![format!("?{identifier}@{class}"), "??".to_owned()],
            false => vec![format!("?{identifier}@{class}")],
        };
        let named = starts.iter().flat_map(|start| self.directory.names_at(self.image, address, start));
        let likely: Vec<_> = named.filter(|name| name.contains(&class)).take(limits::SLOT_ALIASES).collect();

        let resemblance = |name: &&&str| {
            let method = DecoratedMethod::parse(name)?;
            let this = method.this.unwrap_or_default();
            let is_function = (method.class == wanted.class, method.signature == wanted.signature);
            Some((
                is_function,
                Some(this) == wanted.this,
                mangling::result_class(name).as_deref() == wanted.result_class,
            ))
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
        let fits =
            |path, bases: &[&str]| names_in_order(path, &bases.iter().map(|base| Arc::from(*base)).collect::<Vec<_>>());
        assert!(fits("@", &[]) && fits("A@1@B@1@@", &["n::A", "n::B"]) && fits("?$T@H@@@", &["T<int>"]));
        assert!(!fits("A@@@", &[]) && !fits("B@@A@@@", &["A", "B"]) && !fits("AB@@@", &["A"]));
    }
}
