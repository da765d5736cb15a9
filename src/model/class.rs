//! A class as one complete object.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Abi, Access, CodeFacts, FactSources, Knowledge, SizeSource, Vbptr, Vtable, Vtordisp, VttEntry};

/// A class as the compiler built it. Offsets count from the complete object.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Class {
    /// The qualified name, spelled the same whichever compiler built the file.
    pub name: String,
    pub(crate) abi: Abi,
    pub(crate) kind: Option<ClassKind>,
    #[schemars(with = "Knowledge")]
    pub(crate) evidence: FactSources,
    pub(crate) source: Option<Source>,
    /// Its `sizeof`.
    pub size: Option<u64>,
    /// Its `alignof`.
    pub align: Option<u64>,
    pub(crate) align_source: Option<Provenance>,
    /// Its size without tail padding that another object may use.
    pub(crate) data_size: Option<u64>,
    /// The room that it takes as a base: without virtual bases and reusable tail padding.
    pub(crate) base_size: Option<u64>,
    /// Where `data_size`, `base_size` and `pod` come from.
    pub(crate) data_size_source: Option<Provenance>,
    /// Whether it is a POD for the purpose of layout, which keeps its tail padding to itself.
    pub(crate) pod: Option<bool>,
    /// Whether its layout shows that it is packed.
    pub(crate) packed: bool,
    /// Every base subobject, each virtual base once, in the order of the inheritance graph.
    pub bases: Vec<Base>,
    /// Every data member, inherited ones too, by offset.
    pub members: Vec<Member>,
    /// The anonymous unions and structs, whose members stand in `members`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) anonymous: Vec<Anonymous>,
    /// Its static data members, and then those of its bases.
    pub(crate) static_members: Vec<StaticMember>,
    /// The pointers to its vtable, by offset.
    pub vptrs: Vec<Vptr>,
    /// Under Microsoft's ABI: the pointers to its vbtables, by offset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) vbptrs: Option<Vec<Vbptr>>,
    /// Under Microsoft's ABI, by offset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) vtordisps: Option<Vec<Vtordisp>>,
    /// The runs of bytes that nothing uses.
    pub padding: Vec<Span>,
    /// The runs of bytes whose use the file does not tell.
    pub(crate) opaque: Vec<Span>,
    /// Its whole vtable group, where the file has one.
    pub vtable: Option<Vtable>,
    /// Where the file has no vtable: the one that the ABI prescribes, without addresses.
    pub(crate) computed_vtable: Option<Vtable>,
    pub(crate) construction_vtables: Vec<Vtable>,
    pub(crate) vtt: Vec<VttEntry>,
    /// Its direct bases in declaration order, as indices into `bases`.
    pub(crate) direct_bases: Vec<usize>,
    /// Only where it has no definition, and its machine code was read.
    #[serde(flatten)]
    pub(crate) code: Option<CodeFacts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClassKind {
    Struct,
    Class,
    Union,
}

impl ClassKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Struct => "struct",
            Self::Class => "class",
            Self::Union => "union",
        }
    }
}

/// Where a number comes from, surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    /// The file states it.
    Read,
    /// The ABI's rules give it from what the file states.
    Computed,
    /// It is the likeliest of several values that fit the file.
    Inferred,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Source {
    /// The path as the compiler saw it.
    pub file: String,
    pub line: u64,
}

/// One base subobject.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Base {
    /// The qualified name of its class.
    pub name: String,
    /// Its distance from the start of the complete object.
    pub offset: Option<u64>,
    /// Whether it is inherited virtually.
    #[serde(rename = "virtual")]
    pub is_virtual: bool,
    pub(crate) offset_source: Option<Provenance>,
    /// The room that it takes, without its virtual bases.
    pub(crate) size: Option<u64>,
    /// Whether it shares its vptr with a class derived from it.
    pub(crate) primary: bool,
    #[schemars(with = "Knowledge")]
    pub(crate) evidence: FactSources,
    /// The base that it is a non-virtual base of, as an index into `bases`.
    pub(crate) parent: Option<usize>,
    /// Its own direct bases in declaration order, as indices into `bases`.
    pub(crate) direct_bases: Vec<usize>,
}

