//! What an answer rests on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where one fact of a class comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FactSource {
    /// DWARF or a PDB.
    DebugInfo,
    /// A compiler's reading of the installed headers.
    Headers,
    Rtti,
    /// A vtable that a symbol names.
    Symbols,
    /// Machine code.
    Code,
}

/// The source of each fact of a class; `None` for one that nothing tells. The JSON sums them up as a [`Knowledge`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(into = "Knowledge")]
pub struct FactSources {
    pub size: Option<FactSource>,
    /// The whole list of its data members and virtual functions.
    pub members: Option<FactSource>,
    /// The whole list of its direct bases.
    pub bases: Option<FactSource>,
    /// Whether it has a vptr.
    pub vptr: Option<FactSource>,
}

impl FactSources {
    pub const ONLY_NAME: Self = Self { size: None, members: None, bases: None, vptr: None };
    pub const ONLY_VTABLE: Self = Self { vptr: Some(FactSource::Symbols), ..Self::ONLY_NAME };
    pub const RTTI: Self = Self { bases: Some(FactSource::Rtti), vptr: Some(FactSource::Rtti), ..Self::ONLY_NAME };
    pub const DEBUG_INFO: Self = Self::all(FactSource::DebugInfo);

    /// A whole definition from one source.
    pub const fn all(source: FactSource) -> Self {
        Self { size: Some(source), members: Some(source), bases: Some(source), vptr: Some(source) }
    }

    pub fn has_members(self) -> bool {
        self.members.is_some()
    }

    pub fn has_bases(self) -> bool {
        self.bases.is_some()
    }

    pub fn summary(self) -> Knowledge {
        match self {
            Self { members: Some(FactSource::Headers), .. } => Knowledge::Headers,
            Self { members: Some(_), .. } => Knowledge::Dwarf,
            Self { bases: Some(_), .. } => Knowledge::Rtti,
            Self { vptr: Some(_), .. } => Knowledge::Symbols,
            _ => Knowledge::Declaration,
        }
    }
}

/// How much the files tell about one class, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Knowledge {
    /// Only its name.
    Declaration,
    /// Its vtable, but not its bases.
    Symbols,
    /// Its bases and any vtable, but not its members.
    Rtti,
    /// Its definition, as the compiler reads the installed headers.
    Headers,
    /// Its definition, from DWARF or a PDB.
    Dwarf,
}

impl Knowledge {
    pub fn has_members(self) -> bool {
        matches!(self, Self::Headers | Self::Dwarf)
    }

    pub fn has_bases(self) -> bool {
        self.has_members() || self == Self::Rtti
    }
}

impl From<FactSources> for Knowledge {
    fn from(sources: FactSources) -> Self {
        sources.summary()
    }
}

/// What was found for one binary.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Evidence {
    pub file: String,
    pub machine: String,
    pub pointer_size: u64,
    /// The files that its DWARF came from, or its PDB; empty if there is none.
    pub dwarf: Vec<String>,
    /// Whether there is a full symbol table, and not only the dynamic one.
    pub symbols: bool,
    /// Whether it holds typeinfo objects.
    pub rtti: bool,
    /// Whether the bytes of its vtables can be read. In a debug file alone they cannot.
    pub vtables: bool,
    /// The libraries that completed one of its classes.
    pub libraries: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_json_names_the_source_of_the_members_or_else_the_most_that_is_known() {
        let sized = FactSources { size: Some(FactSource::Code), ..FactSources::RTTI };
        let mixed = FactSources { members: Some(FactSource::Headers), ..sized };
        let all = [FactSources::ONLY_NAME, FactSources::ONLY_VTABLE, sized, mixed, FactSources::DEBUG_INFO];
        assert_eq!(serde_json::to_string(&all).unwrap(), r#"["declaration","symbols","rtti","headers","dwarf"]"#);
    }
}
