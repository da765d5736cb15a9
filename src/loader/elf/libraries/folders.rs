//! The folders that an RPATH or a RUNPATH stands for.

use std::path::{Path, PathBuf};

use crate::base::limits;
use crate::loader::search::{real_path, under};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Dir {
    Here(PathBuf),
    /// A folder of the system: in an overlay, or else under the sysroot.
    OfSystem(PathBuf),
    /// A folder inside a tree that stands for `/`.
    InTree(PathBuf, PathBuf),
}

impl Dir {
    pub fn join(&self, rest: &str) -> Self {
        match self {
            Self::Here(path) => Self::Here(real_path(&path.join(rest))),
            Self::OfSystem(path) => Self::OfSystem(path.join(rest)),
            Self::InTree(root, path) => Self::InTree(root.clone(), path.join(rest)),
        }
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        match self {
            Self::InTree(root, inside) => under(root, &inside.join(name)),
            Self::Here(path) | Self::OfSystem(path) => path.join(name),
        }
    }
}

/// What the tokens of a search path stand for.
pub struct PathTokens<'a> {
    pub origin: &'a Dir,
    /// Several, where the C library is not there to tell.
    pub lib: &'a [String],
    pub platform: Option<&'a str>,
    /// A sysroot has none.
    pub has_current_folder: bool,
}

impl PathTokens<'_> {
    /// An entry with a token that has no value is dropped.
    pub fn folders(&self, list: &str) -> Vec<Dir> {
        let entries = list.split(':').filter(|_| !list.is_empty()).take(limits::LIBRARIES);
        let entries = entries.flat_map(|entry| substituted(entry, "LIB", self.lib));
        let entries = entries.flat_map(|entry| substituted(&entry, "PLATFORM", self.platform.as_slice()));
        entries.filter_map(|entry| self.place(&entry)).collect()
    }

    fn place(&self, entry: &str) -> Option<Dir> {
        match entry.strip_prefix("$ORIGIN").or(entry.strip_prefix("${ORIGIN}")) {
            Some(rest) => Some(self.origin.join(rest.trim_start_matches('/'))),
            None if entry.starts_with('/') => Some(Dir::OfSystem(entry.into())),
            // A relative entry counts from the current folder, and an empty one is that folder.
            None => self.has_current_folder.then(|| Dir::Here(real_path(&Path::new(".").join(entry)))),
        }
    }
}

pub fn has_token(text: &str, token: &str) -> bool {
    text.contains(&format!("${token}")) || text.contains(&format!("${{{token}}}"))
}

/// The entry once for each value of a token that it has.
fn substituted(entry: &str, token: &str, values: &[impl AsRef<str>]) -> Vec<String> {
    if !has_token(entry, token) {
        return vec![entry.to_owned()];
    }
    let (bare, braced) = (format!("${token}"), format!("${{{token}}}"));
    values.iter().map(|value| entry.replace(&braced, value.as_ref()).replace(&bare, value.as_ref())).collect()
}

/// What `$LIB` stands for where the C library lies in this folder: `lib64`, or `lib/x86_64-linux-gnu`.
pub fn lib_token(folder: &Path) -> Option<String> {
    let parts: Vec<_> = folder.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts[parts.iter().rposition(|part| part.starts_with("lib"))?..].join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folders(list: &str, platform: Option<&str>) -> Vec<Dir> {
        let origin = &Dir::Here("/nonexistent".into());
        PathTokens { origin, lib: &["lib64".to_owned()], platform, has_current_folder: false }.folders(list)
    }

    #[test]
    fn origin_is_the_files_folder_and_not_under_the_sysroot() {
        let found = folders("$ORIGIN/lib:${ORIGIN}:relative", None);
        assert_eq!(found, [Dir::Here("/nonexistent/lib".into()), Dir::Here("/nonexistent".into())]);
    }

    #[test]
    fn an_entry_needs_a_value_for_each_token() {
        assert_eq!(folders("/opt/${LIB}/$PLATFORM", Some("i686")), [Dir::OfSystem("/opt/lib64/i686".into())]);
        assert_eq!(folders("/opt/$PLATFORM:/opt/$LIB", None), [Dir::OfSystem("/opt/lib64".into())]);
    }

    #[test]
    fn lib_follows_the_folder_of_the_c_library() {
        let lib = |folder: &str| lib_token(Path::new(folder)).unwrap();
        assert_eq!(["/usr/lib/x86_64-linux-gnu", "/usr/lib64"].map(lib), ["lib/x86_64-linux-gnu", "lib64"]);
    }
}
