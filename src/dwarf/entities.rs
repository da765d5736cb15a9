//! Reads the definitions of functions and variables.

use std::borrow::Cow;

use super::Die;
use crate::definitions::{Entity, EntityKind, Prototype};
use crate::error::Parsed;
use crate::limits;

impl<'d> Die<'d> {
    /// The entry and those that it completes, from the most concrete to the declaration.
    fn with_origins(self) -> Parsed<Vec<Self>> {
        let (mut chain, mut last) = (vec![self], self);
        while let Some(origin) = last.origin()?.filter(|_| chain.len() < limits::DECLARATION_LINKS) {
            chain.push(origin);
            last = origin;
        }
        Ok(chain)
    }

    /// The symbol that the entry defines, if other units can refer to it.
    pub fn defined_symbol(self) -> Parsed<Option<Cow<'d, str>>> {
        if self.flag(gimli::DW_AT_declaration) {
            return Ok(None);
        }
        let chain = self.with_origins()?;
        for link in &chain {
            if let Some(name) = link.linkage_name()? {
                return Ok(Some(name));
            }
        }
        let is_external = chain.iter().any(|link| link.flag(gimli::DW_AT_external));
        if is_external { chain[chain.len() - 1].name() } else { Ok(None) }
    }

    pub fn entity(self) -> Parsed<Entity> {
        let chain = self.with_origins()?;
        let declared = chain[chain.len() - 1];
        // A declaration may say only `auto`, or leave an array's bound open.
        let typed = chain.iter().find(|link| link.attribute(gimli::DW_AT_type).is_some());
        let ty = typed.map(|link| link.type_id()).transpose()?.flatten();
        let kind = match self.tag() {
            gimli::DW_TAG_subprogram => EntityKind::Function {
                prototype: Prototype { result: ty, ..declared.prototype()? },
                takes_this: declared.takes_this()?,
            },
            _ => EntityKind::Variable(ty),
        };
        let class = declared.parent()?.filter(|parent| parent.is_class());
        Ok(Entity { kind, class: class.map(|class| class.id.into()), source: self.source() })
    }

    fn takes_this(self) -> Parsed<bool> {
        let is_this =
            |child: &Die| child.tag() == gimli::DW_TAG_formal_parameter && child.flag(gimli::DW_AT_artificial);
        Ok(self.children()?.iter().any(is_this))
    }
}
