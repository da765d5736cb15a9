//! The graph of classes with their bases and members, which is all that the two ABIs share.

mod alignment;
mod class;
mod field;
mod object;
mod orders;
mod sharing;

use std::sync::Arc;

pub use alignment::{Alignment, greatest_alignment_for};
pub use class::ClassDef;
pub use object::{Object, Subobject};
pub use orders::{Footprint, LastMember, NoOrder, SmallerOrder, promising_orders};
pub use sharing::newly_shared;

use crate::debug::definitions::{StatedBase, StatedClass, StatedField, StatedType};

// What a file states, with the classes of bases and members put in.
pub type ClassParts = StatedClass<Arc<ClassDef>>;
pub type BaseDef = StatedBase<Arc<ClassDef>>;
pub type Field = StatedField<Arc<ClassDef>>;
pub type FieldType = StatedType<Arc<ClassDef>>;

/// All destructors override each other, so they share one signature.
pub const DESTRUCTOR: &str = "~";
