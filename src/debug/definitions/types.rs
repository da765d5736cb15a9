//! Types other than classes, one level at a time.

use std::sync::Arc;

use super::TypeId;
use crate::model::Enumeration;
use crate::model::Source;
use crate::model::mirror::Primitive;
use crate::model::surface::Enumerator;

#[derive(Debug, Clone)]
pub enum TypeForm {
    Bool,
    Integer {
        size: u64,
        signed: bool,
    },
    Float {
        size: u64,
        /// Whether it has the 80 bits of x87.
        extended: bool,
        complex: bool,
    },
    /// A pointer or a reference.
    Pointer {
        to: Option<TypeId>,
    },
    MemberPointer {
        to: Option<TypeId>,
    },
    /// The count is that of all dimensions together, and the rows are the bounds after the first.
    Array {
        of: Option<TypeId>,
        count: Option<u64>,
        rows: Vec<u64>,
    },
    Vector {
        of: Option<TypeId>,
        count: Option<u64>,
    },
    Function(Prototype),
    /// The size is `None` in a declaration.
    Class {
        size: Option<u64>,
    },
    Enum,
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Prototype {
    pub result: Option<TypeId>,
    /// Without `this`.
    pub parameters: Vec<Option<TypeId>>,
    /// Where the compiler states one other than the usual.
    pub convention: Option<String>,
}

pub struct EnumDefinition {
    pub size: Option<u64>,
    /// The integer type that holds it, where the file tells.
    pub underlying: Option<TypeId>,
    /// It is an `enum class`.
    pub is_scoped: bool,
    /// `None` where it is only declared, as in `enum class Mode : int;`.
    pub enumerators: Option<Vec<Enumerator>>,
    pub source: Option<Source>,
}

impl TypeForm {
    pub fn class_size(&self) -> Option<u64> {
        if let Self::Class { size } = self { *size } else { None }
    }

    /// The types that it is made of, unless it is a class.
    pub fn inner_types(&self) -> Vec<TypeId> {
        match self {
            Self::Pointer { to } | Self::MemberPointer { to } => Vec::from_iter(*to),
            Self::Array { of, .. } | Self::Vector { of, .. } => Vec::from_iter(*of),
            Self::Function(Prototype { result, parameters, .. }) => {
                parameters.iter().chain([result]).flatten().copied().collect()
            }
            _ => Vec::new(),
        }
    }
}

impl EnumDefinition {
    pub fn named(self, name: &str, underlying: Option<String>) -> Enumeration {
        let Self { is_scoped: scoped, size, source, enumerators, .. } = self;
        Enumeration { name: name.to_owned(), scoped, size, underlying, source, enumerators }
    }

    /// One that is only declared is no more than the integer that holds it.
    pub fn into_primitive(self, name: &str, integer: Primitive) -> Primitive {
        match self.enumerators {
            Some(_) => Primitive::Enum(Arc::new(self.named(name, None)), Box::new(integer)),
            None => integer,
        }
    }
}
