//! The classes and enums of a surface.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::model::{ClassKind, Knowledge, Source};

/// A class as clients have it compiled in.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClassShape {
    pub evidence: Knowledge,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ClassKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub align: Option<u64>,
    /// Where a derived class may start to put its own members.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_size: Option<u64>,
    /// Whether `align` is only the likeliest value that fits the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub align_inferred: bool,
    /// Whether `base_size` is only the likeliest value that fits the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base_size_inferred: bool,
    /// Whether it is no POD only by a rule of g++ 10 to 15 for C++20, on defaulted and deleted constructors.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pod_ended_by_dialect: bool,
    /// How many constructors, destructors and assignments its source declares.
    #[serde(default, skip_serializing_if = "is_default")]
    pub special_members: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub made_by: Makers,
    /// Whether calls may pass it as plain bytes, and so in registers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trivial_for_calls: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub calls: CallTraits,
    /// Whether the file cannot tell if clients see its definition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub maybe_private: bool,
    /// Its direct bases in declaration order, then its other virtual bases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bases: Vec<BaseShape>,
    /// Its own data members.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberShape>,
    /// One for each vptr, the primary table first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<TableShape>,
    /// The classes and enums among its template arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
    /// Whether it has a vptr.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dynamic: bool,
    /// Under Microsoft's ABI: where the vbptr lies that leads to its virtual bases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vbptr: Option<u64>,
    /// Those bases, in the order of that vbtable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vbtable: Vec<String>,
    /// Those of them that have a vtordisp, unless that is only inferred.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vtordisps: Option<Vec<String>>,
    #[serde(skip)]
    pub source: Option<Source>,
    /// Where its members and virtual functions are declared, by name and by signature.
    #[serde(skip)]
    pub part_sources: BTreeMap<String, Source>,
}

/// What else decides how calls hand over a small class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallTraits {
    /// It holds an `_Atomic` member or a flexible array, which its compiler's rules for registers do not cover.
    #[serde(default, skip_serializing_if = "is_default")]
    pub irregular: bool,
    /// On AArch64, for a class aligned to 16 or more: the greatest alignment of its members and bases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub natural_align: Option<u64>,
    /// Under Microsoft's ABI: whether a function that takes no `this` may return it in a register.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plain_result: Option<bool>,
    /// Under Microsoft's ABI: whether making or destroying an object may run code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs_code: Option<bool>,
    /// Under Microsoft's ABI: how many constructors, destructors and assignments its bases and members declare.
    #[serde(default, skip_serializing_if = "is_default")]
    pub special_members_within: usize,
}

impl CallTraits {
    /// No psABI looks inside a larger value.
    pub const LARGEST_IN_REGISTERS: u64 = 64;
}

/// What the machine code tells of a class that has no definition.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SizeInCode {
    pub size: u64,
    /// Whether it is only the size of an allocation, which may be for a subclass.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncertain: bool,
    /// Whether a constructor is exported, with which clients can make one or derive from it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constructible: bool,
}

/// Who can create objects of a class, going by the access of its constructors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Makers {
    #[default]
    Anyone,
    /// Clients can only copy an object that the library made.
    LibraryAndCopies,
    Library,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BaseShape {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    #[serde(default, rename = "virtual", skip_serializing_if = "is_default")]
    pub is_virtual: bool,
    /// Whether it is a virtual base of a base only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub indirect: bool,
    /// Whether it takes no room.
    #[serde(default, skip_serializing_if = "is_default")]
    pub empty: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberShape {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub offset: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// For a bitfield, its first bit in the object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bit_offset: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bit_size: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub private: bool,
}

/// The part of a vtable group that serves one vptr.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TableShape {
    pub vptr_offset: i64,
    /// For a secondary table, the base that it serves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vbase_offsets: Vec<VbaseOffset>,
    /// Whether the file leaves it open where the table ends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub length_inferred: bool,
    pub slots: Vec<SlotShape>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VbaseOffset {
    pub base: String,
    /// Where the entry lies, counted from the address point.
    pub position: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SlotShape {
    /// The function's name, parameters and qualifiers; `~` or `~deleting` for a destructor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
    /// Its calling convention, where the compiler states one other than the usual.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub convention: Option<String>,
    /// Whether it is pure, if the file tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pure: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnumShape {
    pub size: u64,
    /// Whether the file cannot tell if clients see its definition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub maybe_private: bool,
    /// Whether it goes by its first enumerator, for want of a name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unnamed: bool,
    pub enumerators: Vec<Enumerator>,
    #[serde(skip)]
    pub source: Option<Source>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Enumerator {
    pub name: String,
    pub value: i128,
}

impl ClassShape {
    /// Those of all its tables.
    pub fn slots(&self) -> impl Iterator<Item = &SlotShape> {
        self.tables.iter().flat_map(|table| &table.slots)
    }
}

impl MemberShape {
    /// Its first bit in the object.
    pub fn start(&self) -> u64 {
        self.bit_offset.unwrap_or(self.offset.saturating_mul(8))
    }

    /// The bit after its last.
    pub fn end(&self) -> u64 {
        self.start().saturating_add(self.bit_size.unwrap_or(self.size.unwrap_or(0).saturating_mul(8)))
    }
}

impl SlotShape {
    pub const DESTRUCTOR: &str = "~";
    pub const DELETING_DESTRUCTOR: &str = "~deleting";

    /// The function as people name it, if it is known.
    pub fn label(&self, class: &str) -> Option<String> {
        let destructor = || format!("~{}()", crate::names::stem(class));
        Some(match self.function.as_deref()? {
            Self::DESTRUCTOR => destructor(),
            Self::DELETING_DESTRUCTOR => destructor() + " (deleting)",
            signature => signature.to_owned(),
        })
    }
}
