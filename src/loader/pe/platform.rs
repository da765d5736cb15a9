//! Tells whether a PE file follows Microsoft's C++ ABI or, as MinGW's do, the Itanium ABI. No header says so.

use super::file::Pe;
use super::linkage::{exports, imports};
use super::symbols::symbol_table;
use crate::loader::machine::Platform;
use crate::symbols::itanium::NameKind;
use crate::symbols::msvc::is_decorated;

/// GNU ld writes the version of binutils. Microsoft's linker and lld are past 6.
const GNU_LINKER_VERSION: u8 = 2;

/// Text that MinGW's start-up code and the Itanium ABI's runtime bring with them.
const MINGW_MARKS: [&[u8]; 2] = [b"Mingw-w64 runtime failure", b"N10__cxxabiv117__class_type_infoE"];

/// Only lld links for both ABIs, so only its files need a closer look.
pub fn platform_of(file: &Pe) -> Platform {
    by_linker(file).or_else(|| by_names(file)).or_else(|| by_runtime(file)).unwrap_or_else(|| by_debug_format(file))
}

fn by_linker(file: &Pe) -> Option<Platform> {
    if file.has_rich_header {
        return Some(Platform::Msvc);
    }
    (file.linker_version == GNU_LINKER_VERSION).then_some(Platform::MinGw)
}

fn by_names(file: &Pe) -> Option<Platform> {
    let tables = file.tables().ok()?;
    let mut symbols = exports(file, &tables).map(|exports| exports.symbols).unwrap_or_default();
    symbols.extend(imports(file, &tables).unwrap_or_default().into_iter().map(|import| import.symbol));
    let own = symbol_table(file.machine, &tables.symbols, &file.sections, file.bytes.len()).unwrap_or_default();
    by_mangling(symbols.iter().chain(&own).map(|symbol| &*symbol.name))
}

/// By the majority: a MinGW program may import a few of Microsoft's C++ names, and Rust's names start with `_Z` too.
pub fn by_mangling<'a>(names: impl Iterator<Item = &'a str>) -> Option<Platform> {
    let (mut microsoft, mut itanium) = (0_usize, 0_usize);
    for name in names {
        microsoft += usize::from(is_decorated(name));
        itanium += usize::from(NameKind::of(name).is_mangled());
    }
    (microsoft != itanium).then_some(if microsoft > itanium { Platform::Msvc } else { Platform::MinGw })
}

fn by_runtime(file: &Pe) -> Option<Platform> {
    let constants = &file.section(".rdata")?.stored;
    MINGW_MARKS.iter().any(|mark| memchr::memmem::find(constants, mark).is_some()).then_some(Platform::MinGw)
}

fn by_debug_format(file: &Pe) -> Platform {
    if file.has_dwarf() || file.section(".gnu_debuglink").is_some() { Platform::MinGw } else { Platform::Msvc }
}
