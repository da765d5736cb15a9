//! Random class hierarchies: a plain model, C++'s rules over it, a seeded
//! source of valid models, and their source text.

pub mod model;
mod random;
mod rules;
pub mod source;

pub use random::{FAMILY_SIZE, Oddities, generate};

use crate::support::effort::{quick_or_long, setting};

/// Classes in each program of a long run, and in the only program of a quick one.
const BATCH_SIZE: usize = 100;
const QUICK_SIZE: usize = 40;

/// The hierarchies for one test, each with its seed. A long run has `long_count` of them.
///
/// `VTINSPECT_CLASSES` asks for that many classes in all, and `VTINSPECT_SEED` gives the first seed.
pub fn batches(long_count: usize) -> impl Iterator<Item = (u64, model::Hierarchy)> {
    batches_with(long_count, Oddities::None)
}

pub fn batches_with(long_count: usize, oddities: Oddities) -> impl Iterator<Item = (u64, model::Hierarchy)> {
    let (count, size) = match setting::<usize>("VTINSPECT_CLASSES") {
        Some(classes) => (classes.div_ceil(BATCH_SIZE), BATCH_SIZE),
        None => quick_or_long((1, QUICK_SIZE), (long_count, BATCH_SIZE)),
    };
    (setting("VTINSPECT_SEED").unwrap_or(1)..)
        .take(count)
        .map(move |seed| (seed, random::generate_with(seed, size, oddities)))
}
