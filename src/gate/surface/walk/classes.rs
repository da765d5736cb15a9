//! Enters the classes that the walk reaches.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Pending, Walk};
use crate::abi::graph::ClassDef;
use crate::base::error::Parsed;
use crate::classes::Found;
use crate::debug::definitions::{ClassId, DataMember, TypeId};
use crate::gate::surface::constants::note_constants;
use crate::gate::surface::scalars::scalars_of;
use crate::gate::surface::shape::shape;
use crate::gate::surface::sight::{Sight, StandardLibrary, is_system_header};
use crate::gate::surface::special;
use crate::gate::surface::triviality::call_traits;
use crate::headers::Publicity;
use crate::model::surface::{ClassShape, MemberShape, Type};
use crate::model::{Class, Knowledge, Source};
use crate::names;

impl Walk<'_> {
    /// Gives the type that stands for the class, unless its shape is kept.
    pub(super) fn enter_class(&mut self, key: &str, scope: &str, ty: TypeId, depth: usize) -> Parsed<Option<Type>> {
        let definition = self.debug()?.definition_of(ty)?;
        let in_standard_namespace = self.debug()?.is_in_standard_namespace(ty);
        let resolver = &self.catalog.program.resolver;
        let class = definition.filter(|_| !in_standard_namespace).map(|class| resolver.defined(class)).transpose()?;
        if self.is_foreign(key, class.as_ref().and_then(|class| class.source())) {
            return self.standard_class(ty, definition, depth).map(Some);
        }
        let Some(definition) = definition else {
            // A handle that the headers only declare.
            let is_hidden = self.sight == Sight::Headers && self.privacy.publicity(key, None) == Publicity::Elsewhere;
            return Ok(Some(if is_hidden { Type::Private } else { Type::Undefined }));
        };
        let found = self.catalog.found(definition)?;
        if self.sight == Sight::Headers && self.privacy.is_private(&found.class) {
            return Ok(Some(Type::Private));
        }
        self.reach_as(key.to_owned(), scope, found);
        Ok(None)
    }

    /// Whether a type is the runtime's, and this binary is not. A project's own header may use a name like libc's.
    pub(super) fn is_foreign(&self, name: &str, source: Option<&Source>) -> bool {
        let is_in_std = names::scopes(name).first().is_some_and(|outermost| names::is_standard_namespace(outermost));
        let is_runtimes = names::is_standard_library(name) && (is_in_std || source.is_none_or(is_system_header));
        self.standard_library == StandardLibrary::Foreign && is_runtimes || name.contains("__va_list")
    }

    fn standard_class(&mut self, ty: TypeId, definition: Option<ClassId>, depth: usize) -> Parsed<Type> {
        let (debug, word) = (self.debug()?, self.catalog.program.own().image.machine.word);
        let (mut size, mut trivial_for_calls, mut scalars) = (None, None, None);
        if let Some(class) = definition {
            size = debug.form(debug.outline(class).ty)?.class_size();
            trivial_for_calls = self.is_trivial_for_calls(class)?;
            scalars = scalars_of(debug, ty, word)
                .filter(|_| self.catalog.program.resolver.defined(class).is_ok_and(|class| !class.is_dynamic));
        }
        Ok(Type::Standard { size, trivial_for_calls, arguments: self.own_arguments(ty, depth)?, scalars })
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
            let Some(class) = class else {
                self.surface.build.damaged.insert(key);
                continue;
            };
            let mut shape = ClassShape { maybe_private, ..shape(&class, &found.class) };
            if let Some(definition) = found.definition {
                let completed = self.complete(&mut shape, &scope, &class, definition);
                if self.or_warn(&format!("class {key}"), completed).is_none() {
                    self.surface.build.damaged.insert(key.clone());
                }
            }
            found.class.bases.iter().for_each(|base| self.reach_undefined(&base.class));
            self.slot_types.note_overriders(&key, &class);
            self.surface.classes.insert(key, shape);
        }
    }

    /// A base that only RTTI describes.
    fn reach_undefined(&mut self, class: &Arc<ClassDef>) {
        if class.sources.summary() == Knowledge::Rtti && !self.is_foreign(&class.name, None) {
            let abi = self.catalog.program.abi();
            let tables = abi.tables_with_stem(names::stem(&class.name));
            let table =
                tables.iter().find(|(name, id)| **name == *class.name && abi.has_symbol(*id)).map(|(_, id)| *id);
            self.reach(class.name.to_string(), Found { class: class.clone(), table, definition: None });
        }
    }

    /// Adds what the class declares, and enters the types that this names.
    fn complete(&mut self, shape: &mut ClassShape, scope: &str, class: &Class, definition: ClassId) -> Parsed<()> {
        let debug = self.debug()?;
        let declared = debug.declarations(definition)?;
        shape.special_members = declared.special_members.len();
        shape.made_by = special::makers(&declared.special_members);
        shape.pod_ended_by_dialect = declared.compiler.counts_declared_constructors()
            && special::has_defaulted_or_deleted_constructor(&declared.special_members)
            && shape.base_size < shape.size;
        shape.trivial_for_calls = self.is_trivial_for_calls(definition)?;
        call_traits::add_to(shape, &self.catalog.program, definition, declared.compiler)?;
        if self.standard_library == StandardLibrary::Foreign {
            shape.arguments = self.own_arguments(debug.outline(definition).ty, 0)?;
        }

        if !shape.maybe_private && !names::is_standard_library(&class.name) {
            note_constants(debug.class_constants(definition)?, &mut self.surface.inlined.built_constants);
        }

        for base in declared.bases {
            self.key(Some(base.class), "a base", 0)?;
            self.hold(Some(base.class))?;
        }
        shape.members = self.member_shapes(class, scope, &declared.members)?;
        let placed = declared.members.into_iter().filter_map(|member| Some((member.name, member.source?)));
        shape.part_sources = placed.collect();
        for function in declared.virtual_functions {
            shape.part_sources.extend(function.source.map(|source| (function.signature.clone(), source)));
            let prototype = self.public_prototype(&function.prototype, &function.name, 0)?;
            self.slot_types.declare(&class.name, function.signature, prototype);
        }
        Ok(())
    }

    /// The class's own members, by offset.
    fn member_shapes(&mut self, class: &Class, scope: &str, declared: &[DataMember]) -> Parsed<Vec<MemberShape>> {
        let mut by_name = FxHashMap::default();
        for member in declared {
            by_name.insert(&member.name, (member, self.key(member.ty, &format!("{scope}::{}", member.name), 0)?));
            self.hold(member.ty)?;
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
