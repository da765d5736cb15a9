//! Walks from the exports to every type that clients have compiled in.

mod classes;
mod draft;
mod held;
mod imports;
mod loading;
mod slots;
mod symbols;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use slots::SlotTypes;

use super::exports::Exports;
use super::interface::Interface;
use super::privacy::Privacy;
use super::sight::{Sight, StandardLibrary};
use super::triviality::Triviality;
use super::units::bare_units;
use crate::base::error::Parsed;
use crate::classes::{Catalog, Found};
use crate::debug::definitions::{ClassId, DebugInfo, TypeId};
use crate::model::surface::{BuildFacts, Surface, SurfaceEvidence};
use crate::names::conventions::is_named_as_private;
use crate::names::stem;
use crate::symbols::NamedClasses;
use crate::symbols::itanium::abi_tag;

pub struct Walk<'a> {
    catalog: &'a Catalog,
    /// `None` unless it describes types.
    debug: Option<&'a dyn DebugInfo>,
    sight: Sight,
    standard_library: StandardLibrary,
    surface: Surface,
    frontier: Frontier,
    keys: Keys,
    privacy: Privacy<'a>,
    triviality: Option<Triviality<'a>>,
    slot_types: SlotTypes,
}

/// The classes and enums that the walk has come to.
#[derive(Default)]
struct Frontier {
    reached: FxHashSet<String>,
    /// The classes among them that are yet to be described.
    pending: Vec<Pending>,
    /// Those that no installed header defines, and that were entered since something holds them by value.
    revealed: FxHashSet<String>,
}

struct Pending {
    key: String,
    /// What its members are named under, where they give their names to unnamed types.
    scope: String,
    found: Found,
    maybe_private: bool,
}

/// A key is the name of a type in the surface.
#[derive(Default)]
struct Keys {
    by_type: FxHashMap<TypeId, String>,
    /// Names that exported classes share, since only an ABI tag tells them apart.
    twins: FxHashSet<String>,
}

impl<'a> Walk<'a> {
    pub fn new(catalog: &'a Catalog, sight: Sight, standard_library: StandardLibrary) -> Self {
        let (program, own) = (&catalog.program, catalog.program.own());
        let debug = program.debug_info().filter(|debug| debug.describes_types());
        let surface = Surface {
            schema_version: Surface::FORMAT,
            machine: own.image.machine,
            soname: own.image.soname().map(str::to_owned),
            versions: own.image.versions.clone(),
            bare_units: debug.and_then(|debug| bare_units(&own.image, debug)),
            build: BuildFacts {
                hides_conventions: debug.is_some_and(DebugInfo::hides_conventions),
                ..BuildFacts::default()
            },
            evidence: SurfaceEvidence {
                dwarf: debug.is_some(),
                only_headers: program.headers.as_ref().is_some_and(|view| view.stands_alone()),
                code: !own.input.is_debug_only(),
            },
            ..Surface::default()
        };
        Self {
            catalog,
            debug,
            sight,
            standard_library,
            surface,
            frontier: Frontier::default(),
            keys: Keys::default(),
            privacy: Privacy::new(program, None),
            triviality: debug.map(|debug| Triviality::new(program, debug)),
            slot_types: SlotTypes::default(),
        }
    }

    /// A library in Rust describes no type of C, but it does describe a struct of its own that was named.
    pub fn in_any_language(mut self) -> Self {
        let program = &self.catalog.program;
        self.debug = program.debug_info();
        self.triviality = self.debug.map(|debug| Triviality::new(program, debug));
        self.surface.evidence.dwarf = self.debug.is_some();
        self
    }

    pub fn within(self, interface: Interface<'a>) -> Self {
        Self { privacy: Privacy::new(&self.catalog.program, Some(interface)), ..self }
    }

