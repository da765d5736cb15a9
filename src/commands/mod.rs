//! The steps of each command. They give their results as data, and know no terminal.

pub mod audit;
