//! Builds the graph of class definitions, from the best evidence that any file has for each class.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::module::Module;
use crate::abi::graph::{BaseDef, ClassDef, ClassParts};
use crate::abi::itanium::layout::class as itanium_class;
use crate::abi::itanium::scanner::{Typeinfo, TypeinfoRef};
use crate::abi::itanium::vtable::{BasesFrom, ClassSource};
use crate::abi::msvc::layout::class as microsoft_class;
use crate::abi::msvc::scanner::ClassHierarchy;
use crate::base::diagnostics::{Diagnostics, lock};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{ClassId, DebugInfo, Dialect, TypeId};
use crate::loader::{Address, LibrarySearch, SearchPaths};
use crate::model::FactSources;
use crate::names;
use crate::symbols::itanium as mangling;

type Built = Result<Arc<ClassDef>, Failure>;

#[derive(Clone)]
enum Failure {
    /// The class was reached too deep down, and may be sound when asked for itself.
    TooDeep,
    Damaged(Damage),
}

impl From<Damage> for Failure {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage)
    }
}

impl From<Failure> for Damage {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::TooDeep => ClassDef::too_deep(),
            Failure::Damaged(damage) => damage,
        }
    }
}

#[derive(Default)]
pub struct Caches {
    defined: Mutex<FxHashMap<ClassId, Built>>,
    described: Mutex<FxHashMap<(Address, BasesFrom), Built>>,
    decorated: Mutex<FxHashMap<String, Built>>,
}

struct Library {
    path: PathBuf,
    /// With the names of its C++ symbols as one text.
    opened: OnceLock<Option<(Module, String)>>,
}

pub struct Resolver {
    pub own: Module,
    pub diagnostics: Diagnostics,
    /// Files that the user named for their types alone.
    type_files: Vec<Module>,
    /// `None` where libraries are not to be followed.
    paths: Option<SearchPaths>,
    libraries: OnceLock<Vec<Library>>,
    declared: Mutex<FxHashMap<Arc<str>, Built>>,
    used: Mutex<BTreeSet<PathBuf>>,
}

impl Resolver {
    pub fn new(own: Module, type_files: Vec<Module>, paths: Option<SearchPaths>, diagnostics: Diagnostics) -> Self {
        Self {
            own,
            diagnostics,
            type_files,
            paths,
            libraries: OnceLock::new(),
            declared: Mutex::default(),
            used: Mutex::default(),
        }
    }

    pub fn follows_libraries(&self) -> bool {
        self.paths.is_some()
    }

