//! What a file is that was met in a folder or a package. Nobody said that it is a binary, so its name counts too.

use std::path::{Path, PathBuf};

use super::map::{describe_foreign, is_lfs_pointer, is_linker_script, map_file};
use super::packages::is_package;
use super::search::under;
use super::{Input, elf, macho, pe};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, Result};

const WASM_MAGIC: &[u8] = b"\0asm";
/// macOS keeps the attributes of `libgeo.dylib` in `._libgeo.dylib` when it writes an archive.
const APPLE_DOUBLE_MAGIC: &[u8] = &[0, 5, 0x16, 7];

pub enum TreeFile {
    /// It has code.
    Binary(Input),
    /// It serves a binary.
    DebugInformation,
    /// A library of a format that we do not read.
    ForeignLibrary,
    Package,
    /// Anything else.
    Data,
}

impl TreeFile {
    /// A damaged binary is an error, and so is a file that has only the name of a library.
    pub fn open(path: &Path, diagnostics: &Diagnostics) -> Result<Self> {
        let bytes = map_file(path)?;
        let is_static_library = has_extension(path, &["a"]) && elf::holds_objects(&bytes);
        if elf::is_code(&bytes) || is_static_library || pe::has_magic(&bytes) || macho::is_linked(&bytes) {
            let input = Input::parse(path, bytes, diagnostics)?;
            return Ok(if input.holds_only_debug_data() { Self::DebugInformation } else { Self::Binary(input) });
        }

        let is_library = has_name_of_library(path);
        Ok(match () {
            () if pe::has_pdb_magic(&bytes) => Self::DebugInformation,
            () if is_library && (bytes.starts_with(WASM_MAGIC) || macho::is_of_32_bits(&bytes)) => Self::ForeignLibrary,
            () if is_library && !stands_for_no_library(path, &bytes)
                || is_lfs_pointer(&bytes) && has_extension(path, &["a", "exe"]) =>
            {
                return Err(Error::file(path, describe_foreign(&bytes)));
            }
            () if has_extension(path, &["deb", "rpm", "whl", "conda"]) && is_package(path) => Self::Package,
            () => Self::Data,
        })
    }
}

/// Where a link in a tree leads if the tree stands for `/`.
pub fn target_within(root: &Path, link: &Path) -> PathBuf {
    under(root, link.strip_prefix(root).unwrap_or(link))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// `libgeo.so.1.0.2k`, `geo.dll` or `Geo.framework/Geo`, but not `libgeo.so.1-gdb.py`.
pub fn has_name_of_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_version = |part: &str| part.starts_with(|c: char| c.is_ascii_digit());
    let ending = name.split_once('.').and_then(|(_, endings)| endings.rsplit('.').find(|part| !is_version(part)));
    let is_own_framework =
        |folder: &Path| has_extension(folder, &["framework"]) && folder.file_stem() == path.file_name();
    ending == Some("so") || has_extension(path, &["dll", "dylib", "pyd"]) || path.ancestors().any(is_own_framework)
}

/// The files that rightly have the name of a library without being one.
fn stands_for_no_library(path: &Path, bytes: &[u8]) -> bool {
    let is_manual_page = path.parent().and_then(Path::parent).is_some_and(|folder| folder.ends_with("man"));
    // Git writes a link so where the file system has none.
    let is_link_as_text = str::from_utf8(bytes).is_ok_and(|target| path.with_file_name(target).is_file());
    is_linker_script(bytes) || bytes.starts_with(APPLE_DOUBLE_MAGIC) || is_manual_page || is_link_as_text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_told_from_the_files_that_are_named_after_it() {
        for name in ["libgeo.so", "libssl.so.1.0.2k", "GEO.DLL", "libgeo.1.dylib", "Geo.framework/Versions/A/Geo"] {
            assert!(has_name_of_library(Path::new(name)), "{name}");
        }
        for name in ["so", "libgeo.so.1-gdb.py", ".libgeo.so.1.hmac", "ld.so.conf", "geo.dll.a", "Geo.framework/Info"] {
            assert!(!has_name_of_library(Path::new(name)), "{name}");
        }
    }
}
