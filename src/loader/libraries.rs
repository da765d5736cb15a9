//! Finds the libraries that a binary needs, as the dynamic linker would.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use super::debug_files::{SearchPaths, real_dir};
use super::dynamic::Dynamic;
use super::elf::Elf;
use super::map::map_file;
use crate::limits;

/// One `DT_NEEDED` entry, direct or not.
#[derive(Debug, Clone)]
pub struct Needed {
    pub name: String,
    /// `None` where the library was not found.
    pub path: Option<PathBuf>,
}

/// Every library that would be loaded, breadth first, which is the order of symbol lookup.
/// `extra_dirs` stand where `LD_LIBRARY_PATH` would; our own environment is not the binary's.
pub fn needed_libraries(binary: &Elf, paths: &SearchPaths, extra_dirs: &[PathBuf]) -> Vec<Needed> {
    let system = system_dirs(paths);
    let mut seen = FxHashSet::default();
    let mut libraries = Vec::new();
    let mut queue = VecDeque::from([(binary.path.clone(), Dynamic::parse(binary).unwrap_or_default(), Vec::new())]);
    while let Some((file, dynamic, inherited)) = queue.pop_front() {
        seen.extend(dynamic.soname.clone());
        let dirs = |list: &Option<String>| list.as_deref().map(|list| search_dirs(list, &file)).unwrap_or_default();
        // RUNPATH turns RPATH off, and unlike it does not serve the libraries' own needs.
        let rpath = if dynamic.runpath.is_some() { inherited } else { [dirs(&dynamic.rpath), inherited].concat() };
        let own_rpath = if dynamic.runpath.is_some() { &[][..] } else { &rpath };
        let extra: Vec<_> = extra_dirs.iter().cloned().map(Dir::Here).collect();
        let search = [own_rpath, &extra, &dirs(&dynamic.runpath), &system].concat();
        for name in &dynamic.needed {
            if libraries.len() == limits::LIBRARIES || !seen.insert(name.clone()) {
                continue;
            }
            let candidates: Vec<_> = match name.contains('/') {
                true => vec![paths.rooted(Path::new(name)), real_dir(&file).join(name)],
                false => search.iter().map(|dir| dir.file(name, paths)).collect(),
            };
            let found =
                candidates.iter().find_map(|path| Elf::open(path).ok().filter(|elf| elf.machine == binary.machine));
            libraries.push(Needed { name: name.clone(), path: found.as_ref().map(|elf| elf.path.clone()) });
            queue.extend(found.map(|elf| (elf.path.clone(), Dynamic::parse(&elf).unwrap_or_default(), rpath.clone())));
        }
    }
    libraries
}

#[derive(Clone)]
enum Dir {
    Here(PathBuf),
    UnderSysroot(PathBuf),
}

impl Dir {
    fn file(&self, name: &str, paths: &SearchPaths) -> PathBuf {
        match self {
            Self::Here(dir) => dir.join(name),
            Self::UnderSysroot(dir) => paths.rooted(&dir.join(name)),
        }
    }
}

fn search_dirs(list: &str, file: &Path) -> Vec<Dir> {
    let expand = |entry: &str| match entry.strip_prefix("$ORIGIN").or(entry.strip_prefix("${ORIGIN}")) {
        Some(rest) => Dir::Here(real_dir(file).join(rest.trim_start_matches('/'))),
        None => Dir::UnderSysroot(entry.into()),
    };
    list.split(':').take(limits::LIBRARIES).map(expand).collect()
}

/// The folders of `ld.so.conf` and the defaults. A sysroot may lack the file, so every multiarch
/// folder is tried too: a library of another machine is passed over anyway.
fn system_dirs(paths: &SearchPaths) -> Vec<Dir> {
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
    dirs.into_iter().map(Dir::UnderSysroot).collect()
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
