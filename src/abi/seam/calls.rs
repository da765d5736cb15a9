//! What an ABI is told of a class to say how calls hand it over.

use crate::debug::definitions::Declarations;

/// A small class with all that it holds in place.
pub struct ClassForCalls {
    pub own: Declarations,
    /// The classes of its bases and members at any depth, each once.
    pub parts: Vec<Declarations>,
    /// It or one of those has virtual functions or virtual bases.
    pub holds_vptr: bool,
}

impl ClassForCalls {
    pub fn all(&self) -> impl Iterator<Item = &Declarations> {
        [&self.own].into_iter().chain(&self.parts)
    }
}

/// Whether a class may travel without a hidden pointer. `None` where its declarations do not tell.
pub struct PlainBytes {
    pub as_parameter: Option<bool>,
    pub as_result: Option<bool>,
}
