//! The flags that a user gives the compiler that reads the headers.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

/// The flags that name a folder or a file for the compiler to read.
const READING_FLAGS: [&str; 8] =
    ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot", "--sysroot="];

/// One argument each.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenFlags")]
pub struct CompilerFlags(pub Vec<String>);

/// A text that is split as a shell would, or a list with one argument each.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a string or a list of strings")]
enum WrittenFlags {
    Text(String),
    List(Vec<String>),
}

impl TryFrom<WrittenFlags> for CompilerFlags {
    type Error = &'static str;

    fn try_from(written: WrittenFlags) -> Result<Self, Self::Error> {
        match written {
            WrittenFlags::Text(text) => Self::split(&text),
            WrittenFlags::List(list) => Ok(Self(list)),
        }
    }
}

impl CompilerFlags {
    pub fn split(text: &str) -> Result<Self, &'static str> {
        shlex::split(text).map(Self).ok_or("a quote is not closed")
    }

    /// For each path that they name, its argument and where in that it starts.
    fn paths(&self) -> Vec<(usize, usize)> {
        let place = |(at, flag): (usize, &String)| {
            let start = READING_FLAGS.iter().find(|start| flag.starts_with(**start))?;
            if flag == start { self.0.get(at + 1).map(|_| (at + 1, 0)) } else { Some((at, start.len())) }
        };
        self.0.iter().enumerate().filter_map(place).collect()
    }

    /// The folders and files that they name. Headers may read those.
    pub fn named_paths(&self) -> Vec<PathBuf> {
        self.paths().into_iter().map(|(at, start)| PathBuf::from(&self.0[at][start..])).collect()
    }

    /// Has each relative path that exists in `folder` count from there.
    pub fn anchor(&mut self, folder: &Path) {
        for (at, start) in self.paths() {
            let path = folder.join(&self.0[at][start..]);
            if path.exists() {
                self.0[at].replace_range(start.., &path.to_string_lossy());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_may_follow_its_flag_or_be_joined_to_it() {
        let flags = CompilerFlags::split("-Ia -isystem 'b c' -DX --sysroot=d -I").unwrap();
        assert_eq!(flags.named_paths(), ["a", "b c", "d"].map(PathBuf::from));
    }
}
