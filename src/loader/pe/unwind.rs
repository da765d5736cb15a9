//! The extents of functions, from the exception directory.

use object::pe;

use super::file::Pe;
use crate::loader::{Architecture, FunctionRanges};

/// The start, the end and the unwind codes of a function on x64.
const ENTRY_BYTES: usize = 12;

/// They only sharpen a guess, so whatever cannot be read is left out.
pub fn function_ranges(file: &Pe) -> FunctionRanges {
    let entries = exception_directory(file).unwrap_or_default().chunks_exact(ENTRY_BYTES);
    let address = |field: &[u8]| file.at(file.machine.read(field) as u32).0;
    FunctionRanges::new(entries.map(|entry| address(&entry[..4])..address(&entry[4..8])).collect())
}

fn exception_directory(file: &Pe) -> Option<&[u8]> {
    let tables = file.tables().ok().filter(|_| file.machine.architecture == Architecture::X86_64)?;
    tables.directories.get(pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION)?.data(&file.bytes[..], &tables.sections).ok()
}
