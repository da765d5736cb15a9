//! Answers further questions about a class from the plain model: casts, construction and overriders.

pub mod casts;
pub mod construction;
pub mod descendants;
mod slots;
