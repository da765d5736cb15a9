//! The headers of `.debug_line`, which name the source files. The line programs between them are not kept.

use std::io::{self, Read};

use bytes::Bytes;
use gimli::Reader;
use rustc_hash::FxHashMap;

use super::file::DwarfFile;
use crate::loader::SectionData;

/// Enough for the fields up to a header's own length, in any version and format.
const PREAMBLE_BYTES: usize = 24;

/// A compressed section, read from its start as far as it has been asked for.
#[derive(Default)]
pub struct LineHeaders {
    stream: Option<Box<dyn Read + Send>>,
    /// Where the next table starts.
    next: usize,
    pub by_offset: FxHashMap<usize, Bytes>,
}

impl LineHeaders {
    /// The header at an offset, followed by zeros in place of its program.
    pub fn table(&mut self, file: &DwarfFile, section: &SectionData, offset: usize) -> Option<Vec<u8>> {
        self.read_through(file, section, offset);
        let mut table = self.by_offset.get(&offset)?.to_vec();
        table.resize(lengths(file, &table)?.table, 0);
        Some(table)
    }

    pub fn read_through(&mut self, file: &DwarfFile, section: &SectionData, offset: usize) {
        while self.next <= offset.min(section.len()) && !self.by_offset.contains_key(&offset) {
            self.next = self.read_table(file, section).map_or(usize::MAX, |len| self.next + len);
        }
    }

    fn read_table(&mut self, file: &DwarfFile, section: &SectionData) -> Option<usize> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => self.stream.insert(section.stream().ok()?),
        };
        let mut header = vec![0; PREAMBLE_BYTES];
        stream.read_exact(&mut header).ok()?;
        let LineTableLengths { header: header_len, table: len } =
            lengths(file, &header).filter(|lengths| lengths.table <= section.len() - self.next)?;
        stream.take(header_len.checked_sub(PREAMBLE_BYTES)? as u64).read_to_end(&mut header).ok()?;
        io::copy(&mut stream.take(len.checked_sub(header_len)? as u64), &mut io::sink()).ok()?;
        self.by_offset.insert(self.next, header.into());
        Some(len)
    }
}

struct LineTableLengths {
    header: usize,
    /// The header with the program.
    table: usize,
}

fn lengths(file: &DwarfFile, table: &[u8]) -> Option<LineTableLengths> {
    let mut input = file.slice(table);
    let (len, format) = input.read_initial_length().ok()?;
    let version = input.read_u16().ok()?;
    // Version 5 adds the sizes of an address and a segment selector.
    input.skip(if version >= 5 { 2 } else { 0 }).ok()?;
    let header_len = input.read_length(format).ok()?.checked_add(table.len() - input.len())?;
    Some(LineTableLengths { header: header_len, table: len.checked_add(format.initial_length_size().into())? })
}
