//! Finds the vtables and typeinfo objects that a binary has stopped exporting.

use std::collections::BTreeSet;

use crate::abi::seam::CxxAbi;
use crate::classes::Catalog;
use crate::model::surface::{Role, Surface, split_version};
use crate::symbols::itanium::{NameKind, table_type, type_name};

/// The keys of the weak tables that `old` exports for a class that clients see, and that the binary now keeps to
/// itself. One that it lacks altogether does no harm: it makes no such object, and each client has its own copy.
pub fn hidden_tables(catalog: &Catalog, old: &Surface, own: &Surface) -> BTreeSet<String> {
    let gone = old.symbols.iter().filter(|(key, export)| {
        export.role == Role::Incidental && export.class.is_some() && !own.symbols.contains_key(*key)
    });
    let abi = catalog.program.abi();
    gone.map(|(key, _)| key).filter(|key| has_copy(&*abi, split_version(key).0)).cloned().collect()
}

fn has_copy(abi: &dyn CxxAbi, symbol: &str) -> bool {
    let Some(mangled) = table_type(symbol) else { return false };
    match NameKind::of(symbol) {
        NameKind::Vtable => !abi.tables_of_type(mangled).is_empty(),
        NameKind::Typeinfo | NameKind::TypeName => abi.rtti_named(&type_name(mangled)).is_some(),
        _ => false,
    }
}
