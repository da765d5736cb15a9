//! The machine of a file.

pub use crate::model::machine::{Architecture, Machine, Platform};
