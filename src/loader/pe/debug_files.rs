//! The DWARF of a file that MinGW linked: in its own sections, or in the file that `.gnu_debuglink` names.

use std::path::Path;

use super::file::{CoffSection, Pe};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Error;
use crate::loader::companion::{CompanionRefusal, OpenedCompanion, first_fitting};
use crate::loader::debug::dwarf_name;
use crate::loader::debug_link::GnuDebugLink;
use crate::loader::search::{SearchPaths, real_path};
use crate::loader::{DebugSections, Machine, SectionData};

pub fn debug_sections(
    path: &Path,
    machine: Machine,
    sections: &[CoffSection],
    diagnostics: &Diagnostics,
) -> DebugSections {
    let mut found = Vec::new();
    for section in sections {
        let Some(name) = dwarf_name(&section.name, ".") else { continue };
        match SectionData::of_section(&section.name, &section.stored) {
            Ok(data) => found.push((name.to_owned(), data)),
            Err(damage) => diagnostics.warn(path, format!("{}: {damage}", section.name)),
        }
    }
    DebugSections { path: path.to_owned(), machine, has_linked_addresses: true, sections: found }
}

pub fn debug_link(binary: &Pe) -> Option<GnuDebugLink> {
    GnuDebugLink::parse(&binary.section(".gnu_debuglink")?.stored, binary.machine)
}

pub fn separate_debug_file(binary: &Pe, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<Pe> {
    let link = debug_link(binary).filter(|_| !binary.has_dwarf())?;
    let mut candidates = link.candidates(&binary.path, paths);
    candidates.retain(|path| real_path(path) != real_path(&binary.path));
    first_fitting(&candidates, |path| open_debug_file_of(binary, path), diagnostics)
}

/// Opens a debug file, and refuses that of another build, whose addresses and layouts would be wrong.
pub fn open_debug_file_of(binary: &Pe, path: &Path) -> OpenedCompanion<Pe> {
    let debug = Pe::open(path)?;
    let build_ids = binary.pdb.as_ref().zip(debug.pdb.as_ref());
    let mismatch = match (build_ids, debug_link(binary)) {
        _ if binary.machine.architecture != debug.machine.architecture => format!("it is for {}", debug.machine.name()),
        (Some((ours, theirs)), _) if ours.identity == theirs.identity => return Ok(debug),
        (Some(_), _) => "their build IDs differ".to_owned(),
        (_, Some(link)) if link.is_to(&debug.bytes) => return Ok(debug),
        (_, Some(_)) => "its checksum is not the one in .gnu_debuglink".to_owned(),
        (None, None) if is_same_program(binary, &debug) => return Ok(debug),
        (None, None) => "their sections differ".to_owned(),
    };
    let binary = binary.path.display();
    let cause = format!("is the debug file of another build than {binary}: {mismatch}; get the matching one");
    Err(CompanionRefusal::Unfit(Error::file(path, cause)))
}

/// An unstripped copy has the code to compare. A file of debug information alone has only the headers.
fn is_same_program(binary: &Pe, debug: &Pe) -> bool {
    let [ours, theirs] =
        [binary, debug].map(|file| file.sections.iter().filter(|section| section.is_loaded()).collect::<Vec<_>>());
    let is_same = |(ours, theirs): (&&CoffSection, &&CoffSection)| {
        (ours.address, ours.size) == (theirs.address, theirs.size)
            && (!ours.is_code() || theirs.stored.is_empty() || ours.stored == theirs.stored)
    };
    ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_same)
}
