//! Inflates a zlib stream, from its start or from a checkpoint that an earlier pass noted.
//!
//! Between two blocks of RFC 1951, an inflater's whole state is a position in bits and the last 32 KiB that it wrote.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use zlib_rs::adler32::adler32;
use zlib_rs::{Inflate, InflateFlush, Status};

use crate::base::diagnostics::lock;

const WINDOW_BITS: u8 = 15;
const WINDOW_BYTES: usize = 1 << WINDOW_BITS;
/// Closer checkpoints make a lookup quicker and an index larger.
const CHECKPOINT_SPACING: usize = 384 << 10;
const PROBE_BYTES: usize = 256;
/// The last block may be a stored one, of up to this size. A probe would not show that its mark as the last is missed.
const STORED_BLOCK_BYTES: usize = 1 << 16;

/// A boundary between two blocks.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct BlockBoundary {
    /// The stored bytes before it. Up to seven bits of the last one belong to the next block.
    consumed: usize,
    /// The inflated bytes before it, and their checksum.
    position: usize,
    adler: u32,
    /// A CRC of the inflated bytes right after it.
    probe: u32,
}

#[derive(Clone)]
pub struct Checkpoint {
    pub boundary: BlockBoundary,
    pub window: Bytes,
}

/// Those of one stream, in order.
#[derive(Clone, Default)]
pub struct Checkpoints(Arc<Mutex<Vec<Checkpoint>>>);

impl Checkpoints {
    pub fn all(&self) -> Vec<Checkpoint> {
        lock(&self.0).clone()
    }

    pub fn restore(&self, all: Vec<Checkpoint>) {
        *lock(&self.0) = all;
    }

    /// How much has to be inflated in vain to reach a position.
    pub(super) fn way_to(&self, position: usize) -> usize {
        position - self.last_up_to(position).map_or(0, |checkpoint| checkpoint.boundary.position)
    }

    fn last_up_to(&self, position: usize) -> Option<Checkpoint> {
        let all = lock(&self.0);
        all[..all.partition_point(|checkpoint| checkpoint.boundary.position <= position)].last().cloned()
    }

    fn next_due(&self) -> usize {
        lock(&self.0).last().map_or(0, |last| last.boundary.position) + CHECKPOINT_SPACING
    }
}

pub struct ZlibStream {
    stored: Bytes,
    inflater: Inflate,
    consumed: usize,
    position: usize,
    adler: u32,
    has_ended: bool,
    /// Where to note checkpoints, and the position from which on there are none.
    notes: Option<(Checkpoints, usize)>,
}

impl ZlibStream {
    pub fn new(stored: Bytes) -> io::Result<Self> {
        // RFC 1950: deflate with a window that we can hold, no preset dictionary, and a multiple of 31.
        let is_sound = |[method, flags]: [u8; 2]| {
            method & 0x0f == 8 && method >> 4 <= 7 && flags & 0x20 == 0 && u16::from_be_bytes([method, flags]) % 31 == 0
        };
        if !stored.first_chunk().copied().is_some_and(is_sound) {
            return Err(corrupt());
        }
        let inflater = Inflate::new(false, WINDOW_BITS);
        Ok(Self { stored, inflater, consumed: 2, position: 0, adler: 1, has_ended: false, notes: None })
    }

    /// A stream whose next byte is the one at `position`.
    pub fn at(stored: &Bytes, checkpoints: &Checkpoints, position: usize) -> io::Result<Self> {
        let resumed = checkpoints.last_up_to(position).and_then(|checkpoint| Self::resume(stored, &checkpoint));
        let mut stream = resumed.map_or_else(|| Self::new(stored.clone()), Ok)?;
        let mut skipped = vec![0; 2 * WINDOW_BYTES];
        while stream.position < position {
            let len = skipped.len().min(position - stream.position);
            stream.read_exact(&mut skipped[..len])?;
        }
        Ok(stream)
    }

