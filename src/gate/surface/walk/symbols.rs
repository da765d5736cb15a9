//! Enters the exports, each with the types that it names.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Walk;
use super::draft::ExportDraft;
use crate::abi::seam::Trace;
use crate::base::error::Parsed;
use crate::classes::{Candidate, Found, Origin};
use crate::debug::definitions::{Entity, EntityId, EntityKind, TypeId};
use crate::gate::surface::entities;
use crate::gate::surface::exports::Exports;
use crate::gate::surface::role::{DefinedIn, OwnerSight, RoleSigns};
use crate::gate::surface::sight::{Sight, StandardLibrary, is_source_file};
use crate::headers::{ClientAccess, is_from_headers};
use crate::loader::Symbol;
use crate::model::surface::{Role, Type, join_version};
use crate::symbols::itanium::{MangledName, Method, NameKind};
use crate::symbols::{class_of_table, table_type};

/// The classes of exported vtables and typeinfo, by mangled type.
pub type TableClasses<'e> = FxHashMap<&'e str, Found>;

impl Walk<'_> {
    pub(super) fn classes_of_tables<'e>(&self, exports: &Exports<'e>) -> TableClasses<'e> {
        let mut types = BTreeMap::new();
        for &(symbol, signs) in exports.symbols.iter().filter(|(symbol, _)| table_type(&symbol.name).is_some()) {
            let is_incidental = signs.role() == Role::Incidental;
            if !(is_incidental && MangledName::parse(&symbol.name).is_in_standard_namespace()) {
                types.extend(table_type(&symbol.name).map(|mangled| ((mangled, is_incidental), &*symbol.name)));
            }
        }
        let find = |((mangled, is_incidental), symbol): ((&'e str, bool), &str)| {
            let name = class_of_table(symbol)?;
            // Which templates and lambdas have their tables here is chance.
            let is_chance = is_incidental && name.contains(['<', '{']);
            if is_chance { None } else { Some((mangled, self.class_of_table(mangled, &name)?)) }
        };
        types.into_par_iter().filter_map(find).collect()
    }

    fn class_of_table(&self, mangled: &str, name: &str) -> Option<Found> {
        let abi = self.catalog.program.abi();
        let origin = (abi.tables_of_type(mangled).first().map(|table| Origin::Traced(Trace::Table(*table))))
            .or_else(|| self.debug?.first_named(name).map(Origin::Definition))
            .or_else(|| Some(Origin::Traced(Trace::Rtti(abi.exported_rtti(mangled)?))))?;
        self.or_warn(&format!("class {name}"), self.catalog.decode_one(&Candidate { name: name.into(), origin }))?
    }

    pub(super) fn describe_exports<'e>(
        &mut self,
        exports: &Exports<'e>,
        tables: &TableClasses,
    ) -> Vec<ExportDraft<'e>> {
        let program = &self.catalog.program;
        let entities = entities::of_exports(program, exports);
        let resolvers = self.debug.map(|debug| entities::resolvers(debug, exports)).unwrap_or_default();
        let interface = self.privacy.interface();
        let bare = |&(symbol, signs): &(&'e Symbol, RoleSigns)| {
            let mut draft = ExportDraft::new(&program.own().image, symbol, signs);
            let judged = interface.filter(|_| signs.role() != Role::Incidental);
            let access = judged.map_or(ClientAccess::Public, |interface| interface.headers.access(&symbol.name));
            draft.export.undeclared = access != ClientAccess::Public;
            draft.export.private_member = access == ClientAccess::PrivateMember;
            draft
        };
        let mut drafts: Vec<_> = exports.symbols.par_iter().map(bare).collect();
        for (draft, entity) in drafts.iter_mut().zip(entities) {
            let symbol = draft.symbol;
            if let Some(found) = table_type(&symbol.name).and_then(|mangled| tables.get(mangled)) {
                self.describe_table(draft, found);
                continue;
            }
            let resolver = symbol.address.filter(|_| symbol.indirect).and_then(|at| resolvers.get(&at.0).copied());
            let outcome = self.describe_export(draft, entity, resolver);
            if self.or_warn(&symbol.name, outcome).is_none() {
                self.surface.build.damaged.insert(key_of(symbol));
            }
        }
        drafts
    }

    fn describe_export(
        &mut self,
        draft: &mut ExportDraft,
        own: Option<EntityId>,
        resolver: Option<EntityId>,
    ) -> Parsed<()> {
        let Some(debug) = self.catalog.program.debug_info() else { return Ok(()) };
        if draft.is_clients_own() && !draft.export.instance && !draft.signs.awaits_definition() {
            return Ok(());
        }
        let entity = match (own, resolver) {
            (Some(own), _) => Some(debug.read_entity(own)?),
            (None, Some(resolver)) => entities::resolved_by(debug, resolver)?,
            (None, None) => None,
        };
        match entity {
            Some(entity) => self.describe_entity(draft, entity, own.is_some_and(is_from_headers)),
            None => self.class_of_alias(draft).map_or(Ok(()), |class| self.note_owner(draft, class)),
        }
    }

    /// Call when all classes are entered, so that it is known which are private.
    pub(super) fn enter_exports(&mut self, drafts: Vec<ExportDraft>) {
        // With headers there is no doubt to settle, and a change to such a member is still worth a report.
        let pimpls = if self.privacy.interface().is_some() { BTreeSet::new() } else { self.pimpls() };
        for mut draft in drafts {
            let symbol = draft.symbol;
            let may_be_hidden = self.standard_library == StandardLibrary::Foreign && draft.is_promised();
            let is_pimpls = draft.unseen_class.as_ref().is_some_and(|class| pimpls.contains(class));
            if is_pimpls || may_be_hidden && self.is_made_for_private_class(&symbol.name) {
                draft.signs.owner = OwnerSight::Private;
            }
            self.surface.symbols.entry(key_of(symbol)).or_insert(draft.finished());
        }
    }

    /// What the members of public classes point to, plainly or through a smart pointer.
    fn pimpls(&self) -> BTreeSet<String> {
        let public = self.surface.classes.values().filter(|class| !class.maybe_private);
        let pointees = public.flat_map(|class| &class.members).flat_map(|member| {
            match self.surface.types.get(&member.type_name) {
                Some(Type::Pointer { to }) => std::slice::from_ref(to),
                Some(Type::Standard { arguments, .. }) => arguments,
                _ => self.surface.classes.get(&member.type_name).map_or(&[][..], |holder| &holder.arguments),
            }
        });
        pointees.cloned().collect()
    }

    /// A thunk, or the name of a type, has no definition of its own to tell by.
    fn is_made_for_private_class(&self, symbol: &str) -> bool {
        let class = match NameKind::of(symbol).is_thunk() {
            true => Method::parse(symbol).map(|method| method.class),
            false => class_of_table(symbol),
        };
        class.is_some_and(|class| self.surface.types.get(&class) == Some(&Type::Private))
    }

    fn describe_table(&mut self, draft: &mut ExportDraft, found: &Found) {
        let key = self.key_of(found);
        if self.sight != Sight::Everything && self.privacy.is_private(&found.class) {
            return self.hide(draft, key, OwnerSight::Private);
        }
        draft.export.class = Some(key.clone());
        self.reach(key, found.clone());
    }

    /// Marks a symbol as one of a class that clients cannot see.
    fn hide(&mut self, draft: &mut ExportDraft, class: String, sight: OwnerSight) {
        if draft.is_promised() && sight == OwnerSight::Unseen {
            (draft.export.undeclared, draft.unseen_class) = (self.privacy.interface().is_some(), Some(class.clone()));
        }
        if draft.is_promised() {
            self.surface.types.insert(class, Type::Private);
        }
        draft.signs.owner = sight;
    }

    /// clang makes a destructor that only calls its base's an alias of that, with no definition of its own.
    fn class_of_alias(&self, draft: &ExportDraft) -> Option<TypeId> {
        let debug = self.debug.filter(|_| draft.signs.role() != Role::Incidental)?;
        let name = MangledName::parse(&draft.symbol.name);
        let is_destructor = name.kind == NameKind::Entity && name.destructor().is_some();
        let class = is_destructor.then(|| Method::parse(name.symbol))??.class;
        Some(debug.outline(debug.first_named(&class)?).ty)
    }

    /// Ties a member's symbol to its class.
    fn note_owner(&mut self, draft: &mut ExportDraft, class: TypeId) -> Parsed<()> {
        match self.sight_of_owner(draft.symbol, class)? {
            OwnerSight::Seen if draft.is_promised() => draft.export.class = Some(self.key(Some(class), "", 0)?),
            sight @ (OwnerSight::Seen | OwnerSight::OverPrivateClass) => draft.signs.owner = sight,
            sight => self.hide(draft, self.debug()?.type_name(class)?.to_string(), sight),
        }
        Ok(())
    }

    fn sight_of_owner(&mut self, symbol: &Symbol, class: TypeId) -> Parsed<OwnerSight> {
        let debug = self.debug()?;
        Ok(if self.sight == Sight::Everything {
            OwnerSight::Seen
        } else if self.privacy.is_private_type(class)? {
            let is_pimpl = self.privacy.interface().is_none() && self.is_nested_in_header(class)?;
            if symbol.weak || is_pimpl { OwnerSight::Private } else { OwnerSight::Unseen }
        } else if symbol.weak && self.privacy.has_private_argument(debug, class)? {
            OwnerSight::OverPrivateClass
        } else {
            OwnerSight::Seen
        })
    }

    /// `Widget::Impl` is a pimpl for sure, if a header defines `Widget`.
    fn is_nested_in_header(&self, class: TypeId) -> Parsed<bool> {
        let debug = self.debug()?;
        let outer = debug.definition_of(class)?.and_then(|class| debug.enclosing_class_source(class));
        Ok(outer.is_some_and(|source| !is_source_file(&source)))
    }

    /// Adds what the definition tells. The types of an export are entered only if clients depend on them.
    fn describe_entity(&mut self, draft: &mut ExportDraft, entity: Entity, is_declaration: bool) -> Parsed<()> {
        if let EntityKind::Foreign(language) = entity.kind {
            draft.export.language = Some(language.to_owned());
        }
        if self.debug.is_none() {
            return Ok(());
        }

        draft.signs.defined_in = match &entity.source {
            // Compiled headers tell where it is declared.
            _ if is_declaration => DefinedIn::Unknown,
            Some(source) if is_source_file(source) => DefinedIn::SourceFile,
            Some(_) => DefinedIn::Header,
            None => DefinedIn::Unknown,
        };
        if draft.export.instance {
            self.note_instance(draft, &entity)?;
        }
        if draft.is_clients_own() {
            return Ok(());
        }

        entity.class.map_or(Ok(()), |class| self.note_owner(draft, class))?;
        if draft.has_hidden_owner() {
            return Ok(());
        }
        draft.export.source = entity.source;
        self.enter_types(draft, entity.kind)
    }

    /// No client can have asked for an instance that is private, or that is over a private class.
    fn note_instance(&mut self, draft: &mut ExportDraft, entity: &Entity) -> Parsed<()> {
        let debug = self.debug()?;
        match entity.class {
            Some(class)
                if self.privacy.is_private_type(class)? || self.privacy.has_private_argument(debug, class)? =>
            {
                draft.export.instance = false;
            }
            _ => draft.export.source = entity.source.clone(),
        }
        Ok(())
    }

    fn enter_types(&mut self, draft: &mut ExportDraft, kind: EntityKind) -> Parsed<()> {
        let (name, is_promised) = (&*draft.symbol.name, draft.is_promised());
        let export = &mut draft.export;
        match kind {
            EntityKind::Function { prototype, takes_this } => {
                let keyed = match export.undeclared {
                    true => self.prototype_keys(&prototype, name, 0)?,
                    false => self.public_prototype(&prototype, name, 0)?,
                };
                export.convention = keyed.convention;
                (export.result, export.parameters, export.this) = (Some(keyed.result), keyed.parameters, takes_this);
            }
            EntityKind::Variable { ty, is_const } => {
                (export.type_name, export.constant) = (Some(self.key(ty, name, 0)?), is_const);
                self.hold(ty.filter(|_| !export.undeclared && is_promised))?;
            }
            EntityKind::Foreign(_) | EntityKind::Untyped => {}
        }
        Ok(())
    }
}

fn key_of(symbol: &crate::loader::Symbol) -> String {
    join_version(&symbol.name, symbol.version.as_ref().map(|version| &*version.name))
}
