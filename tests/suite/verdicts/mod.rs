//! Proves the verdicts of `diff` by running old clients against new libraries.
//!
//! A case is a generated library, a client that uses all of its interface, and one
//! mutation. If the client goes wrong with the new library, `diff` must fail. If the
//! mutation is harmless by construction, `diff` must pass. Any other case is undecided.
//!
//! | Variable | Sets |
//! |---|---|
//! | `VTINSPECT_VERDICTS` | The number of mutations, shared among the four tests that run clients |
//! | `VTINSPECT_LOWERINGS` | The same, for the three tests that ask clang |
//! | `VTINSPECT_SEED` | The seed |
//! | `VTINSPECT_GXX`, `VTINSPECT_CLANGXX` | The compilers' C++ drivers |
//! | `VTINSPECT_PEER` | The path or name of `abidiff`, to tally it on the same cases |

mod dice;
mod library;
mod lowering;
mod mutation;
mod parts;
mod platform;
mod recipe;
mod running;
mod scalar;
mod score;
mod settings;
mod sources;

use crate::support::Compiler;
use platform::Processor;

#[test]
fn running_gcc_x86_64() {
    running::check(Compiler::Gcc, Processor::X86_64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn running_clang_x86_64() {
    running::check(Compiler::Clang, Processor::X86_64);
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn running_gcc_i386() {
    running::check(Compiler::Gcc, Processor::I386);
}

#[test]
#[cfg_attr(not(all(has_clang, has_multilib)), ignore = "needs clang and g++-multilib")]
fn running_clang_i386() {
    running::check(Compiler::Clang, Processor::I386);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn lowering_aarch64() {
    lowering::check(Processor::Aarch64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn lowering_x86_64() {
    lowering::check(Processor::X86_64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn lowering_i386() {
    lowering::check(Processor::I386);
}
