//! Step 4: joins what DWARF and the scanner found into the plain model.

mod advice;
mod binary;
mod catalog;
mod computed;
mod describe;
mod functions;
mod gaps;
mod inspector;
mod labels;
mod lengths;
mod module;
mod pairing;
mod recover;
mod resolver;
mod select;
mod split;
mod statics;
mod surface;
mod targets;
mod vtt;

pub use binary::{Binary, Options, workers};
pub use catalog::{Found, Shown};
pub use inspector::{Inspector, Views};
pub use surface::{Selected, read_linkage};
