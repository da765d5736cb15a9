//! The folders in which a system keeps its libraries.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use wildmatch::WildMatch;

use crate::base::limits;
use crate::loader::map_file;
use crate::loader::search::{SearchPaths, under};

/// The files of the inspected system, by the paths that they have there. A package's files count as installed.
pub struct SystemFiles<'a> {
    paths: &'a SearchPaths,
}

impl<'a> SystemFiles<'a> {
    pub fn of(paths: &'a SearchPaths) -> Self {
        Self { paths }
    }

    /// The folders of `ld.so.conf` and the defaults. A sysroot may lack the file, so every multiarch
    /// folder is tried too: a library of another machine is passed over anyway.
    pub fn glibc_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        self.read_config(Path::new("/etc/ld.so.conf"), &mut BTreeSet::new(), &mut folders);
        let multiarch = ["/lib/*-linux-*", "/usr/lib/*-linux-*"].map(|pattern| self.matching(Path::new(pattern)));
        folders.extend(multiarch.into_iter().flatten().filter(|folder| !folder.to_string_lossy().contains("-musl")));
        folders.extend(["/lib64", "/usr/lib64", "/lib", "/usr/lib", "/lib32", "/usr/lib32"].map(PathBuf::from));
        folders
    }

    /// `ldconfig` reads an included file in its place, and counts a relative pattern from the file that has it.
    fn read_config(&self, config: &Path, read: &mut BTreeSet<PathBuf>, folders: &mut Vec<PathBuf>) {
        if read.len() == limits::LIBRARIES || !read.insert(config.to_owned()) {
            return;
        }
        for line in self.text(config).unwrap_or_default().lines().take(limits::LIBRARIES) {
            let line = line.split('#').next().unwrap_or_default().trim();
            let mut words = line.split_whitespace();
            if words.next() == Some("include") {
                let patterns =
                    words.take(limits::LIBRARIES).map(|pattern| config.parent().unwrap_or(config).join(pattern));
                for included in patterns.flat_map(|pattern| self.matching(&pattern)) {
                    self.read_config(&included, read, folders);
                }
            } else if line.starts_with('/') && folders.len() < limits::LIBRARIES {
                // `/usr/lib=libc6` gives the type of the libraries there.
                folders.extend(line.split('=').next().map(|folder| folder.trim_end().into()));
            }
        }
    }

    pub fn musl_interpreters(&self) -> Vec<PathBuf> {
        self.matching(Path::new("/lib/ld-musl-*.so.1"))
    }

    /// `None` if the interpreter is not musl's. `PREFIX/lib/ld-musl-ARCH.so.1` reads `PREFIX/etc/ld-musl-ARCH.path`.
    pub fn musl_folders(&self, interpreter: &Path) -> Option<Vec<PathBuf>> {
        let architecture = interpreter.file_name()?.to_str()?.strip_prefix("ld-musl-")?.split('.').next()?;
        let prefix = interpreter.ancestors().nth(2).unwrap_or(Path::new("/"));
        let list = self.text(&prefix.join(format!("etc/ld-musl-{architecture}.path")));
        let folders = list.as_deref().unwrap_or("/lib:/usr/local/lib:/usr/lib").split([':', '\n']);
        Some(folders.filter(|folder| folder.starts_with('/')).take(limits::LIBRARIES).map(PathBuf::from).collect())
    }

    /// Where a path may lie on this machine.
    fn places(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        self.paths.overlays.iter().map(move |root| under(root, path)).chain([self.paths.rooted(path)])
    }

    fn text(&self, path: &Path) -> Option<String> {
        let bytes = self.places(path).find_map(|place| map_file(&place).ok())?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The paths that fit a pattern, sorted.
    fn matching(&self, pattern: &Path) -> Vec<PathBuf> {
        let mut found = vec![PathBuf::new()];
        for part in pattern.components() {
            match part {
                Component::Normal(name) if name.to_string_lossy().contains(['*', '?']) => {
                    let fitting = found.iter().flat_map(|folder| self.entries(folder, &name.to_string_lossy()));
                    found = fitting.take(limits::LIBRARIES).collect();
                }
                part => found.iter_mut().for_each(|path| path.push(part)),
            }
        }
        found
    }

    /// As in a shell, a wildcard matches no leading dot.
    fn entries(&self, folder: &Path, pattern: &str) -> BTreeSet<PathBuf> {
        let glob = WildMatch::new(pattern);
        let fits = |name: &str| glob.matches(name) && name.starts_with('.') == pattern.starts_with('.');
        let listed = self.places(folder).filter_map(|place| std::fs::read_dir(place).ok()).flatten().flatten();
        let names = listed.map(|entry| entry.file_name()).filter(|name| fits(&name.to_string_lossy()));
        names.map(|name| folder.join(name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_read_in_place_and_from_their_own_folder() {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("etc/ld.so.conf", "/first=libc6\ninclude\tconf.d/*.conf /opt/*/ld.conf\n/last # a comment"),
            ("etc/conf.d/a.conf", "include more/b.conf\n/a\ninclude /etc/ld.so.conf"),
            ("etc/conf.d/.hidden.conf", "/hidden"),
            ("etc/conf.d/more/b.conf", "/b"),
            ("opt/geo/ld.conf", "/geo"),
        ] {
            std::fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(name), text).unwrap();
        }
        let paths = SearchPaths { sysroot: Some(root.path().to_owned()), ..SearchPaths::default() };
        let expected = ["/first", "/b", "/a", "/geo", "/last", "/lib64"].map(PathBuf::from);
        assert_eq!(SystemFiles::of(&paths).glibc_folders()[..6], expected);
    }
}