    /// The exports, the `named` classes and enums, and all that they lead to.
    pub fn through(mut self, exports: &Exports, named: Vec<Found>, enums: Vec<TypeId>) -> Surface {
        let tables = self.classes_of_tables(exports);
        let mut seen = FxHashSet::default();
        let repeated = tables.values().map(|found| &found.class.name).filter(|name| !seen.insert(*name));
        self.keys.twins = repeated.map(|name| name.to_string()).collect();

        for found in named {
            if self.sight == Sight::Everything || !self.privacy.is_private(&found.class) {
                self.reach(self.key_of(&found), found);
            }
        }
        self.enter_enums(enums);
        let described = self.describe_exports(exports, &tables);
        while !self.frontier.pending.is_empty() {
            self.describe_pending();
        }
        self.enter_exports(described);
        loading::enter_load_facts(&mut self.surface, &self.catalog.program.own().image);
        let needs = self.catalog.program.own().input.needs();
        self.surface.needs = needs.map_err(|damage| self.catalog.program.diagnostics().warn_of(&damage)).ok().flatten();
        self.doubt_unmentioned_subclasses();
        self.finish()
    }

    /// These classes and enums and what they hold in place, but no class that they only point to.
    pub fn of_only(mut self, classes: Vec<Found>, enums: Vec<TypeId>) -> Surface {
        for found in classes {
            self.reach(found.class.name.to_string(), found);
        }
        self.enter_enums(enums);
        while !self.frontier.pending.is_empty() {
            self.describe_pending();
            let members = self.surface.classes.values().flat_map(|class| &class.members);
            let held: FxHashSet<_> = members.map(|member| self.surface.element(&member.type_name)).collect();
            self.frontier.pending.retain(|pending| held.contains(&*pending.key));
        }
        self.finish()
    }

    fn enter_enums(&mut self, enums: Vec<TypeId>) {
        for ty in enums {
            let entered = self.key(Some(ty), "", 0);
            self.or_warn("an enum", entered);
        }
    }

    fn finish(mut self) -> Surface {
        std::mem::take(&mut self.slot_types).fill(&mut self.surface);
        self.settle_held();
        self.surface.types.retain(|name, _| !self.frontier.reached.contains(name));
        self.surface
    }

    fn debug(&self) -> Parsed<&'a dyn DebugInfo> {
        Ok(self.debug.ok_or("there is no debug information")?)
    }

    fn is_trivial_for_calls(&mut self, class: ClassId) -> Parsed<Option<bool>> {
        self.triviality.as_mut().map_or(Ok(None), |triviality| triviality.of(class))
    }

    fn or_warn<T>(&self, what: &str, result: Parsed<T>) -> Option<T> {
        let program = &self.catalog.program;
        result.map_err(|damage| program.diagnostics().warn(program.path(), format!("{what} is skipped: {damage}"))).ok()
    }

    /// The key of a class: its name, with its ABI tag if another class has that name too.
    fn key_of(&self, found: &Found) -> String {
        let table = found.table.filter(|_| self.keys.twins.contains(&*found.class.name));
        let tag = table.and_then(|table| abi_tag(self.catalog.program.abi().mangled_type(table)));
        format!("{}{}", found.class.name, tag.unwrap_or_default())
    }

    /// Without debug information, a subclass whose vtable is incidental and which no export names is likely internal.
    /// A name that says so still counts.
    fn doubt_unmentioned_subclasses(&mut self) {
        if self.sight == Sight::Everything {
            return;
        }
        let promised: Vec<_> = self.surface.promised_symbols().map(|(key, _)| key.clone()).collect();
        let named = NamedClasses::in_symbols(promised.iter().map(String::as_str));
        let bases = self.surface.classes.values().flat_map(|class| &class.bases);
        let bases: FxHashSet<_> = bases.map(|base| base.name.clone()).collect();
        for (name, class) in self.surface.classes.iter_mut().filter(|(_, class)| !class.evidence.has_members()) {
            class.maybe_private = is_named_as_private(name) || !bases.contains(name) && !named.contains(stem(name));
        }
    }
}
