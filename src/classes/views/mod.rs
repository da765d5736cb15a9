//! Answers further questions about a class from the plain model: casts, construction, overriders, calls and addresses.

pub mod address;
pub mod calls;
pub mod casts;
pub mod construction;
pub mod descendants;
pub mod inherited;
mod slots;
