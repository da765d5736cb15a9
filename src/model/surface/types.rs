//! The types of a surface that have no shape.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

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
        /// Whether it has the 80 bits of x87.
        #[serde(default, skip_serializing_if = "is_default")]
        extended: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        complex: bool,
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
        /// Its elements in all dimensions.
        count: Option<u64>,
        /// The bounds after the first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        rows: Vec<u64>,
    },
    /// A SIMD vector.
    Vector {
        of: String,
        count: Option<u64>,
    },
    Function {
        result: String,
        parameters: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        convention: Option<String>,
    },
    /// A class of the standard library, whose insides are not this binary's to keep.
    Standard {
        size: Option<u64>,
        trivial_for_calls: Option<bool>,
        /// The binary's own classes and enums that it holds or points to.
        arguments: Vec<String>,
        /// What its bytes hold, if that is known and little.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        scalars: Option<Vec<Scalar>>,
    },
    /// A class or an enum that clients cannot see into.
    Private,
    /// The file only declares it.
    Undefined,
}

/// One scalar inside a class, or a run of them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scalar {
    pub kind: ScalarKind,
    pub bit_offset: u64,
    /// Of each.
    pub bit_size: u64,
    pub count: u64,
    /// The type of a pointer.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
}

/// What the machine takes some bytes for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScalarKind {
    Integer,
    Pointer,
    Float,
    /// x87's `long double`.
    Extended,
    Vector,
}

impl Type {
    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::Private | Self::Undefined)
    }
}
