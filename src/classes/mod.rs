//! Finds a program's classes, and describes each as the plain model.

mod address;
mod advice;
mod catalog;
mod code;
mod describe;
mod enums;
mod filter;
mod gaps;
mod inspector;
mod mirror;
mod namesakes;
mod occupancy;
mod packing;
mod pool;
mod select;
mod spellings;
mod statics;
pub mod views;
mod with_headers;

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use address::TablesByAddress;
pub use catalog::{Candidate, Found, Origin, Shown};
use code::{ControlBlocks, MethodIndex, NamelessTables};
pub use filter::Filter;
pub use inspector::{Expand, Inspector, Views};
use pool::NamePool;
use statics::Statics;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::debug::definitions::TypeId;
use crate::loader::Input;
use crate::program::{Options, Program};

/// The classes of one program.
pub struct Catalog {
    pub program: Program,
    statics: Statics,
    methods: MethodIndex,
    nameless: NamelessTables,
    control_blocks: ControlBlocks,
    /// For globs: the names of classes for each [`Shown`], and those of enums.
    class_names: [NamePool<Candidate>; 3],
    enum_names: NamePool<(Arc<str>, TypeId)>,
    tables_by_address: OnceLock<TablesByAddress>,
    /// How many names were not found. Looking for similar ones costs a pass over all classes.
    misses: AtomicUsize,
}

impl Catalog {
    pub fn load(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        Self::new(Program::load(path, options, diagnostics)?).with_headers(options.headers.as_ref())
    }

    /// Opens a binary for its own ABI, which no library that happens to be installed may change.
    pub fn load_alone(path: &Path, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        options.check_folders()?;
        Self::alone(Input::open(path, diagnostics)?, options, diagnostics)
    }

    pub fn alone(input: Input, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        let options = Options { full_scan: true, ignore_libraries: true, ..options.clone() };
        Self::new(Program::of_input(input, &options, diagnostics)?).with_headers(options.headers.as_ref())
    }

    pub fn new(program: Program) -> Self {
        Self {
            program,
            statics: Statics::default(),
            methods: MethodIndex::default(),
            nameless: NamelessTables::default(),
            control_blocks: ControlBlocks::default(),
            class_names: Default::default(),
            enum_names: NamePool::default(),
            tables_by_address: OnceLock::new(),
            misses: AtomicUsize::new(0),
        }
    }
}
