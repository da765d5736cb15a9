//! The flags that a package's `.pc` files give its clients. Only those are taken that cannot load a plugin.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use crate::base::limits;
use crate::names::is_word_byte;

/// As deep as `usr/lib/x86_64-linux-gnu/pkgconfig/geo.pc`, with a folder around it.
const DEPTH: usize = 6;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct PackageFlags {
    /// `-D`, `-U` and `-std=`.
    pub settings: Vec<String>,
    /// As the files name them: for the place where the package is installed.
    folders: Vec<PathBuf>,
}

impl PackageFlags {
    pub fn read(roots: &[PathBuf]) -> Self {
        let mut flags = Self::default();
        let entries = roots.iter().flat_map(|root| WalkDir::new(root).max_depth(DEPTH).sort_by_file_name()).flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            let is_small = || entry.metadata().is_ok_and(|file| file.len() <= limits::PKG_CONFIG_BYTES as u64);
            if entry.path().extension().is_some_and(|extension| extension == "pc") && is_small() {
                flags.add(&std::fs::read_to_string(entry.path()).unwrap_or_default());
            }
        }
        flags
    }

    fn add(&mut self, text: &str) {
        let mut variables = FxHashMap::default();
        for line in text.replace("\\\n", " ").lines().map(str::trim) {
            let (key, rest) = line.split_at(line.bytes().take_while(|byte| is_word_byte(*byte)).count());
            match rest.trim_start().split_at_checked(1) {
                Some(("=", value)) => _ = variables.insert(key.to_owned(), expanded(value.trim(), &variables)),
                Some((":", value)) if key.eq_ignore_ascii_case("cflags") => {
                    self.take(shlex::split(&expanded(value, &variables)).unwrap_or_default());
                }
                _ => {}
            }
        }
    }

    fn take(&mut self, words: Vec<String>) {
        let mut words = words.into_iter();
        while let Some(mut word) = words.next() {
            if ["-I", "-D", "-U"].contains(&&*word) {
                word += &words.next().unwrap_or_default();
            }
            let macro_name = word.strip_prefix("-D").or(word.strip_prefix("-U"));
            let is_setting = macro_name.is_some_and(|name| name.bytes().next().is_some_and(is_word_byte))
                || word.starts_with("-std=");
            if let Some(folder) = word.strip_prefix("-I") {
                self.folders.push(folder.into());
            } else if is_setting && !word.contains('\0') && !self.settings.contains(&word) {
                self.settings.push(word);
            }
        }
    }

    /// The include folders: within the side's own tree, or else within those of the system.
    pub fn folders(&self, roots: &[PathBuf], system: &[PathBuf]) -> Vec<PathBuf> {
        let within = |path: PathBuf, limits: &[PathBuf]| {
            let real = path.canonicalize().ok()?;
            limits
                .iter()
                .filter_map(|limit| limit.canonicalize().ok())
                .any(|limit| real.starts_with(limit))
                .then_some(real)
        };
        let place = |folder: &PathBuf| {
            let moved = roots.iter().flat_map(|root| tails(folder).map(move |tail| root.join(tail)));
            moved.filter_map(|path| within(path, roots)).next().or_else(|| within(folder.clone(), system))
        };
        self.folders.iter().filter_map(place).filter(|folder| !system.contains(folder)).collect()
    }
}

/// `opt/x/include/geo`, `x/include/geo` and `include/geo` for `/opt/x/include/geo`.
fn tails(folder: &Path) -> impl Iterator<Item = &Path> {
    let all = std::iter::successors(Some(folder), |path| path.strip_prefix(path.iter().next()?).ok());
    all.filter(|tail| tail.is_relative() && tail.iter().any(|part| part == "include"))
}

/// A value that grows past the limit counts as empty.
fn expanded(value: &str, variables: &FxHashMap<String, String>) -> String {
    let mut parts = value.split("${");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.filter_map(|part| part.split_once('}')) {
        text.extend([variables.get(name).map_or("", String::as_str), rest]);
        if text.len() > limits::PKG_CONFIG_BYTES {
            return String::new();
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_folders_macros_and_the_standard_are_taken() {
        let mut flags = PackageFlags::default();
        flags
            .add("prefix=/usr\ndir = ${prefix}/include\nCflags: -I${dir}/geo -D A=1 -fplugin=x.so @more -std=c++20 -D");
        let expected = PackageFlags {
            settings: vec!["-DA=1".to_owned(), "-std=c++20".to_owned()],
            folders: vec!["/usr/include/geo".into()],
        };
        assert_eq!(flags, expected);
    }
}
