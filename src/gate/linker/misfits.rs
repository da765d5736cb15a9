//! An import that finds a definition, which is not what the client was linked for.

use crate::model::FindingId::{self, *};
use crate::model::linkage::{Definition, Import, Linkage};
use crate::model::{Conflict, Finding, Harm};
use crate::symbols::readable;

pub struct BoundImport<'a> {
    pub client: &'a Linkage,
    pub import: &'a Import,
    pub library: &'a Linkage,
    pub definition: &'a Definition,
}

impl BoundImport<'_> {
    /// The dynamic linker binds by name alone, and so lets each of these pass.
    pub fn fault(&self) -> Option<Finding> {
        self.other_kind().or_else(|| self.other_size()).or_else(|| self.ignored_copy())
    }

    fn other_kind(&self) -> Option<Finding> {
        let (used, defined) = self.import.kind.zip(self.definition.kind).filter(|(used, defined)| used != defined)?;
        let [client, library] = self.files();
        let harm = Harm::breaking("it goes wrong at the first use; build the client again");
        Some(self.finding(SymbolKindMismatch, Conflict::Kind { client, library, used, defined }, harm))
    }

    fn other_size(&self) -> Option<Finding> {
        let size = self.definition.size;
        let reserved = self.import.copy_size.filter(|reserved| *reserved != size)?;
        let harm = Harm::breaking(match size > reserved {
            true => "the library overruns the copy; link the program again",
            false => "the program reads past what is copied; link the program again",
        });
        let [client, library] = self.files();
        Some(self.finding(CopySizeMismatch, Conflict::CopySize { client, library, reserved, size }, harm))
    }

    /// The copy of a constant has the same value for good.
    fn ignored_copy(&self) -> Option<Finding> {
        self.import.copy_size.filter(|_| self.definition.is_bound_inside && !self.definition.is_read_only)?;
        let [client, library] = self.files();
        let harm = Harm::risky("neither sees what the other writes; compile the program with -fPIC");
        Some(self.finding(CopyIgnored, Conflict::TwoObjects { client, library }, harm))
    }

    fn files(&self) -> [String; 2] {
        [self.client.file.clone(), self.library.file.clone()]
    }

    fn finding(&self, id: FindingId, conflict: Conflict, harm: Harm) -> Finding {
        Finding::judged(id, readable(&self.import.name), conflict, harm)
    }
}
