//! What a symbol's name says, whichever ABI mangled it. Code that knows no ABI asks here.

pub mod itanium;
pub mod msvc;
pub mod query;

use crate::symbols::itanium::{self as mangling, Method};

use crate::symbols::itanium::symbols;
pub use crate::symbols::itanium::symbols::is_structor;
pub use crate::symbols::msvc::in_full;
use crate::symbols::msvc::{self as decorated, DecoratedMethod, TableSymbol, is_decorated};

pub fn is_mangled(symbol: &str) -> bool {
    symbols::is_mangled(symbol) || is_decorated(symbol)
}

/// A table, type information or a thunk.
pub fn is_made_by_compiler(symbol: &str) -> bool {
    symbols::is_made_by_compiler(symbol) || decorated::is_made_by_compiler(symbol)
}

pub fn is_declared_in_source(symbol: &str) -> bool {
    symbols::is_declared_in_source(symbol) && !decorated::is_made_by_compiler(symbol)
}

pub fn is_thunk(symbol: &str) -> bool {
    mangling::is_thunk(symbol) || decorated::is_thunk(symbol)
}

/// The readable form of a symbol, or `None` if it is not a C++ name that we can read.
pub fn demangle(symbol: &str) -> Option<String> {
    mangling::demangle(symbol).or_else(|| decorated::demangle(symbol))
}

/// The readable form of a symbol, or the symbol itself.
pub fn readable(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// The class or namespace of a symbol.
pub fn owner(symbol: &str) -> Option<String> {
    match is_decorated(symbol) {
        true => class_of_table(symbol).or_else(|| Some(DecoratedMethod::parse(symbol)?.class)),
        false => mangling::owner(symbol),
    }
}

/// The mangled class of a table or of type information.
pub fn table_type(symbol: &str) -> Option<&str> {
    mangling::table_type(symbol).or_else(|| Some(TableSymbol::parse(symbol)?.class))
}

/// The class of such a symbol, as `nm` prints it: perhaps with a version or an optimiser's suffix.
pub fn class_of_table(symbol: &str) -> Option<String> {
    let mangled = table_type(symbol)?;
    Some(match is_decorated(symbol) {
        true => decorated::class_name(mangled),
        false => mangling::type_name(mangled.split(['@', '.']).next().unwrap_or(mangled)),
    })
}

/// Texts of which each symbol that names a class with this identifier holds one.
pub fn mentions(stem: &str) -> Vec<String> {
    let decorated = ['@', '$', '0', '1', 'U', 'V', '7'].map(|before| format!("{before}{stem}@"));
    mangling::mentions(stem).into_iter().chain(decorated).collect()
}

/// A typeinfo object, or the name in one.
pub fn is_typeinfo(symbol: &str) -> bool {
    symbol.starts_with("_ZTI") || symbol.starts_with("_ZTS")
}

pub fn is_destructor(symbol: &str) -> bool {
    symbol.starts_with("??1") || Method::parse(symbol).is_some_and(|method| method.destructor.is_some())
}

/// The other symbols of the same constructor or destructor: for a complete object, and for a base.
pub fn variants(symbol: &str) -> Vec<String> {
    let mut twins = Vec::new();
    if is_decorated(symbol) {
        return twins;
    }
    for (own, other) in [("C1", "C2"), ("C2", "C1"), ("D1", "D2"), ("D2", "D1")] {
        twins.extend(symbol.match_indices(own).map(|(at, _)| [&symbol[..at], other, &symbol[at + 2..]].concat()));
    }
    // An identifier may hold those letters too.
    twins.retain(|twin| readable(twin) == readable(symbol));
    twins
}

/// The names in a symbol, without demangling it. A number that is no length may add a false one.
pub fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    let of_microsoft = is_decorated(symbol).then(|| decorated::identifiers(symbol)).into_iter().flatten();
    of_microsoft.chain(std::iter::from_fn(move || {
        loop {
            let start = rest.find(|c: char| c.is_ascii_digit())?;
            let after = rest[start..].trim_start_matches(|c: char| c.is_ascii_digit());
            // The digits of `C1`, `D2` and `S0_` are part of a code.
            let is_code = rest[..start].ends_with(['C', 'D', 'S', 'T']) && after.starts_with(['E', '_', 'I', 'B']);
            let identifier = rest[start..rest.len() - after.len()].parse().ok().and_then(|length| after.get(..length));
            let identifier = identifier.filter(|identifier: &&str| !is_code || identifier.len() > 2);
            rest = &after[identifier.map_or(0, str::len)..];
            if identifier.is_some() {
                return identifier;
            }
        }
    }))
}

