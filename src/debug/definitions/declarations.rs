//! What source code declares for clients: a class's members, functions and variables.

use super::{Bits, Compiler, Prototype, StatedBase, TypeId};
use crate::model::Source;

/// What one class declares.
pub struct Declarations {
    pub compiler: Compiler,
    pub bases: Vec<StatedBase<TypeId>>,
    /// Those of anonymous unions and structs count as its own.
    pub members: Vec<DataMember>,
    /// The classes of its bases and members, alone or in an array.
    pub held_classes: Vec<TypeId>,
    /// Without the destructor.
    pub virtual_functions: Vec<VirtualFunction>,
    /// Those that the source declares. Templates and implicit ones show only where they are used.
    pub special_members: Vec<SpecialMember>,
    /// Whether calls pass it as plain bytes, where the compiler says so. clang does, and g++ does not.
    pub stated_trivial_for_calls: Option<bool>,
}

pub struct DataMember {
    pub name: String,
    pub ty: Option<TypeId>,
    pub start: Bits,
    /// For a bitfield.
    pub width: Option<Bits>,
    pub is_private: bool,
    pub source: Option<Source>,
}

pub struct VirtualFunction {
    pub name: String,
    /// Its name, parameters and qualifiers: `area(int) const`.
    pub signature: String,
    pub prototype: Prototype,
    pub source: Option<Source>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SpecialKind {
    Constructor,
    Copy,
    Move,
    /// `T(const T&, int)` copies if its further parameters have defaults, which no compiler states.
    MaybeCopy,
    MaybeMove,
    Destructor,
    MoveAssignment,
    CopyAssignment,
}

pub struct SpecialMember {
    pub kind: SpecialKind,
    /// `T(T&)` and `T(const T&)` can stand side by side.
    pub takes_const: bool,
    pub is_private: bool,
    pub is_deleted: bool,
    /// Only g++ tells: clang does not mark `= default`.
    pub is_user_provided: bool,
}

/// How a function gets a parameter of class type, as the place of that parameter shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    AsBytes,
    ByHiddenPointer,
}

/// A function or a variable.
pub struct Entity {
    pub kind: EntityKind,
    /// The class that it is a member of.
    pub class: Option<TypeId>,
    pub source: Option<Source>,
}

pub enum EntityKind {
    Function {
        prototype: Prototype,
        takes_this: bool,
    },
    Variable {
        ty: Option<TypeId>,
        is_const: bool,
    },
    /// It is written in this language, and not in C or C++.
    Foreign(&'static str),
    /// Its unit was compiled with `-g1`.
    Untyped,
}
