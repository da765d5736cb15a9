//! What a binary promises its clients. Written out, it is a snapshot.
//!
//! Types refer to each other by name. Nothing that is stored depends on addresses, paths or lines.

mod exports;
mod headers;
mod inlined;
mod loading;
mod shapes;
mod types;

pub use exports::{Export, ExportKind, Role, join_version, split_version};
pub use headers::{HeaderRecord, UncheckedHeader};
pub use inlined::{Constant, Exceptions, HeaderFunction, InlineBody, Inlined};
pub use loading::{LoadFacts, Needs, Ordinal};
pub use shapes::{
    BaseShape, CallTraits, ClassShape, EnumShape, Enumerator, Makers, MemberShape, SizeInCode, SlotShape, TableShape,
    VbaseOffset,
};
pub use types::{Scalar, ScalarKind, Type};

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::machine::Machine;

/// The ABI of one binary.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Surface {
    /// The version of this format.
    pub schema_version: u32,
    #[schemars(with = "String")]
    pub machine: Machine,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub soname: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub loading: LoadFacts,
    /// What an ELF library cannot load without.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Needs>,
    /// The versions that its symbols may have, in the order of their definition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<String>,
    /// What the binary had to tell its ABI by.
    pub evidence: SurfaceEvidence,
    /// If only some classes were asked for: each `CLASS` argument, with the classes that it named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selection: Vec<Selection>,
    /// Whether the binary exports nothing, so that all its classes stand for its ABI.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exports_nothing: bool,
    /// The source files that were compiled without types in their debug information, if the binary names its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bare_units: Option<Vec<String>>,
    /// The installed headers, if they were named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub headers: Option<HeaderRecord>,
    /// By mangled name, followed by `@` and the version if there is one.
    pub symbols: BTreeMap<String, Export>,
    pub classes: BTreeMap<String, ClassShape>,
    pub enums: BTreeMap<String, EnumShape>,
    /// Every other type that the rest names.
    pub types: BTreeMap<String, Type>,
    /// For a binary without debug information: the sizes that its machine code gives, by class.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub code_sizes: BTreeMap<String, SizeInCode>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inlined: Inlined,
    #[serde(skip)]
    pub build: BuildFacts,
    /// The facts that it says nothing about, whatever their fields hold.
    #[serde(skip)]
    pub unknown: BTreeSet<SurfaceFact>,
}

/// A kind of fact that a surface may lack as a whole. Comparison then gives a gap or a milder finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SurfaceFact {
    /// [`Surface::versions`]: which versions the library defines, and in what order.
    VersionList,
    /// Whether each variable is read-only, constant or protected.
    VariableStorage,
    /// Whether a class is no POD only by the rules of a dialect.
    PodDialect,
    /// What the bytes of the standard library's classes hold.
    StandardContents,
    /// Whether a private export is so for certain, or only [`Role::Unseen`].
    UnseenClasses,
    /// Whether an undeclared export is so by the compiler's word.
    Declarations,
}

/// What a binary tells but a snapshot leaves out, since it changes with the compiler and its flags.
#[derive(Debug, Clone, Default)]
pub struct BuildFacts {
    /// Whether a function without a stated calling convention may have any. Only clang states them.
    pub hides_conventions: bool,
    /// Of the template instances that the other side exports, those that this one has only inlined.
    pub inlined: BTreeSet<String>,
    /// Of the weak vtables and typeinfo that the other side exports, the keys of those that this one keeps to itself.
    pub hidden: BTreeSet<String>,
    /// The keys of the exports and classes whose description could not be read.
    pub damaged: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SurfaceEvidence {
    /// Debug information that describes types: its own, or that of its compiled headers.
    pub dwarf: bool,
    /// Whether all of that is from the headers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_headers: bool,
    /// Symbols and vtables. A debug file alone has neither.
    pub code: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub query: String,
    pub classes: Vec<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Surface {
    pub const FORMAT: u32 = 3;

    pub fn knows(&self, fact: SurfaceFact) -> bool {
        !self.unknown.contains(&fact)
    }

    /// The exports that clients depend on, or may.
    pub fn promised_symbols(&self) -> impl Iterator<Item = (&String, &Export)> {
        self.symbols.iter().filter(|(_, export)| export.is_promised())
    }

    /// The type that a class or an array holds in place: `T` for `T[2][3]`.
    pub fn element<'a>(&'a self, mut name: &'a str) -> &'a str {
        for _ in 0..crate::base::limits::TYPE_DEPTH {
            let Some(Type::Array { of, .. }) = self.types.get(name) else { break };
            name = of;
        }
        name
    }
}
