//! Debug information as the bytes of its sections, wherever they were found.

use std::path::PathBuf;

use super::compressed::SectionData;
use super::input::SplitFiles;
use super::machine::Machine;

/// The sections that our DWARF reader uses.
const DEBUG_SECTIONS: [&str; 14] = [
    "info",
    "types",
    "abbrev",
    "str",
    "str_offsets",
    "line",
    "line_str",
    "addr",
    "ranges",
    "rnglists",
    "loc",
    "loclists",
    "cu_index",
    "tu_index",
];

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
    /// Whether its addresses are those of the binary. An object that a debug map names has its own.
    pub has_linked_addresses: bool,
    /// By name without the `.debug_` prefix: `info`, `str.dwo`. A name can repeat.
    pub sections: Vec<(String, SectionData)>,
}

/// `info` for `.debug_info` or `.zdebug_info`, whose prefix is `.`. `None` for a section that we do not read.
pub(super) fn dwarf_name<'a>(section: &'a str, prefix: &str) -> Option<&'a str> {
    let name = section.strip_prefix(prefix)?;
    let name = name.strip_prefix("debug_").or(name.strip_prefix("zdebug_"))?;
    // Mach-O cuts a name after 16 bytes.
    let name = if name == "str_offs" { "str_offsets" } else { name };
    DEBUG_SECTIONS.contains(&name.trim_end_matches(".dwo")).then_some(name)
}
