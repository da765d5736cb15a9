//! The C++ ABIs: how each lays out a class, and what its tables hold.

pub mod graph;
pub mod itanium;
pub mod msvc;
