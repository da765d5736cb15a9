//! Walks from the exports to every type that clients have compiled in.

mod classes;
mod types;

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{self, with_origins};
use super::exports::{Exports, is_standard};
use super::sight::{Sight, is_source_file};
use crate::dwarf::{ClassId, Die, DieId, Dwarf};
use crate::error::Parsed;
use crate::join::catalog::{Candidate, Origin};
use crate::join::{Binary, Found};
use crate::loader::{Symbol, SymbolKind};
use crate::model::Knowledge;
use crate::model::surface::{Export, ExportKind, Role, Surface, SurfaceEvidence, Type};
use crate::names::mangled::{Method, abi_tag, is_thunk, mentions, table_type, type_name};
use crate::names::stem;

/// A result and parameters, by their names in the surface.
type Signature = (String, Vec<String>);

pub struct Walk<'a> {
    binary: &'a Binary,
    sight: Sight,
    owns_standard_library: bool,
    surface: Surface,
    /// Classes that have been reached, and are yet to be described.
    pending: Vec<Pending>,
    reached: FxHashSet<String>,
    keys: FxHashMap<DieId, String>,
    /// Names that exported classes share, since only an ABI tag tells them apart.
    twins: FxHashSet<String>,
    /// By the address of a class's definition.
    private: FxHashMap<usize, bool>,
    over_private: FxHashMap<DieId, bool>,
    trivial: FxHashMap<ClassId, Option<bool>>,
    /// By the class that declares a virtual function, and its signature.
    virtuals: FxHashMap<(String, String), Signature>,
    /// For each class, the class of the final overrider in each slot.
    overriders: Vec<(String, Vec<Option<String>>)>,
}

struct Pending {
    key: String,
    found: Found,
    maybe_private: bool,
}

impl<'a> Walk<'a> {
    pub fn new(binary: &'a Binary, sight: Sight, owns_standard_library: bool) -> Self {
        let own = binary.own();
        let surface = Surface {
            schema_version: Surface::FORMAT,
            machine: own.image.machine.name(),
            soname: own.image.dynamic.soname.clone(),
            evidence: SurfaceEvidence {
                dwarf: own.dwarf().is_some_and(|dwarf| describes_types(dwarf)),
                code: !own.input.elf().is_debug_only(),
            },
            ..Surface::default()
        };
        let (pending, reached, keys, twins, private, over_private, trivial, virtuals, overriders) = Default::default();
        Self {
            binary,
            sight,
            owns_standard_library,
            surface,
            pending,
            reached,
            keys,
            twins,
            private,
            over_private,
            trivial,
            virtuals,
            overriders,
        }
    }

    /// The exports, the `named` classes, and all that they lead to.
    pub fn through(mut self, exports: &Exports, named: Vec<Found>) -> Surface {
        let tables = self.classes_of_tables(exports);
        let mut names = FxHashSet::default();
        let shared = tables.values().map(|found| &found.class.name).filter(|name| !names.insert(*name));
        self.twins = shared.map(|name| name.to_string()).collect();
        for found in named {
            self.reach(self.key_of(&found), found);
        }
        let definitions = declarations::of_exports(self.binary, exports);
        let mut all = Vec::new();
        for (&(symbol, role), definition) in exports.symbols.iter().zip(definitions) {
            let mut export = bare_export(symbol, role);
            if let Some(found) = table_type(&symbol.name).and_then(|mangled| tables.get(mangled)) {
                self.describe_table(&mut export, found);
            } else if let Some((id, dwarf)) = definition.zip(self.dwarf()) {
                let described = dwarf.die(id).and_then(|die| self.describe(&mut export, symbol, die));
                self.or_warn(&symbol.name, described);
            } else if let Some(class) = self.class_of_alias(symbol, role) {
                let assigned = class.and_then(|class| self.assign_class(&mut export, symbol, class));
                self.or_warn(&symbol.name, assigned);
            }
            all.push((symbol, export));
        }
        while !self.pending.is_empty() {
            self.describe_pending();
        }
        for (symbol, mut export) in all {
            // A thunk, or the name of a type, has no entry of its own.
            let class = || {
                if is_thunk(&symbol.name) {
                    Method::parse(&symbol.name).map(|method| method.class)
                } else {
                    table_type(&symbol.name).map(type_name)
                }
            };
            if !self.owns_standard_library
                && export.is_promised()
                && class().is_some_and(|class| self.is_hidden(&class))
            {
                export.role = Role::Private;
            }
            let key = symbol
                .version
                .as_ref()
                .map_or(symbol.name.to_string(), |version| format!("{}@{}", symbol.name, version.name));
            self.surface.symbols.entry(key).or_insert(export);
        }
        self.doubt_unmentioned_subclasses();
        self.finish()
    }

