//! What a surface keeps of the installed headers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// What is kept of the installed headers.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HeaderRecord {
    /// By their paths from the folder that was named.
    pub files: Vec<String>,
    /// Whether a compiler read them. It then read all but those in the next two lists.
    #[serde(default, skip_serializing_if = "is_default")]
    pub compiled: bool,
    /// Those that refuse to be included, or that no client gets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_for_clients: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<UncheckedHeader>,
    /// What they declare with `extern template`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instances: Vec<String>,
    /// The classes that they define otherwise than the binary has them, and those that hold one in place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undescribed: Vec<String>,
    /// How the binary contradicts them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub misfits: Vec<String>,
    /// Why no compiler read them.
    #[serde(skip)]
    pub lacked: Option<String>,
}

/// A header that does not compile.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UncheckedHeader {
    pub file: String,
    /// The compiler's first error.
    pub reason: String,
}

impl HeaderRecord {
    /// Whether the compiler has told all that clients get.
    pub fn is_complete(&self) -> bool {
        self.compiled && self.not_checked.is_empty() && self.misfits.is_empty()
    }
}
