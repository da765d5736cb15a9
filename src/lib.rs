//! Shows the class layouts and vtables that a C++ compiler built into an ELF file.

mod abi;
mod audit;
#[doc(hidden)]
pub mod cli;
mod compare;
mod diagnostics;
mod dwarf;
mod error;
mod formats;
mod join;
mod limits;
mod loader;
mod model;
mod names;
mod report;
mod scanner;
mod views;

pub use error::{Error, ErrorKind, Result};
pub use join::{Binary, Options};
pub use model::{Base, Class, Entry, EntryKind, Member, Span, Vptr, Vtable};
