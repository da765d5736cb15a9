//! Answers the seam's questions for a binary of the Itanium ABI.

mod pairing;
mod placed;
mod traces;

use std::sync::{Arc, OnceLock};

use pairing::Pairing;
use placed::ItaniumObject;
use rustc_hash::FxHashMap;

use super::layout::smaller_order;
use super::scanner::{Directory, Scan, TypeSymbols, Typeinfo, TypeinfoRef};
use super::vtable::{FoldedNames, Lengths, Stripped, Tables, recover};
use crate::abi::graph::{ClassDef, ClassParts, LastMember, NoOrder, SmallerOrder};
use crate::abi::seam::{
    AbiContext, BasesFrom, CxxAbi, DefinitionKey, NamedTables, NamelessTable, PlacedObject, RttiClass, RttiRef,
    TableId, TableReach, Trace, Traced,
};
use crate::base::error::Parsed;
use crate::debug::definitions::{ClassId, DebugInfo};
use crate::loader::{Address, Image, Input};
use crate::model::{Abi, FactSources};
use crate::names;
use crate::symbols::itanium;

/// All but the symbols is worked out when it is first needed.
#[derive(Default)]
pub struct ItaniumState {
    symbols: TypeSymbols,
    /// `None` where symbols name every table that matters.
    scan: Option<OnceLock<Scan>>,
    directory: OnceLock<Directory>,
    lengths: OnceLock<Lengths>,
    folded: FoldedNames,
    pairing: Pairing,
    typeinfo_names: OnceLock<FxHashMap<String, Address>>,
    lone_typeinfos: OnceLock<Vec<(String, Address)>>,
}

impl ItaniumState {
    pub fn new(input: &Input, image: &Image) -> Self {
        if !input.has_readable_data() {
            return Self::default();
        }
        let symbols = TypeSymbols::new(image);
        let needs_scan = !input.is_object() && !symbols.are_complete;
        Self { symbols, scan: needs_scan.then(OnceLock::new), ..Self::default() }
    }

    pub fn without_scan(self) -> Self {
        Self { scan: None, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct ItaniumBinary<'a> {
    pub state: &'a ItaniumState,
    pub context: AbiContext<'a>,
}

impl<'a> ItaniumBinary<'a> {
    fn scan(&self) -> Option<&'a Scan> {
        let AbiContext { input, image, .. } = self.context;
        Some(self.state.scan.as_ref()?.get_or_init(|| Scan::new(image, input.function_ranges())))
    }

    fn directory(&self) -> &'a Directory {
        let (AbiContext { input, image, classes, diagnostics }, symbols) = (self.context, &self.state.symbols);
        self.state.directory.get_or_init(|| {
            let mut directory = Directory::from_symbols(image, symbols);
            if let Some(scan) = self.scan() {
                let warn = |cause| diagnostics.warn(&input.path, cause);
                let binary = Stripped { image, symbols, classes, warn: &warn };
                self.state.lengths.get_or_init(|| recover(&binary, scan, &mut directory));
                directory.add_nameless(image, scan.nameless_groups(image));
            }
            directory
        })
    }

    fn tables(&self) -> Tables<'a> {
        Tables {
            image: self.context.image,
            directory: self.directory(),
            classes: self.context.classes,
            lengths: &self.state.lengths,
            folded: &self.state.folded,
        }
    }
}