    /// `len` is that of the whole inflated stream.
    pub fn noting(self, checkpoints: &Checkpoints, len: usize) -> Self {
        Self { notes: Some((checkpoints.clone(), len.saturating_sub(STORED_BLOCK_BYTES))), ..self }
    }

    /// The inflater does not tell how many bits of its last byte it left unused, so the probe decides.
    fn resume(stored: &Bytes, checkpoint: &Checkpoint) -> Option<Self> {
        let gives_probe = |unused_bits: &u32| {
            let mut probe = [0; PROBE_BYTES];
            let read = Self::primed(stored, checkpoint, *unused_bits)
                .and_then(|mut stream| stream.read_exact(&mut probe).ok());
            read.is_some() && crc32fast::hash(&probe) == checkpoint.boundary.probe
        };
        Self::primed(stored, checkpoint, (0..8).find(gives_probe)?)
    }

    fn primed(stored: &Bytes, checkpoint: &Checkpoint, unused_bits: u32) -> Option<Self> {
        let BlockBoundary { consumed, position, adler, .. } = checkpoint.boundary;
        let last_byte = *stored.get(consumed.checked_sub(1)?)?;
        let mut inflater = Inflate::new(false, WINDOW_BITS);
        inflater.decompress(&filler_block(last_byte, unused_bits), &mut [0; 16], InflateFlush::Block).ok()?;
        inflater.set_dictionary(&checkpoint.window).ok()?;
        Some(Self { stored: stored.clone(), inflater, consumed, position, adler, has_ended: false, notes: None })
    }

    /// Gives the number of bytes written.
    fn inflate(&mut self, output: &mut [u8], flush: InflateFlush) -> io::Result<usize> {
        let (taken, given) = (self.inflater.total_in(), self.inflater.total_out());
        let status = self.inflater.decompress(&self.stored[self.consumed..], output, flush).map_err(|_| corrupt())?;
        let written = (self.inflater.total_out() - given) as usize;
        self.consumed += (self.inflater.total_in() - taken) as usize;
        self.position += written;
        self.adler = adler32(self.adler, &output[..written]);
        self.has_ended = status == Status::StreamEnd;
        if status == Status::BufError && self.consumed == self.stored.len() {
            return Err(io::Error::other("it is cut short"));
        }
        Ok(written)
    }

    /// Fills the output up to the first boundary at which a checkpoint is due and has its window in the output.
    fn inflate_to_boundary(&mut self, output: &mut [u8], due: usize) -> io::Result<usize> {
        let lead = due.saturating_sub(self.position).max(WINDOW_BYTES).min(output.len());
        let written = self.inflate(&mut output[..lead], InflateFlush::NoFlush)?;
        if self.has_ended || written == output.len() {
            return Ok(written);
        }
        Ok(written + self.inflate(&mut output[written..], InflateFlush::Block)?)
    }

    fn read_and_note(&mut self, output: &mut [u8], checkpoints: &Checkpoints, end: usize) -> io::Result<usize> {
        let written = self.inflate_to_boundary(output, checkpoints.next_due())?;
        let (before, after) = output.split_at_mut(written);
        let (Some(window), Some(probe)) = (before.last_chunk::<WINDOW_BYTES>(), after.first_chunk_mut::<PROBE_BYTES>())
        else {
            return Ok(written);
        };
        if self.has_ended || self.position >= end {
            return Ok(written);
        }
        let (consumed, position, adler) = (self.consumed, self.position, self.adler);
        let probed = self.inflate(probe, InflateFlush::NoFlush)?;
        let boundary = BlockBoundary { consumed, position, adler, probe: crc32fast::hash(probe) };
        lock(&checkpoints.0).push(Checkpoint { boundary, window: Bytes::copy_from_slice(window) });
        Ok(written + probed)
    }
}

