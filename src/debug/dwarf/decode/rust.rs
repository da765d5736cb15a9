//! What is special in rustc's DWARF.
//!
//! An enum with data is a struct with a variant part. It reads here as the union of its variants, and each
//! variant as a struct that starts with the tag: what a C++ mirror of it declares.

use crate::base::error::Parsed;
use crate::debug::definitions::{Compiler, StatedClass, TypeId};
use crate::debug::dwarf::{Die, Dwarf};

/// The name of the member that tells an enum's variants apart, to which rustc gives none.
const TAG: &str = "{tag}";

fn variant_part<'d>(children: &[Die<'d>]) -> Option<Die<'d>> {
    children.iter().copied().find(|child| child.tag() == gimli::DW_TAG_variant_part)
}

/// Each variant of a variant part, with the member that holds its struct.
fn variants_of(part: Die) -> Parsed<Vec<(Die, Die)>> {
    let mut all = Vec::new();
    for variant in part.children()?.into_iter().filter(|child| child.tag() == gimli::DW_TAG_variant) {
        all.extend(variant.children()?.into_iter().map(|member| (variant, member)));
    }
    Ok(all)
}

/// If these are the children of an enum with data: a member for each variant.
pub fn variants<'d>(children: &[Die<'d>]) -> Parsed<Option<Vec<Die<'d>>>> {
    let Some(part) = variant_part(children) else { return Ok(None) };
    Ok(Some(variants_of(part)?.into_iter().map(|(_, member)| member).collect()))
}

/// If a struct is a variant: the member that holds its tag. A variant whose own data rules out the others has none.
pub fn tag_of_variant(class: Die) -> Parsed<Option<Die>> {
    let may_be_rust = class.unit.facts.compiler.is_none_or(|compiler| compiler == Compiler::Rustc);
    let outer = if may_be_rust { class.parent()?.filter(|outer| outer.is_class()) } else { None };
    let Some(part) = outer.map(Die::children).transpose()?.and_then(|children| variant_part(&children)) else {
        return Ok(None);
    };
    for (variant, member) in variants_of(part)? {
        if member.ty()?.is_some_and(|ty| ty.id == class.id) && variant.attribute(gimli::DW_AT_discr_value).is_some() {
            return part.reference(gimli::DW_AT_discr);
        }
    }
    Ok(None)
}

/// Names the tag, and opens the tail of an unsized struct, which rustc states as one element past its end.
pub fn correct_fields(class: &mut StatedClass<TypeId>, dwarf: &Dwarf) -> Parsed<()> {
    for field in &mut class.fields {
        if field.name.is_empty() {
            field.name = TAG.to_owned();
        }
        let held = field.class().map(|ty| dwarf.type_die(*ty)).transpose()?;
        let size = field.size.or(held.and_then(|held| held.number(gimli::DW_AT_byte_size)));
        if !field.is_array() && size.map(|size| field.offset().saturating_add(size)) > class.size {
            (field.count, field.size) = (Some(0), Some(0));
        }
    }
    Ok(())
}
