//! What a script can rely on in a JSON document, apart from its figures and sentences.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

/// The keys whose strings a script tests for: they come from a fixed list.
const KEYWORD_KEYS: [&str; 12] = [
    "kind",
    "evidence",
    "align_source",
    "data_size_source",
    "offset_source",
    "state",
    "status",
    "destructor",
    "table",
    "verdict",
    "id",
    "severity",
];

/// Like null, these may give way to an answer.
const DOUBTS: [&str; 2] = ["unknown", "inferred"];

/// A list that may be empty now: the stored documents have a private type there, which is judged and no gap.
const EMPTIED: &str = ".not_checked[]";

/// What stands at one path, such as `.classes[].size`, in all the places that it reaches.
#[derive(Default)]
struct Field {
    /// Without null, which stands for a value that is unknown.
    kinds: BTreeSet<&'static str>,
    keywords: BTreeSet<String>,
    /// Some object lacks the key, though another at the same path has it.
    is_optional: bool,
}

fn kind(value: &Value) -> Option<&'static str> {
    match value {
        Value::Null => None,
        Value::Bool(_) => Some("boolean"),
        Value::Number(number) if number.is_f64() => Some("fraction"),
        Value::Number(_) => Some("integer"),
        Value::String(_) => Some("string"),
        Value::Array(_) => Some("list"),
        Value::Object(_) => Some("object"),
    }
}

fn fields_of(document: &Value) -> BTreeMap<String, Field> {
    let mut fields = BTreeMap::new();
    describe(String::new(), &[document], &mut fields);
    fields
}

/// Adds the field that holds these values, and all the fields below it.
fn describe(path: String, values: &[&Value], fields: &mut BTreeMap<String, Field>) {
    let items: Vec<_> = values.iter().filter_map(|value| value.as_array()).flatten().collect();
    if !items.is_empty() {
        describe(format!("{path}[]"), &items, fields);
    }

    let objects: Vec<_> = values.iter().filter_map(|value| value.as_object()).collect();
    let keys: BTreeSet<_> = objects.iter().flat_map(|object| object.keys()).collect();
    for key in keys {
        let children: Vec<_> = objects.iter().filter_map(|object| object.get(key)).collect();
        let child_path = format!("{path}.{key}");
        describe(child_path.clone(), &children, fields);

        let field = fields.get_mut(&child_path).unwrap();
        field.is_optional = children.len() < objects.len();
        if KEYWORD_KEYS.contains(&key.as_str()) {
            let words = children.iter().filter_map(|child| child.as_str());
            field.keywords = words.filter(|word| !DOUBTS.contains(word)).map(str::to_owned).collect();
        }
    }

    let kinds = values.iter().filter_map(|value| kind(value)).collect();
    fields.insert(path, Field { kinds, ..Field::default() });
}

/// What a script that was written for `stored` would miss in `current`. Additions are no loss.
pub fn losses(stored: &Value, current: &Value) -> Vec<String> {
    let current_fields = fields_of(current);
    let mut losses = Vec::new();
    for (path, was) in fields_of(stored).into_iter().filter(|(path, _)| path != EMPTIED) {
        let Some(is) = current_fields.get(&path) else {
            losses.push(format!("{path} is gone"));
            continue;
        };
        if !was.kinds.is_empty() && was.kinds != is.kinds {
            losses.push(format!("{path} held {:?}, and holds {:?}", was.kinds, is.kinds));
        }
        if is.is_optional && !was.is_optional {
            losses.push(format!("{path} was always there, and is now left out at times"));
        }
        losses.extend(was.keywords.difference(&is.keywords).map(|word| format!("{path} is never {word:?}")));
    }
    if stored["schema_version"] != current["schema_version"] {
        losses.push(".schema_version differs".to_owned());
    }
    losses
}

#[test]
fn a_loss_is_noticed_and_an_addition_is_none() {
    let stored = json!([{"kind": "struct", "size": 8, "base": null}, {"kind": "union", "size": null, "base": null}]);
    let after = |from: &str, to: &str| losses(&stored, &stored.to_string().replace(from, to).parse().unwrap());

    assert_eq!(after(r#""size":8"#, r#""size":16,"added":true"#), [""; 0]);
    assert_eq!(after(r#""base":null"#, r#""base":1"#), [""; 0]);
    assert_eq!(after("size", "bytes"), ["[].size is gone"]);
    assert_eq!(after("8", r#""8""#), [r#"[].size held {"integer"}, and holds {"string"}"#]);
    assert_eq!(after("8", "null"), [r#"[].size held {"integer"}, and holds {}"#]);
    assert_eq!(after(r#""size":null"#, r#""other":0"#), ["[].size was always there, and is now left out at times"]);
    assert_eq!(after("union", "Union"), [r#"[].kind is never "union""#]);
}
