//! The words for a heap that its text and its page share.

use crate::base::prose::counted;
use crate::model::heap::{Census, CensusRow, UnnamedBlocks};
use crate::report::phrase::{Phrase, Tone};

pub const CENSUS_HEADINGS: [&str; 6] = ["count", "size", "bytes", "overhead", "padding", "saving"];

/// In the order of [`CENSUS_HEADINGS`].
pub fn census_figures(row: &CensusRow) -> [Option<u64>; 6] {
    [Some(row.count), row.size, Some(row.bytes), Some(row.overhead), row.padding, row.saving]
}

/// The first line of a census.
pub fn summary(census: &Census) -> String {
    let (Some(used), Some(named), Some(blocks)) = (census.used_bytes, census.named_bytes, census.used_blocks) else {
        return "no heap of glibc's malloc was found, so blocks are unknown: these are the objects that pointers reach"
            .into();
    };
    // Rounded down, so that 100% means all.
    let percent = (u128::from(named) * 100).checked_div(used.into()).unwrap_or(100);
    format!("{} in {}, {percent}% of the bytes named", counted(used, "byte"), counted(blocks, "used block"))
}

/// What is unsure about a row.
pub fn census_note(row: &CensusRow) -> Phrase<'static> {
    let inferred = match row.inferred {
        0 => None,
        all if all == row.count => Some("inferred".to_owned()),
        some => Some(format!("{some} inferred")),
    };
    let bound = row.at_most.map(|most| format!("upper bound {most}"));
    Phrase::list(inferred.into_iter().chain(bound).map(|words| Phrase::of(Tone::Caution, words)))
}

pub fn block_sizes(blocks: &UnnamedBlocks) -> String {
    match blocks.min_size == blocks.max_size {
        true => format!("of {} bytes", blocks.min_size),
        false => format!("of {} to {} bytes", blocks.min_size, blocks.max_size),
    }
}
