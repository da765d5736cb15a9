//! The exported symbols, and which of them clients depend on.
//!
//! Inline functions, templates and vtables are all weak. A compiler emits such a symbol where the
//! code uses it, so one that nothing uses was asked for, as by an explicit instantiation.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::linkage::{is_program, offered};
use crate::join::Binary;
use crate::loader::{ElfKind, Image, Symbol, SymbolKind};
use crate::model::surface::Role;
use crate::names::mangled::{Method, is_thunk, readable, table_type, type_name};

/// What the linker and the start-up code define.
const LINKERS_OWN: [&str; 7] =
    ["_init", "_fini", "_start", "_IO_stdin_used", "__dso_handle", "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_"];

/// So many unused members of one template show an explicit instantiation, even where single ones do not.
const UNUSED_BY_DESIGN: usize = 3;

pub struct Exports<'a> {
    pub symbols: Vec<(&'a Symbol, Role)>,
    /// Whether the binary is the C++ library, whose classes are then its own.
    pub owns_standard_library: bool,
}

pub fn read(binary: &Binary) -> Exports<'_> {
    let image = &binary.own().image;
    let is_entity = |symbol: &&Symbol| symbol.kind != SymbolKind::Other || symbol.size > 0;
    let symbols: Vec<_> =
        offered(image).filter(is_entity).filter(|symbol| !LINKERS_OWN.contains(&&*symbol.name)).collect();
    let strong: FxHashSet<_> = symbols.iter().filter(|symbol| !symbol.weak).map(|symbol| &*symbol.name).collect();
    let owns_standard_library = 2 * strong.iter().filter(|name| is_standard(name)).count() > strong.len().max(100);
    // That library lists each export in a version script.
    let is_listed = |symbol: &Symbol| owns_standard_library && symbol.version.is_some();
    let weak: Vec<_> = symbols.iter().copied().filter(|symbol| symbol.weak && !is_listed(symbol)).collect();
    let deliberate = Deliberate::among(binary, &weak);
    let held = LazyCell::new(|| {
        image.relocation_targets().filter_map(|target| Some(target.address?.0)).collect::<FxHashSet<_>>()
    });
    let role = |symbol: &Symbol| match table_type(&symbol.name) {
        // The script's patterns also catch instances of member templates, which clients make themselves.
        None if is_listed(symbol) && symbol.weak && is_function_template(&symbol.name) => Role::Likely,
        _ if is_listed(symbol) => Role::Required,
        // With -static-libstdc++, that library's own symbols are exported too.
        _ if is_standard(&symbol.name) && !owns_standard_library => Role::Incidental,
        // Compilers differ in whether they export these, and clients make their own.
        _ if symbol.name.starts_with("_ZTC") => Role::Incidental,
        // g++ emits covariant thunks that no vtable holds.
        _ if symbol.name.starts_with("_ZTc") && symbol.address.is_some_and(|at| !held.contains(&at.0)) => {
            Role::Incidental
        }
        _ if !symbol.weak || !symbol.name.starts_with("_Z") => Role::Required,
        Some(mangled) if has_key_function(binary, mangled, &strong) => Role::Required,
        _ => deliberate.role(symbol),
    };
    Exports { symbols: symbols.iter().map(|symbol| (*symbol, role(symbol))).collect(), owns_standard_library }
}

