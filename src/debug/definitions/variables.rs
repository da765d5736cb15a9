//! The variables that live as long as a process or a thread.

use super::TypeId;

pub struct StoredVariable {
    /// Without its scopes.
    pub name: String,
    pub place: VariablePlace,
    pub ty: TypeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VariablePlace {
    /// At this link-time address.
    Static(u64),
    /// At this offset in each thread's block for the binary.
    ThreadLocal(u64),
    /// Only its symbol can tell.
    Unstated,
}

/// An integer constant whose value the file states.
pub struct StatedConstant {
    /// Qualified.
    pub name: std::sync::Arc<str>,
    pub value: i128,
    pub source: Option<crate::model::Source>,
}
