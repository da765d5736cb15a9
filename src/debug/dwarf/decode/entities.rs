//! Reads the definitions of functions and variables.

use std::borrow::Cow;

use super::types::is_alias;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{Entity, EntityKind, Prototype};
use crate::debug::dwarf::Die;
use crate::debug::dwarf::detail::language_name;
use crate::symbols::is_mangled;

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

    /// The symbol that the entry only declares.
    pub fn declared_symbol(self) -> Parsed<Option<Cow<'d, str>>> {
        if !self.flag(gimli::DW_AT_declaration) || !self.flag(gimli::DW_AT_external) {
            return Ok(None);
        }
        match self.linkage_name()? {
            Some(name) => Ok(Some(name)),
            None if self.parent()?.is_some_and(|parent| parent.is_class()) => Ok(None),
            None => self.name(),
        }
    }

    /// C's `int f();` has no prototype, and g++ declares the target of a call by its name alone if it is built in,
    /// or a method beside a type unit without its parameters.
    pub fn states_types(self) -> Parsed<bool> {
        let has_parameters = self.takes_this()? || !self.declared_parameters()?.is_empty();
        if self.tag() == gimli::DW_TAG_variable || self.flag(gimli::DW_AT_prototyped) || has_parameters {
            return Ok(true);
        }
        let is_method = self.parent()?.is_some_and(|parent| parent.is_class());
        Ok(!is_method && self.linkage_name()?.is_some_and(|name| is_mangled(&name)) && self.ty()?.is_some())
    }

    pub fn entity(self) -> Parsed<Entity> {
        let bare = |kind| Ok(Entity { kind, class: None, source: None });
        if self.unit.facts.is_foreign {
            return bare(EntityKind::Foreign(language_name(self.unit.facts.language)));
        }
        let chain = self.with_origins()?;
        let declared = chain[chain.len() - 1];
        if self.dwarf.is_terse(declared.id.unit) {
            return bare(EntityKind::Untyped);
        }

        // A declaration may say only `auto`, or leave an array's bound open.
        let typed = chain.iter().find(|link| link.attribute(gimli::DW_AT_type).is_some());
        let ty = typed.map(|link| link.type_id()).transpose()?.flatten();
        let kind = match self.tag() {
            gimli::DW_TAG_subprogram => {
                let listed = with_parameters(&chain)?;
                let convention = chain.iter().find_map(|link| link.convention());
                let prototype = Prototype { result: ty, convention, ..listed.prototype()? };
                EntityKind::Function { prototype, takes_this: listed.takes_this()? }
            }
            _ => EntityKind::Variable { ty, is_const: typed.map(|link| link.is_const()).transpose()? == Some(true) },
        };
        let class = declared.parent()?.filter(|parent| parent.is_class());
        Ok(Entity { kind, class: class.map(|class| class.id.into()), source: self.source() })
    }

    fn takes_this(self) -> Parsed<bool> {
        let is_this =
            |child: &Die| child.tag() == gimli::DW_TAG_formal_parameter && child.flag(gimli::DW_AT_artificial);
        Ok(self.children()?.iter().any(is_this))
    }

    /// Whether a variable is `const`, or an array of `const` elements.
    fn is_const(self) -> Parsed<bool> {
        let mut ty = self;
        for _ in 0..limits::TYPE_DEPTH {
            match ty.ty()? {
                Some(inner) if inner.tag() == gimli::DW_TAG_const_type => return Ok(true),
                Some(inner) if is_alias(inner.tag()) || inner.tag() == gimli::DW_TAG_array_type => ty = inner,
                _ => break,
            }
        }
        Ok(false)
    }
}

/// The entry that lists a function's parameters. Beside a type unit, g++ declares a method without them.
fn with_parameters<'d>(chain: &[Die<'d>]) -> Parsed<Die<'d>> {
    for link in chain.iter().rev() {
        if link.takes_this()? || !link.declared_parameters()?.is_empty() {
            return Ok(*link);
        }
    }
    Ok(chain[chain.len() - 1])
}
