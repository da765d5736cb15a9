//! The Itanium C++ ABI, which g++ and clang follow everywhere but on Windows.

pub mod layout;
pub mod scanner;
pub mod vtable;
