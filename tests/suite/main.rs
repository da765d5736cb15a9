//! The integration tests. They drive the built program and take their expected
//! values from the compilers. One crate, so that there is one link step.

mod command_line;
mod differential;
mod evidence;
mod gate;
mod generator;
mod habits;
mod heap;
mod hostile;
mod large_files;
mod layering;
mod manual;
mod object_model;
mod oddities;
mod oracle;
mod platforms;
mod promises;
mod support;
mod symbol_names;
mod types;
mod verdicts;
mod views;