impl<'a> CxxAbi<'a> for ItaniumBinary<'a> {
    fn kind(&self) -> Abi {
        Abi::Itanium
    }

    fn has_rtti(&self) -> bool {
        !self.directory().typeinfos.is_empty()
    }

    fn rtti_named(&self, name: &str) -> Option<RttiRef> {
        self.state.typeinfo_names.get_or_init(|| self.typeinfos_by_name()).get(name).copied().map(RttiRef::At)
    }

    fn exported_rtti(&self, mangled: &str) -> Option<Address> {
        let image = self.context.image;
        image.symbol(self.state.symbols.typeinfo(mangled)?).address.filter(|at| Typeinfo::is_at(image, *at))
    }

    fn read_rtti(&self, rtti: &RttiRef) -> Parsed<RttiClass> {
        let (image, &RttiRef::At(address)) = (self.context.image, rtti) else {
            return Err("its typeinfo is in another file".into());
        };
        let read = Typeinfo::read(image, address)?;
        let name = itanium::type_name(&read.mangled);
        let mut parts = ClassParts::named(name.into(), FactSources::RTTI, image.machine.word);
        parts.has_own_vptr =
            self.state.symbols.has_vtable(&read.mangled) || self.scan().is_some_and(|scan| scan.has_table(address));
        Ok(RttiClass { parts, bases: read.bases.iter().map(|(base, placement)| (base.into(), *placement)).collect() })
    }

    fn definition_key(&self, rtti: &RttiRef) -> Parsed<DefinitionKey> {
        Ok(DefinitionKey::Name(match rtti {
            RttiRef::At(address) => itanium::type_name(&TypeinfoRef::Here(*address).mangled(self.context.image)?),
            RttiRef::Mangled(mangled) | RttiRef::Imported(mangled) => itanium::type_name(mangled),
        }))
    }

    fn traced(&self, stem: Option<&str>, _: Option<&dyn DebugInfo>) -> Vec<Traced> {
        stem.map_or_else(|| self.all_traced(), |stem| self.traced_with_stem(stem))
    }

    fn traced_table(&self, table: TableId) -> Traced {
        traces::traced(&self.directory().table(table).mangled, Trace::Table(table))
    }

    fn table_reaches(&self) -> Vec<TableReach> {
        self.all_reaches()
    }

    fn nameless_tables(&self) -> Vec<NamelessTable> {
        let tables = self.directory().nameless().map(|(id, table)| {
            let address_point = table.group.first_address_point(self.context.image);
            NamelessTable {
                id,
                name: NamelessTable::class_name(address_point),
                start: table.group.start,
                address_point,
            }
        });
        tables.collect()
    }

    fn has_all_symbols(&self) -> bool {
        self.state.symbols.are_complete
    }

    fn tables_of_type(&self, mangled: &str) -> Vec<TableId> {
        self.directory().of_type(mangled).to_vec()
    }

    fn mangled_type(&self, table: TableId) -> &'a str {
        &self.directory().table(table).mangled
    }

    fn has_symbol(&self, table: TableId) -> bool {
        self.directory().table(table).group.symbol.is_some()
    }

    fn table_extents(&self) -> Vec<(std::ops::Range<u64>, TableId)> {
        self.directory().tables().map(|(id, table)| (table.group.start.0..table.group.end().0, id)).collect()
    }

    fn targets(&self, table: TableId) -> Vec<Address> {
        let read = self.directory().table(table).group.read(self.context.image);
        read.into_iter().flat_map(|read| read.words).filter_map(|word| word.address()).collect()
    }

    fn class_of_table(&self, table: TableId) -> Parsed<Arc<ClassDef>> {
        let (table, classes) = (self.directory().table(table), self.context.classes);
        match &table.group.read(self.context.image)?.typeinfo {
            Some(typeinfo) => classes.described(&typeinfo.into(), BasesFrom::Any),
            None => classes.opaque(&itanium::type_name(&table.mangled), FactSources::ONLY_VTABLE),
        }
    }

    fn tables_with_stem(&self, stem: &str) -> NamedTables {
        self.state.pairing.tables_with_stem(self.directory(), stem)
    }

    fn table_of(&self, debug: &dyn DebugInfo, class: ClassId, name: &str) -> Parsed<Option<TableId>> {
        self.search_table(debug, class, name)
    }

    /// DWARF may spell a class otherwise than the demangler does, so all with its identifier are tried.
    fn definition_of(&self, debug: &dyn DebugInfo, table: TableId, name: &str) -> Option<ClassId> {
        let table_of = |class| self.table_of(debug, class, &debug.class_name(class).ok()?).ok()?;
        debug.with_stem(names::stem(name)).into_iter().find(|class| table_of(*class) == Some(table))
    }

    fn place(&self, class: &Arc<ClassDef>, table: Option<TableId>) -> Parsed<Box<dyn PlacedObject + 'a>> {
        Ok(Box::new(ItaniumObject::new(*self, class, table)?))
    }

    fn smaller_order(&self, class: &Arc<ClassDef>, last: LastMember) -> Result<SmallerOrder, NoOrder> {
        smaller_order(class, last)
    }
}

impl From<&TypeinfoRef> for RttiRef {
    fn from(typeinfo: &TypeinfoRef) -> Self {
        match typeinfo {
            TypeinfoRef::Here(address) => Self::At(*address),
            TypeinfoRef::Imported(mangled) => Self::Imported(mangled.clone()),
        }
    }
}
