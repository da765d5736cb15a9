//! The bytes of a section, inflated only as far as they are read.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use bytes::Bytes;
use memmap2::MmapMut;

use super::zlib::{Checkpoints, ZlibStream};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;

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

/// A share of the memory that sections may take beyond the usual ratio. It is given back when dropped.
#[derive(Default)]
struct ExcessShare(u64);

static EXCESS_IN_USE: AtomicU64 = AtomicU64::new(0);

impl ExcessShare {
    fn take(bytes: u64) -> Option<Self> {
        let add = |in_use: u64| in_use.checked_add(bytes).filter(|sum| *sum <= limits::INFLATED_EXCESS_BYTES);
        EXCESS_IN_USE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).ok().map(|_| Self(bytes))
    }
}

impl Drop for ExcessShare {
    fn drop(&mut self) {
        EXCESS_IN_USE.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// A stretch of a section as a zstd frame of its own, which can be inflated without what is before it.
#[derive(Clone)]
pub struct RepackedRun {
    pub extent: Range<usize>,
    pub frame: Bytes,
}

impl RepackedRun {
    /// The quickest level that still codes its literals.
    const LEVEL: i32 = 1;

    pub fn new(start: usize, bytes: &[u8]) -> io::Result<Self> {
        let mut frame = zstd::bulk::compress(bytes, Self::LEVEL)?;
        frame.shrink_to_fit();
        Ok(Self { extent: start..start + bytes.len(), frame: frame.into() })
    }
}

#[derive(Default)]
pub struct SectionData {
    stored: Bytes,
    codec: Option<Codec>,
    len: usize,
    _excess: ExcessShare,
    whole: OnceLock<Parsed<Bytes>>,
    pub checkpoints: Checkpoints,
    /// For zstd, which has no checkpoints: the section from its start on, as an earlier run packed it anew.
    repacked: OnceLock<Vec<RepackedRun>>,
    /// The bytes that were inflated only to get from a checkpoint to a range.
    detours: AtomicUsize,
    /// All that is sound, for ranges that checkpoints do not serve well.
    sound_part: OnceLock<Parsed<Bytes>>,
}

impl SectionData {
    pub fn plain(bytes: Bytes) -> Self {
        Self { len: bytes.len(), stored: bytes, ..Self::default() }
    }

    pub fn compressed(codec: Codec, stored: Bytes, claimed: u64) -> Parsed<Self> {
        let excess = ExcessShare::take(claimed.saturating_sub(stored.len() as u64 * limits::INFLATE_RATIO));
        match (usize::try_from(claimed), excess) {
            (Ok(len), Some(_excess)) => Ok(Self { stored, codec: Some(codec), len, _excess, ..Self::default() }),
            _ => Err(Damage(format!("claims to inflate to {claimed} bytes, past the limit on memory"))),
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

    /// Whether a first pass leaves the means to read any part again. zstd cannot resume in the middle of a frame.
    pub fn is_seekable(&self) -> bool {
        self.codec != Some(Codec::Zstd)
    }

    /// A checksum of a few stretches that are spread over the stored bytes, the last ones among them.
    pub(super) fn sample(&self) -> u32 {
        const STRETCHES: usize = 16;
        const STRETCH_BYTES: usize = 256;
        let mut crc = crc32fast::Hasher::new();
        for piece in self.stored.chunks(self.stored.len().div_ceil(STRETCHES).max(1)) {
            crc.update(&piece[piece.len().saturating_sub(STRETCH_BYTES)..]);
        }
        crc.finalize()
    }

    /// Reads on from a position, and notes checkpoints on the way for [`Self::range`].
    pub fn first_pass(&self, from: usize) -> Parsed<Box<dyn Read + Send>> {
        if self.codec == Some(Codec::Zlib) {
            let stream = ZlibStream::at(&self.stored, &self.checkpoints, from)?;
            return Ok(Box::new(stream.noting(&self.checkpoints, self.len)));
        }
        let mut stream = self.stream()?;
        io::copy(&mut (&mut stream).take(from as u64), &mut io::sink())?;
        Ok(stream)
    }

    /// A part that a first pass has inflated without an error.
    pub fn range(&self, range: Range<usize>) -> Parsed<Bytes> {
        if range.start > range.end || range.end > self.len {
            return Err("a part is outside its section".into());
        }
        if self.codec != Some(Codec::Zlib) {
            return self.inflate_repacked(range.clone()).map_or_else(|| Ok(self.bytes()?.slice(range)), Ok);
        }
        // Once the detours have cost as much as the whole section, that is the better deal.
        let is_cheap = self.detours.fetch_add(self.checkpoints.way_to(range.start), Ordering::Relaxed) <= self.len;
        match is_cheap.then(|| self.inflate_from_checkpoint(range.clone())) {
            Some(Ok(bytes)) => Ok(bytes),
            _ => Ok(self.sound_part.get_or_init(|| self.inflate_up_to_damage()).clone()?.slice(range)),
        }
    }

    pub fn repacked(&self) -> &[RepackedRun] {
        self.repacked.get().map_or(&[], Vec::as_slice)
    }

    /// The runs follow each other without a gap.
    pub fn restore_repacked(&self, runs: Vec<RepackedRun>) {
        self.repacked.get_or_init(|| runs);
    }

    /// `None` where the runs do not cover the range.
    fn inflate_repacked(&self, range: Range<usize>) -> Option<Bytes> {
        let later = &self.repacked()[self.repacked().partition_point(|run| run.extent.end <= range.start)..];
        let runs = later.get(..=later.partition_point(|run| run.extent.end < range.end))?;
        let (start, end) = (runs.first()?.extent.start, runs.last()?.extent.end);
        let mut buffer = Buffer::new(end - start).ok()?;
        for run in runs {
            let place = buffer.bytes_mut().get_mut(run.extent.start - start..run.extent.end - start)?;
            zstd::bulk::decompress_to_buffer(&run.frame, place).ok().filter(|len| *len == run.extent.len())?;
        }
        Some(buffer.freeze().slice(range.start.checked_sub(start)?..range.end - start))
    }

    fn inflate_from_checkpoint(&self, range: Range<usize>) -> Parsed<Bytes> {
        let mut buffer = Buffer::new(range.len())?;
        ZlibStream::at(&self.stored, &self.checkpoints, range.start)?.read_exact(buffer.bytes_mut())?;
        Ok(buffer.freeze())
    }

    /// Damage is for the first pass to report, if it gets that far.
    fn inflate_up_to_damage(&self) -> Parsed<Bytes> {
        let mut buffer = Buffer::new(self.len)?;
        let _ = self.stream()?.read_exact(buffer.bytes_mut());
        Ok(buffer.freeze())
    }

    /// Takes what [`Self::bytes`] gave in an earlier run.
    pub fn restore_inflated(&self, whole: Bytes) {
        self.whole.get_or_init(|| Ok(whole));
    }

    pub fn stream(&self) -> Parsed<Box<dyn Read + Send>> {
        let stored = io::Cursor::new(self.stored.clone());
        Ok(match self.codec {
            None => Box::new(stored),
            Some(Codec::Zlib) => Box::new(ZlibStream::new(stored.into_inner())?),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_stay_right_and_cheap_without_checkpoints_and_before_damage() {
        let plain: Vec<u8> = (0..100_000u32).flat_map(u32::to_le_bytes).collect();
        let mut stored = Vec::new();
        flate2::bufread::ZlibEncoder::new(&plain[..], flate2::Compression::fast()).read_to_end(&mut stored).unwrap();
        stored.truncate(stored.len() - 100);
        let section = SectionData::compressed(Codec::Zlib, stored.into(), plain.len() as u64).unwrap();
        for start in (0..300_000).step_by(1000) {
            assert_eq!(section.range(start..start + 50).unwrap(), plain[start..start + 50]);
        }
        assert!(section.sound_part.get().is_some() && section.bytes().is_err());
    }
}
