//! One binary or library, with its debug information.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use super::pdb::read_pdb;
use super::read_ahead::ReadAhead;
use super::resolver::Caches;
use crate::abi::choice::AbiState;
use crate::base::diagnostics::{Diagnostics, lock};
use crate::base::error::Result;
use crate::code::{Code, CodeCaches};
use crate::debug::definitions::DebugInfo;
use crate::debug::dwarf::{Dwarf, Retention};
use crate::loader::{DebugData, Image, Input, NamedFiles, Platform, SearchPaths};

type OpenDwarf = Box<dyn FnOnce(&Input) -> Option<Arc<dyn DebugInfo>> + Send>;

pub struct Module {
    pub input: Input,
    pub image: Image,
    pub(super) abi: AbiState,
    pub caches: Caches,
    code: OnceLock<CodeCaches>,
    dwarf: OnceLock<Option<Arc<dyn DebugInfo>>>,
    open_dwarf: Mutex<Option<OpenDwarf>>,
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
        let indexed = |image| (AbiState::new(&input, &image), image);
        let (abi, image) = match wanted {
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
            return Ok(Self::new(input, image, abi, types));
        }
        Ok(Self::new(input, image, abi, dwarf))
    }

    /// Opens a library, whose debug information is looked for only if a class needs it.
    pub fn library(path: &Path, paths: &SearchPaths, diagnostics: &Diagnostics) -> Result<Self> {
        let input = Input::open(path, diagnostics)?;
        let image = input.dynamic_image()?;
        let abi = AbiState::of_exports(&input, &image);
        let (paths, diagnostics) = (paths.clone(), diagnostics.clone());
        let open: OpenDwarf = Box::new(move |input| {
            read_dwarf(input.debug_data(&paths, &diagnostics)?, &paths, Retention::Drop, &diagnostics)
        });
        Ok(Self { dwarf: OnceLock::new(), open_dwarf: Mutex::new(Some(open)), ..Self::new(input, image, abi, None) })
    }

    fn new(input: Input, image: Image, abi: AbiState, dwarf: Option<Arc<dyn DebugInfo>>) -> Self {
        Self {
            abi,
            input,
            image,
            caches: Caches::default(),
            code: OnceLock::new(),
            dwarf: dwarf.into(),
            open_dwarf: Mutex::new(None),
        }
    }

    pub fn path(&self) -> &Path {
        &self.input.path
    }

    pub fn debug_info(&self) -> Option<&Arc<dyn DebugInfo>> {
        self.dwarf.get_or_init(|| lock(&self.open_dwarf).take()?(&self.input)).as_ref()
    }

    /// `None` where its machine code cannot be read.
    pub fn code(&self) -> Option<Code<'_>> {
        Code::new(&self.image, || self.code.get_or_init(|| CodeCaches::new(&self.image, self.input.function_ranges())))
    }

    /// Forgets all that was built from the former types.
    pub(super) fn replace_types(&mut self, debug: Option<Arc<dyn DebugInfo>>) {
        (self.abi, self.caches) = (AbiState::new(&self.input, &self.image), Caches::default());
        self.dwarf = debug.into();
    }

    pub fn keep_index(&self) {
        self.dwarf.get().into_iter().flatten().for_each(|debug| debug.keep_index());
    }

    /// Whether the bytes of its vtables are there, and we can read its relocations.
    pub fn has_tables(&self) -> bool {
        self.input.has_readable_data()
    }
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
