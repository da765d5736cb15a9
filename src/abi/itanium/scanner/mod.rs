//! Finds and decodes vtables, VTTs and typeinfo objects, by their symbols or by scanning.

mod bounds;
mod directory;
mod group;
mod nameless;
mod relative;
mod scan;
mod symbols;
mod typeinfo;

pub use directory::{Directory, Table};
pub use group::{Group, Words};
pub use scan::{Anchored, Scan};
pub use symbols::TypeSymbols;
pub use typeinfo::{Typeinfo, TypeinfoRef};
