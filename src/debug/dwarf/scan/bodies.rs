//! Reads a unit's entries again, where the scan did not keep them or an earlier run did the scan.

use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;

use super::pass::Scanner;
use crate::base::diagnostics::lock;
use crate::base::error::{Damage, Parsed};
use crate::debug::dwarf::unit::{Unit, UnitBody};
use crate::debug::dwarf::{Dwarf, UnitId};

/// Units that are read in one go span up to this much, beside which the way from a checkpoint to them is short.
const RUN_BYTES: usize = 8 << 20;
/// A run takes in a gap up to this size, since the way from a checkpoint is as long.
const GAP_BYTES: usize = 256 << 10;

/// Whether the scan keeps the entries of the units that it has passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Retention {
    #[default]
    Keep,
    /// For a few lookups in a large file, it is cheaper to read a few units twice.
    Drop,
}

impl Dwarf {
    pub fn body<'d>(&'d self, unit: &'d Unit) -> Parsed<&'d UnitBody> {
        let load = || self.rescan(&mut Scanner::default(), unit, unit.part.data().range(unit.header.extent())?);
        unit.body.get_or_init(load).as_ref().map_err(Damage::clone)
    }

    /// Reads those of some units that are not in memory, on every core.
    ///
    /// These are plain threads: a worker of the pool that waits may take up another lookup, and so wait for itself.
    pub fn load_bodies(&self, units: impl Iterator<Item = UnitId>) {
        let _bulk = lock(&self.bulk_load);
        let runs = runs_of(units.map(|id| self.unit(id)).filter(|unit| unit.body.get().is_none()));
        let next = AtomicUsize::new(0);
        let work = || {
            let mut scanner = Scanner::default();
            while let Some(run) = runs.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.load_run(&mut scanner, run);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.jobs.min(runs.len()) {
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
    }

    fn load_run(&self, scanner: &mut Scanner, run: &[&Unit]) {
        let (Some(first), Some(last)) = (run.first(), run.last()) else { return };
        let start = first.header.start;
        let bytes = first.part.data().range(start..last.header.extent().end);
        for unit in run {
            let within = unit.header.start - start..unit.header.extent().end - start;
            unit.body.get_or_init(|| self.rescan(scanner, unit, bytes.clone()?.slice(within)));
        }
    }

    fn rescan(&self, scanner: &mut Scanner, unit: &Unit, bytes: Bytes) -> Parsed<UnitBody> {
        let scanned = scanner.scan(unit, bytes)?;
        let index = lock(&self.index);
        let classes = scanned.found.iter().filter_map(|found| Some((found.offset, index.class_of(unit, found)?)));
        Ok(UnitBody { classes: classes.collect(), ..scanned.body })
    }
}

/// Groups units that follow each other closely.
fn runs_of<'d>(units: impl Iterator<Item = &'d Unit>) -> Vec<Vec<&'d Unit>> {
    let mut runs: Vec<Vec<&Unit>> = Vec::new();
    for unit in units {
        let continues = |run: &&mut Vec<&Unit>| {
            let (first, last) = (run[0], run[run.len() - 1]);
            last.part.key() == unit.part.key()
                && unit.header.start <= last.header.extent().end + GAP_BYTES
                && unit.header.extent().end - first.header.start <= RUN_BYTES
        };
        match runs.last_mut().filter(continues) {
            Some(run) => run.push(unit),
            None => runs.push(vec![unit]),
        }
    }
    runs
}
