//! Shows the class layouts and vtables that a C++ compiler built into an ELF file.

mod abi;
mod diagnostics;
mod dwarf;
mod error;
mod limits;
mod loader;
mod model;
mod names;
mod report;

pub use error::{Error, ErrorKind, Result};
pub use model::{Base, Class, Entry, EntryKind, Member, Span, Vptr, Vtable};