/// The two layouts of libstdc++'s `std::string`, by the value of `_GLIBCXX_USE_CXX11_ABI`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StringAbi {
    Old = 0,
    Cxx11 = 1,
}

impl StringAbi {
    /// The ABI that a symbol was built for, if a string is in its signature.
    pub fn of(symbol: &str) -> Self {
        if symbol.contains("St7__cxx11") || symbol.contains("B5cxx11") { Self::Cxx11 } else { Self::Old }
    }

    /// Which string a symbol is a member of.
    pub fn of_member(symbol: &str) -> Option<Self> {
        let class = symbol.strip_prefix("_ZN")?.trim_start_matches('K');
        let classes = [("Ss", Self::Old), ("St7__cxx1112basic_string", Self::Cxx11)];
        classes.into_iter().find(|(start, _)| class.starts_with(start)).map(|(_, abi)| abi)
    }

    pub fn other(self) -> Self {
        if self == Self::Old { Self::Cxx11 } else { Self::Old }
    }

    pub fn flag(self) -> String {
        format!("_GLIBCXX_USE_CXX11_ABI={}", self as u8)
    }

    /// A readable name that is the same under both ABIs.
    pub fn neutral_name(symbol: &str) -> Option<String> {
        let name = mangling::spelled_out(&demangle(symbol)?);
        Some(crate::names::canonical(&name.replace("__cxx11::", "").replace("[abi:cxx11]", "")))
    }
}

/// What all members and instances of one template share: `geo::Box` for `geo::Box<int>::get()`.
pub fn template_of(symbol: &str) -> String {
    let name = readable(symbol);
    let before_arguments = crate::names::without_arguments(&name);
    // A function template's name starts with its result type.
    before_arguments.rsplit(' ').next().unwrap_or(before_arguments).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_names_its_class_despite_a_suffix() {
        for symbol in ["_ZTVN3geo5ShapeE", "_ZTIN3geo5ShapeE@@GEO_1", "_ZTVN3geo5ShapeE.lto_priv.0"] {
            assert_eq!(class_of_table(symbol).as_deref(), Some("geo::Shape"));
        }
        assert_eq!(class_of_table("_ZN3geo4areaEv"), None);
    }

    #[test]
    fn letters_in_an_identifier_are_no_variant() {
        assert_eq!(variants("_ZN2C1C1Ev"), ["_ZN2C1C2Ev"]);
        assert!(variants("_ZN2D11fEv").is_empty());
    }

    #[test]
    fn an_identifier_ends_where_its_length_says() {
        assert_eq!(Vec::from_iter(identifiers("_ZN3geo2v13BoxC1ERKS1_N1a1bE")), ["geo", "v1", "Box", "a", "b"]);
        assert_eq!(identifiers("_Z9f").chain(identifiers("main2ab")).count(), 0);
    }

    #[test]
    fn both_string_abis_have_one_neutral_name() {
        let (old, new) = ("_Z1fSs", "_Z1fNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
        assert_eq!((StringAbi::of(old), StringAbi::of(new)), (StringAbi::Old, StringAbi::Cxx11));
        assert_eq!(StringAbi::neutral_name(old).unwrap(), StringAbi::neutral_name(new).unwrap());
    }
}
