//! What `diff`, `check` and `audit` judge by: surfaces, their comparison, and the files that a project commits.

pub mod compare;
pub mod linker;
pub mod stored;
pub mod surface;
