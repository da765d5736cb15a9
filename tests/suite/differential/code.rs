//! Judges what the machine code gave for a class without debug information.

use serde_json::Value;

use super::compare::Differences;
use crate::oracle::Layout;
use crate::support::json::list;

/// The program allocates each concrete class, so each must have its size. An abstract one may lack it.
pub fn compare_code(layout: &Layout, is_abstract: bool, got: &Value, differences: &mut Differences) {
    if !is_abstract || !got["size"].is_null() {
        differences.value("size", layout.size, &got["size"]);
    }
    let end = |place: &Value| place["offset"].as_i64().unwrap() + place["size"].as_i64().unwrap_or(0);
    let outside = list(&got["accessed"]).iter().filter(|place| end(place) > layout.size);
    differences.items("places outside the object", Vec::new(), outside.map(Value::to_string));
}
