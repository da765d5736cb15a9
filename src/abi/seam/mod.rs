//! The questions that a C++ ABI answers about one binary. The steps after it know no more of an ABI than this.

mod calls;
mod placed;

use std::sync::Arc;

pub use calls::{ClassForCalls, PlainBytes};
pub use placed::{ClassTables, Figures, PlacedObject, TableOutline, VptrPlace};

use super::graph::{ClassDef, ClassParts, LastMember, NoOrder, SmallerOrder};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Parsed;
use crate::debug::definitions::{ClassId, DebugInfo, Placement};
use crate::loader::{Address, Image, Input};
use crate::model::{Abi, FactSources};

/// The tables of one class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub(super) usize);

pub type NamedTables = Arc<[(String, TableId)]>;

/// How a table or a class's RTTI refers to a class.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RttiRef {
    At(Address),
    /// By its mangled type, in this binary.
    Mangled(String),
    /// By its mangled type, in one of the binary's libraries.
    Imported(String),
}

/// A class as RTTI states it, before its bases are looked up.
pub struct RttiClass {
    pub parts: ClassParts,
    pub bases: Vec<(RttiRef, Placement)>,
}

/// What the debug information knows a class by.
pub enum DefinitionKey {
    Name(String),
    MangledType(String),
}

/// What a class leaves in a binary, with or without debug information.
#[derive(Debug, Clone, Copy)]
pub enum Trace {
    Table(TableId),
    /// The RTTI of a class that has no table here.
    Rtti(Address),
}

pub struct Traced {
    pub name: Arc<str>,
    pub trace: Trace,
}

/// The link-time addresses that concern the tables of one class, and perhaps a few others.
pub struct TableReach {
    pub table: TableId,
    /// Where they lie.
    pub extents: Vec<std::ops::RangeInclusive<u64>>,
    /// What they point to.
    pub targets: Vec<u64>,
}

/// What may be a vtable, though neither RTTI nor a symbol says so.
pub struct NamelessTable {
    pub id: TableId,
    pub name: String,
    pub start: Address,
    pub address_point: Address,
}

impl NamelessTable {
    pub fn class_name(address_point: Address) -> String {
        format!("class_{:x}", address_point.0)
    }
}

/// What the bases of a class without a definition are built from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BasesFrom {
    Any,
    /// Enough to split a vtable, and no debug file is opened for it.
    Rtti,
}

/// Gives the classes that a binary's tables point to, which its libraries may define.
pub trait ClassSource: Sync {
    /// The class of RTTI that the binary points to.
    fn described(&self, rtti: &RttiRef, bases: BasesFrom) -> Parsed<Arc<ClassDef>>;

    /// The class of this name, from the best evidence that there is.
    fn named(&self, name: &str) -> Parsed<Arc<ClassDef>>;

    /// A class of which only the name is known, and perhaps its vtable.
    fn opaque(&self, name: &str, known: FactSources) -> Parsed<Arc<ClassDef>>;
}

/// What an ABI borrows while it answers.
#[derive(Clone, Copy)]
pub struct AbiContext<'a> {
    pub input: &'a Input,
    pub image: &'a Image,
    pub classes: &'a dyn ClassSource,
    pub diagnostics: &'a Diagnostics,
}

/// One binary under its C++ ABI. The defaults are for an ABI that finds a class's tables by the class's mangled name.
pub trait CxxAbi<'a>: Sync {
    fn kind(&self) -> Abi;

    /// `None` under an ABI that asks only whether a class is trivial for the purpose of calls.
    fn plain_bytes(&self, _class: &ClassForCalls) -> Option<PlainBytes> {
        None
    }

    fn has_rtti(&self) -> bool;
    fn rtti_named(&self, name: &str) -> Option<RttiRef>;
    /// The RTTI that the binary has a symbol for, by its mangled type.
    fn exported_rtti(&self, _mangled: &str) -> Option<Address> {
        None
    }
    /// Not for RTTI that is imported.
    fn read_rtti(&self, rtti: &RttiRef) -> Parsed<RttiClass>;
    fn definition_key(&self, rtti: &RttiRef) -> Parsed<DefinitionKey>;

    /// The classes that have tables or RTTI: all, or those with one bare identifier.
    /// Those that `debug` defines may be left out.
    fn traced(&self, stem: Option<&str>, debug: Option<&dyn DebugInfo>) -> Vec<Traced>;
    fn traced_table(&self, table: TableId) -> Traced;
    /// Of every table, with or without a name.
    fn table_reaches(&self) -> Vec<TableReach>;

    /// These are not among [`Self::traced`], since their names change with every build.
    fn nameless_tables(&self) -> Vec<NamelessTable>;

    /// Whether the symbols are whole, so that each table has one.
    fn has_all_symbols(&self) -> bool {
        false
    }
    fn tables_of_type(&self, mangled: &str) -> Vec<TableId>;
    fn mangled_type(&self, table: TableId) -> &'a str;
    fn has_symbol(&self, table: TableId) -> bool;
    /// The link-time addresses of each group, under an ABI that keeps a class's tables together.
    fn table_extents(&self) -> Vec<(std::ops::Range<u64>, TableId)> {
        Vec::new()
    }
    /// The addresses that the words of its vtables hold.
    fn targets(&self, table: TableId) -> Vec<Address>;
    /// The class as the table and its RTTI tell it.
    fn class_of_table(&self, table: TableId) -> Parsed<Arc<ClassDef>>;

    /// The tables that a class with this bare identifier may need for [`Self::place`], with their classes' names.
    fn tables_with_stem(&self, _stem: &str) -> NamedTables {
        NamedTables::default()
    }
    /// The one that a defined class needs, if the file has it and can tell it from others.
    fn table_of(&self, _debug: &dyn DebugInfo, _class: ClassId, _name: &str) -> Parsed<Option<TableId>> {
        Ok(None)
    }
    /// The definition of the class that has this table and this name.
    fn definition_of(&self, debug: &dyn DebugInfo, table: TableId, name: &str) -> Option<ClassId>;

    /// Lets go of the classes that it holds for what it has worked out about them.
    fn forget_classes(&self) {}

    /// A complete object with its virtual bases placed: as its tables say, or else by the rules.
    fn place(&self, class: &Arc<ClassDef>, table: Option<TableId>) -> Parsed<Box<dyn PlacedObject + 'a>>;
    fn smaller_order(&self, class: &Arc<ClassDef>, last: LastMember) -> Result<SmallerOrder, NoOrder>;
}
