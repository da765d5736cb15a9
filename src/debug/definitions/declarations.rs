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
    /// Whether making or destroying an object may run code, where the file says so. A PDB does.
    pub stated_to_run_code: Option<bool>,
}

pub struct DataMember {
    pub name: String,
    pub ty: Option<TypeId>,
    pub start: Bits,
    /// For a bitfield.
    pub width: Option<Bits>,
    pub is_private: bool,
    pub is_public: bool,
    /// It is `const` or a reference.
    pub is_fixed: bool,
    pub is_atomic: bool,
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
    DefaultConstructor,
    /// Any other that neither copies nor moves.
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

/// The names that a special member can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SpecialName {
    Constructor,
    Destructor,
    Assignment,
}

impl SpecialName {
    /// Of a member of the class with this bare identifier.
    pub fn of(member: &str, stem: &str) -> Option<Self> {
        match member {
            "" => None,
            "operator=" => Some(Self::Assignment),
            _ if member.starts_with('~') => Some(Self::Destructor),
            _ => (crate::names::without_arguments(member) == stem).then_some(Self::Constructor),
        }
    }
}

/// How a function takes an object of its own class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Taking {
    /// By value, or by an lvalue reference.
    ToCopy,
    ToMove,
}

impl SpecialKind {
    /// By [class.copy.ctor] and [class.copy.assign]. `first` is `None` unless the first parameter is of the class.
    pub fn of(name: SpecialName, parameters: usize, first: Option<Taking>) -> Option<Self> {
        Some(match (name, first, parameters) {
            (SpecialName::Destructor, ..) => Self::Destructor,
            (SpecialName::Constructor, None, 0) => Self::DefaultConstructor,
            (SpecialName::Constructor, None, _) => Self::Constructor,
            (SpecialName::Constructor, Some(Taking::ToCopy), 1) => Self::Copy,
            (SpecialName::Constructor, Some(Taking::ToMove), 1) => Self::Move,
            (SpecialName::Constructor, Some(Taking::ToCopy), _) => Self::MaybeCopy,
            (SpecialName::Constructor, Some(Taking::ToMove), _) => Self::MaybeMove,
            (SpecialName::Assignment, Some(Taking::ToCopy), _) => Self::CopyAssignment,
            (SpecialName::Assignment, Some(Taking::ToMove), _) => Self::MoveAssignment,
            (SpecialName::Assignment, None, _) => return None,
        })
    }

    pub fn is_constructor(self) -> bool {
        !matches!(self, Self::Destructor | Self::CopyAssignment | Self::MoveAssignment)
    }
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
