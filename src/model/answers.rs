//! The answers to questions by number: an offset in an object or in a vtable, and an address.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Overrider, Target, Thunk};

/// What was found at an offset.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct AtOffset<T> {
    #[serde(skip)]
    pub offset: u64,
    pub found: Vec<T>,
}

/// The innermost thing that covers a byte of an object.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Occupancy {
    /// As C++ reaches it from the object: `hdr.slots[3].key`. What is no member ends in `(vptr)`, `(padding)` or `(opaque)`.
    pub path: String,
    pub kind: OccupancyKind,
    /// Its first byte, counted from the complete object.
    pub offset: u64,
    pub size: u64,
    /// For a member, its type as declared: that of the whole array, for an element.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// The class that declares it, or that it lies in.
    pub owner: String,
    /// For a bitfield, its first bit, counted from the complete object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_size: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OccupancyKind {
    Member,
    /// A place that the machine code uses, in a class without a definition.
    Accessed,
    Vptr,
    Vbptr,
    Vtordisp,
    Padding,
    /// The file does not tell.
    Opaque,
}

/// What a virtual call through one vptr reaches.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Dispatch {
    /// Where the vptr lies in the object.
    pub vptr_offset: i64,
    pub slot: usize,
    /// The function with its class; `None` where nothing names it.
    pub name: Option<String>,
    #[serde(flatten)]
    pub target: Target,
    pub thunk: Option<Thunk>,
    /// Whether the slot or its name is only the likeliest reading.
    pub inferred: bool,
    /// The derived classes in the file that put another function there.
    pub overridden_by: Vec<Overrider>,
}

/// What an address is to a class.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Location {
    pub address: u64,
    pub kind: LocationKind,
    /// The entry that lies at the address or holds it, counted from the start of its group.
    pub entry: u64,
    /// That group as an index into `construction_vtables`; `None` for the class's own vtable.
    pub construction_vtable: Option<usize>,
    /// Where the vptr that leads to that entry lies in the object.
    pub vptr_offset: i64,
    /// The classes that share that vptr, most derived first.
    pub classes: Vec<String>,
    pub slot: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LocationKind {
    /// The value of a vptr.
    AddressPoint,
    /// Some other place in a vtable.
    Entry,
    /// The function in a slot.
    Function,
    Typeinfo,
}
