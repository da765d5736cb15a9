//! What the environment asks of a run.

use std::path::PathBuf;

use crate::support::effort::{quick_or_long, setting};

pub fn seed() -> u64 {
    setting("VTINSPECT_SEED").unwrap_or(1)
}

pub fn mutations_per_running_test() -> usize {
    setting::<usize>("VTINSPECT_VERDICTS").unwrap_or(quick_or_long(40, 160)).div_ceil(4)
}

pub fn mutations_per_lowering_test() -> usize {
    setting::<usize>("VTINSPECT_LOWERINGS").unwrap_or(quick_or_long(24, 90)).div_ceil(3)
}

pub fn peer() -> Option<PathBuf> {
    std::env::var_os("VTINSPECT_PEER").map(PathBuf::from)
}
