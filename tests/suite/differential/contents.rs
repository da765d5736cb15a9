//! What the toolchain really put in a file, found without vtinspect.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use object::{Architecture, BinaryFormat, Object, ObjectKind, ObjectSymbol};

use crate::support::Workdir;

pub struct Contents {
    /// Defined symbols and their addresses. LTO's suffixes are left off.
    pub symbols: BTreeMap<String, u64>,
    /// The classes that the DWARF defines, and does not merely declare.
    pub defined_classes: BTreeSet<String>,
    pub is_linked: bool,
    pub is_static: bool,
    /// Clears the Thumb bit, which is no part of a function's address.
    pub address_mask: u64,
}

impl Contents {
    pub fn read(work: &Workdir, code_file: &str, dwarf_file: Option<&str>) -> Self {
        let bytes = fs::read(work.path(code_file)).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let is_linked = file.kind() != ObjectKind::Relocatable;
        let defined = file.symbols().filter(|symbol| !symbol.is_undefined());
        // Mach-O's names have one more underscore, and its debug map repeats them.
        let underscores = usize::from(file.format() == BinaryFormat::MachO);
        let defined = defined.filter(|symbol| underscores == 0 || symbol.is_definition());
        let named = defined.map(|symbol| (&symbol.name().unwrap()[underscores..], symbol.address()));
        // Other suffixes, such as `.cold` and `.rtti_proxy`, name something else.
        let whole = named.filter(|(name, _)| !name.contains('.') || name.contains(".lto_priv."));
        let all: BTreeMap<_, _> = whole.map(|(name, address)| (plain_name(name).to_owned(), address)).collect();
        // In a PE file an imported function is also defined, as a jump.
        let is_own = |(name, _): &(String, u64)| !all.contains_key(&format!("__imp_{name}"));
        Self {
            symbols: all.clone().into_iter().filter(is_own).collect(),
            defined_classes: dwarf_file.map(|name| defined_classes(work, name, file.format())).unwrap_or_default(),
            is_linked,
            is_static: is_linked && file.format() == BinaryFormat::Elf && file.dynamic_symbols().next().is_none(),
            address_mask: if file.architecture() == Architecture::Arm { !1 } else { !0 },
        }
    }
}

/// A symbol without a suffix such as `.lto_priv.0` or `@CXXABI_1.3`.
pub fn plain_name(symbol: &str) -> &str {
    symbol.split(['.', '@']).next().unwrap()
}

fn defined_classes(work: &Workdir, file: &str, format: BinaryFormat) -> BTreeSet<String> {
    if format != BinaryFormat::Elf {
        let dump = work.run("llvm-dwarfdump", ["--recurse-depth=1", "--debug-info", file]);
        let definitions = dump
            .split("DW_TAG_")
            .filter(|entry| entry.starts_with("structure_type") && entry.contains("DW_AT_byte_size"));
        return definitions
            .filter_map(|entry| Some(entry.split_once("DW_AT_name")?.1.split('"').nth(1)?.to_owned()))
            .collect();
    }
    let dump = work.run("readelf", ["--debug-dump=info,no-follow-links", "--dwarf-depth=2", file]);
    dump.split("Abbrev Number:")
        .filter(|entry| entry.contains("(DW_TAG_structure_type)") && entry.contains("DW_AT_byte_size"))
        .filter_map(|entry| entry.lines().find(|line| line.contains("DW_AT_name")))
        .map(|line| line.split_whitespace().next_back().unwrap().to_owned())
        .collect()
}
