//! What a process has in its heap. Addresses are those of the process.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Inspection, Location, Occupancy};

/// What fills a heap. The figures of blocks are `None` under an allocator other than glibc's.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Census {
    /// The bytes of the used blocks, with the allocator's headers and rounding.
    pub used_bytes: Option<u64>,
    /// Those of them whose content is known.
    pub named_bytes: Option<u64>,
    pub used_blocks: Option<u64>,
    /// What the allocator has from the system and has not given out.
    pub free_bytes: Option<u64>,
    pub arenas: Option<usize>,
    pub threads: usize,
    #[serde(rename = "census")]
    pub rows: Vec<CensusRow>,
    /// The rest of the used bytes, the most first.
    pub unnamed: Vec<UnnamedBlocks>,
    pub damage: HeapDamage,
}

/// The live objects of one type. A member or a base of another object does not count.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CensusRow {
    pub name: String,
    pub kind: CensusKind,
    /// The size of one.
    pub size: Option<u64>,
    pub count: u64,
    /// How many of `count` rest on the likeliest reading of a block that has several.
    pub inferred: u64,
    /// An upper bound, where a scan for vptrs finds more than `count`. Those may be dead, or members of other objects.
    pub at_most: Option<u64>,
    /// `count` times `size`. Without a size, the usable bytes of their blocks.
    pub bytes: u64,
    /// The rest of their blocks: the allocator's headers and rounding, the links of nodes, and spare capacity.
    pub overhead: u64,
    /// The part of `bytes` that is padding.
    pub padding: Option<u64>,
    /// What the order that `--reorder` suggests would take off their blocks.
    pub saving: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CensusKind {
    Class,
    /// A number or a pointer, as an element of a container.
    Scalar,
    /// Counted by the block: a string's characters, a table's buckets, or an array of scalars of unknown length.
    Buffer,
}

/// The used blocks of a range of sizes whose content is unknown.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct UnnamedBlocks {
    pub min_size: u64,
    pub max_size: u64,
    pub count: u64,
    pub bytes: u64,
}

/// What a crash or a short file has hidden.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct HeapDamage {
    /// The memory that a cut-off core lacks.
    pub lost_bytes: u64,
    /// The part of the heap whose blocks are unknown, behind a corrupt size or past the end of the core.
    pub hidden_bytes: u64,
    /// The allocator's lists of free blocks that lead astray or in a circle.
    pub broken_lists: u64,
    /// The containers that do.
    pub broken_containers: u64,
}

/// A complete object, with the values of its members.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct HeapObject {
    pub address: u64,
    pub class: String,
    pub size: Option<u64>,
    pub certainty: ObjectCertainty,
    /// For a scalar, a string or a container, what it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<StoredValue>,
    /// Inherited ones too, by offset. For a container or an array, its first elements.
    pub members: Vec<MemberValue>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ObjectCertainty {
    Exact,
    /// It is the likeliest reading of its block.
    Inferred,
    /// Only a scan for vptrs found it.
    Possible,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MemberValue {
    /// `[2]` for an element.
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// From the start of the complete object; `None` for an element that lies elsewhere.
    pub offset: Option<u64>,
    /// `None` for a class, whose `members` tell, and where the core lacks the bytes.
    pub value: Option<StoredValue>,
    /// For a pointer: the class of the complete object behind it, a symbol, or `freed block`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points_to: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberValue>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum StoredValue {
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// The characters of a string, escaped as names are. A long one ends in `…`.
    Text(String),
    /// An enumerator, an address, or a summary such as `3 elements`.
    Words(String),
}

/// What is at an address.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct AddressAnswer {
    #[serde(flatten)]
    pub place: MemoryPlace,
    /// The complete object that holds it. The JSON has it among `objects`.
    #[serde(skip)]
    pub object: Option<HeapObject>,
    /// In a freed block: the class whose vptr is still there, which may be a base of the dead object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_class: Option<String>,
    /// The classes whose vtables hold the address, or whose slots lead to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub vtables: Vec<VtableUse>,
    /// The first of the words that point into the object, or into the block if no object is known.
    pub referrers: Vec<MemoryPlace>,
    pub referrer_count: u64,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MemoryPlace {
    pub address: u64,
    pub region: MemoryRegion,
    pub block: Option<BlockFacts>,
    /// The binary or other file that is mapped there.
    pub file: Option<String>,
    /// The thread whose stack or variable it is.
    pub thread: Option<u32>,
    /// The variable or the function.
    pub symbol: Option<String>,
    /// The complete object that holds it.
    pub holder: Option<PlaceInObject>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryRegion {
    Heap,
    Stack,
    ThreadLocal,
    /// The code or the data of a binary.
    Binary,
    /// Any other mapping.
    Mapping,
    Unmapped,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct BlockFacts {
    /// What `malloc` returned.
    pub address: u64,
    /// Its usable bytes.
    pub size: u64,
    /// The type that it holds one or more of, even if the address is in none of those.
    pub holds: Option<String>,
    /// `None` where damage hides that.
    pub used: Option<bool>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlaceInObject {
    pub class: String,
    /// Where the object starts.
    pub address: u64,
    /// The member there, with more than one in a union.
    pub at: Vec<Occupancy>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VtableUse {
    #[serde(rename = "class")]
    pub name: String,
    /// With the link-time address.
    pub located: Vec<Location>,
    #[serde(skip)]
    pub inspection: Inspection,
}
