//! The files that a project commits: snapshots and `vtinspect.toml`.

pub mod config;
mod migrate;
mod mismatch;
pub mod snapshot;

use std::path::Path;

use crate::base::error::{Error, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';
const CONFLICT_MARKER: &str = "<<<<<<< ";
const LFS_POINTER: &str = "version https://git-lfs";

/// The text of a file, or what an editor, a shell or git did to it.
fn decode<'a>(path: &Path, bytes: &'a [u8]) -> Result<&'a str> {
    // ASCII in UTF-16 without a byte order mark is valid UTF-8, but for its NULs.
    let Some(text) = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) else {
        return Err(Error::file(path, "is not UTF-8 text (UTF-16 or Latin-1, perhaps); save it as UTF-8"));
    };
    let text = text.trim_start_matches(BYTE_ORDER_MARK);

    if let Some(index) = text.lines().position(|line| line.starts_with(CONFLICT_MARKER)) {
        return Err(error_at(path, index + 1, "a merge conflict is unresolved; resolve it"));
    }
    if text.starts_with(LFS_POINTER) {
        return Err(Error::file(path, "is a Git LFS pointer; run `git lfs pull`"));
    }
    Ok(text)
}

fn error_at(path: &Path, line: usize, cause: &str) -> Error {
    Error::file(path, format!("line {line}: {cause}"))
}

fn check_version(path: &Path, found: u64, known: u32) -> Result<()> {
    if (1..=u64::from(known)).contains(&found) {
        return Ok(());
    }
    let advice = if found == 0 { "there is no such version" } else { "a later release wrote it, so upgrade vtinspect" };
    Err(Error::file(
        path,
        format!("has format version {found}, but this vtinspect reads up to version {known}; {advice}"),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(bytes: &[u8]) -> String {
        decode(Path::new("f"), bytes).unwrap_err().to_string()
    }

    #[test]
    fn a_byte_order_mark_is_no_part_of_the_text() {
        assert_eq!(decode(Path::new("f"), "\u{feff}a = 1".as_bytes()).unwrap(), "a = 1");
    }

    #[test]
    fn other_encodings_are_named() {
        for bytes in [&b"\xff\xfea\0"[..], b"a\0=\0", b"caf\xe9"] {
            assert!(refusal(bytes).contains("save it as UTF-8"), "{bytes:?}");
        }
    }

    #[test]
    fn a_merge_conflict_is_found_on_any_line() {
        assert!(refusal(b"a\r\n<<<<<<< HEAD\r\n").starts_with("f: line 2: a merge conflict"));
        assert!(refusal("\u{feff}<<<<<<< HEAD\n".as_bytes()).starts_with("f: line 1: a merge conflict"));
    }

    #[test]
    fn only_a_higher_version_asks_for_an_upgrade() {
        let refusal = |found| check_version(Path::new("f"), found, 1).err().map(|error| error.to_string());
        assert_eq!(refusal(1), None);
        assert!(refusal(2).unwrap().ends_with("upgrade vtinspect"));
        assert!(refusal(0).unwrap().ends_with("no such version"));
    }
}
