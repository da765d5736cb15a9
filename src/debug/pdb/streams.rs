//! The streams of a PDB, and the symbols in them.

use bytes::Bytes;
use pdb2::{FallibleIterator, PdbInternalSectionOffset, StreamIndex, SymbolIter};

use super::records::Cursor;
use crate::base::error::{Damage, Parsed};
use crate::loader::{Architecture, Image, PdbFile, Symbol, SymbolKind};
use crate::names::printable;

pub const TYPE_STREAM: StreamIndex = StreamIndex(2);
pub const ID_STREAM: StreamIndex = StreamIndex(4);

pub const S_PUB32: u16 = 0x110e;
const S_COMPILE3: u16 = 0x113c;

/// The flags, the machine and eight numbers of versions come before the compiler's name.
const COMPILER_NAME_OFFSET: usize = 22;

impl From<pdb2::Error> for Damage {
    fn from(error: pdb2::Error) -> Self {
        Self(error.to_string())
    }
}

/// Empty if the file lacks it.
pub fn stream(file: &PdbFile, index: StreamIndex) -> Parsed<Bytes> {
    match file.open()?.raw_stream(index) {
        Err(pdb2::Error::StreamNotFound(_)) => Ok(Bytes::new()),
        stream => Ok(stream?.map(|stream| Bytes::copy_from_slice(&stream)).unwrap_or_default()),
    }
}

/// Takes the kind of a symbol, and its contents.
pub type VisitSymbol<'v> = &'v mut dyn FnMut(u16, Cursor) -> Parsed<()>;

fn visit_all(mut symbols: SymbolIter, visit: VisitSymbol) -> Parsed<()> {
    while let Some(symbol) = symbols.next()? {
        let mut record = Cursor(symbol.raw_bytes());
        visit(record.u16()?, record)?;
    }
    Ok(())
}

pub fn visit_globals(file: &PdbFile, visit: VisitSymbol) -> Parsed<()> {
    match file.open()?.global_symbols() {
        Err(pdb2::Error::GlobalSymbolsNotFound) => Ok(()),
        globals => visit_all(globals?.iter(), visit),
    }
}

/// The objects that went into the binary.
#[derive(Default)]
pub struct PdbModules {
    pub names: Vec<String>,
    pub has_clang: bool,
}

/// Visits the symbols of each.
pub fn visit_modules(file: &PdbFile, visit: VisitSymbol) -> Parsed<PdbModules> {
    let mut pdb = file.open()?;
    let (information, mut found) = (pdb.debug_information()?, PdbModules::default());
    let (mut modules, mut budget) = (information.modules()?, file.bytes.len());
    while let Some(module) = modules.next()? {
        found.names.push(printable(module.module_name().as_bytes()).replace('\\', "/"));
        let Some(contents) = pdb.module_info(&module)? else { continue };
        visit_all(contents.symbols()?, &mut |kind, mut record| {
            budget = budget.checked_sub(4 + record.0.len()).ok_or("its modules share their symbols")?;
            if kind == S_COMPILE3 {
                found.has_clang |= record.skip(COMPILER_NAME_OFFSET)?.name().text().contains("clang");
            }
            visit(kind, record)
        })?;
    }
    Ok(found)
}

/// Reads a place as a section and an offset in it.
pub fn read_place(record: &mut Cursor) -> Parsed<PdbInternalSectionOffset> {
    Ok(PdbInternalSectionOffset { offset: record.u32()?, section: record.u16()? })
}

/// The symbols that the linker saw, which a PE file does not keep.
pub fn public_symbols(file: &PdbFile, image: &Image) -> Parsed<Vec<Symbol>> {
    let (addresses, mut symbols) = (file.open()?.address_map()?, Vec::new());
    visit_globals(file, &mut |kind, mut record| {
        if kind != S_PUB32 {
            return Ok(());
        }
        let (place, name) = (read_place(record.skip(4)?)?, record.name().text());
        let address = place.to_rva(&addresses).map(|distance| image.base().plus(distance.0.into()));
        if let Some(address) = address.filter(|_| !name.starts_with("__imp_")) {
            let kind = if image.is_only_code(address) { SymbolKind::Function } else { SymbolKind::Data };
            // On x86 each name but those of C++ has one more.
            let plain = name.strip_prefix('_').filter(|_| image.machine.architecture == Architecture::I386);
            symbols.push(Symbol::definition(plain.unwrap_or(&name).into(), kind, Some(address)));
        }
        Ok(())
    })?;
    Ok(symbols)
}