    /// These classes and enums and what they hold in place, but no class that they only point to.
    pub fn of_only(mut self, classes: Vec<Found>, enums: Vec<DieId>) -> Surface {
        for found in classes {
            self.reach(found.class.name.to_string(), found);
        }
        for (dwarf, id) in self.dwarf().into_iter().cycle().zip(enums) {
            let entered = dwarf.die(id).and_then(|die| self.key(Some(die), "", 0));
            self.or_warn("an enum", entered);
        }
        while !self.pending.is_empty() {
            self.describe_pending();
            let members = self.surface.classes.values().flat_map(|class| &class.members);
            let held: FxHashSet<_> = members.map(|member| self.surface.element(&member.type_name)).collect();
            self.pending.retain(|pending| held.contains(&*pending.key));
        }
        self.finish()
    }

    fn dwarf(&self) -> Option<&'a Dwarf> {
        self.binary.own().dwarf().filter(|_| self.surface.evidence.dwarf).map(|dwarf| &**dwarf)
    }

    fn or_warn<T>(&self, what: &str, result: Parsed<T>) -> Option<T> {
        result
            .map_err(|damage| {
                self.binary.diagnostics().warn(self.binary.path(), format!("{what} is skipped: {damage}"))
            })
            .ok()
    }

    fn is_hidden(&self, class: &str) -> bool {
        self.surface.types.get(class) == Some(&Type::Private)
    }

    /// The classes of exported vtables and typeinfo, by mangled type. Which templates have them is chance.
    fn classes_of_tables<'e>(&self, exports: &Exports<'e>) -> FxHashMap<&'e str, Found> {
        let tables =
            exports.symbols.iter().filter(|(symbol, role)| *role != Role::Incidental || !is_standard(&symbol.name));
        let types: BTreeSet<_> =
            tables.filter_map(|&(symbol, role)| Some((table_type(&symbol.name)?, role == Role::Incidental))).collect();
        let (binary, directory) = (self.binary, self.binary.directory());
        let find = |(mangled, is_incidental): (&'e str, bool)| {
            let name = type_name(mangled);
            if is_incidental && name.contains(['<', '{']) {
                return None;
            }
            let origin = match directory.of_type(mangled).first() {
                Some(table) => Origin::Table(*table),
                None => {
                    let defined = self.dwarf().and_then(|dwarf| dwarf.first_named(&name));
                    defined
                        .map(Origin::Definition)
                        .or_else(|| binary.own().typeinfo_of(mangled).map(Origin::Typeinfo))?
                }
            };
            let found = binary.decode_one(&Candidate { name: name.as_str().into(), origin });
            Some((mangled, self.or_warn(&format!("class {name}"), found)??))
        };
        types.into_par_iter().filter_map(find).collect()
    }

    /// The name of a class in the surface.
    fn key_of(&self, found: &Found) -> String {
        let table = found.table.filter(|_| self.twins.contains(&*found.class.name));
        let tag = table.and_then(|table| abi_tag(&self.binary.directory().table(table).mangled));
        format!("{}{}", found.class.name, tag.unwrap_or_default())
    }

    fn describe_table(&mut self, export: &mut Export, found: &Found) {
        let name = self.key_of(found);
        if self.sight != Sight::Everything && self.is_private(&found.class) {
            return self.hide(export, name);
        }
        export.class = Some(name.clone());
        self.reach(name, found.clone());
    }

    /// Marks a symbol as one of a class that clients cannot see.
    fn hide(&mut self, export: &mut Export, class: String) {
        if export.is_promised() {
            self.surface.types.insert(class, Type::Private);
            export.role = Role::Private;
        }
    }

    /// clang makes a destructor that only calls its base's an alias of that, with no entry of its own.
    fn class_of_alias(&self, symbol: &Symbol, role: Role) -> Option<Parsed<Die<'a>>> {
        let dwarf = self.dwarf().filter(|_| role != Role::Incidental && !is_thunk(&symbol.name))?;
        let destructor = Method::parse(&symbol.name).filter(|method| method.destructor.is_some())?;
        Some(dwarf.class_die(dwarf.first_named(&destructor.class)?))
    }

    /// Ties a member's symbol to its class, and tells whether clients can see that class.
    fn assign_class(&mut self, export: &mut Export, symbol: &Symbol, class: Die) -> Parsed<bool> {
        if self.sight != Sight::Everything && self.is_private(&self.binary.resolver.of_entry(class)?) {
            self.hide(export, class.qualified_name()?.to_string());
            return Ok(false);
        }
        // Such an instance may hold the private class's bytes, and clients could not compile that.
        if symbol.weak && self.sight != Sight::Everything && self.has_private_argument(class)? {
            export.role = if export.is_promised() { Role::Likely } else { export.role };
            return Ok(false);
        }
        if export.is_promised() {
            export.class = Some(self.key(Some(class), "", 0)?);
        }
        Ok(true)
    }

    fn describe(&mut self, export: &mut Export, symbol: &Symbol, die: Die) -> Parsed<()> {
        let name = &*symbol.name;
        let chain = with_origins(die)?;
        let declared = chain[chain.len() - 1];
        let is_function = die.tag() == gimli::DW_TAG_subprogram;
        // A weak symbol without mangling is meant to be used, unless a header defines it.
        if symbol.weak && !name.starts_with("_Z") && die.source().is_some_and(|source| !is_source_file(&source)) {
            export.role = Role::Incidental;
        }
        // An inline variable is one object for all its users, so its size and type count all the same.
        if export.role == Role::Incidental && (is_function || is_standard(name) || name.starts_with("_ZZ")) {
            return Ok(());
        }
        if let Some(class) = declared.parent()?.filter(|parent| parent.is_class())
            && !self.assign_class(export, symbol, class)?
        {
            return Ok(());
        }
        export.source = die.source();
        // A declaration may say only `auto`, or leave an array's bound open.
        let typed = chain.iter().find(|link| link.attribute(gimli::DW_AT_type).is_some());
        let ty = self.key(typed.map(|link| link.ty()).transpose()?.flatten(), name, 0)?;
        if is_function {
            let is_this =
                |child: &Die| child.tag() == gimli::DW_TAG_formal_parameter && child.flag(gimli::DW_AT_artificial);
            export.this = declared.children()?.iter().any(is_this);
            export.parameters = self.parameter_keys(declared, name, 0)?;
            export.result = Some(ty);
        } else {
            export.type_name = Some(ty);
        }
        Ok(())
    }

    /// Without debug information, a subclass whose vtable is incidental and which no export names is likely internal.
    fn doubt_unmentioned_subclasses(&mut self) {
        let Surface { symbols, classes, .. } = &mut self.surface;
        let promised: String =
            symbols.iter().filter(|(_, export)| export.is_promised()).map(|(key, _)| key.as_str()).collect();
        let bases: FxHashSet<_> =
            classes.values().flat_map(|class| &class.bases).map(|base| base.name.clone()).collect();
        for (name, class) in
            classes.iter_mut().filter(|(_, class)| class.evidence < Knowledge::Dwarf && self.sight != Sight::Everything)
        {
            let is_mentioned = || mentions(stem(name)).iter().any(|mention| promised.contains(mention));
            class.maybe_private = !bases.contains(name) && !is_mentioned();
        }
    }
}

/// With `-g1` there are entries for functions, but each looks like `void f()`.
fn describes_types(dwarf: &Dwarf) -> bool {
    let tags = [gimli::DW_TAG_base_type, gimli::DW_TAG_pointer_type];
    dwarf.classes().next().is_some() || !dwarf.search(&tags, |_| Ok(Some(()))).is_empty()
}

fn bare_export(symbol: &Symbol, role: Role) -> Export {
    let kind = match symbol.kind {
        SymbolKind::Function | SymbolKind::Other => ExportKind::Function,
        SymbolKind::Data => ExportKind::Data,
        SymbolKind::ThreadLocal => ExportKind::ThreadLocal,
    };
    // A table's size follows from its class, which is compared in detail.
    let is_table = symbol.name.starts_with("_ZT");
    // Guards and the standard library's own statics are not this binary's to keep.
    let is_implementations = role == Role::Incidental && (symbol.name.starts_with("_ZG") || is_standard(&symbol.name));
    let has_size = kind != ExportKind::Function && !is_table && !is_implementations;
    let superseded = symbol.version.as_ref().is_some_and(|version| !version.is_default);
    Export { kind, role, superseded, size: has_size.then_some(symbol.size), ..Export::default() }
}
