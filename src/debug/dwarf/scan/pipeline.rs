//! Scans units while their section is still inflating, and hands them over in file order.
//!
//! Each worker in turn inflates a chunk and then scans it while the next worker inflates. These
//! are plain threads: a lookup may wait for them from inside a parallel loop.

use std::collections::{BTreeMap, VecDeque};
use std::io::Read;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use gimli::Reader;

use super::pass::{Scanned, Scanner};
use crate::base::diagnostics::lock;
use crate::base::error::{Damage, Parsed};
use crate::debug::dwarf::file::Part;
use crate::debug::dwarf::unit::Unit;
use crate::loader::Buffer;

/// One huge page.
const CHUNK_BYTES: usize = 2 << 20;

/// Whole units from one section.
struct Chunk {
    part: Part,
    start: usize,
    bytes: Parsed<Bytes>,
}

pub struct Batch {
    pub part: Part,
    pub bytes: usize,
    pub units: Vec<Parsed<(Unit, Scanned)>>,
}

pub struct Pipeline {
    queue: Arc<Mutex<ChunkQueue>>,
    workers: Option<Receiver<(usize, Batch)>>,
    /// Batches that were done before their turn, by number.
    early: BTreeMap<usize, Batch>,
    next: usize,
    scanner: Scanner,
}

impl Pipeline {
    /// Leaves out the first `skipped` bytes of the parts, which end with a unit.
    pub fn start(parts: Vec<Part>, skipped: usize, jobs: usize) -> Self {
        let count = jobs.min(size_of_parts(&parts).saturating_sub(skipped).div_ceil(CHUNK_BYTES));
        let mut queue = ChunkQueue { parts: parts.into(), done: skipped, ..ChunkQueue::default() };
        while let Some(len) = queue.parts.front().map(|part| part.data().len()).filter(|len| *len <= queue.done) {
            queue.parts.pop_front();
            queue.done -= len;
        }
        let queue = Arc::new(Mutex::new(queue));
        // The bound stops the workers soon after the last lookup has its answer.
        let (sender, receiver) = sync_channel(1);
        let spawn = |_: &usize| {
            let (queue, sender) = (queue.clone(), sender.clone());
            std::thread::Builder::new().spawn(move || work(&queue, &sender)).is_ok()
        };
        // Without workers, `next` does the work itself.
        let workers = (count > 1 && (0..count).filter(spawn).count() > 0).then_some(receiver);
        Self { queue, workers, early: BTreeMap::new(), next: 0, scanner: Scanner::default() }
    }

    pub fn next(&mut self) -> Option<Batch> {
        while !self.early.contains_key(&self.next) {
            let (number, batch) = match &self.workers {
                Some(workers) => workers.recv().ok()?,
                None => next_batch(&self.queue, &mut self.scanner, &mut None)?,
            };
            self.early.insert(number, batch);
        }
        self.next += 1;
        self.early.remove(&(self.next - 1))
    }
}

pub fn size_of_parts(parts: &[Part]) -> usize {
    parts.iter().map(|part| part.data().len()).sum()
}

/// Scans chunks until there are no more, or nobody waits for them.
fn work(queue: &Mutex<ChunkQueue>, sender: &SyncSender<(usize, Batch)>) {
    let (mut scanner, mut spare) = (Scanner::default(), None);
    while let Some((number, batch)) = next_batch(queue, &mut scanner, &mut spare) {
        let part = batch.part.clone();
        let last_line_table = batch.units.iter().flatten().filter_map(|(unit, _)| unit.facts.line_table).max();
        if sender.send((number, batch)).is_err() {
            break;
        }

        // Inflating is the bottleneck, so a worker does all that it can before its next turn.
        if let Some(offset) = last_line_table {
            part.file.prepare_line_table(offset);
        }
        if part.data().is_compressed() && spare.is_none() {
            spare = Buffer::new(CHUNK_BYTES).ok().map(Buffer::resident);
        }
    }
}

