//! One binary or library, with its debug information.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::microsoft::{MicrosoftCaches, read_pdb};
use super::read_ahead::ReadAhead;
use super::resolver::Caches;
use crate::abi::itanium::scanner::{Scan, TypeSymbols, Typeinfo, TypeinfoRef};
use crate::base::diagnostics::{Diagnostics, lock};
use crate::base::error::Result;
use crate::debug::definitions::DebugInfo;
use crate::debug::dwarf::{Dwarf, Retention};
use crate::loader::{Address, DebugData, Image, Input, NamedFiles, Platform, SearchPaths};
use crate::symbols::itanium as mangling;

type OpenDwarf = Box<dyn FnOnce(&Input) -> Option<Arc<dyn DebugInfo>> + Send>;

pub struct Module {
    pub input: Input,
    pub image: Image,
    pub symbols: TypeSymbols,
    pub caches: Caches,
    pub(super) microsoft: MicrosoftCaches,
    dwarf: OnceLock<Option<Arc<dyn DebugInfo>>>,
    open_dwarf: Mutex<Option<OpenDwarf>>,
    /// `None` for a library, of which only the exported classes matter.
    scan: Option<OnceLock<Scan>>,
    typeinfo_names: OnceLock<FxHashMap<String, Address>>,
}

impl Module {
    /// Opens the binary to inspect. `wanted` names classes, if only those few will be asked for.
    pub fn open(
        input: Input,
        named: &NamedFiles,
        paths: &SearchPaths,
        wanted: Option<&[String]>,
        diagnostics: &Diagnostics,
    ) -> Result<Self> {
        let retention = if wanted.is_some() { Retention::Drop } else { Retention::Keep };
        let (mut dwarf, read) = (None, |data| read_dwarf(data, paths, retention, diagnostics));
        let indexed = |image| (type_symbols(&input, &image), image);
        let (symbols, image) = match wanted {
            None | Some([]) => input.load(named, paths, diagnostics, |data| dwarf = read(data)).map(indexed),
            Some(names) => rayon::in_place_scope(|scope| {
                let image = input.load(named, paths, diagnostics, |data| {
                    scope.spawn(|scope| dwarf = read(data).inspect(|debug| ReadAhead::start(debug, names, scope)));
                });
                image.map(indexed)
            }),
        }?;
        if image.machine.platform == Platform::Msvc {
            let (image, types) = match input.pdb(named, paths, diagnostics) {
                Some(pdb) => read_pdb(pdb, image, diagnostics)?,
                None => (image, None),
            };
            return Ok(Self::new(input, image, symbols, types));
        }
        let module = Self::new(input, image, symbols, dwarf);
        let needs_scan = !module.input.is_object() && module.has_tables() && !module.symbols.are_complete;
        Ok(Self { scan: needs_scan.then(OnceLock::new), ..module })
    }

    /// Opens a library, whose debug information is looked for only if a class needs it.
    pub fn library(path: &Path, paths: &SearchPaths, diagnostics: &Diagnostics) -> Result<Self> {
        let input = Input::open(path, diagnostics)?;
        let image = input.dynamic_image()?;
        let symbols = type_symbols(&input, &image);
        let (paths, diagnostics) = (paths.clone(), diagnostics.clone());
        let open: OpenDwarf = Box::new(move |input| {
            read_dwarf(input.debug_data(&paths, &diagnostics)?, &paths, Retention::Drop, &diagnostics)
        });
        Ok(Self {
            dwarf: OnceLock::new(),
            open_dwarf: Mutex::new(Some(open)),
            ..Self::new(input, image, symbols, None)
        })
    }

    fn new(input: Input, image: Image, symbols: TypeSymbols, dwarf: Option<Arc<dyn DebugInfo>>) -> Self {
        Self {
            symbols,
            input,
            image,
            caches: Caches::default(),
            microsoft: MicrosoftCaches::default(),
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

    pub fn keep_index(&self) {
        self.dwarf.get().into_iter().flatten().for_each(|debug| debug.keep_index());
    }

    /// Whether the bytes of its vtables are there, and we can read its relocations.
    pub fn has_tables(&self) -> bool {
        self.input.has_readable_data()
    }

    /// `None` where symbols name every table.
    pub fn scan(&self) -> Option<&Scan> {
        Some(self.scan.as_ref()?.get_or_init(|| Scan::new(&self.image, self.input.function_ranges())))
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

fn type_symbols(input: &Input, image: &Image) -> TypeSymbols {
    if input.has_readable_data() { TypeSymbols::new(image) } else { TypeSymbols::default() }
}

fn read_dwarf(
    data: DebugData,
    paths: &SearchPaths,
    retention: Retention,
    diagnostics: &Diagnostics,
) -> Option<Arc<dyn DebugInfo>> {
    let dwarf = Dwarf::new(data, paths.index_folder.as_ref(), retention, diagnostics);
    (dwarf.size() > 0).then(|| Arc::new(dwarf) as _)
}
