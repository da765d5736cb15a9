//! What a member is, given the class that it holds.

use std::sync::Arc;

use super::{ClassDef, Field};
use crate::names;

impl Field {
    /// The anonymous union or struct that it is, whose members count as its holder's own.
    pub fn anonymous_class(&self) -> Option<&Arc<ClassDef>> {
        let opens = |inner: &&Arc<ClassDef>| inner.sources.has_members() && inner.bases.is_empty();
        self.class().filter(|_| self.name.is_empty()).filter(opens)
    }

    /// Whether it or its elements are `_Atomic`, or of a library's atomic class or one derived from that.
    pub fn is_any_atomic(&self) -> bool {
        let mut lineage = std::iter::successors(self.class(), |class| class.bases.first().map(|base| &base.class));
        self.is_atomic || lineage.any(|class| names::is_atomic_class(&class.name))
    }
}
