//! Which classes clients cannot see, or may not.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::interface::Interface;
use super::sight::is_source_file;
use crate::abi::graph::ClassDef;
use crate::base::error::Parsed;
use crate::classes::Found;
use crate::debug::definitions::{DebugInfo, TypeForm, TypeId};
use crate::headers::Publicity;
use crate::model::Source;
use crate::names::ANONYMOUS_NAMESPACE;
use crate::names::conventions::{is_named_as_private, is_private_header};
use crate::program::Program;

pub struct Privacy<'a> {
    program: &'a Program,
    interface: Option<Interface<'a>>,
    /// By the address of a class's definition.
    private: FxHashMap<usize, bool>,
    with_private_argument: FxHashMap<TypeId, bool>,
}

impl<'a> Privacy<'a> {
    pub fn new(program: &'a Program, interface: Option<Interface<'a>>) -> Self {
        Self { program, interface, private: FxHashMap::default(), with_private_argument: FxHashMap::default() }
    }

    pub fn interface(&self) -> Option<Interface<'a>> {
        self.interface
    }

    /// Of a class or an enum, by the file that defines it. Unless the installed headers are known, any header counts.
    pub fn publicity(&self, name: &str, source: Option<&Source>) -> Publicity {
        let publicity = match self.interface {
            Some(interface) => interface.publicity(name, source),
            None if source.is_some_and(is_source_file) => Publicity::Elsewhere,
            None => Publicity::Installed,
        };
        if source.is_some_and(|source| is_private_header(&source.file)) {
            publicity.min(Publicity::Perhaps)
        } else {
            publicity
        }
    }

    /// No public header defines it, or it is a template that holds such a class in place.
    pub fn is_private(&mut self, class: &Arc<ClassDef>) -> bool {
        let identity = Arc::as_ptr(class).addr();
        if let Some(known) = self.private.get(&identity) {
            return *known;
        }
        let bases = class.bases.iter().map(|base| &base.class);
        let mut parts = bases.chain(class.fields.iter().filter_map(|field| field.class()));
        let is_private = class.name.starts_with(ANONYMOUS_NAMESPACE)
            || self.publicity(&class.name, class.source()) == Publicity::Elsewhere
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
            || self.publicity(&found.class.name, found.class.source()) < Publicity::Installed
            || is_named_as_private(&found.class.name)
            || self.interface.is_none() && self.is_defined_apart(found)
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
