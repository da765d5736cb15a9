//! The symbols of a surface.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::model::Source;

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
    /// Whether the installed headers were compiled, and give a client no way to name it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undeclared: bool,
    /// Whether that is because it is a private member that no inline code names.
    #[serde(default, skip_serializing_if = "is_default")]
    pub private_member: bool,
    /// Whether it is an older version, which new links do not get.
    #[serde(default, skip_serializing_if = "is_default")]
    pub superseded: bool,
    /// Whether it is an instance of a template, incidental or not: the file cannot tell.
    #[serde(default, skip_serializing_if = "is_default")]
    pub instance: bool,
    /// Whether a resolver chooses its code at load time: an ifunc.
    #[serde(default, skip_serializing_if = "is_default")]
    pub indirect: bool,
    /// Whether another library provides it: a DLL forwards it, or a dylib re-exports it. Its kind is then unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forwarded: bool,
    /// The language of its definition, unless that is C or C++.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Whether a variable lies in memory that cannot be written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub read_only: bool,
    /// Whether a variable is declared `const`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constant: bool,
    /// Whether the library goes on using its own variable when a program has a copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protected: bool,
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
    /// A function's calling convention, where the compiler states one other than the usual.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub convention: Option<String>,
    #[serde(skip)]
    pub source: Option<Source>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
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
    /// Strong, but of a class that a source file defines: a pimpl, or a header that was pasted into that file.
    Unseen,
}

impl Role {
    pub fn is_promised(self) -> bool {
        matches!(self, Self::Required | Self::Likely)
    }
}

impl Export {
    pub fn is_promised(&self) -> bool {
        self.role.is_promised()
    }

    /// Whether nothing in this binary could give it types of C or C++.
    pub fn is_foreign(&self) -> bool {
        self.forwarded || self.language.is_some()
    }

    pub fn is_described(&self) -> bool {
        self.result.is_some() || self.type_name.is_some()
    }

    /// The types that it names.
    pub fn types(&self) -> impl Iterator<Item = &String> {
        self.parameters.iter().chain(&self.result).chain(&self.type_name).chain(&self.class)
    }
}

/// Splits a key of [`Surface::symbols`] into the name and the version.
pub fn split_version(key: &str) -> (&str, Option<&str>) {
    // Windows has no versions, and an `@` in each C++ name and in `_f@8`.
    let is_decorated = |version: &str| {
        key.starts_with(['?', '@']) || version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'@')
    };
    key.split_once('@')
        .filter(|(_, version)| !is_decorated(version))
        .map_or((key, None), |(name, version)| (name, Some(version)))
}

/// The key of a symbol in [`Surface::symbols`].
pub fn join_version(name: &str, version: Option<&str>) -> String {
    version.map_or_else(|| name.to_owned(), |version| format!("{name}@{version}"))
}
