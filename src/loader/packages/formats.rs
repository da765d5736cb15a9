//! The formats of packages, each told by its first bytes.

use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use object::read::archive::ArchiveFile;

use super::checksums::{Manifest, ManifestKind};
use super::compression::{Compression, decompressed};
use super::unpacker::{Unpacker, link_target};
use super::{rpm, tarball};

#[derive(Debug, Clone, Copy)]
pub enum PackageFormat {
    /// Compressed or not. Older conda packages are such.
    Tar,
    Deb,
    Rpm,
    /// A wheel, or a conda package, which holds its files in a tar.
    Zip,
}

impl PackageFormat {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            _ if bytes.starts_with(b"!<arch>\ndebian-binary") => Some(Self::Deb),
            [0xed, 0xab, 0xee, 0xdb, ..] => Some(Self::Rpm),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            _ => may_be_tar(bytes).then_some(Self::Tar),
        }
    }

    /// Gives the list of checksums that the package keeps apart from its files, if it has one.
    pub fn unpack(self, bytes: &[u8], into: &mut Unpacker) -> io::Result<Option<Manifest>> {
        match self {
            Self::Tar => tarball::unpack(bytes, into).map(|()| None),
            Self::Deb => unpack_deb(bytes, into),
            Self::Rpm => rpm::unpack(bytes, into).map(|()| None),
            Self::Zip => unpack_zip(bytes, into).map(|()| None),
        }
    }
}

/// A compressed stream that breaks off before it shows what it holds counts as one, so that its damage is reported.
fn may_be_tar(bytes: &[u8]) -> bool {
    let mut start = Vec::new();
    match decompressed(bytes).and_then(|stream| stream.take(tarball::BLOCK_BYTES).read_to_end(&mut start)) {
        Ok(_) => tarball::is_header(&start),
        Err(_) => Compression::of(bytes).is_some(),
    }
}

fn unpack_deb(bytes: &[u8], into: &mut Unpacker) -> io::Result<Option<Manifest>> {
    tarball::unpack(member_of_deb(bytes, "data.tar")?, into)?;
    let sums = tarball::text_of("md5sums", member_of_deb(bytes, "control.tar")?, into)?;
    Ok(sums.map(|text| Manifest { kind: ManifestKind::Debian, text }))
}

/// `stem` is its name without the ending of its compression.
fn member_of_deb<'a>(bytes: &'a [u8], stem: &str) -> io::Result<&'a [u8]> {
    for member in ArchiveFile::parse(bytes).map_err(io::Error::other)?.members() {
        let member = member.map_err(io::Error::other)?;
        if member.name().starts_with(stem.as_bytes()) {
            return member.data(bytes).map_err(io::Error::other);
        }
    }
    Err(io::Error::other(format!("it has no {stem}")))
}

/// Each entry has a checksum, which is verified when it has been read to its end.
fn unpack_zip(bytes: &[u8], into: &mut Unpacker) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = entry.name()?.into_owned();
        let is_conda_part = ["pkg-", "info-"].iter().any(|part| name.starts_with(part)) && name.ends_with(".tar.zst");
        match () {
            () if entry.is_dir() => {}
            () if entry.is_symlink() => into.symbolic_link(Path::new(&name), &link_target(entry)?)?,
            () if is_conda_part => tarball::unpack(BufReader::new(entry), into)?,
            () => into.file(Path::new(&name), entry)?,
        }
    }
    Ok(())
}
