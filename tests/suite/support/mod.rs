//! Builds inputs with real toolchains and runs vtinspect on them.

pub mod effort;
pub mod json;
pub mod platforms;
mod run;
mod toolchain;
pub mod wine;
mod workdir;

pub use run::{Outcome, program, vtinspect, vtinspect_command};
pub use toolchain::{Compiler, lld_flags, tool};
pub use workdir::Workdir;
