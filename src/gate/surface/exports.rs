//! The exported symbols, and which of them clients depend on.

use rustc_hash::FxHashSet;

use super::deliberate::Deliberate;
use super::sight::StandardLibrary;
use crate::loader::{Symbol, SymbolKind};
use crate::model::surface::Role;
use crate::program::{Program, offered};
use crate::symbols::itanium::symbols::{
    deleting_destructor_of, is_construction_vtable, is_covariant_thunk, is_function_template, is_mangled, is_member_of,
    is_standard,
};
use crate::symbols::itanium::table_type;

/// What the linker and the start-up code define.
const LINKERS_OWN: [&str; 7] =
    ["_init", "_fini", "_start", "_IO_stdin_used", "__dso_handle", "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_"];

pub struct Exports<'a> {
    pub symbols: Vec<(&'a Symbol, Role)>,
    pub standard_library: StandardLibrary,
}

pub fn read(program: &Program) -> Exports<'_> {
    let is_entity = |symbol: &&Symbol| symbol.kind != SymbolKind::Other || symbol.size > 0;
    let entities = offered(&program.own().image).filter(is_entity);
    let symbols: Vec<_> = entities.filter(|symbol| !LINKERS_OWN.contains(&&*symbol.name)).collect();
    let roles = Roles::new(program, &symbols);
    let symbols = symbols.into_iter().map(|symbol| (symbol, roles.of(symbol))).collect();
    Exports { symbols, standard_library: roles.standard_library }
}

/// What the role of an export is judged by.
struct Roles<'a> {
    program: &'a Program,
    strong: FxHashSet<&'a str>,
    standard_library: StandardLibrary,
    deliberate: Deliberate<'a>,
    /// The addresses that some table or cell holds.
    held: FxHashSet<u64>,
}

impl<'a> Roles<'a> {
    fn new(program: &'a Program, symbols: &[&'a Symbol]) -> Self {
        let strong: FxHashSet<_> = symbols.iter().filter(|symbol| !symbol.weak).map(|symbol| &*symbol.name).collect();
        let is_mostly_standard = 2 * strong.iter().filter(|name| is_standard(name)).count() > strong.len().max(100);
        let standard_library = if is_mostly_standard { StandardLibrary::Own } else { StandardLibrary::Foreign };
        let held = program.own().image.relocation_targets().filter_map(|target| Some(target.address?.0)).collect();
        let mut roles = Self { program, strong, standard_library, deliberate: Deliberate::default(), held };
        let weak: Vec<_> = symbols.iter().copied().filter(|symbol| symbol.weak && !roles.is_listed(symbol)).collect();
        roles.deliberate = Deliberate::among(program, &weak);
        roles
    }

    fn of(&self, symbol: &Symbol) -> Role {
        let (name, table) = (&*symbol.name, table_type(&symbol.name));
        if self.is_listed(symbol) {
            // The script's patterns also catch instances of member templates, which clients make themselves.
            let is_bycatch = table.is_none() && symbol.weak && is_function_template(name);
            return if is_bycatch { Role::Likely } else { Role::Required };
        }
        if self.is_by_product(symbol) {
            return Role::Incidental;
        }
        if !symbol.weak || !is_mangled(name) || table.is_some_and(|class| self.has_key_function(class)) {
            return Role::Required;
        }
        self.deliberate.role(symbol)
    }

    /// The C++ library lists each of its exports in a version script.
    fn is_listed(&self, symbol: &Symbol) -> bool {
        self.standard_library == StandardLibrary::Own && symbol.version.is_some()
    }

    /// Whether no client refers to it, however it is bound.
    fn is_by_product(&self, symbol: &Symbol) -> bool {
        // With -static-libstdc++, that library's own symbols are exported too.
        let is_foreign = self.standard_library == StandardLibrary::Foreign && is_standard(&symbol.name);
        // g++ emits covariant thunks that no vtable holds.
        let is_stray = is_covariant_thunk(&symbol.name) && symbol.address.is_some_and(|at| !self.held.contains(&at.0));
        // Compilers differ in whether they export construction vtables, and clients make their own.
        is_foreign || is_stray || is_construction_vtable(&symbol.name)
    }

    /// Whether the binary defines a virtual function of the class out of line. Clients then make no vtable for it.
    fn has_key_function(&self, class: &str) -> bool {
        let is_own = |name: &str| self.strong.contains(name) && is_member_of(name, class);
        // g++ leaves the destructor out of an abstract class's table.
        if is_own(&deleting_destructor_of(class)) {
            return true;
        }
        let (image, abi) = (&self.program.own().image, self.program.abi());
        let mut functions = abi.tables_of_type(class).into_iter().flat_map(|table| abi.targets(table));
        functions.any(|address| image.symbols_at(address).any(|symbol| is_own(&symbol.name)))
    }
}
