//! The files that a project commits: snapshots and `vtinspect.toml`.

pub mod config;
pub mod snapshot;

use std::path::Path;

use crate::error::{Error, Result};
use crate::names::printable;
use crate::names::query::closest;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of a file, or what an editor, a shell or git did to it.
fn text<'a>(path: &Path, bytes: &'a [u8]) -> Result<&'a str> {
    let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| Error::file(path, "is not UTF-8 text (UTF-16 or Latin-1, perhaps); save it as UTF-8"))?;
    match text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        Some(index) => {
            Err(Error::file(path, format!("line {}: a merge conflict is unresolved; resolve it", index + 1)))
        }
        None if text.starts_with("version https://git-lfs") => {
            Err(Error::file(path, "is a Git LFS pointer; run `git lfs pull`"))
        }
        None => Ok(text.trim_start_matches(BYTE_ORDER_MARK)),
    }
}

/// Turns serde's "unknown field `x`, expected one of …" into a suggestion.
fn explained(message: &str) -> String {
    let message = printable(message.trim_end().as_bytes());
    let mut quoted = message.split('`').skip(1).step_by(2);
    let noun = match () {
        () if message.starts_with("unknown field") => "key",
        () if message.starts_with("unknown variant") => "value",
        () => return message.replace("missing field", "missing key"),
    };
    let typed = quoted.next().unwrap_or_default();
    let known: Vec<_> = quoted.collect();
    match closest(typed, known.iter().copied()).first() {
        Some(near) => format!("unknown {noun} `{typed}`; did you mean `{near}`?"),
        None => format!("unknown {noun} `{typed}`; use one of {}", known.join(", ")),
    }
}

fn check_version(path: &Path, found: u64, known: u32) -> Result<()> {
    let advice = match found {
        _ if found == u64::from(known) => return Ok(()),
        0 => "there is no such version",
        _ => "a newer vtinspect wrote it, so upgrade",
    };
    Err(Error::file(path, format!("has format version {found}, but this vtinspect reads version {known}; {advice}")))
}
