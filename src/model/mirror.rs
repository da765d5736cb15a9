//! Classes with what another language needs to declare their likes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Class, Enumeration};

/// A scalar that C has too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Primitive {
    Void,
    Bool,
    Char,
    Integer {
        size: u64,
        signed: bool,
    },
    Float,
    Double,
    LongDouble,
    /// A pointer or a reference. What it leads to is `Void` if C has no name for that.
    Pointer(Box<Primitive>),
    PointerToClass(Arc<str>),
    /// With the integer that holds it.
    Enum(Arc<Enumeration>, Box<Primitive>),
    /// Only behind a pointer.
    Function(Box<PrimitivePrototype>),
}

impl Primitive {
    /// Levels of pointers that keep their type. Deeper ones point to `void`.
    pub const POINTER_LEVELS: usize = 4;
    /// A callback with more parameters gets no prototype.
    pub const CALLBACK_PARAMETERS: usize = 64;

    /// An enum as its integer.
    pub fn plain(&self) -> &Self {
        if let Self::Enum(_, integer) = self { integer.plain() } else { self }
    }
}

/// A function that takes and gives only primitives, by the usual convention.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PrimitivePrototype {
    pub result: Primitive,
    /// Without `this`.
    pub parameters: Vec<Primitive>,
}

/// What a member is made of.
#[derive(Debug, Clone)]
pub enum Material {
    Primitive(Primitive),
    /// An index into the list of mirrors, lower than that of the class which holds it.
    Class(usize),
    Bytes,
}

#[derive(Debug, Clone)]
pub struct Storage {
    pub material: Material,
    /// For an array, outermost first.
    pub bounds: Vec<u64>,
}

pub struct Mirror {
    pub class: Arc<Class>,
    /// One for each of the class's `members`.
    pub storage: Vec<Storage>,
    /// By the class of the overrider and the signature.
    pub prototypes: BTreeMap<(String, String), PrimitivePrototype>,
}
