//! Microsoft's C++ ABI. It has no specification: these are the rules that clang follows to match Microsoft's compiler.

pub mod binary;
mod calls;
pub mod layout;
mod placed;
mod scanner;
mod vtable;
