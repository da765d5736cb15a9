//! Picks a file's DWARF sections.

use std::path::Path;

use super::file::{Elf, ElfSection};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Parsed;
use crate::loader::companion::first_fitting;
use crate::loader::debug::dwarf_name;
use crate::loader::{DebugSections, SectionData};

/// `None` if the file is not there, or is damaged, which costs a warning.
pub fn open_debug_sections(path: &Path, diagnostics: &Diagnostics) -> Option<DebugSections> {
    let file = first_fitting(&[path.to_owned()], |path| Ok(Elf::open(path)?), diagnostics)?;
    Some(debug_sections(&file, diagnostics))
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
        let Some(name) = dwarf_name(&section.name, ".") else { continue };
        match load(index, section) {
            Ok(data) => sections.push((name.to_owned(), data)),
            Err(damage) => diagnostics.warn(&elf.path, format!("{}: {damage}", section.name)),
        }
    }
    DebugSections { path: elf.path.clone(), machine: elf.machine, has_linked_addresses: true, sections }
}
