//! Splits the groups that the scanner found into tables, and labels each entry.

mod computed;
mod folded;
mod frame;
mod functions;
mod labels;
mod lengths;
mod recover;
mod split;
mod targets;
mod vtt;
mod vtt_search;

use std::sync::{Arc, OnceLock};

pub use computed::computed_vtable;
pub use folded::FoldedNames;
pub use lengths::Lengths;
pub use recover::{Stripped, recover};
pub use split::Split;

use super::scanner::{Directory, TypeinfoRef};
use crate::abi::graph::ClassDef;
use crate::base::error::Parsed;
use crate::loader::Image;
use crate::model::FactSources;

/// What the bases of a class without DWARF are built from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BasesFrom {
    Any,
    /// Enough to split a vtable, and no debug file is opened for it.
    Rtti,
}

/// What a vtable group is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    CompleteObject,
    /// A base with virtual bases uses it while the base is being built (ABI 2.6).
    Construction,
}

/// Gives the classes that a binary's tables point to, which its libraries may define.
pub trait ClassSource: Sync {
    /// The class of a typeinfo that the binary points to.
    fn described(&self, typeinfo: &TypeinfoRef, sources: BasesFrom) -> Parsed<Arc<ClassDef>>;

    /// The class of this name, from the best evidence that there is.
    fn named(&self, name: &str) -> Parsed<Arc<ClassDef>>;

    /// A class of which only the name is known, and perhaps its vtable.
    fn opaque(&self, name: &str, known: FactSources) -> Parsed<Arc<ClassDef>>;
}

/// The vtable groups of one binary, with all that it takes to read them.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub image: &'a Image,
    pub directory: &'a Directory,
    pub classes: &'a dyn ClassSource,
    /// Learnt from all groups, when the first one needs it.
    pub lengths: &'a OnceLock<Lengths>,
    pub folded: &'a FoldedNames,
}
