//! What clients have compiled in from the headers, beside types: values and code.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::model::Source;

/// The constants, default arguments and inline functions of a library.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inlined {
    /// The integer constants that the binary's debug information states, by qualified name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub built_constants: BTreeMap<String, Constant>,
    /// The constants of the installed headers, by qualified name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub constants: BTreeMap<String, Constant>,
    /// Their object-like macros that stand for a value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub macros: BTreeMap<String, Constant>,
    /// Their functions, by qualified name and parameter types as the headers spell them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, HeaderFunction>,
    /// Their typedefs of functions and of pointers to functions, each with the type that it stands for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub callbacks: BTreeMap<String, Constant>,
    /// Their enumerators whose value comes from the library's version, without any scope.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub version_enumerators: BTreeSet<String>,
    /// Their classes that are `final`, which no debug information states.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub final_classes: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Constant {
    /// A whole number in decimal, or else an expression.
    pub value: String,
    #[serde(skip)]
    pub source: Option<Source>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HeaderFunction {
    #[serde(default, skip_serializing_if = "is_default")]
    pub exceptions: Exceptions,
    /// By the number of the parameter, from 1. Each is written as the value of a constant is.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub defaults: BTreeMap<String, String>,
    /// Templates that differ only in their constraints share one name.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub bodies: BTreeSet<InlineBody>,
    #[serde(skip)]
    pub source: Option<Source>,
}

/// What a function's declaration promises about exceptions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Exceptions {
    #[default]
    Possible,
    Never,
    /// As with `noexcept(sizeof(T) > 4)`.
    Conditional,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InlineBody {
    /// Its start, with macros expanded.
    pub text: String,
    /// Of all of it, whatever its spacing and the names of its parameters and variables.
    pub digest: String,
}

impl Constant {
    /// Stands for what a macro such as `GEO_VERSION` or `__LINE__` put into a value or a body.
    pub const VOLATILE: &str = "…";

    pub fn is_volatile(&self) -> bool {
        self.value.contains(Self::VOLATILE)
    }
}
