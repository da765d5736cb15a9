//! Step 4: joins what DWARF and the scanner found into the plain model.

mod binary;
mod catalog;
mod computed;
mod describe;
mod functions;
mod gaps;
mod labels;
mod lengths;
mod module;
mod pairing;
mod recover;
mod resolver;
mod select;
mod split;
mod statics;
mod targets;
mod vtt;

pub use binary::{Binary, Options, workers};
pub use catalog::{Found, Shown};
