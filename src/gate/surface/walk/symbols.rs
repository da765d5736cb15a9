//! Enters the exports, each with the types that it names.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Walk;
use crate::abi::seam::Trace;
use crate::base::error::Parsed;
use crate::classes::{Candidate, Found, Origin};
use crate::debug::definitions::{Entity, EntityId, EntityKind, TypeId};
use crate::gate::surface::entities;
use crate::gate::surface::exports::Exports;
use crate::gate::surface::sight::{Sight, StandardLibrary, is_source_file};
use crate::loader::{Image, Platform, Symbol, SymbolKind};
use crate::model::surface::{Export, ExportKind, Role, Type, join_version};
use crate::symbols::itanium::{MangledName, Method, NameKind};
use crate::symbols::{class_of_table, table_type};

/// The classes of exported vtables and typeinfo, by mangled type.
pub type TableClasses<'e> = FxHashMap<&'e str, Found>;

/// Whether clients can see the class that a symbol is a member of.
#[derive(PartialEq, Eq)]
enum Owner {
    Seen,
    Hidden,
}

impl Walk<'_> {
    pub(super) fn classes_of_tables<'e>(&self, exports: &Exports<'e>) -> TableClasses<'e> {
        let mut types = BTreeMap::new();
        for &(symbol, role) in &exports.symbols {
            let is_incidental = role == Role::Incidental;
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
    ) -> Vec<(&'e Symbol, Export)> {
        let program = &self.catalog.program;
        let entities = entities::of_exports(program, exports);
        let resolvers = self.debug.map(|debug| entities::resolvers(debug, exports)).unwrap_or_default();
        let interface = self.privacy.interface();
        let bare = |&(symbol, role): &(&'e Symbol, Role)| {
            let undeclared =
                role != Role::Incidental && interface.is_some_and(|it| !it.headers.may_declare(&symbol.name));
            (symbol, Export { undeclared, ..bare_export(&program.own().image, symbol, role) })
        };
        let mut described: Vec<_> = exports.symbols.par_iter().map(bare).collect();
        for ((symbol, export), entity) in described.iter_mut().zip(entities) {
            if let Some(found) = table_type(&symbol.name).and_then(|mangled| tables.get(mangled)) {
                self.describe_table(export, found);
                continue;
            }
            let resolver = symbol.address.filter(|_| symbol.indirect).and_then(|at| resolvers.get(&at.0).copied());
            let outcome = self.describe_export(export, symbol, entity, resolver);
            self.or_warn(&symbol.name, outcome);
        }
        described
    }

    fn describe_export(
        &mut self,
        export: &mut Export,
        symbol: &Symbol,
        own: Option<EntityId>,
        resolver: Option<EntityId>,
    ) -> Parsed<()> {
        let Some(debug) = self.catalog.program.debug_info() else { return Ok(()) };
        if is_clients_own(export, symbol) && !export.instance {
            return Ok(());
        }
        let entity = match (own, resolver) {
            (Some(own), _) => Some(debug.read_entity(own)?),
            (None, Some(resolver)) => entities::resolved_by(debug, resolver)?,
            (None, None) => None,
        };
        if let Some(entity) = entity {
            return self.describe_entity(export, symbol, entity);
        }
        if let Some(class) = self.class_of_alias(symbol, export.role) {
            self.assign_class(export, symbol, class)?;
        }
        Ok(())
    }

    /// Call when all classes are entered, so that it is known which are private.
    pub(super) fn enter_exports(&mut self, described: Vec<(&Symbol, Export)>) {
        let pimpls = self.pimpls();
        for (symbol, mut export) in described {
            let may_be_hidden = self.standard_library == StandardLibrary::Foreign && export.is_promised();
            let is_pimpls = self.unseen.get(&*symbol.name).is_some_and(|class| pimpls.contains(class));
            if is_pimpls || may_be_hidden && self.is_made_for_private_class(&symbol.name) {
                export.role = Role::Private;
            }
            let key = join_version(&symbol.name, symbol.version.as_ref().map(|version| &*version.name));
            self.surface.symbols.entry(key).or_insert(export);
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

    fn describe_table(&mut self, export: &mut Export, found: &Found) {
        let key = self.key_of(found);
        if self.sight != Sight::Everything && self.privacy.is_private(&found.class) {
            return self.hide(export, key);
        }
        (export.class, export.undeclared) = (Some(key.clone()), export.undeclared && found.definition.is_none());
        self.reach(key, found.clone());
    }

    /// Marks a symbol as one of a class that clients cannot see.
    fn hide(&mut self, export: &mut Export, class: String) {
        if export.is_promised() {
            self.surface.types.insert(class, Type::Private);
            export.role = Role::Private;
        }
    }

    /// clang makes a destructor that only calls its base's an alias of that, with no definition of its own.
    fn class_of_alias(&self, symbol: &Symbol, role: Role) -> Option<TypeId> {
        let debug = self.debug.filter(|_| role != Role::Incidental && !NameKind::of(&symbol.name).is_thunk())?;
        let destructor = Method::parse(&symbol.name).filter(|method| method.destructor.is_some())?;
        Some(debug.outline(debug.first_named(&destructor.class)?).ty)
    }

    /// Ties a member's symbol to its class.
    fn assign_class(&mut self, export: &mut Export, symbol: &Symbol, class: TypeId) -> Parsed<Owner> {
        let (debug, sees_all) = (self.debug()?, self.sight == Sight::Everything);
        if !sees_all && self.privacy.is_private_type(class)? {
            let name = debug.type_name(class)?.to_string();
            let is_unseen = export.is_promised() && !symbol.weak && !self.is_nested_in_header(class)?;
            self.hide(export, name.clone());
            if is_unseen {
                (export.role, export.undeclared) = (Role::Unseen, self.privacy.interface().is_some());
                self.unseen.insert(symbol.name.to_string(), name);
            }
            return Ok(Owner::Hidden);
        }
        // Such an instance may hold the private class's bytes, and clients could not compile that.
        if !sees_all && symbol.weak && self.privacy.has_private_argument(debug, class)? {
            export.role = if export.is_promised() { Role::Likely } else { export.role };
            return Ok(Owner::Hidden);
        }
        if export.is_promised() {
            // The definition of its class declares it.
            (export.class, export.undeclared) = (Some(self.key(Some(class), "", 0)?), false);
        }
        Ok(Owner::Seen)
    }

    /// `Widget::Impl` is a pimpl for sure, if a header defines `Widget`.
    fn is_nested_in_header(&self, class: TypeId) -> Parsed<bool> {
        let debug = self.debug()?;
        let outer = debug.definition_of(class)?.and_then(|class| debug.enclosing_class_source(class));
        Ok(outer.is_some_and(|source| !is_source_file(&source)))
    }

    fn describe_entity(&mut self, export: &mut Export, symbol: &Symbol, entity: Entity) -> Parsed<()> {
        let Entity { kind, class, source } = entity;
        if let EntityKind::Foreign(language) = kind {
            export.language = Some(language.to_owned());
        }
        let Some(debug) = self.debug else { return Ok(()) };
        if let Some(class) = class.filter(|_| export.instance) {
            let is_over_private =
                self.privacy.is_private_type(class)? || self.privacy.has_private_argument(debug, class)?;
            export.instance = !is_over_private;
        }
        export.source = source.clone().filter(|_| export.instance);
        // A weak symbol without mangling is meant to be used, unless a header defines it.
        if symbol.weak
            && !NameKind::of(&symbol.name).is_mangled()
            && source.as_ref().is_some_and(|source| !is_source_file(source))
        {
            export.role = Role::Incidental;
        }
        // A PE file does not mark a copy of inline code as weak.
        let is_mingw = self.catalog.program.own().image.machine.platform == Platform::MinGw;
        if is_mingw
            && export.role == Role::Required
            && matches!(kind, EntityKind::Function { .. })
            && source.as_ref().is_some_and(|source| !is_source_file(source))
        {
            export.role = Role::Likely;
        }
        if is_clients_own(export, symbol) {
            return Ok(());
        }
        if let Some(class) = class
            && self.assign_class(export, symbol, class)? == Owner::Hidden
        {
            return Ok(());
        }

        export.source = source;
        match kind {
            EntityKind::Function { prototype, takes_this } => {
                let keyed = match export.undeclared {
                    true => self.prototype_keys(&prototype, &symbol.name, 0)?,
                    false => self.public_prototype(&prototype, &symbol.name, 0)?,
                };
                export.convention = keyed.convention;
                (export.result, export.parameters, export.this) = (Some(keyed.result), keyed.parameters, takes_this);
            }
            EntityKind::Variable { ty, is_const } => {
                (export.type_name, export.constant) = (Some(self.key(ty, &symbol.name, 0)?), is_const);
                self.hold(ty.filter(|_| !export.undeclared && export.is_promised()))?;
            }
            EntityKind::Foreign(_) | EntityKind::Untyped => {}
        }
        Ok(())
    }
}

/// Whether each client has a copy whose types are its own matter. An inline variable is one object for all its users.
fn is_clients_own(export: &Export, symbol: &Symbol) -> bool {
    export.role == Role::Incidental
        && (export.kind == ExportKind::Function
            || MangledName::parse(&symbol.name).is_in_standard_namespace()
            || MangledName::parse(&symbol.name).is_local_to_function)
}

/// An export as the symbol table alone has it.
fn bare_export(image: &Image, symbol: &Symbol, role: Role) -> Export {
    let kind = match symbol.kind {
        SymbolKind::Function | SymbolKind::Other => ExportKind::Function,
        SymbolKind::Data => ExportKind::Data,
        SymbolKind::ThreadLocal => ExportKind::ThreadLocal,
    };
    // Guards and the standard library's own statics are not this binary's to keep.
    let is_implementations = role == Role::Incidental
        && (NameKind::of(&symbol.name) == NameKind::Guard
            || MangledName::parse(&symbol.name).is_in_standard_namespace());
    // A table's size follows from its class, which is compared in detail.
    let has_size =
        kind != ExportKind::Function && !NameKind::of(&symbol.name).is_made_by_compiler() && !is_implementations;
    let is_variable = has_size && kind == ExportKind::Data;
    Export {
        kind,
        role,
        superseded: symbol.is_superseded(),
        instance: role == Role::Incidental
            && !MangledName::parse(&symbol.name).is_in_standard_namespace()
            && MangledName::parse(&symbol.name).is_shared_instance(),
        indirect: symbol.indirect,
        read_only: is_variable && symbol.address.is_some_and(|address| image.is_read_only(address)),
        protected: is_variable && symbol.protected,
        size: (has_size && image.has_sizes()).then_some(symbol.size),
        ..Export::default()
    }
}
