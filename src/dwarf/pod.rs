//! Whether a class's own declarations keep it a POD for the purpose of layout.
//!
//! The ABI takes C++03's meaning: public data, and no constructor, destructor or copy assignment
//! that the user provides. DWARF has no flag for it, and hides some of the signs.

use super::Die;
use crate::definitions::Pod;
use crate::error::Parsed;
use crate::names::without_arguments;

pub fn by_declaration(class: Die, children: &[Die]) -> Parsed<Pod> {
    let compiler = class.compiler();
    if compiler.is_c() {
        return Ok(Pod::Yes);
    }
    let own_name = class.name()?.unwrap_or_default();
    let is_passed_by_value = class.number(gimli::DW_AT_calling_convention) == Some(gimli::DW_CC_pass_by_value.0.into());
    // An initialiser or a constructor template that the unit never uses leaves no entry.
    let mut pod = Pod::Likely;
    for &child in children {
        if child.tag() == gimli::DW_TAG_member
            && !child.flag(gimli::DW_AT_declaration)
            && child.access_in(class) != gimli::DW_ACCESS_public
        {
            return Ok(Pod::No);
        }
        if child.tag() != gimli::DW_TAG_subprogram {
            continue;
        }
        let name = child.name()?.unwrap_or_default();
        let is_constructor = !name.is_empty() && without_arguments(&name) == without_arguments(&own_name);
        let is_destructor = name.starts_with('~');
        if !is_constructor && !is_destructor && name != "operator=" {
            continue;
        }
        let is_explicit = |parameter: &Die| {
            parameter.tag() == gimli::DW_TAG_formal_parameter && !parameter.flag(gimli::DW_AT_artificial)
        };
        let parameters: Vec<_> = child.children()?.into_iter().filter(is_explicit).collect();
        let copied = match parameters[..] {
            [only] => way_of_taking(only, class)?,
            _ => None,
        };
        if name == "operator=" && copied.is_none_or(|tag| tag == gimli::DW_TAG_rvalue_reference_type) {
            continue;
        }
        let is_defaulted = child.number(gimli::DW_AT_defaulted) == Some(gimli::DW_DEFAULTED_in_class.0.into());
        if is_defaulted || child.flag(gimli::DW_AT_deleted) {
            if is_constructor
                && (compiler.counts_declared_constructors()
                    || !compiler.is_clang() && child.flag(gimli::DW_AT_explicit))
            {
                return Ok(Pod::No);
            }
        } else if child.flag(gimli::DW_AT_artificial) {
            // An implicit default constructor has code only to run a member's initialiser.
            if is_constructor && parameters.is_empty() {
                return Ok(Pod::No);
            }
        } else if !compiler.is_clang() || is_constructor && !parameters.is_empty() && copied.is_none() {
            return Ok(Pod::No);
        } else if !(is_passed_by_value && (is_destructor || is_constructor && copied.is_some())) {
            // clang does not mark `= default`.
            pod = Pod::Unlikely;
        }
    }
    Ok(pod)
}

/// If a parameter is of the class itself: the tag of the reference that it is taken by, or the class's.
pub fn way_of_taking(parameter: Die, class: Die) -> Parsed<Option<gimli::DwTag>> {
    let Some(outer) = parameter.bare_type()? else { return Ok(None) };
    let is_reference = matches!(outer.tag(), gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type);
    let inner = if is_reference { outer.bare_type()? } else { Some(outer) };
    let Some(inner) = inner.filter(|inner| inner.is_class()) else { return Ok(None) };
    Ok((inner.id == class.id || inner.qualified_name()? == class.qualified_name()?).then_some(outer.tag()))
}
