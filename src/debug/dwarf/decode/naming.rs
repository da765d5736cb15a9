//! Qualified names, spelled the same for every compiler.

use std::sync::Arc;

use super::coroutine::frame_name;
use super::types::{Speller, Typedefs};
use crate::base::diagnostics::lock;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::dwarf::Die;
use crate::names::{self, ANONYMOUS_NAMESPACE, canonical};
use crate::symbols::itanium;

impl Die<'_> {
    pub fn qualified_name(self) -> Parsed<Arc<str>> {
        Speller::new(Typedefs::Resolved).qualified(self)
    }

    /// Whether it is in a namespace of the C++ implementation. This spells no template's name.
    pub fn is_standard_library(self) -> bool {
        let mut outermost = self;
        for _ in 0..limits::TYPE_DEPTH {
            match outermost.declaration().and_then(Die::parent) {
                Ok(Some(parent)) => outermost = parent,
                _ => break,
            }
        }
        outermost.tag() == gimli::DW_TAG_namespace
            && outermost.name().is_ok_and(|name| name.is_some_and(|name| names::is_standard_namespace(&name)))
    }
}

impl Speller {
    pub fn qualified(&mut self, die: Die) -> Parsed<Arc<str>> {
        if let Some(name) = lock(&die.unit.names).get(&die.id.offset) {
            return self.nested(|_| Ok(name.clone()));
        }
        // A name is the same whoever asks, so typedefs in it are always resolved.
        let outer = std::mem::replace(&mut self.typedefs, Typedefs::Resolved);
        let name = self.nested(|speller| speller.build_name(die));
        self.typedefs = outer;
        let name = Arc::<str>::from(bounded(name?)?);
        lock(&die.unit.names).insert(die.id.offset, name.clone());
        Ok(name)
    }

    fn build_name(&mut self, die: Die) -> Parsed<String> {
        let declared = die.declaration()?;
        let is_function = die.tag() == gimli::DW_TAG_subprogram;
        let name = die.name()?.or(declared.name()?);
        if is_function && let Some(name) = function_scope(die, declared, name.as_deref())? {
            return Ok(name);
        }
        if let Some(frame) = name.as_deref().and_then(frame_name).filter(|_| die.is_class()) {
            return Ok(frame);
        }
        let own = match name {
            // Mangling gives no parameters to a function with C linkage.
            Some(name) if is_function && declared.flag(gimli::DW_AT_external) && declared.parent()?.is_none() => {
                name.into_owned()
            }
            Some(name) if die.unit.is_rust() => name.into_owned(),
            Some(name) if is_function && takes_own_frame(die)? => format!("{name}(...)"),
            _ if is_function => self.signature(declared)?,
            // g++ gives its built-in class behind `va_list` a whole declaration for a name.
            Some(name) if name.starts_with("typedef __va_list_tag ") => "__va_list_tag".to_owned(),
            Some(name) if die.is_class() && !name.contains('<') => name.into_owned() + &self.template_arguments(die)?,
            Some(name) => canonical(&name),
            None if die.tag() == gimli::DW_TAG_namespace => ANONYMOUS_NAMESPACE.to_owned(),
            None => match die.dwarf.alias_of(die) {
                Some(typedef) => return Ok(self.qualified(die.dwarf.die(typedef)?)?.to_string()),
                None => "{unnamed}".to_owned(),
            },
        };
        Ok(match declared.parent()? {
            Some(parent) => [&*self.qualified(parent)?, "::", &own].concat(),
            None => own,
        })
    }

    /// Rebuilds what clang's `-gsimple-template-names` leaves out; empty for a plain class.
    fn template_arguments(&mut self, class: Die) -> Parsed<String> {
        let (mut arguments, mut is_template) = (Vec::new(), false);
        for child in if class.compiler().is_clang() { class.children()? } else { Vec::new() } {
            let is_pack = child.tag() == gimli::DW_TAG_GNU_template_parameter_pack;
            is_template |= is_pack;
            for parameter in if is_pack { child.children()? } else { vec![child] } {
                arguments.extend(self.template_argument(parameter)?);
            }
        }
        Ok(if is_template || !arguments.is_empty() { format!("<{}>", arguments.join(", ")) } else { String::new() })
    }

    fn template_argument(&mut self, parameter: Die) -> Parsed<Option<String>> {
        Ok(match parameter.tag() {
            gimli::DW_TAG_template_type_parameter => Some(self.spell(parameter.ty()?)?.type_name()),
            gimli::DW_TAG_GNU_template_template_param => {
                parameter.text(gimli::DW_AT_GNU_template_name)?.map(|name| canonical(&name))
            }
            gimli::DW_TAG_template_value_parameter => {
                let value = parameter.constant_value();
                let ty = parameter.bare_type()?;
                let ty = self.spell(ty)?.type_name();
                Some(value.map_or("?".to_owned(), |value| canonical(&format!("({ty}){value}"))))
            }
            _ => None,
        })
    }
}

/// g++ defines a coroutine's frame inside a function that it makes, and whose parameter points to that frame.
fn takes_own_frame(function: Die) -> Parsed<bool> {
    if !function.flag(gimli::DW_AT_artificial) {
        return Ok(false);
    }
    Ok(function.children()?.into_iter().any(Die::is_coroutine_frame))
}

/// A function as the scope of a local class, as the demangler spells it there.
fn function_scope(definition: Die, declared: Die, name: Option<&str>) -> Parsed<Option<String>> {
    // A function template's symbol spells its result type too.
    if name.is_some_and(|name| name.ends_with('>') && !name.starts_with("operator")) {
        return Ok(None);
    }
    let symbol = definition.linkage_name()?.or(declared.linkage_name()?);
    Ok(symbol.and_then(|symbol| itanium::demangle(&symbol)).map(|text| itanium::spelled_out(&text)))
}

pub fn bounded(name: String) -> Parsed<String> {
    if name.len() > limits::NAME_BYTES {
        Err(Damage::past_limit("bytes in a name", name.len(), limits::NAME_BYTES))
    } else {
        Ok(name)
    }
}
