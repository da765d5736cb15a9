//! Shows the class layouts and vtables that a C++ compiler built into a binary: ELF, PE with its PDB, or Mach-O.
//!
//! [`Binary::open`] reads a file, and never runs it. [`Binary::class`] gives a [`Class`]: the complete
//! object, with every base, member and vptr at its offset. What the file does not tell is `None`.
//!
//! A Rust test can hold a C++ type to the layout that its bindings assume:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let program = folder.path().join("diamond");
//! # let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/diamond.cpp");
//! # assert!(std::process::Command::new("g++").args(["-g", source, "-o"]).arg(&program).status()?.success());
//! let binary = vtinspect::Binary::open(&program)?;
//! let class = binary.class("Vertex3d")?;
//!
//! assert_eq!(class.size, Some(40));
//! assert_eq!(class.member("mumble").and_then(|member| member.offset), Some(28));
//! assert_eq!(class.base("Point2d").and_then(|base| base.offset), Some(32));
//! assert_eq!(class.padding_bytes(), Some(0));
//! assert!(binary.warnings().is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`diff`], [`check`] and [`audit`] do what the commands of those names do, and give their findings as data.

mod abi;
mod base;
mod binary;
mod checks;
mod classes;
#[doc(hidden)]
pub mod cli;
mod code;
mod commands;
mod debug;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gate;
mod headers;
mod heap;
mod loader;
mod model;
mod names;
mod program;
mod report;
mod symbols;

pub use base::error::{Error, ErrorKind, Result};
pub use binary::Binary;
pub use checks::{CheckOptions, CheckReport, ReportedFinding, audit, check, diff};
pub use model::{Base, Class, Entry, EntryKind, Member, RunOutcome, Severity, Span, Vptr, Vtable};
pub use program::Options;
