//! Random class hierarchies: a plain model, C++'s rules over it, a seeded
//! source of valid models, and their source text.

pub mod model;
mod random;
mod rules;
pub mod source;

pub use random::generate;
