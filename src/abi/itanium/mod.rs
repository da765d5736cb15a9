//! The Itanium C++ ABI, which g++ and clang follow everywhere but on Windows.

pub mod binary;
pub mod layout;
mod scanner;
mod vtable;
