//! The steps of each command. They give their results as data, and know no terminal.

pub mod audit;
pub mod check;
pub mod diff;
pub mod gate;
pub mod headers;
pub mod heap;
pub mod inspect;
pub mod repository;
mod side;
pub mod snapshot;
pub mod store;
mod tree_headers;
mod trees;
