//! Finds and reads the headers in a folder.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::Header;
use super::outline::HeaderOutline;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::loader::map_file;

const EXTENSIONS: [&str; 14] =
    ["", "h", "hh", "hp", "hpp", "hxx", "h++", "cuh", "inc", "inl", "ipp", "tcc", "tpp", "def"];

/// A single header may stand for its folder.
pub fn read(folder: &Path) -> Result<Vec<Header>> {
    let root = folder.canonicalize().map_err(|cause| {
        Error::file(folder, format!("cannot be read: {cause}; name the folder of the installed headers"))
    })?;
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");

    let (mut headers, mut bytes_read) = (Vec::new(), 0);
    for entry in WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = match entry {
            // A link that leads back or nowhere holds no header.
            Err(error) if error.loop_ancestor().is_some() || error.path().is_some_and(|path| !path.exists()) => {
                continue;
            }
            entry => entry.map_err(|cause| Error::file(folder, format!("cannot be read: {cause}")))?,
        };
        if !is_named_as_header(&entry) {
            continue;
        }
        let bytes = map_file(entry.path())?;
        if entry.path().extension().is_none() && bytes.contains(&0) {
            continue;
        }
        bytes_read += bytes.len();
        if bytes_read > limits::HEADER_BYTES {
            let limit = limits::HEADER_BYTES >> 20;
            let cause = format!("holds more than {limit} MiB of headers; name only the library's own folder");
            return Err(Error::file(folder, cause));
        }
        headers.push(header(&root, entry.path(), &bytes));
    }

    if headers.is_empty() {
        return Err(Error::file(folder, "holds no header; name the folder of the installed headers"));
    }
    Ok(headers)
}

fn is_named_as_header(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
    entry.file_type().is_file() && EXTENSIONS.contains(&extension.as_str())
}

fn header(root: &Path, path: &Path, bytes: &[u8]) -> Header {
    let base = if root == path { root.parent().unwrap_or(root) } else { root };
    let parts: Vec<_> = path.strip_prefix(base).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
    Header {
        path: parts.join("/"),
        folder: path.parent().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()),
        outline: Some(HeaderOutline::of(&String::from_utf8_lossy(bytes))),
    }
}
