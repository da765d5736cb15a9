//! The classes of each binary in a process, from the very files that it had loaded.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::classes::Catalog;
use crate::debug::definitions::DebugInfo;
use crate::loader::{Address, LoadedBinary, ProcessImage, map_file};
use crate::program::Options;

/// A position in [`ProcessImage::binaries`].
pub type BinaryIndex = usize;

pub struct OpenBinaries<'p> {
    pub process: &'p ProcessImage,
    /// `None` for the C runtime, and where no file of the same build was found.
    catalogs: Vec<Option<Catalog>>,
}

impl<'p> OpenBinaries<'p> {
    /// A binary without a usable file costs a warning.
    pub fn open(process: &'p ProcessImage, options: &Options, diagnostics: &Diagnostics) -> Result<Self> {
        options.debug_files.iter().try_for_each(|named| map_file(named).map(drop))?;
        let open = |binary: &LoadedBinary| -> Result<_> {
            let path = process.file_of(binary, &options.debug_files, &options.search_paths(), diagnostics)?;
            // A library that a search would find need not be the one that was loaded.
            let mut options = Options { ignore_libraries: true, ..options.only_for(&path) };
            options.debug_files.retain(|named: &PathBuf| *named != path);
            Catalog::load(&path, &options, diagnostics)
        };
        let catalog = |binary: &LoadedBinary| {
            let opened = (!binary.is_c_runtime()).then(|| open(binary))?;
            opened.map_err(|refusal| diagnostics.warn_of(&refusal)).ok()
        };
        Ok(Self { process, catalogs: process.binaries.par_iter().map(catalog).collect() })
    }

    pub fn catalog(&self, binary: BinaryIndex) -> Option<&Catalog> {
        self.catalogs[binary].as_ref()
    }

    pub fn debug_info(&self, binary: BinaryIndex) -> Option<&dyn DebugInfo> {
        self.catalog(binary)?.program.debug_info()
    }

    pub fn all(&self) -> impl Iterator<Item = (BinaryIndex, &Catalog)> {
        self.catalogs.iter().enumerate().filter_map(|(index, catalog)| Some((index, catalog.as_ref()?)))
    }

    /// The binary that a run-time address lies in, and the link-time address.
    pub fn link_time(&self, address: u64) -> Option<(BinaryIndex, &Catalog, Address)> {
        let binary = self.process.binary_at(address)?;
        Some((binary, self.catalog(binary)?, Address(address.wrapping_sub(self.process.binaries[binary].bias))))
    }

    pub fn run_time(&self, binary: BinaryIndex, address: Address) -> u64 {
        address.0.wrapping_add(self.process.binaries[binary].bias)
    }

    /// The objects of libraries that the dynamic linker has copied into the program: where each was, and where it is.
    pub fn copied_objects(&self) -> FxHashMap<u64, u64> {
        let mut copies = FxHashMap::default();
        for (binary, catalog) in self.all() {
            let image = &catalog.program.own().image;
            let copied = image.symbols().filter_map(|(_, symbol)| Some((&*symbol.name, symbol.address?)));
            copies.extend(
                copied.filter(|(_, at)| image.is_copied_in(*at)).map(|(name, at)| (name, self.run_time(binary, at))),
            );
        }
        let originals = self.all().filter(|_| !copies.is_empty()).flat_map(|(binary, catalog)| {
            let exported = catalog.program.own().image.symbols().filter(|(_, symbol)| symbol.defined && symbol.dynamic);
            exported.filter_map(move |(_, symbol)| Some((&*symbol.name, self.run_time(binary, symbol.address?))))
        });
        let moved = originals.filter_map(|(name, original)| Some((original, *copies.get(name)?)));
        moved.filter(|(original, copy)| original != copy).collect()
    }
}
