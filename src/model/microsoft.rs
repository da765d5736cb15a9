//! The fields by which Microsoft's ABI reaches virtual bases.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Provenance, Span};

/// The C++ ABI that a class was built by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Abi {
    Itanium,
    Msvc,
}

impl Abi {
    pub fn has_construction_vtables(self) -> bool {
        self == Self::Itanium
    }

    /// One slot destroys the object, and the next frees it too.
    pub fn has_two_destructor_slots(self) -> bool {
        self == Self::Itanium
    }

    /// A pointer to a virtual function holds the slot's offset, and not the address of a thunk.
    pub fn has_slots_in_member_pointers(self) -> bool {
        self == Self::Itanium
    }

    /// A class adds the slot for a covariant result to the table of any base, and not only to one that it shares.
    pub fn extends_secondary_tables(self) -> bool {
        self == Self::Msvc
    }

    /// The vtable leads to the virtual bases, and no table of their own.
    pub fn has_vptr_for_virtual_bases(self) -> bool {
        self == Self::Itanium
    }

    /// One test, triviality for the purpose of calls, decides for parameters and results alike.
    pub fn passes_trivial_classes_as_bytes(self) -> bool {
        self == Self::Itanium
    }

    pub fn flag_for_no_rtti(self) -> &'static str {
        if self == Self::Msvc { "/GR-" } else { "-fno-rtti" }
    }

    pub fn vptr(self) -> &'static str {
        if self == Self::Msvc { "vfptr" } else { "vptr" }
    }

    pub fn vtable(self) -> &'static str {
        if self == Self::Msvc { "vftable" } else { "vtable" }
    }
}

/// A pointer to a table of the distances to virtual bases, inside the object.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Vbptr {
    pub offset: u64,
    /// The size of a pointer.
    #[serde(skip)]
    pub size: u64,
    /// The base that introduced it, as an index into `bases`; `None` for the class itself.
    pub base: Option<usize>,
    /// The name and the link-time address of its vbtable. Where the file does not show that, `entries` are computed.
    pub symbol: Option<String>,
    pub address: Option<u64>,
    pub entries: Vec<VbtableEntry>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VbtableEntry {
    /// Where it lies in the table.
    pub offset: u64,
    /// The distance from the vbptr.
    pub value: Option<i64>,
    /// The virtual base that it leads to. The first entry leads to the class that introduced the vbptr.
    pub base: String,
}

/// Four bytes before a virtual base, which tell thunks how far it is displaced while a constructor or destructor runs.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Vtordisp {
    pub offset: u64,
    /// The name of that base.
    pub base: String,
    /// No file states one.
    pub source: Provenance,
}

impl Vtordisp {
    pub fn span(&self) -> Span {
        Span { offset: self.offset, size: 4 }
    }
}
