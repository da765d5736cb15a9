//! Whether a class's own declarations keep it a POD for the purpose of layout.
//!
//! The ABI takes C++03's meaning: public data, and no constructor, destructor or copy assignment
//! that the user provides. DWARF has no flag for it, and hides some of the signs.

use super::declarations::special_kind;
use crate::base::error::Parsed;
use crate::debug::definitions::SpecialKind::{self, *};
use crate::debug::definitions::{Compiler, Pod};
use crate::debug::dwarf::Die;

pub fn by_declaration(class: Die, children: &[Die]) -> Parsed<Pod> {
    let compiler = class.compiler();
    if compiler.is_c() || compiler == Compiler::Rustc {
        return Ok(Pod::Yes);
    }
    // An initialiser or a constructor template that the unit never uses leaves no entry.
    let mut pod = Pod::Likely;
    for &child in children {
        pod = pod.max(match child.tag() {
            gimli::DW_TAG_member if is_hidden_data(child, class) => Pod::No,
            gimli::DW_TAG_subprogram => match deciding_function(child, class)? {
                Some(kind) => by_function(child, kind, class, compiler),
                None => Pod::Likely,
            },
            _ => Pod::Likely,
        });
        if pod == Pod::No {
            break;
        }
    }
    Ok(pod)
}

/// In C++11's meaning, data may be private if all of it is, and a class may have further constructors.
pub fn by_cxx11_declaration(class: Die, children: &[Die]) -> Parsed<Pod> {
    let is_data = |child: &&Die| child.tag() == gimli::DW_TAG_member && !child.flag(gimli::DW_AT_declaration);
    let mut accesses = children.iter().filter(is_data).map(|member| member.access_in(class));
    let first = accesses.next();
    let mut pod = if accesses.all(|access| Some(access) == first) { Pod::Likely } else { Pod::No };

    for &function in children.iter().filter(|child| child.tag() == gimli::DW_TAG_subprogram) {
        pod = pod.max(match deciding_function(function, class)? {
            // It is none if that leaves it without a trivial default constructor.
            Some(Constructor | MaybeCopy | MaybeMove) => Pod::Unlikely,
            Some(kind) => by_function(function, kind, class, Compiler::Clang),
            None => Pod::Likely,
        });
    }
    Ok(pod)
}

fn is_hidden_data(member: Die, class: Die) -> bool {
    !member.flag(gimli::DW_AT_declaration) && member.access_in(class) != gimli::DW_ACCESS_public
}

/// Of the special members, only a move assignment has no say in C++03's meaning.
fn deciding_function(function: Die, class: Die) -> Parsed<Option<SpecialKind>> {
    Ok(special_kind(function, class)?.filter(|kind| *kind != MoveAssignment))
}

fn by_function(function: Die, kind: SpecialKind, class: Die, compiler: Compiler) -> Pod {
    let no_pod_if = |condition: bool| if condition { Pod::No } else { Pod::Likely };
    let is_defaulted = function.number(gimli::DW_AT_defaulted) == Some(gimli::DW_DEFAULTED_in_class.0.into());
    if is_defaulted || function.flag(gimli::DW_AT_deleted) {
        // g++ asks whether the class is an aggregate, which an explicit constructor ends, and in C++20 any.
        let is_explicit = !compiler.is_clang() && function.flag(gimli::DW_AT_explicit);
        return no_pod_if(kind.is_constructor() && (compiler.counts_declared_constructors() || is_explicit));
    }
    if function.flag(gimli::DW_AT_artificial) {
        // An implicit default constructor has code only to run a member's initialiser.
        return no_pod_if(kind == DefaultConstructor);
    }
    if !compiler.is_clang() || matches!(kind, Constructor | MaybeCopy | MaybeMove) {
        return Pod::No;
    }
    // clang does not mark `= default`, but a class that it passes by value has no copy or destructor of the user's.
    let is_passed_by_value = class.number(gimli::DW_AT_calling_convention) == Some(gimli::DW_CC_pass_by_value.0.into());
    match kind {
        Destructor | Copy | Move if is_passed_by_value => Pod::Likely,
        _ => Pod::Unlikely,
    }
}
