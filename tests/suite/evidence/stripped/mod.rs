//! What the machine code of a file without debug information tells.

mod debug_file;
mod machines;
mod nameless;
mod traps;
mod views;

use serde_json::Value;

use crate::support::json::list;
use crate::support::{Compiler, Workdir};

pub const SHAPES: &str = include_str!("shapes.cpp");

/// Builds source text as the stripped library `l.so`.
fn library(text: &str, flags: &[&str]) -> Workdir {
    let work = Workdir::new();
    work.build_source(Compiler::Gcc, text, &[&["-w", "-s", "-shared", "-fPIC"], flags].concat(), "l.so");
    work
}

fn offsets(class: &Value) -> Vec<u64> {
    list(&class["accessed"]).iter().map(|place| place["offset"].as_u64().unwrap()).collect()
}

#[track_caller]
fn place<'a>(class: &'a Value, offset: &Value) -> &'a Value {
    let found = list(&class["accessed"]).iter().find(|place| place["offset"] == *offset);
    found.unwrap_or_else(|| panic!("nothing at {offset} in {}", class["accessed"]))
}
