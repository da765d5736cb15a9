//! Finds the vftables, the vbtables and the RTTI of an image.

mod directory;
mod rtti;

pub use directory::{ClassTableSet, TableDirectory, Vftable};
pub use rtti::ClassHierarchy;
