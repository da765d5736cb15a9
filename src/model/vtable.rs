//! A vtable group, entry by entry.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SlotCode;

/// All the tables that one class's vptrs point into.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Vtable {
    /// Its mangled name, where the file keeps it.
    pub symbol: Option<String>,
    /// Its link-time address. An object file has none.
    pub address: Option<u64>,
    /// The class whose functions it holds: for a construction vtable, the base being built.
    pub(crate) class: String,
    /// For a construction vtable, where that base lies in the complete object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) base_offset: Option<u64>,
    /// Whether it was found by scanning, so that its length is inferred.
    pub(crate) inferred: bool,
    /// A pointer's size, or 4 in clang's relative vtables.
    pub(crate) entry_size: u64,
    pub(crate) tables: Vec<SubTable>,
    /// Its entries, in order.
    pub entries: Vec<Entry>,
}

/// The part of a group that serves one vptr.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct SubTable {
    /// Where its first entry lies in the group.
    pub offset: u64,
    pub address_point: u64,
    /// Where the vptr lies, counted from the group's `class`.
    pub vptr_offset: i64,
    /// The classes that share the vptr, most derived first.
    pub classes: Vec<String>,
    /// Under Microsoft's ABI each table lies apart: its mangled name, where the file keeps that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Likewise, the link-time address of its slot 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
    /// Likewise, the address of the RTTI that the word before that points to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<u64>,
}

/// One word of a vtable group.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    /// Where it lies in the group.
    pub offset: u64,
    /// What it is for.
    pub kind: EntryKind,
    /// The number in an offset entry.
    pub value: Option<i64>,
    /// The mangled name of its target: of the thunk, for a thunk.
    pub symbol: Option<String>,
    /// The link-time address of its target.
    pub address: Option<u64>,
    /// The readable name of its target.
    pub name: Option<String>,
    /// The virtual base that a vbase offset leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) base: Option<String>,
    /// The signature of the function that a vcall offset serves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) function: Option<String>,
    #[serde(flatten)]
    pub(crate) slot: Option<Slot>,
    /// Whether its kind or label is only the likeliest reading.
    pub(crate) inferred: bool,
}

/// What a vtable entry is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    /// What a virtual thunk adds to `this`.
    VcallOffset,
    /// The distance to a virtual base.
    VbaseOffset,
    /// The distance to the start of the object.
    TopOffset,
    /// The pointer to the class's typeinfo.
    Typeinfo,
    /// A virtual function's slot.
    Function,
    /// The file does not tell.
    Unknown,
}

/// What a function entry adds.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Slot {
    /// Counted from the address point of its sub-table.
    #[serde(rename = "slot")]
    pub number: usize,
    pub state: SlotState,
    /// The function's name, parameters and qualifiers, with typedefs resolved.
    pub signature: Option<String>,
    /// The result type of the final overrider, with typedefs resolved.
    pub returns: Option<String>,
    /// The class of the final overrider.
    pub overrider: Option<String>,
    /// The class that added the slot to this sub-table.
    pub introduced_by: Option<String>,
    pub status: Option<SlotStatus>,
    pub destructor: Option<Destructor>,
    pub thunk: Option<Thunk>,
    /// The symbols at its address, where several fit and nothing tells which is meant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(flatten)]
    pub code: Option<SlotCode>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SlotState {
    Function,
    Pure,
    Deleted,
    /// The compiler left it 0, since no call can go through it.
    Null,
    /// Its contents are not in the file.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SlotStatus {
    /// The class adds the slot.
    New,
    /// A base's function fills it.
    Inherited,
    /// A base added the slot, and the class's own function fills it.
    Overridden,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Destructor {
    Complete,
    Deleting,
}

/// What a thunk does around the function that it calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Thunk {
    pub this: Adjustment,
    /// In a covariant thunk.
    pub result: Option<Adjustment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, JsonSchema)]
pub struct Adjustment {
    pub fixed: i64,
    /// Where a further amount is read, counted from the object's address point.
    pub vtable_offset: Option<i64>,
    /// Under Microsoft's ABI: where the vtordisp lies that is subtracted first, counted from the pointer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vtordisp: Option<i64>,
    /// Under Microsoft's ABI: where the vbptr lies that then leads to a virtual base, counted from the pointer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vbptr: Option<i64>,
    /// Where the entry for that base lies in the vbtable. `fixed` is added last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vbtable_offset: Option<i64>,
}

impl Adjustment {
    pub fn by(fixed: i64) -> Self {
        Self { fixed, ..Self::default() }
    }
}

/// One pointer of a VTT, which constructors copy into vptrs.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VttEntry {
    /// The group that it points into.
    pub symbol: Option<String>,
    pub address_point: Option<u64>,
    /// That group as an index into `construction_vtables`, if it is one of them.
    pub construction_vtable: Option<usize>,
}

impl Slot {
    pub fn unknown(number: usize) -> Self {
        let (signature, returns, overrider, introduced_by, status, destructor, thunk, aliases) = Default::default();
        Self {
            number,
            state: SlotState::Unknown,
            signature,
            returns,
            overrider,
            introduced_by,
            status,
            destructor,
            thunk,
            aliases,
            code: None,
        }
    }

    /// What a class does to the slot. Only in its first table can it add one.
    pub fn status_in(&self, class: &str, is_primary: bool) -> Option<SlotStatus> {
        let is_own = |name: &Option<String>| name.as_ref().map(|name| name == class);
        match (is_own(&self.overrider), is_own(&self.introduced_by)) {
            (_, Some(true)) => Some(SlotStatus::New),
            (Some(false), _) => Some(SlotStatus::Inherited),
            (Some(true), Some(false)) => Some(SlotStatus::Overridden),
            (Some(true), None) if !is_primary => Some(SlotStatus::Overridden),
            _ => None,
        }
    }
}

impl Entry {
    pub(crate) fn new(offset: u64, kind: EntryKind) -> Self {
        let (value, symbol, address, name, base, function, slot) = Default::default();
        Self { offset, kind, value, symbol, address, name, base, function, slot, inferred: false }
    }
}

impl Vtable {
    /// The slot of a function in the primary table, by its signature: `area() const`.
    pub fn slot_of(&self, signature: &str) -> Option<usize> {
        let signature = crate::names::canonical(signature);
        let mut slots = self.entries_of(0).iter().filter_map(|entry| entry.slot.as_ref());
        slots.find(|slot| slot.signature.as_ref() == Some(&signature)).map(|slot| slot.number)
    }

    /// The entries of one sub-table, by its index in `tables`.
    pub(crate) fn entries_of(&self, table: usize) -> &[Entry] {
        let start = |index: usize| match self.tables.get(index) {
            Some(table) => self.entries.partition_point(|entry| entry.offset < table.offset),
            None => self.entries.len(),
        };
        self.entries.get(start(table)..start(table + 1)).unwrap_or_default()
    }
}
