//! A file with holes in a pax archive, in the formats 0.0, 0.1 and 1.0 of GNU tar's manual ("Storing Sparse Files").

use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::PathBuf;

use super::tarball::BLOCK_BYTES;
use crate::base::limits;

/// What the extended header says.
#[derive(Default)]
pub struct SparseMember {
    /// The member's own name is then made up.
    pub name: Option<PathBuf>,
    size: u64,
    /// The offset and the length of each run of data, in turn.
    map: Vec<u64>,
    /// Format 1.0 has the map before the data.
    is_map_in_data: bool,
}

impl SparseMember {
    /// `None` for an ordinary member.
    pub fn described_by(records: tar::PaxExtensions) -> io::Result<Option<Self>> {
        let mut sparse = None;
        // The value of an extended attribute may hold a newline, which the parser takes for the end of a record.
        for record in records.flatten() {
            let Some(key) = record.key_bytes().strip_prefix(b"GNU.sparse.") else { continue };
            let (member, value) = (sparse.get_or_insert_with(Self::default), record.value_bytes());
            match key {
                b"name" => member.name = Some(String::from_utf8_lossy(value).into_owned().into()),
                b"size" | b"realsize" => member.size = number(value)?,
                b"major" => member.is_map_in_data = number(value)? > 0,
                b"offset" | b"numbytes" => member.map.push(number(value)?),
                b"map" => member.map = value.split(|byte| *byte == b',').map(number).collect::<io::Result<_>>()?,
                _ => {}
            }
        }
        Ok(sparse)
    }

    /// The file, with zeros for its holes.
    pub fn filled(self, mut stored: impl Read) -> io::Result<impl Read> {
        let map = if self.is_map_in_data { read_map(&mut stored)? } else { self.map };
        let (mut runs, mut end) = (VecDeque::new(), 0);
        for pair in map.chunks(2).chain([&[self.size, 0][..]]) {
            let &[offset, data] = pair else { return Err(bad_map()) };
            runs.push_back(SparseRun { hole: offset.checked_sub(end).ok_or_else(bad_map)?, data });
            end = offset.checked_add(data).ok_or_else(bad_map)?;
        }
        Ok(FilledHoles { stored, runs })
    }
}

/// Decimal numbers, one on a line, of which the first counts the runs. They are padded to whole blocks.
fn read_map(stored: &mut impl Read) -> io::Result<Vec<u64>> {
    let (mut numbers, mut digits) = (Vec::<u64>::new(), Vec::new());
    loop {
        let mut block = [0; BLOCK_BYTES as usize];
        stored.read_exact(&mut block)?;
        for byte in block {
            if byte != b'\n' {
                digits.push(byte);
                continue;
            }
            numbers.push(number(&std::mem::take(&mut digits))?);
            if numbers.len() as u64 / 2 == numbers[0] && numbers.len() % 2 == 1 {
                return Ok(numbers.split_off(1));
            }
        }
        if digits.len() > block.len() || numbers.len() > 2 * limits::PACKAGE_ENTRIES {
            return Err(bad_map());
        }
    }
}

fn number(digits: &[u8]) -> io::Result<u64> {
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or_else(bad_map)
}

fn bad_map() -> io::Error {
    io::Error::other("the map of a sparse file is damaged")
}

/// The bytes of a hole, and of the data after it, that are still to be read.
struct SparseRun {
    hole: u64,
    data: u64,
}

struct FilledHoles<R> {
    stored: R,
    runs: VecDeque<SparseRun>,
}

impl<R: Read> Read for FilledHoles<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(run) = self.runs.front_mut() {
            if run.hole > 0 {
                let count = io::repeat(0).take(run.hole).read(buffer)?;
                run.hole -= count as u64;
                return Ok(count);
            }
            if run.data > 0 {
                let count = run.data.min(buffer.len() as u64) as usize;
                self.stored.read_exact(&mut buffer[..count])?;
                run.data -= count as u64;
                return Ok(count);
            }
            self.runs.pop_front();
        }
        Ok(0)
    }
}
