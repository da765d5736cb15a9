//! The bytes of a section, inflated only as far as they are read.

use std::io::{self, Read};
use std::sync::{Mutex, OnceLock};

use bytes::Bytes;
use memmap2::MmapMut;

use crate::diagnostics::lock;
use crate::error::{Damage, Parsed};
use crate::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Zlib,
    Zstd,
}

/// Zeroed memory whose allocation can fail without aborting.
pub struct Buffer(MmapMut);

impl Buffer {
    pub fn new(len: usize) -> Parsed<Self> {
        let map = MmapMut::map_anon(len).map_err(|_| Damage(format!("no memory for {len} bytes")))?;
        // Faulting in small pages takes a fifth as long as inflating into them.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(map))
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }

    pub fn freeze(self) -> Bytes {
        Bytes::from_owner(self.0)
    }
}

#[derive(Default)]
pub struct SectionData {
    stored: Bytes,
    codec: Option<Codec>,
    len: usize,
    whole: OnceLock<Parsed<Bytes>>,
    /// The start of the section, and the stream that continues it.
    prefix: Mutex<Option<(Vec<u8>, Box<dyn Read + Send>)>>,
}

impl SectionData {
    pub fn plain(bytes: Bytes) -> Self {
        Self { len: bytes.len(), stored: bytes, ..Self::default() }
    }

    pub fn compressed(codec: Codec, stored: Bytes, claimed: u64) -> Parsed<Self> {
        let limit = stored.len() as u64 * limits::INFLATE_RATIO + limits::INFLATE_SLACK;
        match usize::try_from(claimed) {
            Ok(len) if claimed <= limit => Ok(Self { stored, codec: Some(codec), len, ..Self::default() }),
            _ => Err(Damage(format!("claims to inflate to {claimed} bytes, past the limit of {limit}"))),
        }
    }

    /// The size once inflated.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_compressed(&self) -> bool {
        self.codec.is_some()
    }

    pub fn stream(&self) -> Parsed<Box<dyn Read + Send>> {
        let stored = io::Cursor::new(self.stored.clone());
        Ok(match self.codec {
            None => Box::new(stored),
            Some(Codec::Zlib) => Box::new(flate2::bufread::ZlibDecoder::new(stored)),
            Some(Codec::Zstd) => Box::new(zstd::Decoder::with_buffer(stored)?),
        })
    }

    pub fn bytes(&self) -> Parsed<&Bytes> {
        if self.codec.is_none() {
            return Ok(&self.stored);
        }
        let inflate = || {
            let (mut buffer, mut stream) = (Buffer::new(self.len)?, self.stream()?);
            stream.read_exact(buffer.bytes_mut())?;
            // Reading on to the end verifies the checksum.
            stream.take(1).read_to_end(&mut Vec::new())?;
            Ok(buffer.freeze())
        };
        self.whole.get_or_init(inflate).as_ref().map_err(Damage::clone)
    }

    /// Copies up to `len` bytes from `start`, and inflates nothing beyond them.
    pub fn read(&self, start: usize, len: usize) -> Parsed<Bytes> {
        let end = start.saturating_add(len).min(self.len);
        if start > end {
            return Err("an offset is past the end of its section".into());
        }
        if self.codec.is_none() || self.whole.get().is_some() {
            return Ok(self.bytes()?.slice(start..end));
        }
        let mut prefix = lock(&self.prefix);
        let (known, stream) = match &mut *prefix {
            Some(started) => started,
            None => prefix.insert((Vec::new(), self.stream()?)),
        };
        stream.take(end.saturating_sub(known.len()) as u64).read_to_end(known)?;
        Ok(Bytes::copy_from_slice(known.get(start..end).ok_or("a compressed section is cut short")?))
    }
}

impl From<io::Error> for Damage {
    fn from(error: io::Error) -> Self {
        Self(format!("a compressed section is damaged: {error}"))
    }
}
