//! What earlier releases offered keeps working. A failure here is a broken promise: change the program, not the test.

mod commands;
mod later_release;
mod rust_client;
mod shape;
