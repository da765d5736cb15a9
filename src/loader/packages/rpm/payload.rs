//! The cpio archive of an RPM package. In RPM 6, and where a file has over 4 GiB, it is "stripped": a member has only
//! its number in the header's list of files.

use std::io::{self, Read};
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::header::{RpmHeader, RpmTag, damaged_header};
use crate::base::limits;
use crate::loader::packages::unpacker::{Unpacker, link_target};

/// The bits of a mode that tell the kind of file, and two kinds.
const FILE_KIND: u64 = 0o170000;
const REGULAR_FILE: u64 = 0o100000;
const SYMBOLIC_LINK: u64 = 0o120000;

/// A file that the package owns, but does not hold.
const GHOST_FLAG: u64 = 1 << 6;
const TRAILER: &str = "TRAILER!!!";
const MAGIC_BYTES: u64 = 6;
const FIELD_BYTES: u64 = 8;

/// The device and the inode, which the names of one file share.
type FileIdentity = [u64; 2];

struct CpioMember {
    name: PathBuf,
    kind: u64,
    identity: FileIdentity,
    /// Of a file with several names, only the last has the contents.
    stored_bytes: u64,
}

pub fn unpack(mut stream: impl Read, header: &RpmHeader, into: &mut Unpacker) -> io::Result<()> {
    let mut listed = ListedFiles::of(header);
    let mut without_contents = FxHashMap::<FileIdentity, Vec<PathBuf>>::default();
    while let Some(CpioMember { name, kind, identity, stored_bytes }) = next_member(&mut stream, &mut listed)? {
        let mut contents = stream.by_ref().take(stored_bytes);
        match kind {
            SYMBOLIC_LINK => into.symbolic_link(&name, &link_target(&mut contents)?)?,
            // It is empty, unless a later name brings the contents.
            REGULAR_FILE if stored_bytes == 0 => {
                into.file(&name, io::empty())?;
                without_contents.entry(identity).or_default().push(name);
            }
            REGULAR_FILE => {
                into.file(&name, &mut contents)?;
                let others = without_contents.remove(&identity).unwrap_or_default();
                others.iter().try_for_each(|other| into.hard_link(other, &name))?;
            }
            _ => {}
        }
        io::copy(&mut contents, &mut io::sink())?;
        skip_padding(&mut stream, stored_bytes)?;
    }
    // A compressed stream's checksum is at its end.
    io::copy(&mut stream, &mut io::sink()).map(drop)
}

/// Reads up to the contents. `None` at the trailer.
fn next_member(stream: &mut impl Read, listed: &mut ListedFiles) -> io::Result<Option<CpioMember>> {
    let mut magic = [0; MAGIC_BYTES as usize];
    stream.read_exact(&mut magic)?;
    match &magic {
        b"070701" | b"070702" => named_member(stream),
        b"07070X" => {
            let [number] = hex_fields(stream)?;
            skip_padding(stream, MAGIC_BYTES + FIELD_BYTES)?;
            listed.member(number as usize).map(Some).ok_or_else(damaged_header)
        }
        _ => Err(damaged_payload()),
    }
}

/// The "new ASCII" format of cpio(5).
fn named_member(stream: &mut impl Read) -> io::Result<Option<CpioMember>> {
    let fields: [u64; 13] = hex_fields(stream)?;
    let [inode, mode, _, _, _, _, stored_bytes, major, minor, _, _, name_bytes, _] = fields;
    if name_bytes > limits::PATH_BYTES as u64 {
        return Err(damaged_payload());
    }
    let mut name = vec![0; name_bytes as usize];
    stream.read_exact(&mut name)?;
    skip_padding(stream, MAGIC_BYTES + FIELD_BYTES * fields.len() as u64 + name_bytes)?;

    let name = String::from_utf8_lossy(&name);
    let name = name.trim_end_matches('\0');
    let identity = [major << 32 | minor, inode];
    Ok((name != TRAILER).then(|| CpioMember { name: name.into(), kind: mode & FILE_KIND, identity, stored_bytes }))
}

fn hex_fields<const COUNT: usize>(stream: &mut impl Read) -> io::Result<[u64; COUNT]> {
    let mut fields = [0; COUNT];
    for field in &mut fields {
        let mut digits = [0; FIELD_BYTES as usize];
        stream.read_exact(&mut digits)?;
        let number = str::from_utf8(&digits).ok().and_then(|digits| u64::from_str_radix(digits, 16).ok());
        *field = number.ok_or_else(damaged_payload)?;
    }
    Ok(fields)
}

/// Headers and contents each fill a multiple of four bytes.
fn skip_padding(stream: &mut impl Read, after_bytes: u64) -> io::Result<()> {
    stream.read_exact(&mut [0; 3][..(after_bytes.wrapping_neg() % 4) as usize])
}

fn damaged_payload() -> io::Error {
    io::Error::other("its payload is damaged, or no cpio archive")
}

/// The header's columns, each with one value for each file.
struct ListedFiles<'a> {
    base_names: Vec<&'a [u8]>,
    folder_indexes: Vec<u64>,
    modes: Vec<u64>,
    sizes: Vec<u64>,
    identities: Vec<FileIdentity>,
    folders: Vec<&'a [u8]>,
    /// How many names of each regular file are still to come.
    names_left: FxHashMap<FileIdentity, usize>,
}

impl<'a> ListedFiles<'a> {
    fn of(header: &RpmHeader<'a>) -> Self {
        let (modes, flags) = (header.numbers(RpmTag::FileModes), header.numbers(RpmTag::FileFlags));
        let identities = header.numbers(RpmTag::FileDevices).into_iter().zip(header.numbers(RpmTag::FileInodes));
        let identities: Vec<FileIdentity> = identities.map(Into::into).collect();
        let mut names_left = FxHashMap::default();
        for ((identity, mode), flags) in identities.iter().zip(&modes).zip(flags) {
            if mode & FILE_KIND == REGULAR_FILE && flags & GHOST_FLAG == 0 {
                *names_left.entry(*identity).or_default() += 1;
            }
        }
        let long_sizes = header.numbers(RpmTag::LongFileSizes);
        Self {
            base_names: header.strings(RpmTag::BaseNames).take(limits::PACKAGE_ENTRIES).collect(),
            folder_indexes: header.numbers(RpmTag::FolderIndexes),
            modes,
            sizes: if long_sizes.is_empty() { header.numbers(RpmTag::FileSizes) } else { long_sizes },
            identities,
            folders: header.strings(RpmTag::FolderNames).take(limits::PACKAGE_ENTRIES).collect(),
            names_left,
        }
    }

    fn member(&mut self, number: usize) -> Option<CpioMember> {
        let folder = self.folders.get(*self.folder_indexes.get(number)? as usize)?;
        let name = [*folder, *self.base_names.get(number)?].concat();
        let (kind, identity) = (self.modes.get(number)? & FILE_KIND, *self.identities.get(number)?);
        let has_contents = match kind {
            REGULAR_FILE => {
                let left = self.names_left.get_mut(&identity)?;
                *left = left.checked_sub(1)?;
                *left == 0
            }
            _ => kind == SYMBOLIC_LINK,
        };
        let stored_bytes = if has_contents { *self.sizes.get(number)? } else { 0 };
        Some(CpioMember { name: String::from_utf8_lossy(&name).into_owned().into(), kind, identity, stored_bytes })
    }
}
