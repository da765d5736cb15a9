//! Itanium mangled names: demangling, and the facts that the demangler drops.

mod grammar;
mod mentions;
mod method;
mod modules;
mod readable;
pub mod symbols;

pub use mentions::{NameList, enclosing_types, mentions};
pub use method::Method;
pub use readable::{demangle, readable, spelled_out, type_name};

/// The mangled class of a vtable, VTT, typeinfo or type name.
pub fn table_type(symbol: &str) -> Option<&str> {
    ["_ZTV", "_ZTT", "_ZTI", "_ZTS"].iter().find_map(|prefix| symbol.strip_prefix(prefix))
}

/// The class or namespace of a symbol.
pub fn owner(symbol: &str) -> Option<String> {
    table_type(symbol).map(type_name).or_else(|| Some(Method::parse(symbol)?.class))
}

pub fn is_thunk(symbol: &str) -> bool {
    ["_ZTh", "_ZTv", "_ZTc"].iter().any(|prefix| symbol.starts_with(prefix))
}

/// The `[abi:cxx11]` that ends a mangled type's name, which [`type_name`] drops.
pub fn abi_tag(mangled: &str) -> Option<String> {
    let name = demangle(&format!("_ZTV{mangled}")).filter(|name| name.ends_with(']'))?;
    Some(name[name.rfind("[abi:")?..].to_owned())
}

/// The offset in `_ZTC<derived><offset>_<base>`, if the symbol belongs to that derived class.
pub fn construction_offset(symbol: &str, derived: &str) -> Option<u64> {
    symbol.strip_prefix("_ZTC")?.strip_prefix(derived)?.split_once('_')?.0.parse().ok()
}

/// The base in `_ZTC<derived><offset>_<base>`.
pub fn base_under_construction(symbol: &str) -> Option<String> {
    Some(spelled_out(demangle(symbol)?.strip_prefix("construction vtable for ")?.split_once("-in-")?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_construction_vtable_names_its_base_and_offset() {
        assert_eq!(construction_offset("_ZTC1D16_1B", "1D"), Some(16));
        assert_eq!(construction_offset("_ZTC1D16_1B", "1E"), None);
        assert_eq!(base_under_construction("_ZTC1D16_1B").as_deref(), Some("B"));
    }
}
