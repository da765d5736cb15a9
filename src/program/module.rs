//! One binary or library, with its debug information.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::resolver::Caches;
use crate::definitions::DebugInfo;
use crate::diagnostics::{Diagnostics, lock};
use crate::dwarf::{Dwarf, SplitFinder};
use crate::error::Result;
use crate::itanium::mangling;
use crate::itanium::scanner::{Scan, TypeSymbols, Typeinfo, TypeinfoRef};
use crate::loader::debug_files::{self, SearchPaths};
use crate::loader::{Address, DebugSections, Elf, FunctionRanges, Image, ImageKind, Input};

type OpenDwarf = Box<dyn FnOnce(&Input) -> Option<Arc<dyn DebugInfo>> + Send>;

pub struct Module {
    pub input: Input,
    pub image: Image,
    pub symbols: TypeSymbols,
    pub caches: Caches,
    dwarf: OnceLock<Option<Arc<dyn DebugInfo>>>,
    open_dwarf: Mutex<Option<OpenDwarf>>,
    /// `None` for a library, of which only the exported classes matter.
    scan: Option<OnceLock<Scan>>,
    typeinfo_names: OnceLock<FxHashMap<String, Address>>,
}

/// The files that the user named for a binary.
#[derive(Default)]
pub struct Given {
    pub debug_file: Option<Elf>,
    /// dwz files, `.dwo` files and packages of them.
    pub companions: Vec<PathBuf>,
}

impl Module {
    /// Opens the binary to inspect.
    pub fn open(input: Input, given: Given, paths: &SearchPaths, diagnostics: &Diagnostics) -> Result<Self> {
        let elf = input.elf();
        if elf.kind == ImageKind::Object {
            let (image, debug) = input.link(diagnostics)?;
            let dwarf = open_dwarf(&input.path, debug, None, &given.companions, paths, diagnostics);
            return Ok(Self::new(input, image, dwarf));
        }
        let separate = given.debug_file.or_else(|| separate_debug_file(elf, paths, diagnostics));
        let dwarf = linked_dwarf(&input, separate.as_ref(), &given.companions, paths, diagnostics);
        let mini = separate.is_none().then(|| debug_files::mini_debug_info(elf, diagnostics)).flatten();
        let image = input.image(&separate.iter().chain([elf]).chain(&mini).collect::<Vec<_>>())?;
        let module = Self::new(input, image, dwarf);
        let needs_scan = module.has_tables() && !module.symbols.are_complete;
        Ok(Self { scan: needs_scan.then(OnceLock::new), ..module })
    }

    /// Opens a library, whose debug information is looked for only if a class needs it.
    pub fn library(path: &Path, paths: &SearchPaths, diagnostics: &Diagnostics) -> Result<Self> {
        let input = Input::open(path, diagnostics)?;
        let image = input.image(&[])?;
        let (paths, diagnostics) = (paths.clone(), diagnostics.clone());
        let open: OpenDwarf = Box::new(move |input| {
            let separate = separate_debug_file(input.elf(), &paths, &diagnostics);
            linked_dwarf(input, separate.as_ref(), &[], &paths, &diagnostics)
        });
        Ok(Self { dwarf: OnceLock::new(), open_dwarf: Mutex::new(Some(open)), ..Self::new(input, image, None) })
    }

    fn new(input: Input, image: Image, dwarf: Option<Arc<dyn DebugInfo>>) -> Self {
        Self {
            symbols: if has_tables(input.elf()) { TypeSymbols::new(&image) } else { TypeSymbols::default() },
            input,
            image,
            caches: Caches::default(),
            dwarf: dwarf.into(),
            open_dwarf: Mutex::new(None),
            scan: None,
            typeinfo_names: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.input.path
    }

    pub fn debug_info(&self) -> Option<&Arc<dyn DebugInfo>> {
        self.dwarf.get_or_init(|| lock(&self.open_dwarf).take()?(&self.input)).as_ref()
    }

    /// Whether the bytes of its vtables are there, and we can read its relocations.
    pub fn has_tables(&self) -> bool {
        has_tables(self.input.elf())
    }

    /// `None` where symbols name every table.
    pub fn scan(&self) -> Option<&Scan> {
        Some(self.scan.as_ref()?.get_or_init(|| Scan::new(&self.image, FunctionRanges::read(self.input.elf()))))
    }

    pub fn typeinfo_of(&self, mangled: &str) -> Option<Address> {
        self.image.symbol(self.symbols.typeinfo(mangled)?).address.filter(|at| Typeinfo::is_at(&self.image, *at))
    }

    pub fn typeinfo_named(&self, name: &str) -> Option<Address> {
        let names = self.typeinfo_names.get_or_init(|| {
            let by_symbol =
                self.symbols.starting_with(&self.image, "_ZTI").filter_map(|id| self.image.symbol(id).address);
            let scanned = self.scan().into_iter().flat_map(|scan| scan.typeinfos.iter().copied());
            let named = |at| Some((mangling::type_name(&TypeinfoRef::Here(at).mangled(&self.image).ok()?), at));
            by_symbol.chain(scanned).filter(|at| Typeinfo::is_at(&self.image, *at)).filter_map(named).collect()
        });
        names.get(name).copied()
    }
}

fn has_tables(elf: &Elf) -> bool {
    !elf.is_debug_only() && elf.machine.relocations().is_some()
}

fn separate_debug_file(binary: &Elf, paths: &SearchPaths, diagnostics: &Diagnostics) -> Option<Elf> {
    (!binary.has_dwarf()).then(|| paths.debug_file(binary, diagnostics))?
}

fn linked_dwarf(
    input: &Input,
    separate: Option<&Elf>,
    given: &[PathBuf],
    paths: &SearchPaths,
    diagnostics: &Diagnostics,
) -> Option<Arc<dyn DebugInfo>> {
    let debug = separate.into_iter().chain([input.elf()]).find(|file| file.has_dwarf())?;
    let supplement = paths.supplement(debug, given, diagnostics).map(|file| DebugSections::of(&file, diagnostics));
    open_dwarf(&input.path, vec![DebugSections::of(debug, diagnostics)], supplement, given, paths, diagnostics)
}

fn open_dwarf(
    binary: &Path,
    files: Vec<DebugSections>,
    supplement: Option<DebugSections>,
    given: &[PathBuf],
    paths: &SearchPaths,
    diagnostics: &Diagnostics,
) -> Option<Arc<dyn DebugInfo>> {
    let dwarf = Dwarf::new(files, supplement, SplitFinder::new(binary, paths, given), diagnostics);
    (dwarf.size() > 0).then(|| Arc::new(dwarf) as _)
}
