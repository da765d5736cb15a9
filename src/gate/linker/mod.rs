//! Imitates the dynamic linker: which definition each import gets, and what goes wrong on the way.

pub mod binding;
mod imports;
mod process;
mod processes;
mod versioning;

pub use process::{FileIndex, Loaded, Process, Processes};
pub use processes::link_all;
