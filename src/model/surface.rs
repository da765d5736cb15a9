//! What a binary promises its clients. Written out, it is a snapshot.
//!
//! Types refer to each other by name. Nothing that is stored depends on addresses, paths or lines.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ClassKind, Knowledge, Source};

/// The ABI of one binary.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Surface {
    /// The version of this format.
    pub schema_version: u32,
    pub machine: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub soname: Option<String>,
    /// What the binary had to tell its ABI by.
    pub evidence: SurfaceEvidence,
    /// If only some classes were asked for: each `CLASS` argument, with the classes that it named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selection: Vec<Selection>,
    /// Whether the binary exports nothing, so that all its classes stand for its ABI.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exports_nothing: bool,
    /// By mangled name, followed by `@` and the version if there is one.
    pub symbols: BTreeMap<String, Export>,
    pub classes: BTreeMap<String, ClassShape>,
    pub enums: BTreeMap<String, EnumShape>,
    /// Every other type that the rest names.
    pub types: BTreeMap<String, Type>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SurfaceEvidence {
    /// Debug information that describes types.
    pub dwarf: bool,
    /// Symbols and vtables. A debug file alone has neither.
    pub code: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub query: String,
    pub classes: Vec<String>,
}

/// One exported symbol.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// The demangled name, for people. Comparison ignores it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: ExportKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    /// Whether it is an older version, which new links do not get.
    #[serde(default, skip_serializing_if = "is_default")]
    pub superseded: bool,
    /// The size of data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// The class that it is a member, vtable or typeinfo of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The type of a variable.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// A function's result, where debug information describes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// A function's parameters, without `this`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
    /// Whether a function takes `this`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub this: bool,
    #[serde(skip)]
    pub source: Option<Source>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportKind {
    #[default]
    Function,
    Data,
    ThreadLocal,
}

/// Whether clients depend on a symbol.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Clients have no other way to get it.
    #[default]
    Required,
    /// Weak, yet it looks exported on purpose, as an explicit instantiation is.
    Likely,
    /// A copy of inline or template code, which each client makes for itself.
    Incidental,
    /// It belongs to a class that clients cannot see.
    Private,
}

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
    /// How many constructors, destructors and assignments its source declares.
    #[serde(default, skip_serializing_if = "is_default")]
    pub special_members: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub made_by: Makers,
    /// Whether calls may pass it as plain bytes, and so in registers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trivial_for_calls: Option<bool>,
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
    #[serde(skip)]
    pub source: Option<Source>,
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

/// A type without typedefs and qualifiers, other than a class or an enum whose shape is kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Type {
    Void,
    Bool,
    Integer {
        size: u64,
        signed: bool,
    },
    Float {
        size: u64,
    },
    /// A pointer or a reference.
    Pointer {
        to: String,
    },
    MemberPointer {
        to: String,
    },
    Array {
        of: String,
        count: Option<u64>,
    },
    /// A SIMD vector.
    Vector {
        of: String,
        count: Option<u64>,
    },
    Function {
        result: String,
        parameters: Vec<String>,
    },
    /// A class of the standard library, whose insides are not this binary's to keep.
    Standard {
        size: Option<u64>,
        trivial_for_calls: Option<bool>,
        /// The binary's own classes and enums that it holds or points to.
        arguments: Vec<String>,
    },
    /// A class or an enum that clients cannot see into.
    Private,
    /// The file only declares it.
    Undefined,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Surface {
    pub const FORMAT: u32 = 1;

    /// The exports that clients depend on, or may.
    pub fn promised_symbols(&self) -> impl Iterator<Item = (&String, &Export)> {
        self.symbols.iter().filter(|(_, export)| export.is_promised())
    }

    /// The type that a class or an array holds in place: `T` for `T[2][3]`.
    pub fn element<'a>(&'a self, mut name: &'a str) -> &'a str {
        for _ in 0..crate::limits::TYPE_DEPTH {
            let Some(Type::Array { of, .. }) = self.types.get(name) else { break };
            name = of;
        }
        name
    }
}

impl Export {
    pub fn is_promised(&self) -> bool {
        matches!(self.role, Role::Required | Role::Likely)
    }

    pub fn is_described(&self) -> bool {
        self.result.is_some() || self.type_name.is_some()
    }

    /// The types that it names.
    pub fn types(&self) -> impl Iterator<Item = &String> {
        self.parameters.iter().chain(&self.result).chain(&self.type_name).chain(&self.class)
    }
}

impl Type {
    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::Private | Self::Undefined)
    }
}

/// Splits a key of [`Surface::symbols`] into the name and the version.
pub fn split_version(key: &str) -> (&str, Option<&str>) {
    key.split_once('@').map_or((key, None), |(name, version)| (name, Some(version)))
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
