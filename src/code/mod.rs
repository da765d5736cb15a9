//! What the machine code tells of a class that no definition describes.
//!
//! `decode/` turns instructions into events. `function/` follows values through the events of one function, and sums
//! up what it does with its arguments. `class/` puts the summaries of a class's functions together.

mod class;
pub mod decode;
mod function;
mod leads;
mod reader;

pub use class::{ClassCode, ClassSketch, NamedMethod, SlotOutline, VtableOutline, allocations_for_imports};
pub use reader::{Code, CodeCaches};
