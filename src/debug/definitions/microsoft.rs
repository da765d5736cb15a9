//! What a file states about a class that only Microsoft's ABI has.

use std::sync::Arc;

#[derive(Clone, Default)]
pub struct MicrosoftFacts {
    /// Its name as symbols and RTTI have it: `Shape@geo@@`.
    pub decorated: Option<Arc<str>>,
    /// Where the vbptr lies that leads to its virtual bases. It may be a base's.
    pub vbptr: Option<u64>,
    /// Its virtual bases, direct or not, as the file lists them. Each has its index in the vbtable.
    pub vbtable: Vec<(Arc<str>, usize)>,
    /// Its source declares a constructor or a destructor, as far as the file shows.
    pub declares_structor: bool,
    /// For each of its `methods`: where that function's `this` points in an object of the class itself.
    pub this_offsets: Vec<i64>,
}

impl MicrosoftFacts {
    pub fn vbtable_index(&self, base: &str) -> Option<usize> {
        self.vbtable.iter().find(|(name, _)| **name == *base).map(|(_, index)| *index)
    }
}
