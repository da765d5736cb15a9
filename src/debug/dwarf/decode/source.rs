//! Where an entry was declared.

use std::sync::Arc;

use gimli::{DebugLine, DebugLineOffset};

use crate::base::limits;
use crate::debug::dwarf::Die;
use crate::debug::dwarf::unit::Unit;
use crate::model::Source;
use crate::names::printable;

impl Die<'_> {
    /// It only helps a reader, so whatever cannot be read is left out.
    pub fn source(self) -> Option<Source> {
        let declared = self.declaration().ok()?;
        let with_file = if self.attribute(gimli::DW_AT_decl_file).is_some() { self } else { declared };
        let line = self.number(gimli::DW_AT_decl_line).or(declared.number(gimli::DW_AT_decl_line))?;
        let unit = with_file.unit.skeleton.map_or(with_file.unit, |skeleton| self.dwarf.unit(skeleton));
        let files = unit.source_files.get_or_init(|| file_table(unit).unwrap_or_default());
        let file = files.get(with_file.number(gimli::DW_AT_decl_file)? as usize)?.as_ref()?;
        Some(Source { file: file.to_string(), line })
    }
}

fn file_table(unit: &Unit) -> Option<Vec<Option<Arc<str>>>> {
    let (file, start) = (unit.file(), unit.facts.line_table?);
    let bytes = file.line_table(start)?;
    let program = DebugLine::from(file.slice(&bytes))
        .program(DebugLineOffset(0), unit.header.encoding.address_size, None, None)
        .ok()?;
    let header = program.header();
    let text = |value| unit.string(value).ok().filter(|text| text.len() < limits::PATH_BYTES).map(printable);
    let path = |index| {
        let entry = header.file(index)?;
        // Directory 0 is where the compiler ran.
        let directory =
            entry.directory(header).filter(|_| entry.directory_index() != 0).and_then(text).unwrap_or_default();
        Some(Arc::from(joined(&directory, &text(entry.path_name())?).trim_start_matches("./")))
    };
    Some((0..=header.file_names().len() as u64).map(path).collect())
}

/// By text, since the path is of the system that compiled the file, and must read the same on every other.
fn joined(directory: &str, file: &str) -> String {
    let is_absolute = file.starts_with('/') || matches!(file.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    if directory.is_empty() || is_absolute {
        file.to_owned()
    } else {
        format!("{}/{file}", directory.trim_end_matches('/'))
    }
}
