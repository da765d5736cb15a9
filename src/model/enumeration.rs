//! An enum, to be shown by itself.

use schemars::JsonSchema;
use serde::Serialize;

use super::Source;
use super::surface::Enumerator;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Enumeration {
    pub name: String,
    /// Whether it is an `enum class`.
    pub scoped: bool,
    pub size: Option<u64>,
    /// The integer type that holds it.
    pub underlying: Option<String>,
    pub source: Option<Source>,
    /// `None` where the file only declares it.
    pub enumerators: Option<Vec<Enumerator>>,
}