    /// The modules that have been opened so far.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        let libraries = self.libraries.get().into_iter().flatten().filter_map(|library| library.opened.get()?.as_ref());
        std::iter::once(&self.own).chain(&self.type_files).chain(libraries.map(|(module, _)| module))
    }

    /// The other files that have completed a class so far.
    pub fn files_used(&self) -> Vec<PathBuf> {
        lock(&self.used).iter().cloned().collect()
    }

    /// A class that the binary's DWARF defines.
    pub fn defined(&self, class: ClassId) -> Parsed<Arc<ClassDef>> {
        Ok(self.definition(&self.own, class, 0)?)
    }

    /// The class that a type of the binary's debug information defines or declares.
    pub fn of_type(&self, ty: TypeId) -> Parsed<Arc<ClassDef>> {
        Ok(self.mentioned(&self.own, ty, 0)?)
    }

    /// A class of Microsoft's ABI that the binary's PDB does not define.
    pub fn decorated(&self, decorated: &str) -> Parsed<Arc<ClassDef>> {
        Ok(self.by_microsoft_rtti(decorated, 0)?)
    }

    fn by_microsoft_rtti(&self, decorated: &str, depth: usize) -> Built {
        let own = &self.own;
        cached(&own.caches.decorated, decorated.to_owned(), depth, || {
            let mut parts = own.undefined_class(decorated);
            let hierarchy = own.microsoft().and_then(|tables| tables.directory.of(decorated)?.hierarchy);
            for base in hierarchy
                .map(|at| ClassHierarchy::read(&own.image, at))
                .transpose()?
                .into_iter()
                .flat_map(|read| read.bases)
            {
                let class = match own.debug_info().and_then(|debug| debug.with_mangled_type(&base.decorated)) {
                    Some(defined) => self.definition(own, defined, depth + 1)?,
                    None => self.by_microsoft_rtti(&base.decorated, depth + 1)?,
                };
                parts.bases.push(BaseDef { class, placement: base.placement });
            }
            Ok(microsoft_class(parts)?)
        })
    }

    fn definition(&self, module: &Module, class: ClassId, depth: usize) -> Built {
        cached(&module.caches.defined, class, depth, || {
            let stated = debug_info(module)?.clone().read_class(class)?;
            let with_size = |class: Arc<ClassDef>| (class.clone(), class.size);
            let parts = stated.resolve(|ty| self.mentioned(module, ty, depth + 1).map(with_size))?;
            Ok(if parts.dialect == Dialect::Microsoft { microsoft_class(parts) } else { itanium_class(parts) }?)
        })
    }

    fn mentioned(&self, module: &Module, ty: TypeId, depth: usize) -> Built {
        let debug = debug_info(module)?;
        match debug.definition_of(ty)? {
            Some(class) => self.definition(module, class, depth),
            None => self.declared(debug.type_name(ty)?, depth),
        }
    }

    fn declared(&self, name: Arc<str>, depth: usize) -> Built {
        cached(&self.declared, name.clone(), depth, || {
            if let Some(defined) = self.defined_anywhere(&name, depth) {
                return defined;
            }
            if let Some(decorated) = self.own.decorated_name(&name) {
                return self.by_microsoft_rtti(decorated, depth);
            }
            let mut modules = std::iter::once(&self.own).chain(self.libraries_naming(&name));
            match modules.find_map(|module| Some((module, module.typeinfo_named(&name)?))) {
                Some((module, address)) => {
                    self.typeinfo(self.using(module), &TypeinfoRef::Here(address), BasesFrom::Any, depth)
                }
                None => Ok(self.opaque(&name, FactSources::ONLY_NAME)?),
            }
        })
    }

    fn defined_anywhere(&self, name: &str, depth: usize) -> Option<Built> {
        if names::is_internal(name) {
            return None;
        }
        let mut modules = std::iter::once(&self.own).chain(&self.type_files).chain(self.libraries_naming(name));
        let (module, class) = modules.find_map(|module| Some((module, module.debug_info()?.first_named(name)?)))?;
        Some(self.definition(self.using(module), class, depth))
    }

    fn typeinfo(&self, module: &Module, typeinfo: &TypeinfoRef, sources: BasesFrom, depth: usize) -> Built {
        let address = match typeinfo {
            TypeinfoRef::Here(address) => *address,
            TypeinfoRef::Imported(mangled) => {
                return match self.libraries().find_map(|(library, _)| Some((library, library.typeinfo_of(mangled)?))) {
                    Some((library, address)) => {
                        self.typeinfo(self.using(library), &TypeinfoRef::Here(address), sources, depth)
                    }
                    None => Ok(self.opaque(&mangling::type_name(mangled), FactSources::ONLY_NAME)?),
                };
            }
        };
        cached(&module.caches.described, (address, sources), depth, || {
            let read = Typeinfo::read(&module.image, address)?;
            let mut parts = ClassParts::named(
                mangling::type_name(&read.mangled).into(),
                FactSources::RTTI,
                module.image.machine.word,
            );
            parts.has_own_vptr =
                module.symbols.has_vtable(&read.mangled) || module.scan().is_some_and(|scan| scan.has_table(address));
            for (base, placement) in read.bases {
                parts.bases.push(BaseDef { class: self.base(module, &base, sources, depth + 1)?, placement });
            }
            Ok(itanium_class(parts)?)
        })
    }

    fn base(&self, module: &Module, typeinfo: &TypeinfoRef, sources: BasesFrom, depth: usize) -> Built {
        let may_be_defined = sources == BasesFrom::Any
            && (module.debug_info().is_some() || matches!(typeinfo, TypeinfoRef::Imported(_)));
        let name = may_be_defined.then(|| typeinfo.mangled(&module.image)).transpose()?;
        let defined = name.and_then(|name| self.defined_anywhere(&mangling::type_name(&name), depth));
        defined.unwrap_or_else(|| self.typeinfo(module, typeinfo, sources, depth))
    }

    fn using<'a>(&self, module: &'a Module) -> &'a Module {
        if !std::ptr::eq(module, &self.own) {
            lock(&self.used).insert(module.path().to_owned());
        }
        module
    }

    /// The needed libraries in the order of symbol lookup, each opened when it is reached.
    fn libraries(&self) -> impl Iterator<Item = &(Module, String)> {
        let find = |paths| {
            let needed = self.own.input.needed_libraries(&LibrarySearch::new(paths), &mut |_| None);
            let needed = needed.map_err(|refusal| self.diagnostics.warn_of(&refusal)).unwrap_or_default().into_iter();
            needed
                .filter_map(|needed| Some(Library { path: needed.path()?.to_owned(), opened: OnceLock::new() }))
                .collect()
        };
        let all = self.paths.iter().flat_map(move |paths| {
            self.libraries.get_or_init(|| find(paths)).iter().map(move |library| (library, paths))
        });
        all.filter_map(|(library, paths)| {
            let open = || {
                let opened = Module::library(&library.path, paths, &self.diagnostics);
                let module = opened.map_err(|error| self.diagnostics.hint(format!("ignored {error}"))).ok()?;
                let exported =
                    module.image.symbols().filter(|(_, symbol)| symbol.defined && symbol.name.starts_with("_Z"));
                let names = exported.map(|(_, symbol)| &*symbol.name).collect();
                Some((module, names))
            };
            library.opened.get_or_init(open).as_ref()
        })
    }

    /// The libraries with a symbol that mentions a class, and so may define it.
    fn libraries_naming<'a>(&'a self, class: &str) -> impl Iterator<Item = &'a Module> + use<'a> {
        let stem = names::stem(class);
        let mention = format!("{}{stem}", stem.len());
        let is_shared = !names::is_internal(class);
        let mentions =
            move |(_, names): &&(Module, String)| memchr::memmem::find(names.as_bytes(), mention.as_bytes()).is_some();
        is_shared.then(|| self.libraries()).into_iter().flatten().filter(mentions).map(|(module, _)| module)
    }
}

