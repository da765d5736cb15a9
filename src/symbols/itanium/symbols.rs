//! What kind of thing a symbol names.

pub use super::deleting_destructor_of;
use super::{MangledName, NameKind};
pub use crate::symbols::is_structor;

pub fn is_mangled(symbol: &str) -> bool {
    NameKind::of(symbol).is_mangled()
}
pub fn is_made_by_compiler(symbol: &str) -> bool {
    NameKind::of(symbol).is_made_by_compiler()
}
pub fn is_vtable(symbol: &str) -> bool {
    NameKind::of(symbol) == NameKind::Vtable
}
pub fn is_construction_vtable(symbol: &str) -> bool {
    NameKind::of(symbol) == NameKind::ConstructionVtable
}
pub fn is_covariant_thunk(symbol: &str) -> bool {
    NameKind::of(symbol) == NameKind::CovariantThunk
}
pub fn is_member_of(symbol: &str, class: &str) -> bool {
    MangledName::parse(symbol).is_member_of(class)
}
pub fn is_standard(symbol: &str) -> bool {
    MangledName::parse(symbol).is_in_standard_namespace()
}
pub fn is_function_template(symbol: &str) -> bool {
    MangledName::parse(symbol).is_template()
}
