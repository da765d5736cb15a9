//! Imitates the dynamic linker: which definition each import gets, and what goes wrong on the way.

pub mod binding;
mod imports;
mod misfits;
mod process;
mod processes;
pub mod typeinfo;
mod unloaded;
pub mod uses;
mod versioning;

pub use process::{FileIndex, Loaded, Process, Processes};
pub use processes::{Bindings, link_all};
