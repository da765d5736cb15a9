//! Finds a finding's source file in the repository, since the compiler names it from where it ran.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::model::Findings;

/// Gives each source by its path from the root of the repository that holds the current folder, or from that folder.
pub fn locate_sources(report: &mut Findings) {
    let Ok(here) = std::env::current_dir() else { return };
    let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let mut sources: Vec<_> =
        report.findings.iter_mut().chain(&mut report.allowed).filter_map(|finding| finding.source.as_mut()).collect();
    let names = sources.iter().filter_map(|source| Path::new(&source.file).file_name());
    let namesakes = files_named(root, names.map(|name| (name.to_owned(), Vec::new())).collect());

    for source in &mut sources {
        let stated = Path::new(&source.file);
        let candidates = stated.file_name().and_then(|name| namesakes.get(name));
        if let Some(path) = stated.strip_prefix(root).ok().filter(|path| is_plain(path)).or(closest(stated, candidates))
        {
            source.file = path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        }
    }
}

fn is_plain(path: &Path) -> bool {
    path.iter().all(|part| part != "..")
}

type FilesByName = BTreeMap<OsString, Vec<PathBuf>>;

fn files_named(root: &Path, mut wanted: FilesByName) -> FilesByName {
    if wanted.is_empty() {
        return wanted;
    }
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_visible).flatten() {
        if let (Some(paths), Ok(inside)) = (wanted.get_mut(entry.file_name()), entry.path().strip_prefix(root)) {
            paths.push(inside.to_owned());
        }
    }
    wanted
}

/// The one whose path ends most like the stated one. A staged copy lies deeper than its original, as a rule.
fn closest<'a>(stated: &Path, candidates: Option<&'a Vec<PathBuf>>) -> Option<&'a Path> {
    let shared = |path: &Path| path.iter().rev().zip(stated.iter().rev()).take_while(|(a, b)| a == b).count();
    let best = candidates?.iter().min_by_key(|path| (std::cmp::Reverse(shared(path)), path.iter().count()))?;
    // A header of the system may only happen to have the name of one of ours.
    let is_elsewhere = stated.starts_with("/usr") && stated.exists();
    (!is_elsewhere).then_some(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_common_end_wins_and_then_the_shortest_path() {
        let files = ["api.h", "build/stage/include/api.h", "include/api.h", "src/api.h"].map(PathBuf::from).to_vec();
        let found = |stated: &str| closest(Path::new(stated), Some(&files)).unwrap().to_str().unwrap();
        assert_eq!(
            ["../include/api.h", "/ci/job/src/api.h", "api.h"].map(found),
            ["include/api.h", "src/api.h", "api.h"]
        );
    }
}
