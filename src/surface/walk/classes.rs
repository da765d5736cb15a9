//! Enters the classes that the walk reaches.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Pending, Walk};
use crate::classes::Found;
use crate::definitions::{ClassId, DataMember, TypeId};
use crate::error::Parsed;
use crate::itanium::layout::ClassDef;
use crate::model::surface::{ClassShape, MemberShape, Type};
use crate::model::{Class, Knowledge};
use crate::names;
use crate::surface::shape::shape;
use crate::surface::sight::{Sight, StandardLibrary};
use crate::surface::special;

impl Walk<'_> {
    /// Gives the type that stands for the class, unless its shape is kept.
    pub(super) fn enter_class(&mut self, key: &str, scope: &str, ty: TypeId, depth: usize) -> Parsed<Option<Type>> {
        let definition = self.debug()?.definition_of(ty)?;
        if self.is_foreign(key) {
            return self.standard_class(ty, definition, depth).map(Some);
        }
        let Some(definition) = definition else { return Ok(Some(Type::Undefined)) };
        let found = self.catalog.found(definition)?;
        if self.sight == Sight::Headers && self.privacy.is_private(&found.class) {
            return Ok(Some(Type::Private));
        }
        self.reach_as(key.to_owned(), scope, found);
        Ok(None)
    }

    /// Whether a type is the C++ implementation's, and this binary is not.
    fn is_foreign(&self, name: &str) -> bool {
        self.standard_library == StandardLibrary::Foreign && names::is_standard_library(name)
            || name.contains("__va_list")
    }

    fn standard_class(&mut self, ty: TypeId, definition: Option<ClassId>, depth: usize) -> Parsed<Type> {
        let (mut size, mut trivial_for_calls) = (None, None);
        if let Some(class) = definition {
            size = self.debug()?.form(self.debug()?.outline(class).ty)?.class_size();
            trivial_for_calls = self.is_trivial_for_calls(class)?;
        }
        Ok(Type::Standard { size, trivial_for_calls, arguments: self.own_arguments(ty, depth)? })
    }

    pub(super) fn reach(&mut self, key: String, found: Found) {
        self.reach_as(key.clone(), names::stem(&key), found);
    }

    fn reach_as(&mut self, key: String, scope: &str, found: Found) {
        if self.frontier.reached.insert(key.clone()) {
            let maybe_private = self.sight != Sight::Everything && self.privacy.is_doubted(&found);
            self.frontier.pending.push(Pending { key, scope: scope.to_owned(), found, maybe_private });
        }
    }

    /// Describes the classes reached so far, which may reach more.
    pub(super) fn describe_pending(&mut self) {
        let (catalog, pending) = (self.catalog, std::mem::take(&mut self.frontier.pending));
        let classes: Vec<_> = pending.par_iter().map(|pending| catalog.describe_or_warn(&pending.found)).collect();
        for (Pending { key, scope, found, maybe_private }, class) in pending.into_iter().zip(classes) {
            let Some(class) = class else { continue };
            let mut shape = ClassShape { maybe_private, ..shape(&class, &found.class) };
            if let Some(definition) = found.definition {
                let completed = self.complete(&mut shape, &scope, &class, definition);
                self.or_warn(&format!("class {key}"), completed);
            }
            found.class.bases.iter().for_each(|base| self.reach_undefined(&base.class));
            self.slot_types.note_overriders(&key, &class);
            self.surface.classes.insert(key, shape);
        }
    }

    /// A base that only RTTI describes.
    fn reach_undefined(&mut self, class: &Arc<ClassDef>) {
        if class.knowledge == Knowledge::Rtti && !self.is_foreign(&class.name) {
            let tables = self.catalog.tables_with_stem(names::stem(&class.name));
            let is_named = |id| self.catalog.program.directory().table(id).group.symbol.is_some();
            let table = tables.iter().find(|(name, id)| **name == *class.name && is_named(*id)).map(|(_, id)| *id);
            self.reach(class.name.to_string(), Found { class: class.clone(), table, definition: None });
        }
    }

    /// Adds what the class declares, and enters the types that this names.
    fn complete(&mut self, shape: &mut ClassShape, scope: &str, class: &Class, definition: ClassId) -> Parsed<()> {
        let debug = self.debug()?;
        let declared = debug.declarations(definition)?;
        shape.special_members = declared.special_members.len();
        shape.made_by = special::makers(&declared.special_members);
        shape.trivial_for_calls = self.is_trivial_for_calls(definition)?;
        if self.standard_library == StandardLibrary::Foreign {
            shape.arguments = self.own_arguments(debug.outline(definition).ty, 0)?;
        }

        for base in declared.bases {
            self.key(Some(base), "a base", 0)?;
        }
        shape.members = self.member_shapes(class, scope, &declared.members)?;
        for function in declared.virtual_functions {
            let prototype = self.prototype_keys(&function.prototype, &function.name, 0)?;
            self.slot_types.declare(&class.name, function.signature, prototype);
        }
        Ok(())
    }

    /// The class's own members, by offset.
    fn member_shapes(&mut self, class: &Class, scope: &str, declared: &[DataMember]) -> Parsed<Vec<MemberShape>> {
        let mut by_name = FxHashMap::default();
        for member in declared {
            by_name.insert(&member.name, (member, self.key(member.ty, &format!("{scope}::{}", member.name), 0)?));
        }
        let mut shapes = Vec::new();
        for member in class.members.iter().filter(|member| member.base.is_none()) {
            let (Some((declared, type_name)), Some(offset)) = (by_name.remove(&member.name), member.offset) else {
                continue;
            };
            shapes.push(MemberShape {
                name: member.name.clone(),
                type_name,
                offset,
                size: member.size,
                bit_offset: member.bit_offset,
                bit_size: member.bit_size,
                private: declared.is_private,
            });
        }
        Ok(shapes)
    }
}
