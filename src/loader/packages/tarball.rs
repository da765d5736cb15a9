//! Tar archives of every dialect, from Version 7's to pax, compressed or not.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use super::compression::decompressed;
use super::sparse::SparseMember;
use super::unpacker::{BoundedStream, Unpacker, confined};
use crate::base::limits;

pub const BLOCK_BYTES: u64 = 512;
const MAGIC_AT: usize = 257;

type TarMember<'a, 'b> = tar::Entry<'a, BoundedStream<Box<dyn Read + 'b>>>;

/// Version 7 has no magic, so there only the header's checksum tells.
pub fn is_header(block: &[u8]) -> bool {
    let has_checksum = || {
        let mut archive = tar::Archive::new(block);
        archive.entries().is_ok_and(|entries| matches!(entries.raw(true).next(), Some(Ok(_))))
    };
    block.get(MAGIC_AT..).is_some_and(|rest| rest.starts_with(b"ustar")) || has_checksum()
}

pub fn unpack(stream: impl BufRead, into: &mut Unpacker) -> io::Result<()> {
    let stream = into.bounded(decompressed(stream)?);
    each_member(stream, |member| unpack_member(member, into))
}

/// The contents of one member, which is not written out. `bounds` limits the archive's size.
pub fn text_of(name: &str, stream: impl BufRead, bounds: &Unpacker) -> io::Result<Option<String>> {
    let mut text = None;
    each_member(bounds.bounded(decompressed(stream)?), |member| {
        if confined(&member.path()?) == Path::new(name) {
            let mut bytes = Vec::new();
            member.take(limits::MANIFEST_BYTES).read_to_end(&mut bytes)?;
            text = Some(String::from_utf8_lossy(&bytes).into_owned());
        }
        Ok(())
    })?;
    Ok(text)
}

fn each_member<'b>(
    stream: BoundedStream<Box<dyn Read + 'b>>,
    mut visit: impl FnMut(TarMember<'_, 'b>) -> io::Result<()>,
) -> io::Result<()> {
    let mut archive = tar::Archive::new(stream);
    for member in archive.entries()? {
        visit(member?)?;
    }
    verify_end(archive.into_inner())
}

/// An archive ends in blocks of zeros, and a compressed stream's checksum comes after them.
fn verify_end(rest: BoundedStream<impl Read>) -> io::Result<()> {
    if rest.has_ended() {
        return Err(io::Error::other("it is cut short"));
    }
    for byte in io::BufReader::new(rest).bytes() {
        if byte? != 0 {
            return Err(io::Error::other("it goes on after a header of zeros"));
        }
    }
    Ok(())
}

fn unpack_member(member: TarMember, into: &mut Unpacker) -> io::Result<()> {
    let (name, kind) = (member.path()?.into_owned(), member.header().entry_type());
    // Version 7 marks a folder only by its name.
    let is_file =
        (kind.is_file() || kind.is_gnu_sparse() || kind.is_contiguous()) && !member.path_bytes().ends_with(b"/");
    let target = member.link_name()?.map(Cow::into_owned);
    match target {
        Some(target) if kind.is_symlink() => into.symbolic_link(&name, &target),
        Some(target) if kind.is_hard_link() => into.hard_link(&name, &target),
        _ if !is_file => Ok(()),
        _ => unpack_file(member, name, into),
    }
}

fn unpack_file(mut member: TarMember, name: PathBuf, into: &mut Unpacker) -> io::Result<()> {
    let sparse = member.pax_extensions()?.map(SparseMember::described_by).transpose()?;
    match sparse.flatten() {
        Some(sparse) => into.file(&sparse.name.clone().unwrap_or(name), sparse.filled(member)?),
        None => into.file(&name, member),
    }
}