fn next_batch(queue: &Mutex<ChunkQueue>, scanner: &mut Scanner, spare: &mut Option<Buffer>) -> Option<(usize, Batch)> {
    let (number, Chunk { part, start, bytes }) = lock(queue).next(spare)?;
    let bytes = match bytes {
        Ok(bytes) => bytes,
        Err(damage) => return Some((number, Batch { part, bytes: 0, units: vec![Err(damage)] })),
    };
    let scan = |(at, unit): (usize, Bytes)| {
        let skipped = |damage| Damage(format!("the unit at {:#x} is skipped: {damage}", start + at));
        scan_unit(scanner, &part, start + at, unit).map_err(skipped)
    };
    let units = split_units(&part, &bytes).map(scan).collect();
    Some((number, Batch { bytes: bytes.len(), part, units }))
}

fn scan_unit(scanner: &mut Scanner, part: &Part, start: usize, bytes: Bytes) -> Parsed<(Unit, Scanned)> {
    let mut unit = Unit::parse(part, start, &bytes)?;
    scanner.read_root(&mut unit, &bytes)?;
    scanner.scan(&unit, bytes).map(|scanned| (unit, scanned))
}

/// Each whole unit at the start of some bytes, with its offset.
pub fn split_units(part: &Part, bytes: &Bytes) -> impl Iterator<Item = (usize, Bytes)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let len = unit_len(part, &bytes[at..]).filter(|len| *len <= bytes.len() - at)?;
        at += len;
        Some((at - len, bytes.slice(at - len..at)))
    })
}

/// `None` where the length is cut off or makes no sense.
fn unit_len(part: &Part, bytes: &[u8]) -> Option<usize> {
    let (len, format) = part.file.slice(bytes).read_initial_length().ok()?;
    len.checked_add(format.initial_length_size().into()).filter(|_| len > 0)
}

/// Cuts sections into numbered chunks.
#[derive(Default)]
struct ChunkQueue {
    parts: VecDeque<Part>,
    /// Of the first part: how far its units are handed out, and the bytes inflated past that.
    done: usize,
    ahead: Bytes,
    stream: Option<Box<dyn Read + Send>>,
    count: usize,
}

impl ChunkQueue {
    /// Inflates into the `spare` buffer if that has the right size.
    fn next(&mut self, spare: &mut Option<Buffer>) -> Option<(usize, Chunk)> {
        let (part, start) = (self.parts.front()?.clone(), self.done);
        let bytes = self.whole_units(&part, spare);
        self.done = bytes.as_ref().map_or(usize::MAX, |bytes| start + bytes.len());
        if self.done >= part.data().len() {
            self.parts.pop_front();
            (self.done, self.ahead, self.stream) = Default::default();
        }
        self.count += 1;
        Some((self.count - 1, Chunk { part, start, bytes }))
    }

    fn whole_units(&mut self, part: &Part, spare: &mut Option<Buffer>) -> Parsed<Bytes> {
        let left = part.data().len() - self.done;
        let mut wanted = CHUNK_BYTES;
        loop {
            wanted =
                wanted.max(unit_len(part, &self.ahead).unwrap_or(0)).min(left).next_multiple_of(CHUNK_BYTES).min(left);
            self.extend_to(part, wanted, spare)?;
            let whole = split_units(part, &self.ahead).last().map_or(0, |(at, unit)| at + unit.len());
            if whole > 0 || left == 0 {
                return Ok(self.ahead.split_to(whole));
            }
            if unit_len(part, &self.ahead).is_none_or(|len| len > left) {
                return Err(Damage(format!("the units from {:#x} on are skipped: a length is damaged", self.done)));
            }
        }
    }

    fn extend_to(&mut self, part: &Part, len: usize, spare: &mut Option<Buffer>) -> Parsed<()> {
        if !part.data().is_compressed() {
            self.ahead = part.data().bytes()?.slice(self.done..self.done + len);
            return Ok(());
        }
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => self.stream.insert(part.data().first_pass(self.done)?),
        };
        let len = len.max(self.ahead.len());
        let mut buffer = spare.take_if(|_| len == CHUNK_BYTES).map_or_else(|| Buffer::new(len), Ok)?;
        let (kept, rest) = buffer.bytes_mut().split_at_mut(self.ahead.len());
        kept.copy_from_slice(&self.ahead);
        stream.read_exact(rest)?;
        self.ahead = buffer.freeze();
        if self.done + self.ahead.len() == part.data().len() {
            // Reading on to the end verifies the checksum.
            stream.take(1).read_to_end(&mut Vec::new())?;
        }
        Ok(())
    }
}
