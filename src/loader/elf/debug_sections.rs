//! Picks a file's DWARF sections.

use std::path::Path;

use super::file::{Elf, ElfSection};
use crate::diagnostics::Diagnostics;
use crate::error::Parsed;
use crate::loader::{DebugSections, SectionData};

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

pub fn open_debug_sections(path: &Path, diagnostics: &Diagnostics) -> Option<DebugSections> {
    Some(debug_sections(&Elf::open(path).ok()?, diagnostics))
}

pub fn debug_sections(elf: &Elf, diagnostics: &Diagnostics) -> DebugSections {
    debug_sections_with(elf, diagnostics, |_, section| elf.contents(section))
}

/// `load` gets each section with its index. One that it fails on costs a warning.
pub fn debug_sections_with(
    elf: &Elf,
    diagnostics: &Diagnostics,
    load: impl Fn(usize, &ElfSection) -> Parsed<SectionData>,
) -> DebugSections {
    let mut sections = Vec::new();
    for (index, section) in elf.sections.iter().enumerate() {
        let Some(name) = dwarf_name(section) else { continue };
        match load(index, section) {
            Ok(data) => sections.push((name.to_owned(), data)),
            Err(damage) => diagnostics.warn(&elf.path, format!("{}: {damage}", section.name)),
        }
    }
    DebugSections { path: elf.path.clone(), machine: elf.machine, sections }
}

fn dwarf_name(section: &ElfSection) -> Option<&str> {
    let name = section.name.strip_prefix(".debug_").or(section.name.strip_prefix(".zdebug_"))?;
    DEBUG_SECTIONS.contains(&name.trim_end_matches(".dwo")).then_some(name)
}
