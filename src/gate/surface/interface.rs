//! What the installed headers add to the walk: the types to start from, and the symbols that clients import.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::exports::Exports;
use super::role::Instantiation;
use super::sight::is_system_header;
use crate::classes::{Catalog, Found, Shown};
use crate::debug::definitions::{DebugInfo, StatedConstant, TypeId};
use crate::headers::{ClientView, Publicity, is_from_headers, unnamed_enum_key};
use crate::model::Source;
use crate::model::surface::{EnumShape, Role, Surface};
use crate::names::{self, entity_name};
use crate::symbols::itanium::MangledName;
use crate::symbols::{owner, readable};

/// With no public type, the headers are the library's only if they declare one in this many of its exports.
const LEAST_SHARE_DECLARED: usize = 20;

/// What clients are given to compile against.
#[derive(Clone, Copy)]
pub struct Interface<'a> {
    pub headers: &'a ClientView,
    /// The types that an earlier release showed. Old clients have them, wherever they are defined now.
    pub once_public: &'a BTreeSet<String>,
}

/// The types that the installed headers define.
#[derive(Default)]
pub struct PublicTypes {
    pub classes: Vec<Found>,
    pub enums: Vec<TypeId>,
    /// By a name made of their first enumerator.
    pub unnamed_enums: Vec<(String, EnumShape)>,
    /// Whether the binary itself shows one of them.
    pub has_installed: bool,
}

impl Interface<'_> {
    /// Clients see the system's headers as well.
    pub fn publicity(self, name: &str, source: Option<&Source>) -> Publicity {
        let kept = if self.once_public.contains(name) { Publicity::Perhaps } else { Publicity::Elsewhere };
        match source {
            _ if self.headers.shows(name) => Publicity::Installed,
            None if self.headers.hides(name) => kept,
            None => Publicity::Installed,
            Some(source) => self.by_own_file(name, source).map_or(Publicity::Installed, |own| own.max(kept)),
        }
    }

    /// `None` for a header of the system. A library that is staged under `stage/usr/include` only looks like one.
    fn by_own_file(self, name: &str, source: &Source) -> Option<Publicity> {
        let publicity = self.headers.publicity_by_file(name, source);
        let may_be_own = publicity != Publicity::Elsewhere && !source.file.starts_with("/usr/");
        (may_be_own || !is_system_header(source)).then_some(publicity)
    }

    fn is_installed(self, name: &str, source: Option<&Source>) -> bool {
        let by_file = || source.and_then(|source| self.by_own_file(name, source)) == Some(Publicity::Installed);
        self.headers.defines(name) || !self.headers.shows(name) && by_file()
    }

    /// Whether the type is compared even if no export leads to it.
    fn is_root(self, name: &str, source: Option<&Source>) -> bool {
        let was_public = || self.once_public.contains(name) && source.is_some_and(|source| !is_system_header(source));
        self.is_installed(name, source) || was_public()
    }

    pub fn public_types(self, catalog: &Catalog) -> PublicTypes {
        let mut types = PublicTypes::default();
        let Some(debug) = catalog.program.debug_info() else { return types };
        for found in catalog.all(Shown::Own) {
            let name = &found.class.name;
            if !names::is_internal(name) && self.is_root(name, found.class.source()) {
                let is_in_binary = found.table.is_some() || !found.definition.is_some_and(is_from_headers);
                types.has_installed |= is_in_binary && self.is_installed(name, found.class.source());
                types.classes.push(found);
            }
        }
        self.add_enums(debug, &mut types);
        types
    }

    fn add_enums(self, debug: &dyn DebugInfo, types: &mut PublicTypes) {
        let mut seen = FxHashSet::default();
        for (name, ty) in debug.enums(&|_| true) {
            if seen.contains(&*name) || debug.is_in_standard_namespace(ty) {
                continue;
            }
            let Ok(definition) = debug.read_enum(ty) else { continue };
            let (Some(size), Some(enumerators)) = (definition.size, definition.enumerators) else { continue };
            let source = definition.source;
            if !names::is_unnamed(&name) {
                if !names::is_internal(&name) && self.is_root(&name, source.as_ref()) {
                    types.has_installed |= !is_from_headers(ty) && self.is_installed(&name, source.as_ref());
                    types.enums.push(ty);
                    seen.insert(name.to_string());
                }
            } else if let Some(first) = enumerators.first() {
                let scope = &name[..name.len() - names::unqualified(&name).len()];
                let key = unnamed_enum_key(&name, &first.name);
                // The constants of a template's instances are computed, and no promise of the library's.
                let is_plain = !scope.contains('<') && !names::is_internal(scope);
                if is_plain && self.is_root(&key, source.as_ref()) && seen.insert(key.clone()) {
                    types.has_installed |= !is_from_headers(ty) && self.is_installed(&key, source.as_ref());
                    let shape = EnumShape { size, maybe_private: false, unnamed: true, enumerators, source };
                    types.unnamed_enums.push((key, shape));
                }
            }
        }
    }

    /// The constants outside classes that the binary's debug information states for the installed headers.
    pub fn namespace_constants(self, catalog: &Catalog) -> Vec<StatedConstant> {
        let mut all = catalog.program.debug_info().map(DebugInfo::namespace_constants).unwrap_or_default();
        all.retain(|constant| {
            let publicity = constant.source.as_ref().and_then(|source| self.by_own_file(&constant.name, source));
            publicity.is_some_and(|publicity| publicity != Publicity::Elsewhere)
        });
        all
    }

    /// Clients make no copy of an instance that `extern template` declares.
    pub fn require_declared_instances(self, exports: &mut Exports) {
        for (symbol, signs) in &mut exports.symbols {
            if signs.role() != Role::Required && symbol.weak && self.declares_instance(&symbol.name) {
                signs.instantiation = Instantiation::Declared;
            }
        }
    }

    fn declares_instance(self, symbol: &str) -> bool {
        let facts = MangledName::parse(symbol);
        if !facts.is_shared_instance() {
            return false;
        }
        let class = owner(symbol).filter(|_| facts.comes_with_its_class());
        class.is_some_and(|class| self.headers.declares_instance(&class))
            || self.headers.declares_instance(entity_name(&readable(symbol)))
    }

    /// Whether the headers are those of this binary at all.
    pub fn fits(self, surface: &Surface, has_public_type: bool) -> bool {
        let promised = surface.promised_symbols().count();
        let declared = surface.promised_symbols().filter(|(_, export)| !export.undeclared).count();
        has_public_type || declared > 0 && declared * LEAST_SHARE_DECLARED >= promised
    }
}
