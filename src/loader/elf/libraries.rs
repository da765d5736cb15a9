//! Finds the libraries that a binary needs, as the dynamic linker would.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use super::dynamic::Dynamic;
use super::file::Elf;
use crate::limits;
use crate::loader::map_file;
use crate::loader::search::{Needed, SearchPaths, real_dir};

/// Every `DT_NEEDED` entry, direct or not, breadth first, which is the order of symbol lookup.
pub fn needed_libraries(binary: &Elf, paths: &SearchPaths, extra_dirs: &[PathBuf]) -> Vec<Needed> {
    let system = system_dirs(paths);
    let extra: Vec<_> = extra_dirs.iter().cloned().map(Dir::Here).collect();
    let mut seen = FxHashSet::default();
    let mut libraries = Vec::new();
    let mut queue = VecDeque::from([Dependent::new(binary, Vec::new())]);
    while let Some(dependent) = queue.pop_front() {
        seen.extend(dependent.dynamic.soname.clone());
        let (dirs, rpath) = (dependent.search_order(&extra, &system), dependent.rpath());
        for name in &dependent.dynamic.needed {
            if libraries.len() == limits::LIBRARIES || !seen.insert(name.clone()) {
                continue;
            }
            let candidates = dependent.candidates(name, &dirs, paths);
            let found =
                candidates.iter().find_map(|path| Elf::open(path).ok().filter(|elf| elf.machine == binary.machine));
            libraries.push(Needed { name: name.clone(), path: found.as_ref().map(|elf| elf.path.clone()) });
            queue.extend(found.map(|elf| Dependent::new(&elf, rpath.clone())));
        }
    }
    libraries
}

/// A file whose own libraries are yet to be found.
struct Dependent {
    path: PathBuf,
    dynamic: Dynamic,
    /// The RPATH of the files that led to it.
    inherited: Vec<Dir>,
}

impl Dependent {
    fn new(elf: &Elf, inherited: Vec<Dir>) -> Self {
        Self { path: elf.path.clone(), dynamic: Dynamic::parse(elf).unwrap_or_default(), inherited }
    }

    /// The RPATH that its libraries inherit. A RUNPATH turns its own off, and is not inherited.
    fn rpath(&self) -> Vec<Dir> {
        let own = self.dynamic.rpath.as_ref().filter(|_| self.dynamic.runpath.is_none());
        let own = own.map(|list| search_dirs(list, &self.path)).unwrap_or_default();
        [&own[..], &self.inherited].concat()
    }

    /// As in ld.so(8): RPATH comes before `LD_LIBRARY_PATH`, and RUNPATH after it.
    fn search_order(&self, extra: &[Dir], system: &[Dir]) -> Vec<Dir> {
        match &self.dynamic.runpath {
            Some(list) => [extra, &search_dirs(list, &self.path), system].concat(),
            None => [&self.rpath(), extra, system].concat(),
        }
    }

    /// A name with a slash is a path, and is not searched for.
    fn candidates(&self, name: &str, dirs: &[Dir], paths: &SearchPaths) -> Vec<PathBuf> {
        match name.contains('/') {
            true => vec![paths.rooted(Path::new(name)), real_dir(&self.path).join(name)],
            false => dirs.iter().map(|dir| dir.file(name, paths)).collect(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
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

#[cfg(test)]
mod tests {
    use super::*;

    fn dirs(names: &[&str]) -> Vec<Dir> {
        names.iter().map(|name| Dir::UnderSysroot(name.into())).collect()
    }

    fn dependent(runpath: Option<&str>) -> Dependent {
        let mut dynamic = Dynamic::default();
        (dynamic.rpath, dynamic.runpath) = (Some("/rpath".to_owned()), runpath.map(str::to_owned));
        Dependent { path: "/nonexistent/app".into(), dynamic, inherited: dirs(&["/inherited"]) }
    }

    #[test]
    fn rpath_comes_first_and_is_inherited() {
        let file = dependent(None);
        let order = file.search_order(&dirs(&["/extra"]), &dirs(&["/lib"]));
        assert_eq!(order, dirs(&["/rpath", "/inherited", "/extra", "/lib"]));
        assert_eq!(file.rpath(), dirs(&["/rpath", "/inherited"]));
    }

    #[test]
    fn runpath_turns_rpath_off_and_is_not_inherited() {
        let file = dependent(Some("/runpath"));
        let order = file.search_order(&dirs(&["/extra"]), &dirs(&["/lib"]));
        assert_eq!(order, dirs(&["/extra", "/runpath", "/lib"]));
        assert_eq!(file.rpath(), dirs(&["/inherited"]));
    }

    #[test]
    fn origin_is_the_files_folder_and_not_under_the_sysroot() {
        let found = search_dirs("$ORIGIN/lib:${ORIGIN}", Path::new("/nonexistent/app"));
        assert_eq!(found, [Dir::Here("/nonexistent/lib".into()), Dir::Here("/nonexistent".into())]);
    }
}
