//! The rules of the Itanium C++ ABI, over class definitions from any source. Nothing here reads a file.

mod alignment;
mod class;
#[cfg(test)]
pub mod examples;
mod extent;
mod field;
mod object;
mod overriders;
mod placement;
mod prefix;
mod reorder;
mod seams;
mod sharing;
mod slots;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use class::ClassDef;
pub use object::{Object, Subobject};
pub use overriders::{Overriders, Resolved, result_adjustment};
pub use prefix::{HEADER_ENTRIES, Position, Prefix, PrefixEntry, prefix_offset};
pub use reorder::{LastMember, NoOrder, SmallerOrder, promising_orders, smaller_order};
pub use sharing::newly_shared;
pub use slots::DESTRUCTOR;

use crate::debug::definitions::{StatedBase, StatedClass, StatedField, StatedType};

// What a file states, with the classes of bases and members laid out by this ABI.
pub type ClassParts = StatedClass<Arc<ClassDef>>;
pub type BaseDef = StatedBase<Arc<ClassDef>>;
pub type Field = StatedField<Arc<ClassDef>>;
pub type FieldType = StatedType<Arc<ClassDef>>;
