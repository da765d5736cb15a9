//! Debug information: a reader for each format, and the definitions that all of them give.

pub mod definitions;
pub mod dwarf;
pub mod pdb;
