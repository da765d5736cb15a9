//! Itanium mangled names: demangling, and the facts that the demangler drops.

mod facts;
mod grammar;
mod kind;
mod mentions;
mod method;
mod readable;
mod support;

pub use facts::{MangledName, NAMELESS, ScopeName, deleting_destructor_of};
pub use kind::{NameKind, may_be_member_or_thunk, table_type};
pub use mentions::{NameList, mentions};
pub use method::Method;
pub use readable::{demangle, readable, spelled_out, type_name};
pub use support::is_runtimes_mark;

/// The class or namespace of a symbol.
pub fn owner(symbol: &str) -> Option<String> {
    table_type(symbol).map(type_name).or_else(|| Some(Method::parse(symbol)?.class))
}

/// The `[abi:cxx11]` that ends a mangled type's name, which [`type_name`] drops.
pub fn abi_tag(mangled: &str) -> Option<String> {
    let symbol = NameKind::Vtable.symbol_for(mangled);
    let tag = MangledName::parse(&symbol).own_scope().filter(|own| own.arguments.is_none())?.last_abi_tag?;
    Some(format!("[abi:{tag}]"))
}

/// The identifier of a mangled type in the ABI's own namespace: `__class_type_info`, for one.
pub fn abi_class(mangled: &str) -> Option<&str> {
    let name = mangled.strip_prefix("N10__cxxabiv1")?.strip_suffix('E')?;
    Some(name.trim_start_matches(|c: char| c.is_ascii_digit()))
}

/// Whether no other unit can name a mangled type.
pub fn is_type_local_to_file(mangled: &str) -> bool {
    MangledName::parse(&NameKind::Vtable.symbol_for(mangled)).is_local_to_file
}

/// The offset in `_ZTC<derived><offset>_<base>`, if the symbol belongs to that derived class.
pub fn construction_offset(symbol: &str, derived: &str) -> Option<u64> {
    NameKind::ConstructionVtable.type_in(symbol)?.strip_prefix(derived)?.split_once('_')?.0.parse().ok()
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
