//! The rules of the Itanium C++ ABI, over class definitions from any source. Nothing here reads a file.

mod alignment;
mod class;
#[cfg(test)]
pub mod examples;
mod extent;
mod overriders;
mod placement;
mod prefix;
mod reorder;
mod seams;
mod slots;
#[cfg(test)]
mod tests;
mod undefined_base;

pub use class::class;
pub use overriders::{Overriders, Resolved, result_adjustment};
pub use prefix::{HEADER_ENTRIES, Position, Prefix, PrefixEntry, prefix_offset};
pub use reorder::smaller_order;
