//! What a change to a library means for each program that `diff --used-by` names.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{FindingId, Severity, Verdict};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ProgramVerdict {
    /// A program, or a library that is a client itself.
    pub file: String,
    /// The worst severity among the findings that count for it.
    pub verdict: Verdict,
    /// Whether it loads a library that was compared.
    pub uses_library: bool,
    /// Whether something that it depends on was not checked, or is damaged.
    pub undecided: bool,
    /// The findings that it is known to meet, the worst first.
    pub causes: Vec<ProgramCause>,
    /// The types that changed and that nothing in it leads to. It may have their code inlined all the same.
    pub maybe_inlined: Vec<String>,
    /// The names by which it loads its libraries.
    #[serde(skip)]
    pub libraries: Vec<String>,
}

/// One finding, as it is for one program.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ProgramCause {
    pub id: FindingId,
    pub severity: Severity,
    pub subject: String,
    #[serde(flatten)]
    pub lead: ProgramLead,
}

/// What in a program leads to a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ProgramLead {
    pub by: LeadKind,
    /// The symbol as people read it, the class, or the library.
    pub name: String,
    /// The program's library that has the import, unless the program has it itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeadKind {
    Import,
    /// An import that the program can do without.
    WeakImport,
    /// An import whose types the library does not describe, and which may so lead to any.
    UntypedImport,
    /// A copy relocation.
    Copy,
    /// A vtable, typeinfo or inline variable that both define, and that the dynamic linker makes one.
    SharedSymbol,
    /// The name of an export, as a string for `dlsym`.
    Lookup,
    /// The program's own typeinfo for a class or for its subclass.
    Rtti,
    /// The finding is about the library as a whole, or the program's imports are not known.
    Library,
}

/// What one program takes from one library, as far as findings and gaps are about it.
#[derive(Debug, Clone, Default)]
pub struct LibraryUsage {
    /// An index into the report's programs.
    pub program: usize,
    /// The path of the old library, by which its findings know it too.
    pub library: String,
    /// By the key of the export.
    pub symbols: BTreeMap<String, ProgramLead>,
    pub types: BTreeMap<String, ProgramLead>,
    /// Its imports cannot be read, so it may use anything.
    pub is_unread: bool,
}

impl ProgramVerdict {
    pub fn new(file: String, libraries: Vec<String>) -> Self {
        let (causes, maybe_inlined) = (Vec::new(), Vec::new());
        Self {
            file,
            verdict: Verdict::Unchanged,
            uses_library: false,
            undecided: false,
            causes,
            maybe_inlined,
            libraries,
        }
    }

    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let causes = self.causes.iter_mut().flat_map(|ProgramCause { subject, lead, .. }| {
            [subject, &mut lead.name].into_iter().chain(&mut lead.through)
        });
        causes.chain(&mut self.maybe_inlined).chain([&mut self.file])
    }
}
