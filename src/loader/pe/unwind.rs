//! The extents of functions, from the exception directory.

use std::ops::Range;

use object::pe;

use super::file::Pe;
use crate::loader::{Architecture, FunctionRanges};

/// The start, the end and the unwind codes of a function on x64.
const X64_ENTRY_BYTES: usize = 12;
/// In the first byte of those codes: the entry is for a further part of a function.
const X64_CHAINED: u8 = 4 << 3;

/// The start of a function on ARM64, and its unwind codes or where those lie.
const ARM64_ENTRY_BYTES: usize = 8;

/// They only sharpen a guess, so whatever cannot be read is left out.
pub fn function_ranges(file: &Pe) -> FunctionRanges {
    FunctionRanges::new(read(file).unwrap_or_default())
}

fn read(file: &Pe) -> Option<Vec<Range<u64>>> {
    let (tables, data) = (file.tables().ok()?, &file.bytes[..]);
    let directory = tables.directories.get(pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION)?.data(data, &tables.sections).ok()?;
    let number = |field: &[u8]| file.machine.read(field) as u32;
    let word_at = |distance: u32| Some(number(tables.sections.pe_data_at(data, distance)?.get(..4)?));

    let mut ranges: Vec<Range<u64>> = Vec::new();
    match file.machine.architecture {
        Architecture::X86_64 => {
            for entry in directory.chunks_exact(X64_ENTRY_BYTES) {
                let (start, end) = (file.at(number(&entry[..4])).0, file.at(number(&entry[4..8])).0);
                let is_chained = word_at(number(&entry[8..])).is_some_and(|codes| codes as u8 & X64_CHAINED != 0);
                match ranges.last_mut().filter(|last| is_chained && last.end == start) {
                    Some(last) => last.end = end,
                    None => ranges.push(start..end),
                }
            }
        }
        Architecture::Aarch64 => {
            for entry in directory.chunks_exact(ARM64_ENTRY_BYTES) {
                let (start, codes) = (file.at(number(&entry[..4])), number(&entry[4..]));
                let is_packed = codes & 3 != 0;
                let instructions =
                    if is_packed { Some(codes >> 2 & 0x7ff) } else { word_at(codes).map(|it| it & 0x3ffff) };
                ranges.extend(instructions.map(|count| start.0..start.plus(4 * i64::from(count)).0));
            }
        }
        _ => {}
    }
    Some(ranges)
}
