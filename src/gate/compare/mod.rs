//! Judges plain models: one surface against another, classes against rules, files against their libraries.

mod allow;
mod bases;
mod bytes;
mod calls;
mod causes;
mod change;
mod code_sizes;
pub mod conflicts;
mod coverage;
mod diff;
mod enums;
mod evidence;
mod exposure;
mod headers;
mod machine;
mod members;
pub mod opaque;
mod passing;
mod passing_doubts;
pub mod programs;
mod renames;
pub mod rules;
mod selection;
mod side_by_side;
mod signatures;
mod sizes;
mod symbols;
mod types;
mod vtables;

pub use allow::allow;
pub use diff::diff;
pub use evidence::{losses, undefined_classes};
pub use exposure::Exposure;
pub use renames::merge_shared_causes;
pub use selection::{narrowed, select};
pub use signatures::signature_conflict;
