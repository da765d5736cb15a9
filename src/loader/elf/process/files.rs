//! Finds the file of a binary in a process, and refuses that of any other build.

use std::path::{Path, PathBuf};

use super::{LoadedBinary, ProcessImage};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};
use crate::base::prose::hex;
use crate::loader::SearchPaths;
use crate::loader::elf::debuginfod;
use crate::loader::elf::file::Elf;

impl ProcessImage {
    /// The file that a binary was loaded from. `named` are files that the user gave, which may be for anything.
    pub fn file_of(
        &self,
        binary: &LoadedBinary,
        named: &[PathBuf],
        paths: &SearchPaths,
        diagnostics: &Diagnostics,
    ) -> Result<PathBuf> {
        let has_code = |path: &PathBuf| Elf::open(path).ok().filter(|file| !file.is_debug_only());
        let Some(id) = &binary.build_id else {
            // The kernel vouches for the path of a running binary, and the user for a named file.
            let vouched = binary.path.iter().filter(|_| self.is_running && !binary.is_deleted);
            let vouched: Vec<_> = vouched.map(|path| self.in_own_root(path)).collect();
            let found = named.iter().chain(&vouched).filter_map(has_code).find(|file| self.has_header_of(binary, file));
            let cause = "has no build ID, so no file is known to be of its build; name one with --debug-file";
            return found.map(|file| file.path).ok_or_else(|| self.unusable(binary, cause));
        };

        let is_ours = |file: &Elf| file.build_id.as_ref() == Some(id);
        let candidates = self.candidates(binary, id, paths);
        if let Some(file) = named.iter().chain(&candidates).filter_map(has_code).find(is_ours) {
            return Ok(file.path);
        }

        let mut cause = match candidates.iter().find_map(has_code) {
            Some(other) => format!("has the build ID {}, and {} is of another build", hex(id), other.path.display()),
            None => format!("was not found by its build ID {}", hex(id)),
        };
        if paths.debuginfod {
            let verify = |file: &Elf| match is_ours(file) {
                true => Ok(()),
                false => Err(Error::file(&file.path, "is of another build")),
            };
            match debuginfod::fetch_executable(&hex(id), verify, diagnostics) {
                Ok(file) => return Ok(file.path),
                Err(failure) => cause += &format!(" ({failure})"),
            }
        }
        Err(self.unusable(binary, &format!("{cause}; give its file with --debug-file, --sysroot or --debuginfod")))
    }

    fn candidates(&self, binary: &LoadedBinary, id: &[u8], paths: &SearchPaths) -> Vec<PathBuf> {
        let mut candidates = Vec::new();
        if let Some(path) = &binary.path {
            candidates.extend([paths.rooted(path), path.clone()]);
            let name = Path::new(path.file_name().unwrap_or_default());
            candidates.push(self.path.with_file_name(name));
            candidates.extend(paths.in_debug_dirs(name));
            if self.is_running {
                candidates.extend([self.in_own_root(path), self.path.join("exe")]);
            }
        }
        if let Some((first, rest)) = id.split_first() {
            candidates.extend(paths.in_debug_dirs(Path::new(&format!(".build-id/{first:02x}/{}", hex(rest)))));
        }
        candidates
    }

    /// A process in a container has a `/` of its own.
    fn in_own_root(&self, path: &Path) -> PathBuf {
        self.path.join("root").join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Whether the first page in memory is that of a file.
    fn has_header_of(&self, binary: &LoadedBinary, file: &Elf) -> bool {
        let start = binary.range.start;
        let loaded = self.memory.bytes_in(start..start + self.page_size);
        let stored = file.loaded_at(start.wrapping_sub(binary.bias)).unwrap_or_default();
        let shared = loaded.len().min(stored.len());
        shared > 0 && loaded[..shared] == stored[..shared]
    }

    fn unusable(&self, binary: &LoadedBinary, cause: &str) -> Error {
        let cause = crate::names::printable(cause.as_bytes());
        Error::file(&self.path, format!("the classes of {} are left out: it {cause}", binary.name()))
    }
}
