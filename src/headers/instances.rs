//! The instances of templates that the interface names, and that no header has made the compiler lay out.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::installed::Installed;
use super::object::HeaderObject;
use super::probes;
use super::vocabulary::Vocabulary;
use crate::base::error::Parsed;
use crate::debug::definitions::{DebugInfo, Entity, EntityKind, TypeForm, TypeId};
use crate::debug::dwarf::DeclaredMember;
use crate::names::is_internal;
use crate::symbols::itanium::MangledName;
use crate::symbols::owner;

/// Those that the library's own classes and the probes of `unit` name, and those whose members it exports.
/// The symbols are sorted.
pub fn missing(
    object: &HeaderObject,
    unit: usize,
    symbols: &[String],
    installed: &Installed,
    vocabulary: &Vocabulary,
) -> BTreeSet<String> {
    let debug = &*object.debug;
    let mut named = Vec::new();
    for class in object.own_classes(installed) {
        let members = debug.declared_members(class).unwrap_or_default();
        // Of a template's instance, clients compile the plain functions themselves.
        let is_instance = debug.class_name(class).is_ok_and(|name| name.contains('<'));
        let is_exported = |member: &DeclaredMember| member.symbol.as_ref().map(|it| symbols.binary_search(it).is_ok());
        let members =
            members.iter().filter(|member| member.is_virtual || !is_instance || is_exported(member) == Some(true));
        named.extend(members.filter_map(|member| debug.read_entity(member.entity).ok()).flat_map(types_of));
        let data = debug.declarations(class).map(|declared| declared.members).unwrap_or_default();
        named.extend(data.into_iter().filter_map(|member| member.ty));
    }
    let answers = object.answers(unit, symbols.len()).into_iter().flatten();
    named.extend(answers.filter_map(|probe| debug.read_pointee(probe).ok()?).flat_map(types_of));

    let mut missing = BTreeSet::new();
    let (mut open, mut seen) =
        (Vec::from_iter(named.into_iter().map(|ty| (ty, InstanceUse::ByValue))), FxHashSet::default());
    while let Some((ty, how)) = open.pop() {
        if seen.insert((ty, how)) {
            missing.extend(step(debug, ty, how, &mut open).ok().flatten());
        }
    }

    let is_of_instance = |symbol: &&String| {
        let name = MangledName::parse(symbol);
        name.has_template_arguments() && !name.is_in_standard_namespace() && probes::is_spelled(&name, vocabulary)
    };
    let owners: BTreeSet<_> = symbols.iter().filter(is_of_instance).filter_map(|symbol| owner(symbol)).collect();
    missing.extend(owners.into_iter().filter(|class| class.ends_with('>') && debug.first_named(class).is_none()));
    missing.retain(|class| !is_internal(class));
    missing
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum InstanceUse {
    ByValue,
    ByPointer,
}

/// Gives the name of an instance that is only declared, or else adds the types that this one is made of.
fn step(
    debug: &dyn DebugInfo,
    ty: TypeId,
    how: InstanceUse,
    open: &mut Vec<(TypeId, InstanceUse)>,
) -> Parsed<Option<String>> {
    match debug.form(ty)? {
        // Nothing is compared of a class of the standard library but its size and how it is passed.
        TypeForm::Class { size: None } if how == InstanceUse::ByValue || !debug.is_in_standard_namespace(ty) => {
            let name = debug.type_name(ty)?;
            return Ok((name.contains('<') && debug.definition_of(ty)?.is_none()).then(|| name.to_string()));
        }
        TypeForm::Pointer { to } => open.extend(to.map(|to| (to, InstanceUse::ByPointer))),
        form => open.extend(form.inner_types().into_iter().map(|inner| (inner, InstanceUse::ByValue))),
    }
    Ok(None)
}

fn types_of(entity: Entity) -> Vec<TypeId> {
    match entity.kind {
        EntityKind::Function { prototype, .. } => TypeForm::Function(prototype).inner_types(),
        EntityKind::Variable { ty, .. } => Vec::from_iter(ty),
        _ => Vec::new(),
    }
}
