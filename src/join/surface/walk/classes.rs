//! Enters the classes that the walk reaches.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Pending, Walk};
use crate::abi::ClassDef;
use crate::dwarf::{ClassId, Die};
use crate::error::Parsed;
use crate::join::Found;
use crate::join::surface::shape::shape;
use crate::join::surface::sight::{Sight, is_private_header, is_source_file};
use crate::join::surface::special::SpecialMembers;
use crate::limits;
use crate::model::surface::{ClassShape, MemberShape, Surface, Type};
use crate::model::{Class, Knowledge};
use crate::names::{self, ANONYMOUS_NAMESPACE};

impl Walk<'_> {
    pub(super) fn enter_class(&mut self, key: String, die: Die, depth: usize) -> Parsed<()> {
        let definition = die.dwarf().definition_of(die)?;
        let form = match definition {
            _ if self.is_foreign(&key) => {
                let size = definition
                    .map(|id| die.dwarf().class_die(id))
                    .transpose()?
                    .and_then(|die| die.number(gimli::DW_AT_byte_size));
                let trivial_for_calls = definition.map(|id| self.is_trivial_for_calls(id, 0)).transpose()?.flatten();
                Type::Standard { size, trivial_for_calls, arguments: self.own_arguments(die, depth)? }
            }
            None => Type::Undefined,
            Some(id) => {
                let found = self.binary.found(id)?;
                if self.sight != Sight::Headers || !self.is_private(&found.class) {
                    self.reach(key, found);
                    return Ok(());
                }
                Type::Private
            }
        };
        self.surface.types.insert(key, form);
        Ok(())
    }

    /// Whether a type is the C++ implementation's, and this binary is not.
    fn is_foreign(&self, name: &str) -> bool {
        !self.owns_standard_library && names::is_standard_library(name) || name.contains("__va_list")
    }

    pub(super) fn reach(&mut self, key: String, found: Found) {
        if self.reached.insert(key.clone()) {
            let is_doubted = self.is_private(&found.class)
                || found.class.source().is_some_and(is_private_header)
                || self.is_defined_apart(&found);
            self.pending.push(Pending { key, found, maybe_private: is_doubted && self.sight != Sight::Everything });
        }
    }

    /// A source file defines it, or it is a template that holds such a class in place.
    pub(super) fn is_private(&mut self, class: &Arc<ClassDef>) -> bool {
        let identity = Arc::as_ptr(class) as usize;
        if let Some(known) = self.private.get(&identity) {
            return *known;
        }
        let mut parts =
            class.bases.iter().map(|base| &base.class).chain(class.fields.iter().filter_map(|field| field.class()));
        let is_private = class.name.starts_with(ANONYMOUS_NAMESPACE)
            || class.source().is_some_and(is_source_file)
            || class.name.contains('<') && parts.any(|part| self.is_private(part));
        self.private.insert(identity, is_private);
        is_private
    }

    /// A nested class that another file defines than the class around it is a pimpl, as a rule.
    fn is_defined_apart(&self, found: &Found) -> bool {
        let outer = || {
            let outer = self.dwarf()?.class_die(found.definition?).ok()?.declaration().ok()?.parent().ok()??;
            outer.source().filter(|_| outer.is_class() && !found.class.name.contains('<'))
        };
        outer().zip(found.class.source()).is_some_and(|(outer, own)| outer.file != own.file)
    }

    /// Describes the classes reached so far, which may reach more.
    pub(super) fn describe_pending(&mut self) {
        let (binary, pending) = (self.binary, std::mem::take(&mut self.pending));
        let classes: Vec<_> = pending.par_iter().map(|pending| binary.describe_or_warn(&pending.found)).collect();
        for (Pending { key, found, maybe_private }, class) in pending.into_iter().zip(classes) {
            let Some(class) = class else { continue };
            let mut shape = ClassShape { maybe_private, ..shape(&class, &found.class) };
            let completed = match found.definition {
                Some(id) => self.complete(&mut shape, &key, &class, id),
                None => Ok(()),
            };
            self.or_warn(&format!("class {key}"), completed);
            found.class.bases.iter().for_each(|base| self.reach_undefined(&base.class));
            let slots = class
                .any_vtable()
                .into_iter()
                .flat_map(|vtable| &vtable.entries)
                .filter_map(|entry| entry.slot.as_ref());
            self.overriders.push((key.clone(), slots.map(|slot| slot.overrider.clone()).collect()));
            self.surface.classes.insert(key, shape);
        }
    }

    /// A base that only RTTI describes.
    fn reach_undefined(&mut self, class: &Arc<ClassDef>) {
        if class.knowledge == Knowledge::Rtti && !self.is_foreign(&class.name) {
            let tables = self.binary.tables_with_stem(names::stem(&class.name));
            let is_named = |id| self.binary.directory().table(id).group.symbol.is_some();
            let table = tables.iter().find(|(name, id)| **name == *class.name && is_named(*id)).map(|(_, id)| *id);
            self.reach(class.name.to_string(), Found { class: class.clone(), table, definition: None });
        }
    }

    /// Adds what takes the class's entries, and enters the types that they name.
    fn complete(&mut self, shape: &mut ClassShape, key: &str, class: &Class, id: ClassId) -> Parsed<()> {
        let Some(dwarf) = self.dwarf() else { return Ok(()) };
        let die = dwarf.class_die(id)?;
        let special = SpecialMembers::of(die)?;
        (shape.special_members, shape.made_by) = (special.count(), special.makers());
        shape.trivial_for_calls = self.is_trivial_for_calls(id, 0)?;
        if !self.owns_standard_library {
            shape.arguments = self.own_arguments(die, 0)?;
        }
        let mut types = FxHashMap::default();
        // The members of an anonymous union or struct are the class's own.
        let (mut open, mut steps) = (vec![(die, false)], 0);
        while let Some((holder, in_private)) = open.pop() {
            for child in holder.children()? {
                let name = child.name()?.unwrap_or_default();
                match child.tag() {
                    gimli::DW_TAG_inheritance => _ = self.key(child.ty()?, "a base", 0)?,
                    gimli::DW_TAG_member
                        if child.flag(gimli::DW_AT_declaration)
                            || child.flag(gimli::DW_AT_artificial) && name.starts_with("_vptr") => {}
                    gimli::DW_TAG_member => {
                        let private = in_private || child.access_in(holder) == gimli::DW_ACCESS_private;
                        match child.ty()?.map(Die::unqualified).transpose()?.flatten() {
                            Some(inner) if name.is_empty() && inner.is_class() => open.push((inner, private)),
                            ty => {
                                _ = types.insert(
                                    name.to_string(),
                                    (self.key(ty, &format!("{}::{name}", user_scope(key)), 0)?, private),
                                )
                            }
                        }
                    }
                    gimli::DW_TAG_subprogram
                        if child.number(gimli::DW_AT_virtuality).is_some_and(|virtuality| virtuality != 0)
                            && !name.starts_with(['~'])
                            && !name.starts_with("_ZT") =>
                    {
                        let signature = (self.key(child.ty()?, &name, 0)?, self.parameter_keys(child, &name, 0)?);
                        self.virtuals.insert((class.name.clone(), child.signature()?), signature);
                    }
                    _ => {}
                }
                steps += 1;
                if steps > limits::MEMBERS {
                    return Err("its anonymous members nest past the limit, or form a cycle".into());
                }
            }
        }
        for member in class.members.iter().filter(|member| member.base.is_none()) {
            let (Some((type_name, private)), Some(offset)) = (types.remove(&member.name), member.offset) else {
                continue;
            };
            let (name, size, bit_offset, bit_size) =
                (member.name.clone(), member.size, member.bit_offset, member.bit_size);
            shape.members.push(MemberShape { name, type_name, offset, size, bit_offset, bit_size, private });
        }
        Ok(())
    }

    /// `None` where a part is only declared.
    fn is_trivial_for_calls(&mut self, id: ClassId, depth: usize) -> Parsed<Option<bool>> {
        let Some(dwarf) = self.dwarf().filter(|_| depth <= limits::CLASS_DEPTH) else { return Ok(None) };
        if let Some(known) = self.trivial.get(&id) {
            return Ok(*known);
        }
        // A damaged class may hold itself.
        self.trivial.insert(id, None);
        let die = dwarf.class_die(id)?;
        let answer = match die.number(gimli::DW_AT_calling_convention) {
            Some(convention) => Some(convention == u64::from(gimli::DW_CC_pass_by_value.0)),
            None if self.binary.resolver.defined(id)?.is_dynamic => Some(false),
            None if SpecialMembers::of(die)?.are_trivial_for_calls() => self.are_parts_trivial(die, depth)?,
            None => (!die.compiler().is_clang()).then_some(false),
        };
        self.trivial.insert(id, answer);
        Ok(answer)
    }

    fn are_parts_trivial(&mut self, class: Die, depth: usize) -> Parsed<Option<bool>> {
        let mut answer = Some(true);
        for part in class.children()? {
            if !matches!(part.tag(), gimli::DW_TAG_inheritance | gimli::DW_TAG_member)
                || part.flag(gimli::DW_AT_declaration)
            {
                continue;
            }
            let Some(inner) = part.held_class()? else { continue };
            match class
                .dwarf()
                .definition_of(inner)?
                .map(|id| self.is_trivial_for_calls(id, depth + 1))
                .transpose()?
                .flatten()
            {
                Some(true) => {}
                Some(false) => return Ok(Some(false)),
                None => answer = None,
            }
        }
        Ok(answer)
    }

    /// Gives each slot the types of its overrider, now that every base has been entered.
    pub(super) fn finish(mut self) -> Surface {
        for (key, overriders) in self.overriders {
            let slots = self
                .surface
                .classes
                .get_mut(&key)
                .into_iter()
                .flat_map(|class| &mut class.tables)
                .flat_map(|table| &mut table.slots);
            for (slot, overrider) in slots.zip(overriders) {
                if let Some((result, parameters)) =
                    overrider.zip(slot.function.clone()).and_then(|function| self.virtuals.get(&function))
                {
                    (slot.result, slot.parameters) = (Some(result.clone()), parameters.clone());
                }
            }
        }
        self.surface.types.retain(|name, _| !self.reached.contains(name));
        self.surface
    }
}

/// A short name for the class whose member names an unnamed type.
fn user_scope(key: &str) -> &str {
    key.strip_suffix('}').and_then(|key| key.rsplit_once("{type of ")).map_or(names::stem(key), |(_, user)| user)
}