impl Read for ZlibStream {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let written = match self.notes.clone() {
            _ if self.has_ended || output.is_empty() => 0,
            Some((checkpoints, end)) => self.read_and_note(output, &checkpoints, end)?,
            None => self.inflate(output, InflateFlush::NoFlush)?,
        };
        if self.has_ended && self.stored[self.consumed..].first_chunk() != Some(&self.adler.to_be_bytes()) {
            return Err(corrupt());
        }
        Ok(written)
    }
}

/// An inflater starts only at a whole byte. So it first gets a block of our own, after which a byte has just the
/// high `unused_bits` of `last_byte` left. That block has the fixed codes, and literals of nine ones to fill it.
fn filler_block(last_byte: u8, unused_bits: u32) -> Vec<u8> {
    const HEADER: u128 = 0b010;
    const HEADER_BITS: u32 = 3;
    const END_OF_BLOCK_BITS: u32 = 7;
    let literal_bits = 9 * ((24 - HEADER_BITS - END_OF_BLOCK_BITS - unused_bits) % 8);
    let block_bits = HEADER_BITS + literal_bits + END_OF_BLOCK_BITS;
    let block = HEADER | ((1 << literal_bits) - 1) << HEADER_BITS;
    let bits = block | u128::from(last_byte) >> (8 - unused_bits) << block_bits;
    bits.to_le_bytes()[..(block_bits + unused_bits) as usize / 8].to_vec()
}

fn corrupt() -> io::Error {
    io::Error::other("corrupt deflate stream")
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::bufread::ZlibEncoder;

    use super::*;

    /// Runs of words between runs of noise, which give blocks of each kind.
    fn sample() -> Vec<u8> {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(1), Vec::new());
        let words: Vec<Vec<u8>> = (0..500).map(|_| (0..12).map(|_| random.u8(..)).collect()).collect();
        while bytes.len() < 12 << 20 {
            for _ in 0..random.usize(..60_000) {
                bytes.extend_from_slice(&words[random.usize(..words.len())]);
            }
            let noise = bytes.len();
            bytes.resize(noise + random.usize(..100_000), 0);
            random.fill(&mut bytes[noise..]);
        }
        bytes
    }

    fn deflated(bytes: &[u8], level: u32) -> Vec<u8> {
        let mut stored = Vec::new();
        ZlibEncoder::new(bytes, Compression::new(level)).read_to_end(&mut stored).unwrap();
        stored
    }

    fn rest_of(mut stream: ZlibStream, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        stream.read_exact(&mut bytes)?;
        assert_eq!(stream.read(&mut [0])?, 0);
        Ok(bytes)
    }

    #[test]
    fn every_checkpoint_resumes_the_stream() {
        let plain = sample();
        for level in [0, 2, 6] {
            let (stored, checkpoints) = (Bytes::from(deflated(&plain, level)), Checkpoints::default());
            let first_pass = ZlibStream::new(stored.clone()).unwrap().noting(&checkpoints, plain.len());
            assert!(rest_of(first_pass, plain.len()).unwrap() == plain);
            assert!(checkpoints.all().len() > 10);
            for checkpoint in checkpoints.all() {
                let rest = &plain[checkpoint.boundary.position..];
                assert!(rest_of(ZlibStream::resume(&stored, &checkpoint).unwrap(), rest.len()).unwrap() == rest);
            }
            assert!(
                rest_of(ZlibStream::at(&stored, &checkpoints, plain.len() - 9).unwrap(), 9).unwrap()
                    == plain[plain.len() - 9..]
            );
        }
    }

    #[test]
    fn a_wrong_checksum_and_a_missing_end_are_errors() {
        let plain = b"class layout".repeat(100);
        let mut stored = deflated(&plain, 6);
        let read = |stored: &[u8]| rest_of(ZlibStream::new(Bytes::copy_from_slice(stored))?, plain.len());
        assert_eq!(read(&stored).unwrap(), plain);
        assert!((0..stored.len()).all(|len| read(&stored[..len]).is_err()));
        *stored.last_mut().unwrap() ^= 1;
        assert!(read(&stored).is_err());
    }
}
