//! Follows arguments, results of calls and constants through one function.

mod body;
mod convention;
mod flow;
mod paths;
mod state;
mod summary;

pub use body::FunctionBody;
pub use convention::Convention;
pub use paths::summarise;
pub use summary::{Anchor, CallSite, Pointer, Summary, Touch, Tracked};
