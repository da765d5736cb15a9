//! What every step needs, and what knows nothing of C++.

pub mod diagnostics;
pub mod error;
pub mod ledger;
pub mod limits;
pub mod prose;
pub mod scratch;
pub mod workers;
