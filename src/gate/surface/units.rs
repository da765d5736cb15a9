//! The source files that went into a binary without a description of their types.

use std::path::Path;

use super::sight::is_source_name;
use crate::debug::definitions::DebugInfo;
use crate::loader::Image;

/// What the toolchain links into every program or library.
const START_FILES: [&str; 7] =
    ["crtstuff.c", "crtbegin.c", "crtend.c", "init.c", "elf-init.c", "abi-note.c", "static-reloc.c"];

/// `None` where the symbols do not name the source files, as after LTO or with `-Wl,-x`.
pub fn bare_units(image: &Image, debug: &dyn DebugInfo) -> Option<Vec<String>> {
    let mut bare: Vec<_> =
        image.source_files().into_iter().map(file_name).filter(|name| is_source_name(name)).collect();
    bare.sort_unstable();
    let named = bare.len();
    for unit in debug.typed_units() {
        if let Ok(index) = bare.binary_search(&file_name(unit)) {
            bare.remove(index);
        }
    }
    let names_its_files = bare.len() < named;
    bare.retain(|name| !START_FILES.contains(name));
    bare.dedup();
    names_its_files.then(|| bare.into_iter().map(str::to_owned).collect())
}

fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}
