//! The ids that the headers' reader gives out have their top bit set, which tells them from the binary's own.

use crate::base::error::Parsed;
use crate::debug::definitions::{
    ClassId, ClassOutline, Declarations, Entity, EntityId, EntityKind, EnumDefinition, Prototype, TypeForm, TypeId,
};

/// No reader gets this far: DWARF has its unit's number in the upper half, and a PDB's indices have 32 bits.
const WIDE_MARK: u64 = 1 << 63;
const CLASS_MARK: u32 = 1 << 31;

/// In an entity of the headers: it is the variable of a probe.
pub const PROBE: u64 = 1 << 62;

pub fn is_from_headers(id: impl Id) -> bool {
    id.unmarked().is_some()
}

/// An answer of the headers' reader.
pub trait Marked {
    /// With each id in it marked.
    fn marked(self) -> Self;
}

pub trait Id: Marked + Copy {
    /// `None` for an id of the binary's own.
    fn unmarked(self) -> Option<Self>;
}

macro_rules! ids {
    ($($id:ident $mark:ident),*) => {$(
        impl Marked for $id {
            fn marked(self) -> Self {
                Self(self.0 | $mark)
            }
        }

        impl Id for $id {
            fn unmarked(self) -> Option<Self> {
                (self.0 & $mark != 0).then_some(Self(self.0 & !$mark))
            }
        }
    )*};
}

ids!(TypeId WIDE_MARK, EntityId WIDE_MARK, ClassId CLASS_MARK);

impl<T: Marked> Marked for Option<T> {
    fn marked(self) -> Self {
        self.map(T::marked)
    }
}

impl<T: Marked> Marked for Parsed<T> {
    fn marked(self) -> Self {
        self.map(T::marked)
    }
}

impl<T: Marked> Marked for Vec<T> {
    fn marked(self) -> Self {
        self.into_iter().map(T::marked).collect()
    }
}

impl Marked for ClassOutline {
    fn marked(self) -> Self {
        Self { ty: self.ty.marked(), ..self }
    }
}

impl Marked for Prototype {
    fn marked(self) -> Self {
        Self { result: self.result.marked(), parameters: self.parameters.marked(), ..self }
    }
}

impl Marked for EnumDefinition {
    fn marked(self) -> Self {
        Self { underlying: self.underlying.marked(), ..self }
    }
}

impl Marked for TypeForm {
    fn marked(mut self) -> Self {
        match &mut self {
            Self::Pointer { to: inner }
            | Self::MemberPointer { to: inner }
            | Self::Array { of: inner, .. }
            | Self::Vector { of: inner, .. } => *inner = inner.marked(),
            Self::Function(prototype) => *prototype = prototype.clone().marked(),
            Self::Bool
            | Self::Integer { .. }
            | Self::Float { .. }
            | Self::Class { .. }
            | Self::Enum
            | Self::Unknown => {}
        }
        self
    }
}

impl Marked for Entity {
    fn marked(mut self) -> Self {
        match &mut self.kind {
            EntityKind::Function { prototype, .. } => *prototype = prototype.clone().marked(),
            EntityKind::Variable { ty, .. } => *ty = ty.marked(),
            EntityKind::Foreign(_) | EntityKind::Untyped => {}
        }
        Self { class: self.class.marked(), ..self }
    }
}

impl Marked for Declarations {
    fn marked(mut self) -> Self {
        self.bases.iter_mut().for_each(|base| base.class = base.class.marked());
        self.members.iter_mut().for_each(|member| member.ty = member.ty.marked());
        for function in &mut self.virtual_functions {
            function.prototype = function.prototype.clone().marked();
        }
        Self { held_classes: self.held_classes.marked(), ..self }
    }
}
