//! Debug information as the bytes of its sections, wherever they were found.

use std::path::PathBuf;

use super::compressed::SectionData;
use super::input::SplitFiles;
use super::machine::Machine;

/// All the debug information of one binary.
pub struct DebugData {
    /// One for a linked file, and one for each object of an archive.
    pub files: Vec<DebugSections>,
    /// The file into which dwz moved what several debug files share.
    pub supplement: Option<DebugSections>,
    pub split: SplitFiles,
}

/// One file's DWARF, ready to parse.
pub struct DebugSections {
    pub path: PathBuf,
    pub machine: Machine,
    /// By name without the `.debug_` prefix: `info`, `str.dwo`. A name can repeat.
    pub sections: Vec<(String, SectionData)>,
}
