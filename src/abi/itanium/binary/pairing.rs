//! Pairs a class in DWARF with its vtable.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::ItaniumBinary;
use crate::abi::itanium::scanner::{Directory, Table};
use crate::abi::seam::{CxxAbi, NamedTables, TableId};
use crate::base::diagnostics::lock;
use crate::base::error::Parsed;
use crate::debug::definitions::{ClassId, DebugInfo};
use crate::loader::{Address, Image};
use crate::names;
use crate::symbols::itanium::{self, NameList};

#[derive(Default)]
pub struct Pairing {
    by_stem: Mutex<FxHashMap<String, NamedTables>>,
    /// All tables, and their mangled types in the same order.
    all_types: OnceLock<(Vec<TableId>, NameList)>,
}

impl Pairing {
    /// The tables of classes with this bare identifier, and their names. Only likely ones are demangled.
    pub fn tables_with_stem(&self, directory: &Directory, stem: &str) -> NamedTables {
        if let Some(known) = lock(&self.by_stem).get(stem) {
            return known.clone();
        }
        let (ids, types) = self.all_types.get_or_init(|| {
            let tables = || directory.tables();
            (tables().map(|(id, _)| id).collect(), tables().map(|(_, table)| &*table.mangled).collect())
        });
        let named = types.mentioning([stem]).into_iter().map(|at| (itanium::type_name(types.get(at)), ids[at]));
        let found: Arc<[_]> = named.filter(|(name, _)| names::stem(name) == stem).collect();
        lock(&self.by_stem).insert(stem.to_owned(), found.clone());
        found
    }
}

impl ItaniumBinary<'_> {
    pub(super) fn search_table(&self, debug: &dyn DebugInfo, class: ClassId, name: &str) -> Parsed<Option<TableId>> {
        let outline = debug.outline(class);
        if !outline.may_be_dynamic || self.directory().tables().next().is_none() {
            return Ok(None);
        }

        let search = TableSearch {
            binary: *self,
            image: self.context.image,
            debug,
            class,
            name,
            is_internal: outline.is_internal,
            unit: file_name(debug.unit_name(class).unwrap_or_default()),
        };
        let mut named = search.by_linkage_names()?.unwrap_or_else(|| search.by_class_name());
        search.prefer_own_unit(&mut named.tables);
        Ok(search.settled_by_name(&named).or_else(|| search.by_code_address(&named.tables)))
    }
}

/// The tables whose names suit a class.
struct NameMatches {
    tables: Vec<TableId>,
    /// They have its whole name, and not just its bare identifier.
    is_exact: bool,
}

/// The search for one class's table.
struct TableSearch<'a> {
    binary: ItaniumBinary<'a>,
    image: &'a Image,
    debug: &'a dyn DebugInfo,
    class: ClassId,
    name: &'a str,
    /// Another unit may have a different class of the same name.
    is_internal: bool,
    /// The name of the source file of the class's unit.
    unit: &'a str,
}

impl TableSearch<'_> {
    fn table(&self, id: TableId) -> &Table {
        self.binary.directory().table(id)
    }

    /// The linkage names of a class's members hold its mangled name. `None` if it has no such member.
    fn by_linkage_names(&self) -> Parsed<Option<NameMatches>> {
        let types = self.debug.mangled_types(self.class)?;
        let tables = types.iter().flat_map(|ty| self.binary.directory().of_type(ty)).copied().collect();
        Ok((!types.is_empty()).then_some(NameMatches { tables, is_exact: true }))
    }

    /// Compilers and the demangler spell lambdas and some values differently, so the identifier may have to do.
    fn by_class_name(&self) -> NameMatches {
        let similar = self.binary.tables_with_stem(names::stem(self.name));
        let is_exact = similar.iter().any(|(own, _)| own == self.name);
        let tables = similar.iter().filter(|(own, _)| !is_exact || own == self.name).map(|(_, id)| *id).collect();
        NameMatches { tables, is_exact }
    }

    fn prefer_own_unit(&self, tables: &mut Vec<TableId>) {
        if self.is_internal && tables.iter().any(|id| self.is_from_own_unit(*id)) {
            tables.retain(|id| self.is_from_own_unit(*id));
        }
    }

    /// The symbol table says which source file a local symbol comes from.
    fn is_from_own_unit(&self, id: TableId) -> bool {
        let file = self.table(id).group.symbol.and_then(|symbol| self.image.symbol(symbol).file.as_deref());
        file.map(file_name) == Some(self.unit)
    }

    fn settled_by_name(&self, named: &NameMatches) -> Option<TableId> {
        match named.tables[..] {
            _ if !named.is_exact => None,
            [only] if self.cannot_be_a_namesakes(only) => Some(only),
            [first, ..] if self.are_copies(&named.tables) => Some(first),
            _ => None,
        }
    }

    fn cannot_be_a_namesakes(&self, id: TableId) -> bool {
        // The unnamed classes of one unit can share a name, such as `{unnamed type}`.
        let is_unique_in_unit = || self.is_from_own_unit(id) && !self.name.contains('{');
        // A local class of an inline function is in many units, and has one vtable.
        let is_shared = || self.table(id).group.symbol.is_some_and(|symbol| !self.image.symbol(symbol).local);
        !self.is_internal || is_unique_in_unit() || is_shared() || !self.has_namesake()
    }

    fn has_namesake(&self) -> bool {
        let mut others = self.debug.with_stem(names::stem(self.name)).into_iter().filter(|other| *other != self.class);
        others.any(|other| self.debug.class_name(other).is_ok_and(|name| *name == *self.name))
    }

    /// An archive's members, or a linker that did not merge them, can each have a copy of one table.
    ///
    /// The mangled names are compared, since classes that differ in an ABI tag have one readable name.
    fn are_copies(&self, tables: &[TableId]) -> bool {
        !self.is_internal
            && !names::is_internal(self.name)
            && tables.windows(2).all(|pair| self.table(pair[0]).mangled == self.table(pair[1]).mangled)
    }

    /// The table that points to the most of the class's functions.
    fn by_code_address(&self, tables: &[TableId]) -> Option<TableId> {
        if tables.is_empty() {
            return None;
        }
        let own = self.debug.method_addresses(self.class);
        let is_own = |address: &Address| own.contains(&self.image.machine.code_address(address.0));
        let own_functions_in = |id: TableId| self.binary.targets(id).into_iter().filter(is_own).count();

        let mut scored: Vec<_> =
            tables.iter().map(|id| (own_functions_in(*id), *id)).filter(|(count, _)| *count > 0).collect();
        scored.sort_unstable();
        match scored[..] {
            // Folded functions fit several tables equally well.
            [.., (second, _), (best, _)] if second == best => None,
            _ => scored.last().map(|(_, id)| *id),
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
