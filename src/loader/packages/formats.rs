//! The formats of packages, each told by its first bytes.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use object::read::archive::ArchiveFile;
use rustc_hash::FxHashMap;

use super::unpacker::Unpacker;
use crate::base::limits;

#[derive(Debug, Clone, Copy)]
pub enum PackageFormat {
    /// Compressed or not. Older conda packages are such.
    Tar,
    Deb,
    Rpm,
    /// A wheel, or a conda package, which holds its files in a tar.
    Zip,
}

const TAR_MAGIC_AT: usize = 257;
const TAR_MAGIC: &[u8] = b"ustar";

/// The bits of a mode that tell the kind of file, and two kinds.
const FILE_KIND: u32 = 0o170000;
const REGULAR_FILE: u32 = 0o100000;
const SYMBOLIC_LINK: u32 = 0o120000;

impl PackageFormat {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            _ if bytes.starts_with(b"!<arch>\ndebian-binary") => Some(Self::Deb),
            [0xed, 0xab, 0xee, 0xdb, ..] => Some(Self::Rpm),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            _ => {
                let mut start = [0; TAR_MAGIC_AT + TAR_MAGIC.len()];
                decompressed(bytes).and_then(|mut stream| stream.read_exact(&mut start)).ok()?;
                start.ends_with(TAR_MAGIC).then_some(Self::Tar)
            }
        }
    }

    pub fn unpack(self, bytes: &[u8], into: &mut Unpacker) -> io::Result<()> {
        match self {
            Self::Tar => unpack_tar(bytes, into),
            Self::Deb => unpack_tar(
                data_of_deb(bytes).map_err(io::Error::other)?.ok_or(io::Error::other("it has no data.tar"))?,
                into,
            ),
            Self::Rpm => unpack_rpm(bytes, into),
            Self::Zip => unpack_zip(bytes, into),
        }
    }
}

fn decompressed<'a>(mut stream: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match stream.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(lzma_rust2::XzReader::new_mem_limit(stream, true, limits::XZ_KILOBYTES))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(stream)?),
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(stream)),
        _ => Box::new(stream),
    })
}

fn unpack_tar(stream: impl BufRead, into: &mut Unpacker) -> io::Result<()> {
    let mut archive = tar::Archive::new(into.bounded(decompressed(stream)?));
    for entry in archive.entries()? {
        let entry = entry?;
        let (name, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        match entry.link_name()? {
            Some(target) if kind.is_symlink() => into.symbolic_link(&name, &target)?,
            Some(target) if kind.is_hard_link() => into.hard_link(&name, &target)?,
            _ if kind.is_file() || kind.is_gnu_sparse() || kind.is_contiguous() => into.file(&name, entry)?,
            _ => {}
        }
    }
    // A compressed stream's checksum is at its end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

fn data_of_deb(bytes: &[u8]) -> object::Result<Option<&[u8]>> {
    for member in ArchiveFile::parse(bytes)?.members() {
        let member = member?;
        if member.name().starts_with(b"data.tar") {
            return member.data(bytes).map(Some);
        }
    }
    Ok(None)
}

/// The headers are followed by a cpio archive. Of a file with several names, only the last has the contents.
fn unpack_rpm(mut bytes: &[u8], into: &mut Unpacker) -> io::Result<()> {
    rpm::PackageMetadata::parse(&mut bytes).map_err(io::Error::other)?;
    let mut stream = into.bounded(decompressed(bytes)?);
    let mut other_names = FxHashMap::<u32, Vec<String>>::default();
    loop {
        let mut reader = cpio::NewcReader::new(stream)?;
        let entry = reader.entry().clone();
        let name = Path::new(entry.name());
        match entry.mode() & FILE_KIND {
            _ if entry.is_trailer() => return Ok(()),
            SYMBOLIC_LINK => into.symbolic_link(name, Path::new(&link_target(&mut reader)?))?,
            REGULAR_FILE if entry.file_size() == 0 => {
                other_names.entry(entry.ino()).or_default().push(entry.name().to_owned())
            }
            REGULAR_FILE => {
                into.file(name, &mut reader)?;
                let others = other_names.remove(&entry.ino()).unwrap_or_default();
                others.iter().try_for_each(|other| into.hard_link(Path::new(other), name))?;
            }
            _ => {}
        }
        stream = reader.finish()?;
    }
}

fn unpack_zip(bytes: &[u8], into: &mut Unpacker) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = entry.name()?.into_owned();
        match () {
            () if entry.is_dir() => {}
            () if entry.is_symlink() => into.symbolic_link(Path::new(&name), Path::new(&link_target(entry)?))?,
            () if name.starts_with("pkg-") && name.ends_with(".tar.zst") => unpack_tar(BufReader::new(entry), into)?,
            () => into.file(Path::new(&name), entry)?,
        }
    }
    Ok(())
}

fn link_target(contents: impl Read) -> io::Result<String> {
    io::read_to_string(contents.take(limits::PATH_BYTES as u64))
}
