//! The bytes of a section, inflated only as far as they are read.

use std::io::{self, Read};
use std::sync::OnceLock;

use bytes::Bytes;
use memmap2::MmapMut;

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

    /// Makes the kernel supply the pages now, which can take as long as inflating into them.
    pub fn resident(mut self) -> Self {
        self.0.iter_mut().step_by(4096).for_each(|byte| *byte = 0);
        self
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

    /// Compressed in GNU's older way if its name and header say so, and else plain.
    pub(super) fn of_section(name: &str, stored: &Bytes) -> Parsed<Self> {
        match stored.first_chunk::<12>() {
            Some([b'Z', b'L', b'I', b'B', size @ ..]) if name.trim_start_matches(['.', '_']).starts_with("zdebug") => {
                Self::compressed(Codec::Zlib, stored.slice(12..), u64::from_be_bytes(*size))
            }
            _ => Ok(Self::plain(stored.clone())),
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
}

impl From<io::Error> for Damage {
    fn from(error: io::Error) -> Self {
        Self(format!("a compressed section is damaged: {error}"))
    }
}
