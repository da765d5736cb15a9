//! Proves the verdicts of `diff` by running old clients against new libraries.
//!
//! A case is a generated library, a client that uses all of its interface, and one
//! mutation. If the client goes wrong with the new library, `diff` must fail. If the
//! mutation is harmless by construction, `diff` must pass. Any other case is undecided.
//!
//! | Variable | Sets |
//! |---|---|
//! | `VTINSPECT_VERDICTS` | The number of mutations, shared among the four `running_` tests. Each `emulated_`, `programs_` and `stripped_` test takes a quarter too |
//! | `VTINSPECT_LOWERINGS` | The same, for the three tests that ask clang |
//! | `VTINSPECT_SEED` | The seed |
//! | `VTINSPECT_GXX`, `VTINSPECT_CLANGXX` | The compilers' C++ drivers |
//! | `VTINSPECT_PEER` | The path or name of `abidiff`, to tally it and `abicompat` on the same cases |

mod dice;
mod library;
mod lowering;
mod mutation;
mod parts;
mod platform;
mod programs;
mod recipe;
mod running;
mod scalar;
mod score;
mod settings;
mod sources;
mod windows;

use crate::support::Compiler;
use platform::Target;

#[test]
fn running_gcc_x86_64() {
    running::check(Compiler::Gcc, Target::X86_64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn running_clang_x86_64() {
    running::check(Compiler::Clang, Target::X86_64);
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn running_gcc_i386() {
    running::check(Compiler::Gcc, Target::I386);
}

#[test]
#[cfg_attr(not(all(has_clang, has_multilib)), ignore = "needs clang and g++-multilib")]
fn running_clang_i386() {
    running::check(Compiler::Clang, Target::I386);
}

#[test]
fn stripped_gcc_x86_64() {
    running::check_stripped(Compiler::Gcc, Target::X86_64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn stripped_clang_x86_64() {
    running::check_stripped(Compiler::Clang, Target::X86_64);
}

#[test]
#[cfg_attr(not(has_multilib), ignore = "needs g++-multilib")]
fn stripped_gcc_i386() {
    running::check_stripped(Compiler::Gcc, Target::I386);
}

#[test]
#[cfg_attr(not(all(has_clang, has_multilib)), ignore = "needs clang and g++-multilib")]
fn stripped_clang_i386() {
    running::check_stripped(Compiler::Clang, Target::I386);
}

#[test]
#[cfg_attr(not(all(has_clang, has_qemu)), ignore = "needs clang, qemu-user and g++-12-aarch64-linux-gnu")]
fn emulated_gcc_aarch64() {
    running::check(Compiler::Gcc, Target::Aarch64);
}

#[test]
#[cfg_attr(not(all(has_clang, has_qemu)), ignore = "needs clang, qemu-user and g++-12-aarch64-linux-gnu")]
fn emulated_clang_aarch64() {
    running::check(Compiler::Clang, Target::Aarch64);
}

#[test]
#[cfg_attr(not(all(has_lld_link, has_wine)), ignore = "needs clang, lld-link and wine")]
fn emulated_windows() {
    running::check(Compiler::Clang, Target::WindowsX64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn lowering_aarch64() {
    lowering::check(Target::Aarch64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn lowering_x86_64() {
    lowering::check(Target::X86_64);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn lowering_i386() {
    lowering::check(Target::I386);
}

#[test]
fn programs_gcc() {
    programs::check(Compiler::Gcc);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang")]
fn programs_clang() {
    programs::check(Compiler::Clang);
}
