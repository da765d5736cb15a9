//! Reads what is only declared: the member functions and static members of a class, and what a pointer points to.
//! Compiled headers have these, and no definitions.

use super::class::is_virtual;
use crate::base::error::Parsed;
use crate::debug::definitions::{ClassId, Entity, EntityId, EntityKind};
use crate::debug::dwarf::{Die, DieId, Dwarf};
use crate::model::Source;

/// A member that has a symbol.
pub struct DeclaredMember {
    pub name: String,
    /// For a function, with its parameters and qualifiers.
    pub signature: String,
    pub symbol: Option<String>,
    pub is_private: bool,
    pub is_virtual: bool,
    pub entity: EntityId,
    pub source: Option<Source>,
}

impl Dwarf {
    pub fn class_source(&self, class: ClassId) -> Option<Source> {
        self.class_die(class).ok()?.source()
    }

    pub fn declared_members(&self, class: ClassId) -> Parsed<Vec<DeclaredMember>> {
        let class = self.class_die(class)?;
        let has_symbol = |child: &Die| match child.tag() {
            gimli::DW_TAG_subprogram | gimli::DW_TAG_variable => true,
            // Before DWARF 5 a static member has the tag of any other.
            tag => tag == gimli::DW_TAG_member && child.flag(gimli::DW_AT_declaration),
        };
        let member = |child: Die| {
            let name = child.name()?.unwrap_or_default().into_owned();
            Ok(DeclaredMember {
                signature: if child.tag() == gimli::DW_TAG_subprogram { child.signature()? } else { name.clone() },
                name,
                symbol: child.linkage_name()?.map(String::from),
                is_private: child.access_in(class) == gimli::DW_ACCESS_private,
                is_virtual: is_virtual(child),
                entity: EntityId(child.id.packed()),
                source: child.source(),
            })
        };
        class.children()?.into_iter().filter(has_symbol).map(member).collect()
    }

    /// The function or variable that a variable points to. `None` if it is no pointer.
    pub fn read_pointee(&self, variable: EntityId) -> Parsed<Option<Entity>> {
        let ty = self.die(DieId::unpacked(variable.0))?.bare_type()?;
        let Some(pointer) = ty.filter(|ty| ty.tag() == gimli::DW_TAG_pointer_type) else { return Ok(None) };
        let kind = match pointer.bare_type()? {
            Some(function) if function.tag() == gimli::DW_TAG_subroutine_type => {
                EntityKind::Function { prototype: function.prototype()?, takes_this: false }
            }
            // A pointer refers to its pointee as a variable does to its type.
            _ => pointer.entity()?.kind,
        };
        Ok(Some(Entity { kind, class: None, source: None }))
    }
}
