//! Answers the seam's questions for a binary of Microsoft's ABI. A `TableId` is a position in its directory.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::layout::{Layouts, smaller_order};
use super::placed::PlacedMicrosoftObject;
use super::scanner::{ClassHierarchy, ClassTableSet, TableDirectory};
use super::vtable::MicrosoftTables;
use crate::abi::graph::{ClassDef, ClassParts, LastMember, NoOrder, SmallerOrder};
use crate::abi::seam::{
    AbiContext, BasesFrom, ClassForCalls, CxxAbi, DefinitionKey, NamelessTable, PlacedObject, PlainBytes, RttiClass,
    RttiRef, TableId, TableReach, Trace, Traced,
};
use crate::base::error::Parsed;
use crate::debug::definitions::{ClassId, DebugInfo, Dialect, MicrosoftFacts};
use crate::loader::Address;
use crate::model::{Abi, FactSources};
use crate::names;
use crate::symbols::msvc::class_name;

/// What is worked out when it is first needed.
#[derive(Default)]
pub struct MicrosoftState {
    directory: OnceLock<TableDirectory>,
    layouts: Layouts,
    by_name: OnceLock<FxHashMap<String, TableId>>,
}

#[derive(Clone, Copy)]
pub struct MicrosoftBinary<'a> {
    pub state: &'a MicrosoftState,
    pub context: AbiContext<'a>,
}

impl<'a> MicrosoftBinary<'a> {
    fn directory(&self) -> &'a TableDirectory {
        let AbiContext { input, image, .. } = self.context;
        self.state.directory.get_or_init(|| TableDirectory::new(image, input.function_ranges()))
    }

    fn tables(&self) -> MicrosoftTables<'a> {
        MicrosoftTables { image: self.context.image, directory: self.directory(), layouts: &self.state.layouts }
    }

    fn table_set(&self, table: TableId) -> &'a ClassTableSet {
        &self.directory().classes()[table.0].1
    }

    fn traced_where(&self, is_wanted: impl Fn(&str, &ClassTableSet) -> bool + Sync) -> Vec<Traced> {
        let classes = self.directory().classes().par_iter().enumerate();
        classes
            .filter(|(_, (decorated, set))| is_wanted(decorated, set))
            .map(|(at, (decorated, _))| Traced { name: class_name(decorated).into(), trace: Trace::Table(TableId(at)) })
            .collect()
    }
}

fn decorated(rtti: &RttiRef) -> Parsed<&str> {
    match rtti {
        RttiRef::Mangled(decorated) | RttiRef::Imported(decorated) => Ok(decorated),
        RttiRef::At(_) => Err("its RTTI is not of Microsoft's ABI".into()),
    }
}

