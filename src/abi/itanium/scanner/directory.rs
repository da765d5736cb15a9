//! All the vtable groups, VTTs and typeinfo objects of one binary.

use rustc_hash::FxHashMap;

use super::{Group, TypeSymbols, Typeinfo};
use crate::abi::seam::{NamelessTable, TableId};
use crate::loader::{Address, Image, Symbol};
use crate::symbols::itanium::{self, NameKind};

/// The tables of one class.
pub struct Table {
    /// The mangled type.
    pub mangled: String,
    pub group: Group,
    pub vtt: Option<Group>,
    pub construction: Vec<Group>,
}

#[derive(Default)]
pub struct Directory {
    tables: Vec<Table>,
    /// How many of those, at their end, have neither RTTI nor a symbol.
    nameless: usize,
    by_type: FxHashMap<String, Vec<TableId>>,
    /// Those of classes, by address.
    pub typeinfos: Vec<Address>,
}

impl Directory {
    pub fn from_symbols(image: &Image, symbols: &TypeSymbols) -> Self {
        let groups = |kind| {
            symbols
                .of_kind(image, kind)
                .filter_map(|id| Some((image.symbol(id), Group::of_symbol(image, id)?)))
                .collect::<Vec<_>>()
        };
        // Few classes have these, so they are quicker to search on their own.
        let (vtts, constructions) = (groups(NameKind::Vtt), groups(NameKind::ConstructionVtable));
        let mut directory = Self::default();
        for (symbol, group) in groups(NameKind::Vtable) {
            let Some(mangled) = NameKind::Vtable.type_in(symbol.plain_name()) else { continue };
            let name = NameKind::Vtt.symbol_for(mangled);
            // Classes in the anonymous namespaces of two units have the same symbols.
            let is_ours =
                |vtt: &Group| image.word(vtt.start).address().is_none_or(|first| group.has_address_point(first));
            let vtt = starting_with(&vtts, &name)
                .find(|(own, vtt)| own.plain_name() == name && is_ours(vtt))
                .map(|(_, vtt)| vtt);
            let mut construction: Vec<_> =
                starting_with(&constructions, &NameKind::ConstructionVtable.symbol_for(mangled)).collect();
            construction.retain(|(own, _)| {
                let is_same_file = own.file == symbol.file || !itanium::is_type_local_to_file(mangled);
                is_same_file && itanium::construction_offset(own.plain_name(), mangled).is_some()
            });
            directory.add(Table {
                mangled: mangled.to_owned(),
                group,
                vtt,
                construction: construction.into_iter().map(|(_, group)| group).collect(),
            });
        }
        directory.add_typeinfos(
            groups(NameKind::Typeinfo)
                .into_iter()
                .map(|(_, group)| group.start)
                .filter(|at| Typeinfo::is_at(image, *at)),
        );
        directory
    }

    pub fn add(&mut self, table: Table) -> TableId {
        let id = TableId(self.tables.len());
        self.by_type.entry(table.mangled.clone()).or_default().push(id);
        self.tables.push(table);
        id
    }

    pub fn add_typeinfos(&mut self, addresses: impl IntoIterator<Item = Address>) {
        self.typeinfos.extend(addresses);
        self.typeinfos.sort_unstable();
        self.typeinfos.dedup();
    }

    pub fn table(&self, id: TableId) -> &Table {
        &self.tables[id.0]
    }

    pub fn table_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.tables[id.0]
    }

    /// Adds those of some groups that overlap none that is known. It comes last.
    pub fn add_nameless(&mut self, image: &Image, groups: Vec<Group>) {
        let known = self.tables.iter().flat_map(|table| table.construction.iter().chain([&table.group]));
        let mut known: Vec<_> = known.map(|group| (group.start, group.end())).collect();
        known.sort_unstable();
        for group in groups {
            let before = known[..known.partition_point(|(start, _)| *start < group.end())].last();
            if before.is_none_or(|(_, end)| *end <= group.start) {
                let name = NamelessTable::class_name(group.first_address_point(image));
                self.add(Table {
                    mangled: format!("{}{name}", name.len()),
                    group,
                    vtt: None,
                    construction: Vec::new(),
                });
                self.nameless += 1;
            }
        }
    }

    fn all(&self) -> impl Iterator<Item = (TableId, &Table)> {
        self.tables.iter().enumerate().map(|(index, table)| (TableId(index), table))
    }

    /// Those that have a name.
    pub fn tables(&self) -> impl Iterator<Item = (TableId, &Table)> {
        self.all().take(self.tables.len() - self.nameless)
    }

    pub fn nameless(&self) -> impl Iterator<Item = (TableId, &Table)> {
        self.all().skip(self.tables.len() - self.nameless)
    }

    pub fn of_type(&self, mangled: &str) -> &[TableId] {
        self.by_type.get(mangled).map_or(&[], Vec::as_slice)
    }
}

/// Of groups that are sorted by name.
fn starting_with<'a>(groups: &[(&'a Symbol, Group)], prefix: &str) -> impl Iterator<Item = (&'a Symbol, Group)> {
    let first = groups.partition_point(|(symbol, _)| symbol.plain_name() < prefix);
    groups[first..].iter().copied().take_while(move |(symbol, _)| symbol.name.starts_with(prefix))
}