pub fn is_standard(symbol: &str) -> bool {
    let Some(rest) = symbol.strip_prefix("_Z") else { return false };
    let rest = if is_thunk(symbol) { rest.trim_start_matches(|c| c != 'N') } else { rest };
    let rest =
        ["TV", "TT", "TI", "TS", "TC", "GV", "GTt"].iter().find_map(|prefix| rest.strip_prefix(prefix)).unwrap_or(rest);
    let name = rest.trim_start_matches(['Z', 'N', 'K', 'V', 'R', 'O']);
    ["St", "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx", "10__cxxabiv1", "11__gnu_debug"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// Whether the binary defines a virtual function of the class out of line. Clients then make no vtable for it.
fn has_key_function(binary: &Binary, mangled: &str, strong: &FxHashSet<&str>) -> bool {
    let scope = mangled.strip_prefix('N').and_then(|nested| nested.strip_suffix('E')).unwrap_or(mangled);
    let is_own = |name: &str| {
        let nested = name.strip_prefix("_ZN").map(|nested| nested.trim_start_matches(['K', 'V', 'R', 'O']));
        strong.contains(name) && nested.is_some_and(|nested| nested.starts_with(scope))
    };
    // g++ leaves the destructor out of an abstract class's table.
    if is_own(&format!("_ZN{scope}D0Ev")) {
        return true;
    }
    let (image, directory) = (&binary.own().image, binary.directory());
    let words = directory
        .of_type(mangled)
        .iter()
        .filter_map(|id| directory.table(*id).group.read(image).ok())
        .flat_map(|read| read.words);
    words.filter_map(|word| word.address()).any(|address| image.symbols_at(address).any(|symbol| is_own(&symbol.name)))
}

/// The weak symbols that are there on purpose.
#[derive(Default)]
struct Deliberate<'a> {
    functions: FxHashSet<&'a str>,
    /// Explicitly instantiated classes, with how sure that is.
    classes: FxHashMap<String, Role>,
}

impl<'a> Deliberate<'a> {
    fn among(binary: &'a Binary, weak: &[&'a Symbol]) -> Self {
        let image = &binary.own().image;
        // Only in a shared library does each use of a weak symbol leave a relocation.
        if weak.is_empty() || image.kind != ElfKind::Movable || is_program(binary.own().input.elf()) {
            return Self::default();
        }
        let functions = weak.iter().copied().filter(|symbol| is_plain_function(symbol));
        let used = used_addresses(image);
        let (used, unused): (Vec<_>, Vec<_>) =
            functions.partition(|symbol| symbol.address.is_some_and(|at| used.contains(&at.0)));
        let (templates, others): (Vec<_>, Vec<_>) =
            unused.into_iter().partition(|symbol| !is_standard(&symbol.name) && readable(&symbol.name).contains('<'));
        let mut members = FxHashMap::<_, usize>::default();
        for method in templates
            .iter()
            .filter_map(|symbol| Method::parse(&symbol.name))
            .filter(|method| method.class.ends_with('>'))
        {
            *members.entry(method.class).or_default() += 1;
        }
        // Unused inline code shows that the sign is not sure here: the linker dropped some callers, or bound them all.
        if others.is_empty() {
            let classes = members.into_keys().map(|class| (class, Role::Required)).collect();
            return Self { functions: templates.iter().map(|symbol| &*symbol.name).collect(), classes };
        }
        members.retain(|_, count| *count >= UNUSED_BY_DESIGN && used.len() > others.len());
        Self { classes: members.into_keys().map(|class| (class, Role::Likely)).collect(), ..Self::default() }
    }

    fn role(&self, symbol: &Symbol) -> Role {
        if self.functions.contains(&*symbol.name) {
            return Role::Required;
        }
        let class = || match table_type(&symbol.name) {
            Some(mangled) => Some(type_name(mangled)),
            // An implicit constructor or destructor, or a member template, is emitted only where it is used.
            None if is_structor(&symbol.name) || is_function_template(&symbol.name) => None,
            None => Method::parse(&symbol.name).map(|method| method.class),
        };
        let role = (!self.classes.is_empty()).then(|| self.classes.get(&class()?)).flatten();
        role.copied().unwrap_or(Role::Incidental)
    }
}

/// The variants of a constructor or destructor, and thunks, are emitted together whichever is used.
fn is_plain_function(symbol: &Symbol) -> bool {
    symbol.kind == SymbolKind::Function
        && symbol.name.starts_with("_Z")
        && !symbol.name.starts_with("_ZT")
        && !is_structor(&symbol.name)
}

fn is_function_template(symbol: &str) -> bool {
    // Template arguments end where the nested name does.
    symbol.contains("EE")
        && Method::parse(symbol).is_some_and(|method| {
            let name = method.signature.split('(').next().unwrap_or_default();
            name.ends_with('>') && name.contains('<')
        })
}

fn is_structor(symbol: &str) -> bool {
    symbol
        .as_bytes()
        .windows(3)
        .any(|code| matches!(code, [b'C', b'1' | b'2', b'E' | b'I' | b'B'] | [b'D', b'0'..=b'2', b'E' | b'B']))
}

fn used_addresses(image: &Image) -> FxHashSet<u64> {
    image
        .relocation_targets()
        .filter(|target| target.symbol.is_some())
        .filter_map(|target| Some(target.address?.0))
        .collect()
}