impl ClassSource for Resolver {
    fn described(&self, typeinfo: &TypeinfoRef, sources: BasesFrom) -> Parsed<Arc<ClassDef>> {
        Ok(self.typeinfo(&self.own, typeinfo, sources, 0)?)
    }

    fn named(&self, name: &str) -> Parsed<Arc<ClassDef>> {
        Ok(self.declared(name.into(), 0)?)
    }

    fn opaque(&self, name: &str, known: FactSources) -> Parsed<Arc<ClassDef>> {
        let mut parts = ClassParts::named(name.into(), known, self.own.image.machine.word);
        parts.has_own_vptr = known.vptr.is_some();
        itanium_class(parts)
    }
}

fn debug_info(module: &Module) -> Parsed<&Arc<dyn DebugInfo>> {
    Ok(module.debug_info().ok_or("there is no debug information")?)
}

/// The lock is not held while a class is built, so two threads may both build it.
fn cached<K: Hash + Eq>(
    cache: &Mutex<FxHashMap<K, Built>>,
    key: K,
    depth: usize,
    build: impl FnOnce() -> Built,
) -> Built {
    if let Some(known) = lock(cache).get(&key) {
        return known.clone();
    }
    if depth > limits::CLASS_DEPTH {
        return Err(Failure::TooDeep);
    }
    match build() {
        Err(Failure::TooDeep) if depth > 0 => Err(Failure::TooDeep),
        built => lock(cache).entry(key).or_insert(built).clone(),
    }
}
