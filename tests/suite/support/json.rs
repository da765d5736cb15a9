//! Finds things in vtinspect's JSON.

use std::path::Path;

use serde_json::Value;

use super::vtinspect;

/// Every class of one file.
pub struct Classes(pub Vec<Value>);

impl Classes {
    pub fn of(file: &Path) -> Self {
        let report = vtinspect([file.to_str().unwrap(), "*", "--format", "json"]).json();
        Self(list(&report["classes"]).to_vec())
    }

    pub fn all_named(&self, name: &str) -> Vec<&Value> {
        self.0.iter().filter(|class| class["name"] == name).collect()
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|class| text(&class["name"])).collect()
    }

    /// The only class of this name.
    #[track_caller]
    pub fn get(&self, name: &str) -> &Value {
        match self.all_named(name)[..] {
            [class] => class,
            ref found => panic!("{} classes named {name} in {:?}", found.len(), self.names()),
        }
    }
}

/// The items of an array. A missing key reads as null, and fails here, so that it cannot pass for an empty list.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => panic!("expected a list, found {value}"),
    }
}

/// A string without its quotes; null reads as `null`.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("null")
}

/// The only item of this name in a class's `members` or `bases`.
#[track_caller]
pub fn named<'a>(items: &'a Value, name: &str) -> &'a Value {
    let found: Vec<_> = list(items).iter().filter(|item| item["name"] == name).collect();
    assert_eq!(found.len(), 1, "items named {name} in {items}");
    found[0]
}

/// The function entries of a class's vtable group.
#[track_caller]
pub fn slots(class: &Value) -> Vec<&Value> {
    let entries = list(&class["vtable"]["entries"]);
    entries.iter().filter(|entry| entry["kind"] == "function").collect()
}

#[test]
#[should_panic(expected = "expected a list")]
fn a_missing_key_is_no_empty_list() {
    list(&serde_json::json!({"members": []})["membres"]);
}
