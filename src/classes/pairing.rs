//! Pairs a class in DWARF with its vtable.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::Catalog;
use crate::definitions::{ClassId, DebugInfo};
use crate::diagnostics::lock;
use crate::error::Parsed;
use crate::itanium::mangling;
use crate::itanium::scanner::TableId;
use crate::loader::Address;
use crate::names;

type NamedTables = Arc<[(String, TableId)]>;

#[derive(Default)]
pub struct Pairing {
    by_stem: Mutex<FxHashMap<String, NamedTables>>,
    /// The mangled types of all tables, each on a line, and where each starts.
    all_types: OnceLock<(String, Vec<(usize, TableId)>)>,
}

impl Catalog {
    /// The tables of classes with this bare identifier, and their names. Only likely ones are demangled.
    pub fn tables_with_stem(&self, stem: &str) -> NamedTables {
        if let Some(known) = lock(&self.pairing.by_stem).get(stem) {
            return known.clone();
        }
        let (text, starts) = self.pairing.all_types.get_or_init(|| {
            let (mut text, mut starts) = (String::new(), Vec::new());
            for (id, table) in self.program.directory().tables() {
                starts.push((text.len(), id));
                text.extend([&*table.mangled, "\n"]);
            }
            (text, starts)
        });
        let mentions = mangling::mentions(stem);
        let places = mentions.iter().flat_map(|mention| memchr::memmem::find_iter(text.as_bytes(), mention));
        let mut ids: Vec<_> = places
            .filter_map(|at| Some(starts[..starts.partition_point(|(start, _)| *start <= at)].last()?.1))
            .collect();
        ids.sort_unstable();
        ids.dedup();
        let named = ids.into_iter().map(|id| (mangling::type_name(&self.program.directory().table(id).mangled), id));
        let found: Arc<[_]> = named.filter(|(name, _)| names::stem(name) == stem).collect();
        lock(&self.pairing.by_stem).insert(stem.to_owned(), found.clone());
        found
    }

    /// Linkage names decide where there are any; then the name; then where the class's code lies.
    pub fn table_of(&self, debug: &dyn DebugInfo, class: ClassId, name: &str) -> Parsed<Option<TableId>> {
        let definition = debug.outline(class);
        if !definition.may_be_dynamic || self.program.directory().tables().next().is_none() {
            return Ok(None);
        }
        let types = debug.mangled_types(class)?;
        let mut candidates: Vec<_> =
            types.iter().flat_map(|ty| self.program.directory().of_type(ty)).copied().collect();
        let mut is_name_sure = true;
        if types.is_empty() {
            let similar = self.tables_with_stem(names::stem(name));
            // Compilers and the demangler have no common spelling for lambdas and some values.
            is_name_sure = similar.iter().any(|(own, _)| own == name);
            candidates.extend(similar.iter().filter(|(own, _)| !is_name_sure || own == name).map(|(_, id)| *id));
        }
        let file_of = |id: &TableId| {
            self.program
                .own()
                .image
                .symbol(self.program.directory().table(*id).group.symbol?)
                .file
                .as_deref()
                .map(file_name)
        };
        let unit = file_name(debug.unit_name(class).unwrap_or_default());
        if definition.is_internal && candidates.iter().any(|id| file_of(id) == Some(unit)) {
            candidates.retain(|id| file_of(id) == Some(unit));
        }
        let is_only = |id: &TableId| {
            // A local class of an inline function is in many units, and has one vtable.
            let is_shared = || {
                self.program
                    .directory()
                    .table(*id)
                    .group
                    .symbol
                    .is_some_and(|symbol| !self.program.own().image.symbol(symbol).local)
            };
            let has_namesake = || {
                debug
                    .with_stem(names::stem(name))
                    .into_iter()
                    .any(|other| other != class && debug.class_name(other).is_ok_and(|own| *own == *name))
            };
            !definition.is_internal
                || file_of(id) == Some(unit) && !name.contains('{')
                || is_shared()
                || !has_namesake()
        };
        // Classes that differ in an ABI tag have one name.
        let are_copies = candidates.windows(2).all(|pair| {
            self.program.directory().table(pair[0]).mangled == self.program.directory().table(pair[1]).mangled
        });
        Ok(match candidates[..] {
            [] => None,
            [only] if is_name_sure && is_only(&only) => Some(only),
            // An archive's members, or a linker that did not merge them, can each have a copy.
            [first, ..] if is_name_sure && !definition.is_internal && !names::is_internal(name) && are_copies => {
                Some(first)
            }
            _ => self.table_holding_code(debug, class, &candidates),
        })
    }

    fn table_holding_code(&self, debug: &dyn DebugInfo, class: ClassId, candidates: &[TableId]) -> Option<TableId> {
        let own = debug.method_addresses(class);
        let image = &self.program.own().image;
        let is_own = |address: &Address| own.contains(&image.machine.code_address(address.0));
        let matches = |id: &TableId| {
            self.program
                .directory()
                .table(*id)
                .group
                .read(image)
                .map_or(0, |read| read.words.iter().filter_map(|word| word.address()).filter(is_own).count())
        };
        let mut scored: Vec<_> =
            candidates.iter().map(|id| (matches(id), *id)).filter(|(count, _)| *count > 0).collect();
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
