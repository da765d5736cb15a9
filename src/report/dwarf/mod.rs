//! A debug file for a stripped ELF binary: its classes as DWARF, and symbols for their vtables and functions.

mod classes;
mod container;
mod functions;
mod plan;
mod symbols;
mod types;

use std::io::{self, Write};

use gimli::RunTimeEndian;
use gimli::write::{EndianVec, Sections};
use types::UnitDraft;

use crate::model::Enumeration;
use crate::model::mirror::{ElfOutline, Mirror};

pub struct DebugFile<'a> {
    /// The name of the binary.
    pub file: &'a str,
    pub outline: &'a ElfOutline,
    pub mirrors: &'a [Mirror],
    pub enums: &'a [Enumeration],
}

pub fn debug_file(out: &mut dyn Write, debug: &DebugFile) -> io::Result<()> {
    let machine = debug.outline.machine;
    let mut draft = UnitDraft::new(debug.file, machine);
    let classes = draft.add_classes(debug.mirrors);
    debug.enums.iter().for_each(|enumeration| _ = draft.enumeration(enumeration));
    draft.add_functions(debug, &classes);

    let endian = if machine.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let mut sections = Sections::new(EndianVec::new(endian));
    draft.dwarf.write(&mut sections).map_err(io::Error::other)?;
    let mut contents = Vec::new();
    sections.for_each(|id, bytes| {
        contents.extend(Some((id.name(), bytes.slice())).filter(|(_, bytes)| !bytes.is_empty()));
        io::Result::Ok(())
    })?;
    out.write_all(&container::elf(debug.outline, &contents, &symbols::symbols(debug)).map_err(io::Error::other)?)
}
