//! What debug information states about types, functions and variables, in no particular format.

mod compiler;
mod debug_info;
mod declarations;
mod dialect;
mod microsoft;
mod parts;
mod resolve;
mod spelling;
mod types;
mod variables;

pub use compiler::Compiler;
pub use debug_info::{ClassId, ClassOutline, DebugInfo, EntityId, TypeId, TypedefScope};
pub use declarations::{
    Arrival, DataMember, Declarations, Entity, EntityKind, SpecialKind, SpecialMember, SpecialName, Taking,
    VirtualFunction,
};
pub use dialect::Dialect;
pub use microsoft::MicrosoftFacts;
pub use parts::{
    Bits, Details, FieldMakeup, Makeup, MethodDetails, Placement, Pod, StatedBase, StatedClass, StatedField,
    StatedType, StaticField, VirtualMethod,
};
pub use resolve::{bounded_size, total_size};
pub use spelling::Spelling;
pub use types::{EnumDefinition, Prototype, TypeForm};
pub use variables::{StatedConstant, StoredVariable, VariablePlace};
