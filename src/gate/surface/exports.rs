//! The exported symbols, and which of them clients depend on.
//!
//! Inline functions, templates and vtables are all weak. A compiler emits such a symbol where the
//! code uses it, so one that nothing uses was asked for, as by an explicit instantiation.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sight::StandardLibrary;
use crate::loader::{Image, ImageKind, Symbol, SymbolKind};
use crate::model::surface::Role;
use crate::program::{Program, offered};
use crate::symbols::itanium::symbols::{
    deleting_destructor_of, is_construction_vtable, is_covariant_thunk, is_function_template, is_made_by_compiler,
    is_mangled, is_member_of, is_standard, is_structor,
};
use crate::symbols::itanium::{Method, demangle, table_type, type_name};

/// What the linker and the start-up code define.
const LINKERS_OWN: [&str; 7] =
    ["_init", "_fini", "_start", "_IO_stdin_used", "__dso_handle", "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_"];

/// So many unused members of one template show an explicit instantiation, even where single ones do not.
const UNUSED_BY_DESIGN: usize = 3;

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
        let (image, directory) = (&self.program.own().image, self.program.directory());
        let groups = directory.of_type(class).iter().filter_map(|id| directory.table(*id).group.read(image).ok());
        let mut functions = groups.flat_map(|read| read.words).filter_map(|word| word.address());
        functions.any(|address| image.symbols_at(address).any(|symbol| is_own(&symbol.name)))
    }
}

/// The weak symbols that are there on purpose.
#[derive(Default)]
struct Deliberate<'a> {
    functions: FxHashSet<&'a str>,
    /// Explicitly instantiated classes, with how sure that is.
    classes: FxHashMap<String, Role>,
}

impl<'a> Deliberate<'a> {
    fn among(program: &'a Program, weak: &[&'a Symbol]) -> Self {
        let image = &program.own().image;
        // Only in a shared library does each use of a weak symbol leave a relocation.
        if weak.is_empty() || image.kind != ImageKind::Movable || program.own().input.is_program() {
            return Self::default();
        }
        let functions = weak.iter().copied().filter(|symbol| is_plain_function(symbol));
        let used = used_addresses(image);
        let (used, unused): (Vec<_>, Vec<_>) =
            functions.partition(|symbol| symbol.address.is_some_and(|at| used.contains(&at.0)));
        // A name that cannot be read is likelier a constrained template than inline code.
        let is_template = |symbol: &&Symbol| demangle(&symbol.name).is_none_or(|name| name.contains('<'));
        let (templates, others): (Vec<_>, Vec<_>) =
            unused.into_iter().partition(|symbol| !is_standard(&symbol.name) && is_template(symbol));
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
        && is_mangled(&symbol.name)
        && !is_made_by_compiler(&symbol.name)
        && !is_structor(&symbol.name)
}

fn used_addresses(image: &Image) -> FxHashSet<u64> {
    image
        .relocation_targets()
        .filter(|target| target.symbol.is_some())
        .filter_map(|target| Some(target.address?.0))
        .collect()
}
