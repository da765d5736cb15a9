//! The quick pass over all units, which indexes the names that each defines and decodes nothing.

pub mod bodies;
pub mod by_name;
pub mod holders;
pub mod index;
pub mod kept;
pub mod name_ref;
pub mod pass;
pub mod pipeline;
mod plan;
pub mod split;
mod stride;
pub mod typedefs;
