//! The two headers of an RPM package, as in rpm's manual ("RPM Package format"). Each is an index of tags, and their data.

use std::io;

const LEAD_BYTES: usize = 96;
const MAGIC: [u8; 4] = [0x8e, 0xad, 0xe8, 1];
/// The magic, four reserved bytes, the number of index entries and the size of the data.
const INTRO_BYTES: usize = 16;
const ENTRY_BYTES: usize = 16;

/// The tags that we read. The first two are those of the signature header.
#[derive(Debug, Clone, Copy)]
pub enum RpmTag {
    HeaderSha256 = 273,
    HeaderAndPayloadMd5 = 1004,
    FileSizes = 1028,
    FileModes = 1030,
    FileFlags = 1037,
    SourceRpm = 1044,
    FileDevices = 1095,
    FileInodes = 1096,
    FolderIndexes = 1116,
    BaseNames = 1117,
    FolderNames = 1118,
    LongFileSizes = 5008,
    PayloadSha256 = 5092,
    UncompressedPayloadSha256 = 5097,
}

pub struct RpmParts<'a> {
    pub signature: RpmHeader<'a>,
    pub header: RpmHeader<'a>,
    pub payload: &'a [u8],
}

impl<'a> RpmParts<'a> {
    pub fn parse(package: &'a [u8]) -> io::Result<Self> {
        let parts = || {
            let signature = RpmHeader::parse(package.get(LEAD_BYTES..)?)?;
            let rest = package.get(LEAD_BYTES + signature.bytes.len().next_multiple_of(8)..)?;
            let header = RpmHeader::parse(rest)?;
            Some(Self { signature, payload: &rest[header.bytes.len()..], header })
        };
        parts().ok_or_else(damaged_header)
    }
}

pub fn damaged_header() -> io::Error {
    io::Error::other("its header is cut short or damaged")
}

pub struct RpmHeader<'a> {
    /// All of it, which its checksum covers.
    pub bytes: &'a [u8],
    index: &'a [u8],
    data: &'a [u8],
}

/// Where the values of one tag are.
struct RpmValues<'a> {
    kind: usize,
    count: usize,
    /// To the end of the header.
    data: &'a [u8],
}

impl<'a> RpmHeader<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let intro = bytes.get(..INTRO_BYTES).filter(|intro| intro.starts_with(&MAGIC))?;
        let (index, rest) = bytes[INTRO_BYTES..].split_at_checked(word(intro, 2).checked_mul(ENTRY_BYTES)?)?;
        let data = rest.get(..word(intro, 3))?;
        Some(Self { bytes: &bytes[..INTRO_BYTES + index.len() + data.len()], index, data })
    }

    /// An entry of the index has the tag, the kind of its values, their offset and their count.
    fn values(&self, tag: RpmTag) -> Option<RpmValues<'a>> {
        let entry = self.index.chunks_exact(ENTRY_BYTES).find(|entry| word(entry, 0) == tag as usize)?;
        Some(RpmValues { kind: word(entry, 1), data: self.data.get(word(entry, 2)..)?, count: word(entry, 3) })
    }

    pub fn binary(&self, tag: RpmTag) -> Option<&'a [u8]> {
        self.values(tag).and_then(|values| values.data.get(..values.count))
    }

    pub fn strings(&self, tag: RpmTag) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.values(tag).into_iter().flat_map(|values| values.data.split(|byte| *byte == 0).take(values.count))
    }

    /// Empty if the tag is missing or holds no numbers.
    pub fn numbers(&self, tag: RpmTag) -> Vec<u64> {
        const INT16: usize = 3;
        const INT32: usize = 4;
        const INT64: usize = 5;
        let Some(values) = self.values(tag) else { return Vec::new() };
        let width = match values.kind {
            INT16 => 2,
            INT32 => 4,
            INT64 => 8,
            _ => return Vec::new(),
        };
        values.data.chunks_exact(width).take(values.count).map(big_endian).collect()
    }
}

/// The 32-bit number at this position in an intro or an index entry.
fn word(fields: &[u8], position: usize) -> usize {
    big_endian(&fields[4 * position..][..4]) as usize
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}
