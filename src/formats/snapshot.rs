//! A surface as JSON, with a line for each symbol, member and slot.

use std::path::Path;

use serde::Deserialize;

use super::{check_version, explained, text};
use crate::error::{Error, Result};
use crate::model::surface::{Role, Surface, split_version};
use crate::names::mangled::demangle;

/// Whether a file is meant as a snapshot, in whatever encoding, and not as a binary.
pub fn is_snapshot(path: &Path, bytes: &[u8]) -> bool {
    match bytes.iter().take(4096).find(|byte| byte.is_ascii_graphic() || **byte == 0x7f) {
        Some(b'{') => true,
        Some(0x7f) => false,
        _ => path.extension().is_some_and(|extension| extension == "json"),
    }
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Surface> {
    /// Read first, since a later format may have other keys.
    #[derive(Deserialize)]
    struct Header {
        schema_version: Option<u64>,
        machine: Option<serde::de::IgnoredAny>,
    }
    let text = text(path, bytes)?;
    let damaged = |error: serde_json::Error| {
        let cause = error.to_string();
        let cause = explained(cause.rsplit_once(" at line ").map_or(&cause, |(cause, _)| cause));
        Error::file(
            path,
            format!("line {}: not a valid snapshot ({cause}); write it again with `vtinspect snapshot`", error.line()),
        )
    };
    let header: Header = serde_json::from_str(text).map_err(damaged)?;
    if let Some(version) = header.schema_version {
        check_version(path, version, Surface::FORMAT)?;
    }
    if header.machine.is_none() {
        return Err(Error::file(path, "is JSON, but no snapshot; write one with `vtinspect snapshot`"));
    }
    serde_json::from_str(text).map_err(damaged)
}

pub fn to_text(mut surface: Surface) -> String {
    // Which inline functions are there changes with the optimiser and with any edit.
    surface.symbols.retain(|_, export| export.role != Role::Incidental || export.size.is_some());
    for (key, export) in &mut surface.symbols {
        export.name = demangle(split_version(key).0);
    }
    let pretty = serde_json::to_string_pretty(&surface).expect("every map has strings for keys");
    with_leaves_on_one_line(&pretty)
}

/// Joins the lines of each object or array that holds no further object.
fn with_leaves_on_one_line(pretty: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    // For each bracket that is open: its line, and whether an object lies within.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for line in pretty.lines() {
        lines.push(line.to_owned());
        if line.ends_with('{') {
            open.iter_mut().for_each(|(_, holds_object)| *holds_object = true);
        }
        if line.ends_with(['{', '[']) {
            open.push((lines.len() - 1, false));
        } else if line.trim_start().starts_with(['}', ']'])
            && let Some((start, false)) = open.pop()
        {
            for part in lines.split_off(start + 1) {
                let gap = if lines[start].ends_with(',') { " " } else { "" };
                lines[start].extend([gap, part.trim_start()]);
            }
        }
    }
    lines.join("\n") + "\n"
}
