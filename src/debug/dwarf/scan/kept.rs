//! What a scan found, as it is kept for later runs: a summary of each unit, and the means to inflate any one of them.
//!
//! No other build reads it, so the form may change freely.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::diagnostics::lock;
use crate::base::limits;
use crate::debug::dwarf::Dwarf;
use crate::debug::dwarf::file::{DwarfFile, FileKey, Part};
use crate::debug::dwarf::unit::{RootFacts, Unit, UnitHeader, UnitNotes};
use crate::loader::{BlockBoundary, Checkpoint, IndexFile, RepackedRun};

/// Nearly every lookup needs some of these, from anywhere in them, so they are kept inflated.
const SHARED_SECTIONS: [&str; 4] = ["abbrev", "str", "line_str", "str_offsets"];

/// Shorter runs make a lookup quicker and an index larger.
const REPACKED_RUN_BYTES: usize = 256 << 10;

type Blob<'a> = &'a serde_bytes::Bytes;

#[derive(Serialize, Deserialize)]
struct KeptIndex<'a> {
    #[serde(borrow)]
    files: Vec<KeptFile<'a>>,
    /// From the first on, and as far as the scan came.
    units: Vec<KeptUnit<'a>>,
}

#[derive(Serialize, Deserialize)]
struct KeptFile<'a> {
    /// In the order of [`SHARED_SECTIONS`], those that are compressed.
    #[serde(borrow)]
    inflated: [Option<Blob<'a>>; SHARED_SECTIONS.len()],
    /// For each section of units.
    checkpoints: Vec<Vec<(BlockBoundary, Blob<'a>)>>,
    /// Likewise, for those that can have no checkpoints.
    repacked: Vec<Vec<(Range<usize>, Blob<'a>)>>,
    line_headers: Vec<(usize, Blob<'a>)>,
}

#[derive(Serialize, Deserialize)]
struct KeptUnit<'a> {
    part: (FileKey, usize),
    header: UnitHeader,
    facts: Cow<'a, RootFacts>,
    notes: Cow<'a, UnitNotes>,
}

/// Gives the files what is kept of them, and returns the units that need no scan.
pub fn restore(payload: &Bytes, files: &[Arc<DwarfFile>]) -> Option<Vec<Unit>> {
    let kept: KeptIndex = postcard::from_bytes(payload).ok()?;
    for (file, kept) in files.iter().zip(kept.files) {
        restore_file(file, kept, payload);
    }
    let unit = |kept: KeptUnit| {
        let (FileKey(position), section) = kept.part;
        let part = Part { file: files.get(position as usize)?.clone(), section };
        Some(Unit::new(part, kept.header, kept.facts.into_owned(), kept.notes.into_owned()))
    };
    kept.units.into_iter().map(unit).collect()
}

fn restore_file(file: &Arc<DwarfFile>, kept: KeptFile, payload: &Bytes) {
    for (name, inflated) in SHARED_SECTIONS.into_iter().zip(kept.inflated) {
        if let (Some(section), Some(inflated)) = (file.section(name), inflated) {
            section.restore_inflated(payload.slice_ref(inflated));
        }
    }
    for (part, checkpoints) in file.parts().iter().zip(kept.checkpoints) {
        let checkpoint = |(boundary, window): (_, Blob)| Checkpoint { boundary, window: payload.slice_ref(window) };
        part.data().checkpoints.restore(checkpoints.into_iter().map(checkpoint).collect());
    }
    for (part, runs) in file.parts().iter().zip(kept.repacked) {
        let run = |(extent, frame): (_, Blob)| RepackedRun { extent, frame: payload.slice_ref(frame) };
        part.data().restore_repacked(runs.into_iter().map(run).collect());
    }
    let headers = kept.line_headers.into_iter().map(|(offset, header)| (offset, payload.slice_ref(header)));
    lock(&file.line_headers).by_offset.extend(headers);
}

impl Dwarf {
    /// Writes the index, if the scan has found enough since it was read.
    pub fn write_index(&self) {
        let Some(file) = &self.index_file else { return };
        let mut index = lock(&self.index);
        let news = index.scanned_bytes - index.kept_bytes;
        let is_worthwhile = news > limits::LARGE_DEBUG_BYTES || news > 0 && index.scanned_bytes == self.size;
        if is_worthwhile && index.is_repeatable && self.write_to(file).is_ok() {
            index.kept_bytes = index.scanned_bytes;
        }
    }

    fn write_to(&self, file: &IndexFile) -> io::Result<()> {
        let units = || self.unit_ids().map(|id| self.unit(id));
        for unit in units() {
            unit.facts.line_table.into_iter().for_each(|offset| unit.file().read_line_headers_through(offset));
        }
        let extras: Vec<_> = self.files.iter().map(|file| FileExtras::of(file, self)).collect::<io::Result<_>>()?;
        let kept = KeptIndex {
            files: extras.iter().map(FileExtras::kept).collect(),
            units: units().map(KeptUnit::of).collect(),
        };
        file.write(&kept)
    }

    /// A section that has no checkpoints, as far as it was scanned. The scan has kept the units that it met.
    fn repack(&self, part: &Part) -> io::Result<Vec<RepackedRun>> {
        if part.data().is_seekable() {
            return Ok(Vec::new());
        }
        let known = part.data().repacked();
        let known_end = known.last().map_or(0, |run| run.extent.end);
        let is_new = |unit: &&Unit| unit.part.key() == part.key() && unit.header.start >= known_end;
        let units: Vec<_> = self.unit_ids().map(|id| self.unit(id)).filter(is_new).collect();

        let pack = |run: &[&Unit]| {
            let bodies = run.iter().map(|unit| Some(&unit.body.get()?.as_ref().ok()?.bytes[..]));
            let bodies: Vec<_> = bodies.collect::<Option<_>>().ok_or(io::ErrorKind::NotFound)?;
            RepackedRun::new(run[0].header.start, &bodies.concat())
        };
        let stretch = |unit: &Unit| unit.header.start / REPACKED_RUN_BYTES;
        let new = units.par_chunk_by(|a, b| stretch(a) == stretch(b)).map(pack);
        known.par_iter().cloned().map(Ok).chain(new).collect()
    }
}

impl<'a> KeptUnit<'a> {
    fn of(unit: &'a Unit) -> Self {
        let (facts, notes) = (Cow::Borrowed(&unit.facts), Cow::Borrowed(&unit.notes));
        Self { part: unit.part.key(), header: unit.header, facts, notes }
    }
}

/// What the workers may still add to, as it is at one moment.
struct FileExtras<'a> {
    file: &'a DwarfFile,
    checkpoints: Vec<Vec<Checkpoint>>,
    repacked: Vec<Vec<RepackedRun>>,
    line_headers: Vec<(usize, Bytes)>,
}

impl<'a> FileExtras<'a> {
    fn of(file: &'a Arc<DwarfFile>, dwarf: &Dwarf) -> io::Result<Self> {
        let checkpoints = file.parts().iter().map(|part| part.data().checkpoints.all()).collect();
        let repacked = file.parts().iter().map(|part| dwarf.repack(part)).collect::<io::Result<_>>()?;
        let line_headers = lock(&file.line_headers).by_offset.clone().into_iter().collect();
        Ok(Self { file, checkpoints, repacked, line_headers })
    }

    fn kept(&self) -> KeptFile<'_> {
        let inflated = |name| self.file.section(name).filter(|section| section.is_compressed())?.bytes().ok();
        KeptFile {
            inflated: SHARED_SECTIONS.map(|name| inflated(name).map(blob)),
            checkpoints: self
                .checkpoints
                .iter()
                .map(|all| all.iter().map(|one| (one.boundary, blob(&one.window))).collect())
                .collect(),
            repacked: (self.repacked.iter())
                .map(|runs| runs.iter().map(|run| (run.extent.clone(), blob(&run.frame))).collect())
                .collect(),
            line_headers: self.line_headers.iter().map(|(offset, header)| (*offset, blob(header))).collect(),
        }
    }
}

fn blob(bytes: &Bytes) -> Blob<'_> {
    serde_bytes::Bytes::new(bytes)
}
