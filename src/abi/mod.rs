//! The rules of the Itanium C++ ABI, over class definitions from any source. Nothing here reads a file.

mod alignment;
mod class;
mod compiler;
mod extent;
mod object;
mod overriders;
mod parts;
mod placement;
mod prefix;
mod reorder;
mod slots;
mod spelling;

pub use class::ClassDef;
pub use compiler::Compiler;
pub use extent::Pod;
pub use object::{Object, Subobject};
pub use overriders::{Overriders, Resolved};
pub use parts::{
    BaseDef, Bits, ClassParts, Details, Field, FieldType, MethodDetails, Placement, StaticField, VirtualMethod,
};
pub use prefix::{Prefix, PrefixEntry};
pub use reorder::smaller_order;
pub use slots::DESTRUCTOR;
pub use spelling::Spelling;
