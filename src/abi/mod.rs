//! The C++ ABIs: how each lays out a class, and what its tables hold.

pub mod choice;
pub mod graph;
mod itanium;
mod msvc;
pub mod seam;

#[cfg(test)]
pub use itanium::layout::examples;