/// One data member.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Member {
    /// Its name. Members of an anonymous union or struct stand as members of the class.
    pub name: String,
    /// The class that declares it.
    pub owner: String,
    /// Its type as C++ spells it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its first byte.
    pub offset: Option<u64>,
    /// The bytes that it covers.
    pub size: Option<u64>,
    /// For a bitfield, its first bit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_offset: Option<u64>,
    /// For a bitfield, its width.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_size: Option<u64>,
    /// The base that holds it, as an index into `bases`; `None` for the class's own.
    pub(crate) base: Option<usize>,
    /// The innermost anonymous union or struct that holds it, as an index into `anonymous`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) anonymous: Option<usize>,
    /// Whether it is an atomic, or an array of them.
    #[serde(skip)]
    pub(crate) is_atomic: bool,
    /// For an array, its elements in all dimensions.
    #[serde(skip)]
    pub(crate) count: Option<u64>,
    /// Orders the members of one owner as they are declared.
    #[serde(skip)]
    pub(crate) position: usize,
    /// Its type without typedefs.
    #[serde(skip)]
    pub(crate) resolved_type: String,
    /// As it would be declared: `int (*handlers[4])(char)`.
    #[serde(skip)]
    pub(crate) declaration: String,
}

/// A union or a struct that has no name, and neither has the member that it is.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Anonymous {
    pub kind: ClassKind,
    pub offset: Option<u64>,
    pub size: Option<u64>,
    /// The base that holds it, as an index into `bases`; `None` for the class's own.
    pub base: Option<usize>,
    /// The one that holds it in turn, as an index into `anonymous`.
    pub anonymous: Option<usize>,
    /// As in a member.
    #[serde(skip)]
    pub position: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StaticMember {
    pub name: String,
    pub owner: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// `None` where the file gives it no storage, or does not name it.
    pub address: Option<u64>,
    #[serde(skip)]
    pub declaration: String,
}

/// A pointer to a vtable, inside the object.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Vptr {
    /// Where it lies.
    pub offset: u64,
    /// Where it points, counted from the start of the vtable group.
    pub address_point: Option<u64>,
    /// The size of a pointer.
    #[serde(skip)]
    pub(crate) size: u64,
    /// The innermost base that holds it, as an index into `bases`; `None` for the class itself.
    pub(crate) base: Option<usize>,
}

/// A run of bytes in an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Span {
    /// Its first byte.
    pub offset: u64,
    /// Its length.
    pub size: u64,
}

impl Span {
    pub(crate) fn end(self) -> u64 {
        self.offset.saturating_add(self.size)
    }
}

/// One line in the list of a file's classes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ClassSummary {
    pub name: String,
    pub kind: Option<ClassKind>,
    #[schemars(with = "Knowledge")]
    pub evidence: FactSources,
    pub size: Option<u64>,
    /// Only for a size that the machine code gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_source: Option<SizeSource>,
    pub align: Option<u64>,
    pub align_source: Option<Provenance>,
    pub padding_bytes: Option<u64>,
    pub vptr_count: Option<usize>,
    /// The function slots of its primary vtable.
    pub slot_count: Option<usize>,
    pub vtable_symbol: Option<String>,
    pub vtable_address: Option<u64>,
    /// With `--sort saving`: the bytes that `--reorder` saves, or `null` where that is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saving: Option<Option<u64>>,
    /// Whether that rests on a guess about a base that the file does not define.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub saving_inferred: bool,
}

impl Class {
    /// The member of that name. The class's own hides an inherited one.
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().filter(|member| member.name == name).min_by_key(|member| member.base)
    }

    /// The first base subobject of that class.
    pub fn base(&self, name: &str) -> Option<&Base> {
        self.bases.iter().find(|base| base.name == name)
    }

    /// The bytes that nothing uses, if the use of every byte is known.
    pub fn padding_bytes(&self) -> Option<u64> {
        let is_known = self.size.is_some() && self.opaque.is_empty() && self.code.is_none();
        is_known.then(|| self.padding.iter().map(|run| run.size).sum())
    }

    /// Whether only allocations in the machine code give its `size`, which may then be too large.
    pub fn is_size_inferred(&self) -> bool {
        self.code.as_ref().is_some_and(|code| code.size_source == Some(SizeSource::Inferred))
    }

    /// The places that its machine code uses, where it has no definition.
    pub(crate) fn accessed(&self) -> &[Access] {
        self.code.as_ref().map_or(&[], |code| &code.accessed)
    }

    pub(crate) fn vbptrs(&self) -> &[Vbptr] {
        self.vbptrs.as_deref().unwrap_or_default()
    }

    pub(crate) fn vtordisps(&self) -> &[Vtordisp] {
        self.vtordisps.as_deref().unwrap_or_default()
    }

    /// The vtable in the file, or else the computed one.
    pub(crate) fn any_vtable(&self) -> Option<&Vtable> {
        self.vtable.as_ref().or(self.computed_vtable.as_ref())
    }
}