impl<'a> CxxAbi<'a> for MicrosoftBinary<'a> {
    fn kind(&self) -> Abi {
        Abi::Msvc
    }

    fn plain_bytes(&self, class: &ClassForCalls) -> Option<PlainBytes> {
        Some(super::calls::plain_bytes(class))
    }

    fn forget_classes(&self) {
        self.state.layouts.clear();
    }

    fn has_rtti(&self) -> bool {
        self.directory().has_rtti()
    }

    fn rtti_named(&self, name: &str) -> Option<RttiRef> {
        let classes = self.directory().classes().iter().enumerate();
        let named = classes.map(|(at, (decorated, _))| (class_name(decorated), TableId(at)));
        let table = self.state.by_name.get_or_init(|| named.collect()).get(name)?;
        Some(RttiRef::Mangled(self.mangled_type(*table).to_owned()))
    }

    /// A class without RTTI has what its tables tell.
    fn read_rtti(&self, rtti: &RttiRef) -> Parsed<RttiClass> {
        let (image, decorated) = (self.context.image, decorated(rtti)?);
        let tables = self.directory().of(decorated);
        let sources = match tables {
            Some(tables) if tables.hierarchy.is_some() => FactSources::RTTI,
            Some(_) => FactSources::ONLY_VTABLE,
            None => FactSources::ONLY_NAME,
        };
        let mut parts = ClassParts::named(class_name(decorated).into(), sources, image.machine.word);
        parts.dialect = Dialect::Microsoft;
        parts.has_own_vptr = tables.is_some_and(|tables| tables.starts_with_vfptr());
        parts.microsoft =
            Some(Box::new(MicrosoftFacts { decorated: Some(decorated.into()), ..MicrosoftFacts::default() }));

        let hierarchy = tables.and_then(|tables| tables.hierarchy).map(|at| ClassHierarchy::read(image, at));
        let bases = hierarchy.transpose()?.into_iter().flat_map(|read| read.bases);
        Ok(RttiClass { parts, bases: bases.map(|base| (RttiRef::Mangled(base.decorated), base.placement)).collect() })
    }

    fn definition_key(&self, rtti: &RttiRef) -> Parsed<DefinitionKey> {
        Ok(DefinitionKey::MangledType(decorated(rtti)?.to_owned()))
    }

    fn traced(&self, stem: Option<&str>, debug: Option<&dyn DebugInfo>) -> Vec<Traced> {
        let is_undefined = |decorated: &str| debug.is_none_or(|debug| debug.with_mangled_type(decorated).is_none());
        let mut traced = self.traced_where(|decorated, set| {
            !set.is_nameless && stem.is_none_or(|stem| decorated.contains(stem)) && is_undefined(decorated)
        });
        traced.retain(|traced| stem.is_none_or(|stem| names::stem(&traced.name) == stem));
        traced
    }

    fn traced_table(&self, table: TableId) -> Traced {
        Traced { name: class_name(self.mangled_type(table)).into(), trace: Trace::Table(table) }
    }

    fn table_reaches(&self) -> Vec<TableReach> {
        let (image, directory) = (self.context.image, self.directory());
        let reach = |(at, (_, set)): (usize, &(_, ClassTableSet))| {
            let mut reach = TableReach { table: TableId(at), extents: Vec::new(), targets: Vec::new() };
            for table in &set.vftables {
                let slots = directory.scan_slots(image, table.address);
                reach
                    .extents
                    .push(table.address.0..=table.address.plus(slots.len() as i64 * image.machine.word as i64).0);
                reach.targets.extend(slots.iter().filter_map(|slot| Some(image.behind_jump(slot.address?).address?.0)));
            }
            reach
        };
        directory.classes().par_iter().enumerate().map(reach).collect()
    }

    fn nameless_tables(&self) -> Vec<NamelessTable> {
        let sets = self.directory().classes().iter().enumerate().filter(|(_, (_, set))| set.is_nameless);
        let tables = sets.filter_map(|(at, (_, set))| Some((TableId(at), set.vftables.first()?.address)));
        tables
            .map(|(id, start)| NamelessTable {
                id,
                name: NamelessTable::class_name(start),
                start,
                address_point: start,
            })
            .collect()
    }

    fn tables_of_type(&self, mangled: &str) -> Vec<TableId> {
        Vec::from_iter(self.directory().position(mangled).map(TableId))
    }

    fn mangled_type(&self, table: TableId) -> &'a str {
        &self.directory().classes()[table.0].0
    }

    fn has_symbol(&self, table: TableId) -> bool {
        self.table_set(table).vftables.iter().any(|table| table.symbol.is_some())
    }

    fn targets(&self, table: TableId) -> Vec<Address> {
        let tables = self.table_set(table).vftables.iter();
        let slots = tables.flat_map(|table| self.directory().scan_slots(self.context.image, table.address));
        slots.filter_map(|target| target.address).collect()
    }

    fn class_of_table(&self, table: TableId) -> Parsed<Arc<ClassDef>> {
        self.context.classes.described(&RttiRef::Mangled(self.mangled_type(table).to_owned()), BasesFrom::Any)
    }

    fn definition_of(&self, debug: &dyn DebugInfo, table: TableId, _: &str) -> Option<ClassId> {
        debug.with_mangled_type(self.mangled_type(table))
    }

    fn place(&self, class: &Arc<ClassDef>, _: Option<TableId>) -> Parsed<Box<dyn PlacedObject + 'a>> {
        let tables = self.tables();
        Ok(Box::new(PlacedMicrosoftObject { placed: tables.place(class)?, tables, classes: self.context.classes }))
    }

    fn smaller_order(&self, class: &Arc<ClassDef>, last: LastMember) -> Result<SmallerOrder, NoOrder> {
        smaller_order(class, self.tables().layout(class).as_deref(), last)
    }
}
