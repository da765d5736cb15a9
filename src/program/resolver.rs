//! Builds the graph of class definitions, from the best evidence that any file has for each class.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::module::Module;
use crate::abi::choice::{ChosenAbi, lay_out};
use crate::abi::graph::{BaseDef, ClassDef, ClassParts};
use crate::abi::seam::{AbiContext, BasesFrom, ClassSource, DefinitionKey, RttiClass, RttiRef};
use crate::base::diagnostics::{Diagnostics, lock};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{ClassId, DebugInfo, TypeId};
use crate::loader::{LibrarySearch, SearchPaths};
use crate::model::FactSources;
use crate::names;
use crate::symbols::itanium::{self, NameKind, NameList};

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
    described: Mutex<FxHashMap<(RttiRef, BasesFrom), Built>>,
}

struct Library {
    path: PathBuf,
    /// With the names of its C++ symbols as one text.
    opened: OnceLock<Option<(Module, NameList)>>,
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

    pub(super) fn replace_types(&mut self, debug: Option<Arc<dyn DebugInfo>>) {
        self.own.replace_types(debug);
        (self.declared, self.used) = (Mutex::default(), Mutex::default());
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

    /// Frees the binary's classes that nothing else holds. They are read again if they are asked for.
    pub fn forget_unused(&self) {
        self.abi(&self.own).forget_classes();
        let is_unused = |built: &Built| built.as_ref().is_ok_and(|class| Arc::strong_count(class) == 1);
        let unused: Vec<_> = lock(&self.own.caches.defined).extract_if(|_, built| is_unused(built)).collect();
        // Freeing a class takes half as long as reading it.
        unused.into_par_iter().for_each(drop);
    }

    /// The class that a type of the binary's debug information defines or declares.
    pub fn of_type(&self, ty: TypeId) -> Parsed<Arc<ClassDef>> {
        Ok(self.mentioned(&self.own, ty, 0)?)
    }

    pub(super) fn abi<'a>(&'a self, module: &'a Module) -> ChosenAbi<'a> {
        let Module { input, image, .. } = module;
        module.abi.with(AbiContext { input, image, classes: self, diagnostics: &self.diagnostics })
    }

    fn definition(&self, module: &Module, class: ClassId, depth: usize) -> Built {
        cached(&module.caches.defined, class, depth, || {
            let stated = debug_info(module)?.clone().read_class(class)?;
            let with_size = |class: Arc<ClassDef>| (class.clone(), class.size);
            let parts = stated.resolve(|ty| self.mentioned(module, ty, depth + 1).map(with_size))?;
            Ok(lay_out(parts)?)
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
            let mut modules = std::iter::once(&self.own).chain(self.libraries_naming(&name));
            match modules.find_map(|module| Some((module, self.abi(module).rtti_named(&name)?))) {
                Some((module, rtti)) => self.by_rtti(self.using(module), &rtti, BasesFrom::Any, depth),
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

    fn by_rtti(&self, module: &Module, rtti: &RttiRef, from: BasesFrom, depth: usize) -> Built {
        if let RttiRef::Imported(mangled) = rtti {
            return self.imported(mangled, from, depth);
        }
        cached(&module.caches.described, (rtti.clone(), from), depth, || {
            let RttiClass { mut parts, bases } = self.abi(module).read_rtti(rtti)?;
            for (base, placement) in bases {
                parts.bases.push(BaseDef { class: self.base(module, &base, from, depth + 1)?, placement });
            }
            Ok(lay_out(parts)?)
        })
    }

    fn imported(&self, mangled: &str, from: BasesFrom, depth: usize) -> Built {
        match self.libraries().find_map(|(library, _)| Some((library, self.abi(library).exported_rtti(mangled)?))) {
            Some((library, address)) => self.by_rtti(self.using(library), &RttiRef::At(address), from, depth),
            None => Ok(self.opaque(&itanium::type_name(mangled), FactSources::ONLY_NAME)?),
        }
    }

    fn base(&self, module: &Module, rtti: &RttiRef, from: BasesFrom, depth: usize) -> Built {
        let may_be_defined =
            from == BasesFrom::Any && (module.debug_info().is_some() || matches!(rtti, RttiRef::Imported(_)));
        let key = may_be_defined.then(|| self.abi(module).definition_key(rtti)).transpose()?;
        let defined = key.and_then(|key| match key {
            DefinitionKey::Name(name) => self.defined_anywhere(&name, depth),
            DefinitionKey::MangledType(mangled) => {
                Some(self.definition(module, module.debug_info()?.with_mangled_type(&mangled)?, depth))
            }
        });
        defined.unwrap_or_else(|| self.by_rtti(module, rtti, from, depth))
    }

    fn using<'a>(&self, module: &'a Module) -> &'a Module {
        if !std::ptr::eq(module, &self.own) {
            lock(&self.used).insert(module.path().to_owned());
        }
        module
    }

    /// The needed libraries in the order of symbol lookup, each opened when it is reached.
    fn libraries(&self) -> impl Iterator<Item = &(Module, NameList)> {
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
                let exported = module
                    .image
                    .symbols()
                    .filter(|(_, symbol)| symbol.defined && NameKind::of(&symbol.name).is_mangled());
                let names = exported.map(|(_, symbol)| &*symbol.name).collect();
                Some((module, names))
            };
            library.opened.get_or_init(open).as_ref()
        })
    }

    /// The libraries with a symbol that mentions a class, and so may define it.
    fn libraries_naming<'a>(&'a self, class: &str) -> impl Iterator<Item = &'a Module> + use<'a> {
        let stem = names::stem(class).to_owned();
        let is_shared = !names::is_internal(class);
        let mentions = move |(_, names): &&(Module, NameList)| names.may_spell(&stem);
        is_shared.then(|| self.libraries()).into_iter().flatten().filter(mentions).map(|(module, _)| module)
    }
}

impl ClassSource for Resolver {
    fn described(&self, rtti: &RttiRef, from: BasesFrom) -> Parsed<Arc<ClassDef>> {
        Ok(self.by_rtti(&self.own, rtti, from, 0)?)
    }

    fn named(&self, name: &str) -> Parsed<Arc<ClassDef>> {
        Ok(self.declared(name.into(), 0)?)
    }

    fn opaque(&self, name: &str, known: FactSources) -> Parsed<Arc<ClassDef>> {
        let mut parts = ClassParts::named(name.into(), known, self.own.image.machine.word);
        parts.has_own_vptr = known.vptr.is_some();
        lay_out(parts)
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
