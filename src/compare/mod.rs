//! Judges plain models: one surface against another, classes against rules, files against their libraries.

mod allow;
mod causes;
mod change;
pub mod conflicts;
mod coverage;
mod diff;
mod enums;
mod exposure;
mod layout;
pub mod linking;
mod members;
pub mod rules;
mod selection;
mod side_by_side;
mod symbols;
mod types;
mod vtables;

pub use allow::allow;
pub use diff::diff;
pub use exposure::Exposure;
pub use selection::{narrowed, select};
