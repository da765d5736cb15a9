//! Puts the summaries of a class's functions together.

mod construction;
mod object;
mod places;
mod size;
mod slots;
mod walk;

use std::cell::OnceCell;

use construction::Construction;
pub use construction::allocations_for_imports;
use places::Places;
use slots::SlotFacts;

use super::Code;
use crate::loader::{Address, SymbolId};
use crate::model::SlotRole;

/// What is known of a class before its code is read.
#[derive(Default)]
pub struct ClassSketch {
    pub tables: Vec<VtableOutline>,
    /// Where its vptrs and vbptrs lie.
    pub hidden_fields: Vec<u64>,
    pub is_abstract: bool,
    /// Those that symbols name.
    pub methods: Vec<NamedMethod>,
}

pub struct VtableOutline {
    pub vptr_offset: i64,
    /// The start of its group. Code may take that address, and add to it.
    pub group: Address,
    pub address_point: Address,
    pub slots: Vec<SlotOutline>,
}

pub struct SlotOutline {
    /// `None` unless it is a function of this binary.
    pub function: Option<Address>,
    /// A symbol says what it is, and then the next two count.
    pub is_named: bool,
    pub named_role: Option<SlotRole>,
    /// It is the deleting destructor, or a thunk to that.
    pub is_named_deleting: bool,
}

pub struct NamedMethod {
    pub address: Address,
    pub symbol: SymbolId,
}

/// The code of one class. Each part of it is read when a question needs that.
pub struct ClassCode<'a> {
    code: Code<'a>,
    outline: &'a ClassSketch,
    /// For each table.
    slots: Vec<Vec<SlotFacts>>,
    /// What its virtual functions and named methods use.
    used_by_methods: OnceCell<Places>,
    construction: OnceCell<Construction>,
}

impl<'a> ClassCode<'a> {
    pub fn new(code: Code<'a>, outline: &'a ClassSketch) -> Self {
        let slots = outline.tables.iter().map(|table| slots::read(&code, table)).collect();
        Self { code, outline, slots, used_by_methods: OnceCell::new(), construction: OnceCell::new() }
    }

    pub fn role(&self, table: usize, slot: usize) -> Option<SlotRole> {
        self.slots.get(table)?.get(slot)?.role
    }

    pub fn constructors(&self) -> &[Address] {
        &self.construction().constructors
    }

    fn construction(&self) -> &Construction {
        self.construction.get_or_init(|| Construction::find(self))
    }
}
