//! A surface as JSON, with a line for each symbol, member and slot.

use std::path::Path;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::migrate::migrated;
use super::mismatch::Mismatch;
use super::{check_version, decode, error_at};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::model::surface::{Role, Surface, split_version};
use crate::symbols::demangle;

const ELF_FIRST_BYTE: u8 = 0x7f;

/// Read first and alone, since a later format may give any other key another shape.
#[derive(Deserialize)]
struct SnapshotHeader {
    schema_version: Option<u64>,
    /// No other document of ours has this key at its top.
    machine: Option<IgnoredAny>,
}

/// Whether a file is meant as a snapshot, in whatever encoding, and not as a binary.
pub fn is_snapshot(path: &Path, bytes: &[u8]) -> bool {
    let mut opening = bytes.iter().copied().take(limits::OPENING_BYTES);
    match opening.find(|byte| byte.is_ascii_graphic() || *byte == ELF_FIRST_BYTE) {
        Some(b'{') => true,
        Some(ELF_FIRST_BYTE) => false,
        _ => path.extension().is_some_and(|extension| extension == "json"),
    }
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Surface> {
    let text = decode(path, bytes)?;
    let header: SnapshotHeader = read(path, text)?;
    if let Some(version) = header.schema_version {
        check_version(path, version, Surface::FORMAT)?;
    }
    if header.machine.is_none() {
        return Err(Error::file(path, "is JSON, but no snapshot; write one with `vtinspect snapshot`"));
    }
    read(path, text).map(migrated)
}

fn read<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| error_at(path, error.line(), &explain(&error)))
}

fn explain(error: &serde_json::Error) -> String {
    let (message, place) = (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
    let damaged = |cause: &str| format!("not a valid snapshot ({cause}); write it again with `vtinspect snapshot`");

    match Mismatch::from_serde(message.strip_suffix(&place).unwrap_or(&message)) {
        // Writing it again would replace a sound baseline, and hide whatever has changed since.
        unknown @ (Mismatch::UnknownKey(_) | Mismatch::UnknownValue(_)) => unknown.to_string(),
        Mismatch::MissingKey(key) => damaged(&format!("missing key `{key}`")),
        Mismatch::Malformed(cause) => damaged(&cause),
    }
}

pub fn to_text(mut surface: Surface) -> String {
    // Which inline functions are there changes with the optimiser and with any edit.
    // The table of a class that clients see stays, since it matters if that is no longer exported.
    surface.symbols.retain(|_, export| {
        export.role != Role::Incidental || export.size.is_some() || export.instance || export.class.is_some()
    });
    for (key, export) in &mut surface.symbols {
        let (mangled, _version) = split_version(key);
        export.name = demangle(mangled);
    }
    let pretty = serde_json::to_string_pretty(&surface).expect("every map has strings for keys");
    with_leaves_on_one_line(&pretty)
}

/// An object or array whose end has not come yet.
struct OpenBracket {
    line: usize,
    holds_object: bool,
}

/// Joins the lines of each object or array that holds no further object.
///
/// In pretty JSON a string ends with its quote, so a bracket at either end of a line is a real one.
fn with_leaves_on_one_line(pretty: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut open: Vec<OpenBracket> = Vec::new();
    for line in pretty.lines() {
        lines.push(line.to_owned());
        if line.ends_with('{') {
            open.iter_mut().for_each(|outer| outer.holds_object = true);
        }
        if line.ends_with(['{', '[']) {
            open.push(OpenBracket { line: lines.len() - 1, holds_object: false });
        } else if line.trim_start().starts_with(['}', ']'])
            && let Some(closed) = open.pop()
            && !closed.holds_object
        {
            join_from(&mut lines, closed.line);
        }
    }
    lines.join("\n") + "\n"
}

fn join_from(lines: &mut Vec<String>, first: usize) {
    let rest = lines.split_off(first + 1);
    let joined = &mut lines[first];
    for part in rest {
        if joined.ends_with(',') {
            joined.push(' ');
        }
        joined.push_str(part.trim_start());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn contents_tell_a_snapshot_before_the_name_does() {
        let is = |name, bytes: &[u8]| is_snapshot(Path::new(name), bytes);
        assert!(is("abi", b"\xef\xbb\xbf\n {") && is("abi", b"\xff\xfe{\0"));
        assert!(!is("lib.json", b"\x7fELF{"));
        assert!(is("abi.json", b"") && !is("lib.a", b"!<arch>\n"));
    }

    #[test]
    fn each_leaf_takes_one_line() {
        let value = json!({"list": [{"a": [1, 2], "b": "{"}, {"a": [], "b": "],"}], "words": ["]", "["]});
        let text = with_leaves_on_one_line(&serde_json::to_string_pretty(&value).unwrap());
        let expected = [
            "{",
            r#"  "list": ["#,
            r#"    {"a": [1, 2], "b": "{"},"#,
            r#"    {"a": [], "b": "],"}"#,
            "  ],",
            r#"  "words": ["]", "["]"#,
            "}",
        ];
        assert_eq!(text.lines().collect::<Vec<_>>(), expected);
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
    }

    #[test]
    fn damage_asks_for_a_new_snapshot_and_a_new_key_does_not() {
        let refusal = |text: &str| parse(Path::new("f"), text.as_bytes()).unwrap_err().to_string();
        assert_eq!(
            refusal("{\"machine\": \"i386\"\n}"),
            "f: line 2: not a valid snapshot (missing key `schema_version`); write it again with `vtinspect snapshot`"
        );
        let message = refusal("{\"machine\": \"i386\",\n\"later\": 1}");
        assert!(message.starts_with("f: line 2: unknown key `later`") && message.ends_with("upgrade vtinspect"));
    }
}
