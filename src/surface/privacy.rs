//! Which classes clients cannot see, or may not.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sight::{is_named_as_private, is_private_header, is_source_file};
use crate::classes::Found;
use crate::definitions::{DebugInfo, TypeForm, TypeId};
use crate::error::Parsed;
use crate::itanium::layout::ClassDef;
use crate::names::ANONYMOUS_NAMESPACE;
use crate::program::Program;

pub struct Privacy<'a> {
    program: &'a Program,
    /// By the address of a class's definition.
    private: FxHashMap<usize, bool>,
    with_private_argument: FxHashMap<TypeId, bool>,
}

impl<'a> Privacy<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, private: FxHashMap::default(), with_private_argument: FxHashMap::default() }
    }

    /// A source file defines it, or it is a template that holds such a class in place.
    pub fn is_private(&mut self, class: &Arc<ClassDef>) -> bool {
        let identity = Arc::as_ptr(class).addr();
        if let Some(known) = self.private.get(&identity) {
            return *known;
        }
        let bases = class.bases.iter().map(|base| &base.class);
        let mut parts = bases.chain(class.fields.iter().filter_map(|field| field.class()));
        let is_private = class.name.starts_with(ANONYMOUS_NAMESPACE)
            || class.source().is_some_and(is_source_file)
            || class.name.contains('<') && parts.any(|part| self.is_private(part));
        self.private.insert(identity, is_private);
        is_private
    }

    pub fn is_private_type(&mut self, class: TypeId) -> Parsed<bool> {
        Ok(self.is_private(&self.program.resolver.of_type(class)?))
    }

    /// Whether there is a sign that clients do not see it.
    pub fn is_doubted(&mut self, found: &Found) -> bool {
        self.is_private(&found.class)
            || found.class.source().is_some_and(is_private_header)
            || is_named_as_private(&found.class.name)
            || self.is_defined_apart(found)
    }

    /// A nested class that another file defines than the class around it is a pimpl, as a rule.
    fn is_defined_apart(&self, found: &Found) -> bool {
        let outer = || self.program.debug_info()?.enclosing_class_source(found.definition?);
        !found.class.name.contains('<')
            && outer().zip(found.class.source()).is_some_and(|(outer, own)| outer.file != own.file)
    }

    /// Whether a private class is among a template's arguments, or among theirs.
    pub fn has_private_argument(&mut self, debug: &dyn DebugInfo, class: TypeId) -> Parsed<bool> {
        if let Some(known) = self.with_private_argument.get(&class) {
            return Ok(*known);
        }
        let (mut open, mut seen, mut answer) = (debug.template_arguments(class)?, FxHashSet::default(), false);
        while let Some(ty) = open.pop().filter(|_| !answer) {
            if seen.insert(ty) && matches!(debug.form(ty)?, TypeForm::Class { .. }) {
                answer = self.is_private_type(ty)?;
                open.extend(debug.template_arguments(ty)?);
            }
        }
        self.with_private_argument.insert(class, answer);
        Ok(answer)
    }
}
