//! The further views of a class, the page, the graph and the guide.
//!
//! `VTINSPECT_CLASSES` and `VTINSPECT_SEED` choose the generated classes, as in the differential test.

mod asking;
mod browser;
mod casts;
mod chromium;
mod construction;
mod derived;
mod dot;
mod finding;
mod firefox;
mod guide;
mod header;
mod html;
mod reading;
mod reorder;
mod screen;
mod traced;

use std::path::Path;

use serde_json::Value;

use crate::generator::{batches, model::Hierarchy};
use crate::support::json::{Classes, list};
use crate::support::vtinspect;

fn hierarchies() -> impl Iterator<Item = Hierarchy> {
    batches(1).map(|(_, hierarchy)| hierarchy)
}

/// Every class of a file, with one view.
fn classes_with(file: &Path, view: &str) -> Classes {
    let report = vtinspect([file.to_str().unwrap(), "*", view, "--format", "json"]).json();
    Classes(list(&report["classes"]).to_vec())
}

/// What a successful run prints.
#[track_caller]
fn printed(file: &Path, args: &[&str]) -> String {
    let outcome = vtinspect([&[file.to_str().unwrap()], args].concat());
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    outcome.stdout
}

#[track_caller]
fn integer(value: &Value) -> i64 {
    value.as_i64().unwrap_or_else(|| panic!("{value} is not a number"))
}
