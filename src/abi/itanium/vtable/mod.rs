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

use std::sync::OnceLock;

pub use computed::computed_vtable;
pub use folded::FoldedNames;
pub use lengths::Lengths;
pub use recover::{Stripped, recover};
pub use split::Split;

use super::scanner::Directory;
use crate::abi::seam::{BasesFrom, ClassSource};
use crate::loader::Image;

/// What a vtable group is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    CompleteObject,
    /// A base with virtual bases uses it while the base is being built (ABI 2.6).
    Construction,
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
