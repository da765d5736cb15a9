//! The compressions of a package's contents, each told by its first bytes.

use std::io::{self, BufRead, Read};

use crate::base::limits;

#[derive(Debug, Clone, Copy)]
pub enum Compression {
    Gzip,
    Xz,
    /// The format before xz.
    Lzma,
    Zstd,
    Bzip2,
    /// Older releases of systemd write cores so.
    Lz4,
}

impl Compression {
    pub fn of(start: &[u8]) -> Option<Self> {
        Some(match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            // It has no magic, but every encoder starts with these settings.
            [0x5d, 0, 0, ..] => Self::Lzma,
            // pzstd starts with a skippable frame (RFC 8878, 3.1.2).
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', ..] => Self::Bzip2,
            [0x04, 0x22, 0x4d, 0x18, ..] => Self::Lz4,
            _ => return None,
        })
    }
}

/// A stream that is not compressed is passed on as it is.
pub fn decompressed<'a>(mut stream: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match Compression::of(stream.fill_buf()?) {
        Some(Compression::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
        Some(Compression::Xz) => Box::new(lzma_rust2::XzReader::new_mem_limit(stream, true, limits::XZ_KILOBYTES)),
        Some(Compression::Lzma) => Box::new(lzma_rust2::LzmaReader::new_mem_limit(stream, limits::XZ_KILOBYTES, None)?),
        Some(Compression::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(stream)?;
            decoder.window_log_max(limits::ZSTD_WINDOW_BITS)?;
            Box::new(decoder)
        }
        Some(Compression::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(stream)),
        Some(Compression::Lz4) => Box::new(lz4_flex::frame::FrameDecoder::new(stream)),
        None => Box::new(stream),
    })
}
