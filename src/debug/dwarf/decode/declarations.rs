//! Reads what a class declares for its clients.

use super::class::{field, is_virtual, is_vptr, placement};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{
    Bits, DataMember, Declarations, SpecialKind, SpecialMember, SpecialName, StatedBase, StatedField, StatedType,
    Taking, TypeId, VirtualFunction,
};
use crate::debug::dwarf::Die;
use crate::names::without_arguments;
use crate::symbols::itanium::NameKind;

impl Die<'_> {
    pub fn declarations(self) -> Parsed<Declarations> {
        let by_value = u64::from(gimli::DW_CC_pass_by_value.0);
        let mut all = Declarations {
            compiler: self.compiler(),
            bases: Vec::new(),
            members: data_members(self)?,
            held_classes: Vec::new(),
            virtual_functions: Vec::new(),
            special_members: Vec::new(),
            stated_trivial_for_calls: self.number(gimli::DW_AT_calling_convention).map(|stated| stated == by_value),
            stated_to_run_code: None,
        };
        for child in self.children()? {
            if child.tag() == gimli::DW_TAG_subprogram {
                all.virtual_functions.extend(virtual_function(child)?);
                all.special_members.extend(special_member(child, self)?);
                continue;
            }
            if child.tag() == gimli::DW_TAG_inheritance {
                let placement = placement(child)?;
                all.bases.extend(child.type_id()?.map(|class| StatedBase { class, placement }));
            }
            if child.tag() == gimli::DW_TAG_inheritance || is_data_member(child)? {
                all.held_classes.extend(child.held_class()?.map(|class| TypeId::from(class.id)));
            }
        }
        Ok(all)
    }
}

/// Before DWARF 5 a static member has the same tag.
fn is_data_member(child: Die) -> Parsed<bool> {
    Ok(child.tag() == gimli::DW_TAG_member && !child.flag(gimli::DW_AT_declaration) && !is_vptr(child)?)
}

fn data_members(class: Die) -> Parsed<Vec<DataMember>> {
    let (mut members, mut steps) = (Vec::new(), 0);
    // The class and its anonymous unions and structs, each with its first bit and whether it is a private member.
    let mut holders = vec![(class, 0u64, false)];
    while let Some((holder, holder_start, is_holder_private)) = holders.pop() {
        for child in holder.children()? {
            steps += 1;
            if steps > limits::MEMBERS {
                return Err(Damage::past_limit("members", steps, limits::MEMBERS));
            }
            if !is_data_member(child)? {
                continue;
            }
            let stated = field(child)?;
            let is_reference = matches!(stated.ty, StatedType::Scalar { is_reference: true, .. });
            let StatedField { name, start, width, is_atomic, .. } = stated;
            let start = holder_start.saturating_add(start.0);
            let is_private = is_holder_private || child.access_in(holder) == gimli::DW_ACCESS_private;
            match child.bare_type()? {
                Some(inner) if name.is_empty() && inner.is_class() => holders.push((inner, start, is_private)),
                ty => members.push(DataMember {
                    name,
                    ty: ty.map(|ty| ty.id.into()),
                    start: Bits(start),
                    width,
                    is_private,
                    is_public: !is_private && child.access_in(holder) == gimli::DW_ACCESS_public,
                    is_fixed: is_reference || child.ty()?.is_some_and(|ty| ty.tag() == gimli::DW_TAG_const_type),
                    is_atomic,
                    source: child.source(),
                }),
            }
        }
    }
    Ok(members)
}

fn virtual_function(function: Die) -> Parsed<Option<VirtualFunction>> {
    if !is_virtual(function) {
        return Ok(None);
    }
    let name = function.name()?.unwrap_or_default().into_owned();
    // g++ lists covariant thunks as members.
    if name.starts_with('~') || NameKind::of(&name).is_thunk() {
        return Ok(None);
    }
    Ok(Some(VirtualFunction {
        name,
        signature: function.signature()?,
        prototype: function.prototype()?,
        source: function.source(),
    }))
}

fn special_member(function: Die, class: Die) -> Parsed<Option<SpecialMember>> {
    let Some(kind) = special_kind(function, class)? else { return Ok(None) };
    // A constructor template is never the copy or move constructor, and tells nothing of who may make an object.
    let is_template = kind.is_constructor() && function.name()?.is_some_and(|name| name.contains('<'));
    if is_template || function.flag(gimli::DW_AT_artificial) {
        return Ok(None);
    }
    let is_deleted = function.flag(gimli::DW_AT_deleted);
    let is_defaulted = function.number(gimli::DW_AT_defaulted) == Some(gimli::DW_DEFAULTED_in_class.0.into());
    let reference = function.declared_parameters()?.first().map(|first| first.bare_type()).transpose()?.flatten();
    let referred = reference.map(Die::ty).transpose()?.flatten();
    Ok(Some(SpecialMember {
        kind,
        takes_const: referred.is_some_and(|ty| ty.tag() == gimli::DW_TAG_const_type),
        is_private: function.access_in(class) == gimli::DW_ACCESS_private,
        is_deleted,
        is_user_provided: !is_deleted && !is_defaulted,
    }))
}

pub(super) fn special_kind(function: Die, class: Die) -> Parsed<Option<SpecialKind>> {
    let name = function.name()?.unwrap_or_default();
    let Some(name) = SpecialName::of(&name, without_arguments(&class.name()?.unwrap_or_default())) else {
        return Ok(None);
    };
    let parameters = function.declared_parameters()?;
    let taking = parameters.first().map(|first| way_of_taking(*first, class)).transpose()?.flatten();
    Ok(SpecialKind::of(name, parameters.len(), taking))
}

/// `None` unless the parameter is of the class itself.
fn way_of_taking(parameter: Die, class: Die) -> Parsed<Option<Taking>> {
    let Some(outer) = parameter.bare_type()? else { return Ok(None) };
    let (inner, taking) = match outer.tag() {
        gimli::DW_TAG_rvalue_reference_type => (outer.bare_type()?, Taking::ToMove),
        gimli::DW_TAG_reference_type => (outer.bare_type()?, Taking::ToCopy),
        _ => (Some(outer), Taking::ToCopy),
    };
    let Some(inner) = inner.filter(|inner| inner.is_class()) else { return Ok(None) };
    Ok((inner.id == class.id || inner.qualified_name()? == class.qualified_name()?).then_some(taking))
}
