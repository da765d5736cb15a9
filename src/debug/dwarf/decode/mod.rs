//! Reads one definition, when it is asked for: a class, a type, a function or a variable.

pub mod arrival;
pub mod class;
pub mod constants;
pub mod coroutine;
pub mod declarations;
pub mod entities;
pub mod forms;
pub mod lambda;
pub mod linkage;
pub mod makeup;
pub mod measure;
pub mod naming;
pub mod pod;
pub mod promised;
pub mod rust;
pub mod source;
pub mod types;
pub mod variables;
