//! The integration tests. They drive the built program and take their expected
//! values from the compilers. One crate, so that there is one link step.

mod differential;
mod generator;
mod object_model;
mod oracle;
mod support;
mod types;
