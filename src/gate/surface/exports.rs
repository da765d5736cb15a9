//! The exported symbols, with what the symbol table tells of their roles.

use rustc_hash::FxHashSet;

use super::deliberate::Deliberate;
use super::role::{RoleSigns, Strength, SymbolProvider};
use super::sight::StandardLibrary;
use crate::loader::{Image, ImageKind, Platform, Symbol, SymbolKind};
use crate::names::conventions;
use crate::program::{Program, offered};
use crate::symbols::itanium::{MangledName, NameKind, deleting_destructor_of, is_runtimes_mark, table_type};

/// What the linker and the start-up code define.
const LINKERS_OWN: [&str; 7] =
    ["_init", "_fini", "_start", "_IO_stdin_used", "__dso_handle", "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_"];

pub struct Exports<'a> {
    pub symbols: Vec<(&'a Symbol, RoleSigns)>,
    pub standard_library: StandardLibrary,
}

pub fn read(program: &Program) -> Exports<'_> {
    let is_entity = |symbol: &&Symbol| symbol.kind != SymbolKind::Other || symbol.size > 0;
    let entities = offered(&program.own().image).filter(is_entity);
    let mut symbols: Vec<_> = entities.filter(|symbol| !LINKERS_OWN.contains(&&*symbol.name)).collect();
    if let Some(listed) = kernel_exports(&program.own().image) {
        symbols.retain(|symbol| listed.contains(&*symbol.name));
    }
    let table = ExportTable::new(program, &symbols);
    let symbols = symbols.into_iter().map(|symbol| (symbol, table.signs_of(symbol))).collect();
    Exports { symbols, standard_library: table.standard_library }
}

/// What a kernel module's `__ksymtab` lists, by the local symbol of each entry. `None` for any other file, and for a
/// module that shows no entry, of which every global one must count.
fn kernel_exports(image: &Image) -> Option<FxHashSet<&str>> {
    let defined = || image.symbols().map(|(_, symbol)| symbol).filter(|symbol| symbol.defined);
    let is_module = image.kind == ImageKind::Object && defined().any(|symbol| &*symbol.name == "__this_module");
    let listed = is_module.then(|| defined().filter_map(|symbol| symbol.name.strip_prefix("__ksymtab_")).collect());
    listed.filter(|listed: &FxHashSet<_>| !listed.is_empty())
}

/// By its name or its versions. How much of a binary is the runtime's tells nothing, since it may be linked in.
fn is_cxx_runtime(program: &Program) -> bool {
    let image = &program.own().image;
    let file_name = program.path().file_name().unwrap_or_default().to_string_lossy();
    conventions::is_cxx_runtime(image.soname().unwrap_or(&file_name))
        || image.versions.iter().any(|version| conventions::is_cxx_runtimes_version(version))
}

/// What the exports tell of each other.
struct ExportTable<'a> {
    program: &'a Program,
    strong: FxHashSet<&'a str>,
    standard_library: StandardLibrary,
    /// Whether a C++ runtime is linked into it, as by `-static-libstdc++`.
    carries_runtime: bool,
    deliberate: Deliberate<'a>,
    /// The addresses that some table or cell holds.
    held: FxHashSet<u64>,
}

impl<'a> ExportTable<'a> {
    fn new(program: &'a Program, symbols: &[&'a Symbol]) -> Self {
        let strong: FxHashSet<_> = symbols.iter().filter(|symbol| !symbol.weak).map(|symbol| &*symbol.name).collect();
        let standard_library = if is_cxx_runtime(program) { StandardLibrary::Own } else { StandardLibrary::Foreign };
        let carries_runtime = symbols.iter().any(|symbol| is_runtimes_mark(&symbol.name));
        let held = program.own().image.relocation_targets().filter_map(|target| Some(target.address?.0)).collect();
        let mut table =
            Self { program, strong, standard_library, carries_runtime, deliberate: Deliberate::default(), held };
        // A runtime that is linked in brings many unused instances, which tell nothing of the library's own.
        let is_runtimes = |name: MangledName| name.is_in_standard_namespace() && !name.names_users_type;
        let is_own = |symbol: &Symbol| {
            !(table.is_listed(symbol) || carries_runtime && is_runtimes(MangledName::parse(&symbol.name)))
        };
        let weak: Vec<_> = symbols.iter().copied().filter(|symbol| symbol.weak && is_own(symbol)).collect();
        table.deliberate = Deliberate::among(program, &weak);
        table
    }

    fn signs_of(&self, symbol: &Symbol) -> RoleSigns {
        let name = MangledName::parse(&symbol.name);
        let mut signs = RoleSigns {
            provider: self.provider(symbol, &name),
            strength: self.strength(symbol),
            is_function: matches!(symbol.kind, SymbolKind::Function | SymbolKind::Other),
            is_mangled: name.kind.is_mangled(),
            is_template: name.is_template(),
            ..RoleSigns::default()
        };
        // These take work to find, and tell nothing of other symbols.
        if symbol.weak && matches!(signs.provider, SymbolProvider::Library | SymbolProvider::Specialisation) {
            signs.has_key_function = table_type(&symbol.name).is_some_and(|class| self.has_key_function(class));
            signs.instantiation = self.deliberate.instantiation(&name);
        }
        signs
    }

    fn strength(&self, symbol: &Symbol) -> Strength {
        match self.program.own().image.machine.platform {
            _ if symbol.weak => Strength::Weak,
            Platform::MinGw => Strength::Unmarked,
            _ => Strength::Strong,
        }
    }

    fn provider(&self, symbol: &Symbol, name: &MangledName) -> SymbolProvider {
        match () {
            () if self.is_listed(symbol) => SymbolProvider::RuntimesScript,
            () if self.is_by_product(symbol, name) => SymbolProvider::ByProduct,
            () if self.standard_library == StandardLibrary::Foreign && name.is_in_standard_namespace() => {
                SymbolProvider::Specialisation
            }
            () => SymbolProvider::Library,
        }
    }

    /// The C++ library lists each of its exports in a version script.
    fn is_listed(&self, symbol: &Symbol) -> bool {
        self.standard_library == StandardLibrary::Own && symbol.version.is_some()
    }

    /// Whether no client refers to it, however it is bound.
    fn is_by_product(&self, symbol: &Symbol, name: &MangledName) -> bool {
        let is_standard = name.is_in_standard_namespace() && !name.names_users_type;
        let is_runtimes = is_standard || self.carries_runtime && name.may_support_runtime();
        let is_foreign = self.standard_library == StandardLibrary::Foreign && is_runtimes;
        // g++ emits covariant thunks that no vtable holds.
        let is_stray =
            name.kind == NameKind::CovariantThunk && symbol.address.is_some_and(|at| !self.held.contains(&at.0));
        // Compilers differ in whether they export construction vtables, and clients make their own.
        is_foreign || is_stray || name.kind == NameKind::ConstructionVtable
    }

    /// Whether the binary defines a virtual function of the class out of line. Clients then make no vtable for it.
    fn has_key_function(&self, class: &str) -> bool {
        let is_own = |name: &str| self.strong.contains(name) && MangledName::parse(name).is_member_of(class);
        // g++ leaves the destructor out of an abstract class's table.
        if is_own(&deleting_destructor_of(class)) {
            return true;
        }
        let (image, abi) = (&self.program.own().image, self.program.abi());
        let mut functions = abi.tables_of_type(class).into_iter().flat_map(|table| abi.targets(table));
        functions.any(|address| image.symbols_at(address).any(|symbol| is_own(&symbol.name)))
    }
}
