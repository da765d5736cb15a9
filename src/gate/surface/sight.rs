//! Whether clients can see a definition, going by the file that holds it.

use std::path::Path;

use crate::model::Source;

/// Which definitions count as seen by clients.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Headers,
    /// Those in source files too, with a doubt, where a free function or a variable leads to them.
    Doubtful,
    Everything,
}

/// Whose the classes of `std::` are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StandardLibrary {
    /// Their insides are not this binary's to keep.
    Foreign,
    /// The binary is the C++ library, or they were asked for by name.
    Own,
}

pub fn is_source_file(source: &Source) -> bool {
    is_source_name(&source.file)
}

pub fn is_source_name(file: &str) -> bool {
    let extension = Path::new(file).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ["c", "cc", "cp", "cpp", "cxx", "c++", "cu", "m", "mm"].contains(&extension.as_str())
}

pub fn is_system_header(source: &Source) -> bool {
    // clang names its headers by way of its own folder: `/usr/bin/../lib/gcc/…/include`.
    let starts = ["/usr/lib/", "/usr/bin/../", "/bin/../", "<built-in>"];
    // A cross compiler has the same folders under its sysroot.
    let parts = ["/usr/include/", "/lib/gcc/", "/lib/clang/", "/include/c++/", "-linux-gnu/include/"];
    // Microsoft's tools often write paths in lower case.
    let on_windows =
        ["/windows kits/", "/vc/tools/", "/vc/include/", "/vctools/", "-mingw32/include/", "/mingw-w64/include/"];
    let lower = source.file.to_lowercase();
    on_windows.iter().any(|part| lower.contains(part))
        || starts.iter().any(|start| source.file.starts_with(start))
        || parts.iter().any(|part| source.file.contains(part))
}
