//! Enters a type, and those that it is made of, under its name.

#![allow(non_upper_case_globals, reason = "patterns name DWARF's constants as the standard does")]

use gimli::AttributeValue;
use rustc_hash::FxHashSet;

use super::Walk;
use crate::dwarf::Die;
use crate::error::Parsed;
use crate::join::surface::sight::{Sight, is_private_header, is_source_file};
use crate::join::surface::special::parameters;
use crate::limits;
use crate::model::surface::{EnumShape, Enumerator, Surface, Type};
use crate::names::{self, ANONYMOUS_NAMESPACE};

const UNNAMED: &str = "{unnamed}";

impl Walk<'_> {
    /// The name of a type in the surface. An unnamed one goes by its `user`, the member or variable of that type.
    pub(super) fn key(&mut self, ty: Option<Die>, user: &str, depth: usize) -> Parsed<String> {
        let Some(ty) = ty.map(Die::unqualified).transpose()?.flatten() else {
            self.surface.types.insert("void".to_owned(), Type::Void);
            return Ok("void".to_owned());
        };
        if let Some(key) = self.keys.get(&ty.id) {
            return Ok(key.clone());
        }
        if depth > limits::TYPE_DEPTH {
            return Err("a type is nested past the limit, or refers to itself".into());
        }
        let mut key = ty.resolved_name()?;
        if self.twins.contains(&key)
            && let Some(id) = ty.dwarf().definition_of(ty)?
        {
            key = self.key_of(&self.binary.found(id)?);
        }
        // The user's name has the unnamed classes around it already.
        let key =
            key.replace(&format!("{UNNAMED}::{UNNAMED}"), UNNAMED).replace(UNNAMED, &format!("{{type of {user}}}"));
        self.keys.insert(ty.id, key.clone());
        let is_new = |surface: &Surface| surface.types.get(&key).is_none_or(|known| known.is_opaque());
        match ty.tag() {
            _ if self.reached.contains(&key) || !is_new(&self.surface) => {}
            _ if ty.is_class() => self.enter_class(key.clone(), ty, depth + 1)?,
            gimli::DW_TAG_enumeration_type => self.enter_enum(key.clone(), ty)?,
            _ => {
                let form = self.form(ty, user, depth + 1)?;
                self.surface.types.insert(key.clone(), form);
            }
        }
        Ok(key)
    }

    pub(super) fn parameter_keys(&mut self, function: Die, user: &str, depth: usize) -> Parsed<Vec<String>> {
        parameters(function)?.into_iter().map(|parameter| self.key(parameter.ty()?, user, depth)).collect()
    }

    fn form(&mut self, ty: Die, user: &str, depth: usize) -> Parsed<Type> {
        use gimli::*;
        let size = ty.number(DW_AT_byte_size).unwrap_or(0);
        Ok(match ty.tag() {
            DW_TAG_base_type => match DwAte(ty.number(DW_AT_encoding).unwrap_or(0) as u8) {
                DW_ATE_boolean => Type::Bool,
                DW_ATE_signed | DW_ATE_signed_char => Type::Integer { size, signed: true },
                DW_ATE_unsigned | DW_ATE_unsigned_char | DW_ATE_UTF => Type::Integer { size, signed: false },
                _ => Type::Float { size },
            },
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type | DW_TAG_unspecified_type => {
                Type::Pointer { to: self.key(ty.ty()?, user, depth)? }
            }
            DW_TAG_ptr_to_member_type => Type::MemberPointer { to: self.key(ty.ty()?, user, depth)? },
            DW_TAG_array_type => {
                let count = ty.bounds()?.into_iter().try_fold(1, |all: u64, bound| all.checked_mul(bound?));
                let of = self.key(ty.ty()?, user, depth)?;
                if ty.flag(DW_AT_GNU_vector) { Type::Vector { of, count } } else { Type::Array { of, count } }
            }
            DW_TAG_subroutine_type => Type::Function {
                result: self.key(ty.ty()?, user, depth)?,
                parameters: self.parameter_keys(ty, user, depth)?,
            },
            _ => Type::Undefined,
        })
    }

    fn enter_enum(&mut self, key: String, ty: Die) -> Parsed<()> {
        let (source, size) = (ty.source(), ty.number(gimli::DW_AT_byte_size));
        let in_source_file = source.as_ref().is_some_and(is_source_file);
        let is_foreign = names::is_standard_library(&key) && !self.owns_standard_library;
        let is_private = match self.sight {
            Sight::Headers => in_source_file || key.contains(ANONYMOUS_NAMESPACE),
            Sight::Doubtful | Sight::Everything => false,
        };
        let Some(size) = size.filter(|_| !is_private && !is_foreign && !ty.flag(gimli::DW_AT_declaration)) else {
            let form = if is_private {
                Type::Private
            } else {
                size.map_or(Type::Undefined, |size| Type::Integer { size, signed: true })
            };
            self.surface.types.insert(key, form);
            return Ok(());
        };
        let mut enumerators = Vec::new();
        for child in ty.children()?.into_iter().filter(|child| child.tag() == gimli::DW_TAG_enumerator) {
            let value = match child.attribute(gimli::DW_AT_const_value) {
                Some(AttributeValue::Sdata(value)) => Some(i128::from(value)),
                other => other.and_then(|value| value.udata_value()).map(i128::from),
            };
            let name = child.name()?.unwrap_or_default().into_owned();
            enumerators.extend(value.map(|value| Enumerator { name, value }));
        }
        let maybe_private =
            self.sight != Sight::Everything && (in_source_file || source.as_ref().is_some_and(is_private_header));
        self.reached.insert(key.clone());
        self.surface.enums.insert(key, EnumShape { size, maybe_private, enumerators, source });
        Ok(())
    }

    /// The binary's own classes and enums among a template's arguments, however deep in pointers and in `std::` templates.
    pub(super) fn own_arguments(&mut self, class: Die, depth: usize) -> Parsed<Vec<String>> {
        let (mut own, mut open, mut seen) = (Vec::new(), self.arguments(class)?, FxHashSet::default());
        while let Some(ty) = open.pop() {
            let Some(ty) = ty.unqualified()?.filter(|ty| seen.insert(ty.id)) else { continue };
            let is_named = ty.is_class() || ty.tag() == gimli::DW_TAG_enumeration_type;
            match is_named && (self.owns_standard_library || !ty.is_standard_library()) {
                true => own.push(self.key(Some(ty), "an argument", depth)?),
                false if ty.is_class() => open.extend(self.arguments(ty)?),
                false if is_named => {}
                false => {
                    let users = if ty.tag() == gimli::DW_TAG_subroutine_type { parameters(ty)? } else { Vec::new() };
                    for user in users.into_iter().chain([ty]) {
                        open.extend(user.ty()?);
                    }
                }
            }
        }
        own.sort();
        own.dedup();
        Ok(own)
    }

    /// Whether a private class is among a template's arguments, or among theirs.
    pub(super) fn has_private_argument(&mut self, class: Die) -> Parsed<bool> {
        if let Some(known) = self.over_private.get(&class.id) {
            return Ok(*known);
        }
        let (mut open, mut seen, mut answer) = (self.arguments(class)?, FxHashSet::default(), false);
        while let Some(ty) = open.pop().filter(|_| !answer) {
            if let Some(ty) = ty.unqualified()?.filter(|ty| ty.is_class() && seen.insert(ty.id)) {
                answer = self.is_private(&self.binary.resolver.of_entry(ty)?);
                open.extend(self.arguments(ty)?);
            }
        }
        self.over_private.insert(class.id, answer);
        Ok(answer)
    }

    fn arguments<'d>(&self, class: Die<'d>) -> Parsed<Vec<Die<'d>>> {
        let dwarf = class.dwarf();
        let name = class.qualified_name()?;
        if !name.ends_with('>') {
            return Ok(Vec::new());
        }
        let defined = dwarf.definition_of(class)?.map(|id| dwarf.class_die(id)).transpose()?;
        let mut types = Vec::new();
        for child in defined.unwrap_or(class).children()? {
            let is_pack = child.tag() == gimli::DW_TAG_GNU_template_parameter_pack;
            for parameter in if is_pack { child.children()? } else { vec![child] } {
                if parameter.tag() == gimli::DW_TAG_template_type_parameter {
                    types.extend(parameter.ty()?);
                }
            }
        }
        // A declaration, or in g++ some specialisations, has its arguments only in its name.
        if types.is_empty() {
            let words = name
                .split(['<', '>', ',', '(', ')', '*', '&'])
                .skip(1)
                .map(|word| word.trim().trim_start_matches("const "));
            for id in words.filter(|word| !word.is_empty()).filter_map(|word| dwarf.first_named(word)) {
                types.push(dwarf.class_die(id)?);
            }
        }
        Ok(types)
    }
}
