//! The alignment of a class or a member, and how sure it is.

use super::{Field, FieldType};
use crate::model::Provenance;

#[derive(Debug, Clone, Copy)]
pub struct Alignment {
    pub whole: u64,
    /// Without its virtual bases.
    pub as_base: u64,
    pub source: Provenance,
    pub is_packed: bool,
    /// What it has if it is packed in a way that its own layout does not show.
    pub least: u64,
    /// The most that it can have.
    pub utmost: u64,
}

impl Field {
    /// Its alignment where nothing is packed.
    pub fn align(&self) -> Option<u64> {
        self.stated_align.or(match &self.ty {
            FieldType::Scalar { align, .. } => Some(*align),
            FieldType::Class(class) => class.alignment.map(|alignment| alignment.whole),
        })
    }
}

/// A size or an offset is a multiple of the alignment.
pub fn greatest_alignment_for(bytes: u64) -> u64 {
    1 << bytes.max(1).trailing_zeros()
}
