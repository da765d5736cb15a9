//! Turns the plain model into something to read. Nothing here looks at a binary.

pub mod c;
pub mod dot;
pub mod dwarf;
pub mod findings;
mod heap;
pub mod html;
pub mod json;
mod layout;
mod phrase;
mod radix;
mod sections;
mod short_names;
mod table;
pub mod text;
mod words;

pub use radix::Radix;

/// How a class is fitted to the screen.
#[derive(Debug, Clone, Copy)]
pub struct TextOptions {
    /// Columns, at which long lines are folded.
    pub width: usize,
    /// Bytes in a cache line; 0 marks none.
    pub cache_line: u64,
    pub radix: Radix,
    pub detail: Detail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// The views that were asked for, without the layout and the vtable.
    Answers,
}
