//! The folders in which a system keeps its libraries.

use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use crate::base::limits;
use crate::loader::map_file;
use crate::loader::search::SearchPaths;

/// The folders of `ld.so.conf` and the defaults. A sysroot may lack the file, so every multiarch
/// folder is tried too: a library of another machine is passed over anyway.
pub fn system_folders(paths: &SearchPaths) -> Vec<PathBuf> {
    let mut dirs: Vec<PathBuf> = Vec::new();
    let mut configs = vec![PathBuf::from("/etc/ld.so.conf")];
    let mut read = 0;
    while let Some(config) = configs.get(read).filter(|_| read < limits::LIBRARIES) {
        let bytes = map_file(&paths.rooted(config)).unwrap_or_default();
        for line in String::from_utf8_lossy(&bytes).lines().take(limits::LIBRARIES) {
            let line = line.split('#').next().unwrap_or_default().trim();
            match line.strip_prefix("include ") {
                Some(pattern) => configs.extend(matching(&Path::new("/etc").join(pattern.trim()), paths)),
                None if line.starts_with('/') => dirs.push(line.into()),
                None => {}
            }
        }
        read += 1;
    }
    dirs.extend(
        ["/lib/*-linux-*", "/usr/lib/*-linux-*"].iter().flat_map(|pattern| matching(Path::new(pattern), paths)),
    );
    dirs.extend(["/lib64", "/usr/lib64", "/lib", "/usr/lib", "/lib32", "/usr/lib32"].map(PathBuf::from));
    dirs
}

/// The paths that fit a pattern in the last component, sorted.
fn matching(pattern: &Path, paths: &SearchPaths) -> Vec<PathBuf> {
    let (Some(dir), Some(name)) = (pattern.parent(), pattern.file_name()) else { return Vec::new() };
    let glob = WildMatch::new(&name.to_string_lossy());
    let names = std::fs::read_dir(paths.rooted(dir)).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut found: Vec<_> =
        names.filter(|name| glob.matches(&name.to_string_lossy())).map(|name| dir.join(name)).collect();
    found.sort();
    found
}
