//! The symbols of thread-local variables. On AArch64 the debug information does not say where those lie.

use std::path::Path;

use object::read::elf::{FileHeader, Sym};
use object::{Endianness, elf};

use crate::base::error::Parsed;
use crate::loader::elf::file::{Elf, Header64};
use crate::loader::symbols::NameBudget;

pub struct ThreadLocalSymbol {
    pub name: Box<str>,
    /// In each thread's block for the binary.
    pub offset: u64,
    pub size: u64,
}

/// Those in the full symbol table of a binary or of its debug file.
pub fn thread_local_symbols(path: &Path) -> Vec<ThreadLocalSymbol> {
    Elf::open(path).ok().and_then(|file| read(&file.bytes).ok()).unwrap_or_default()
}

fn read(bytes: &[u8]) -> Parsed<Vec<ThreadLocalSymbol>> {
    let (endian, mut budget) = (Endianness::Little, NameBudget::new(bytes.len()));
    let table = Header64::parse(bytes)?.sections(endian, bytes)?.symbols(endian, bytes, elf::SHT_SYMTAB)?;
    let mut symbols = Vec::new();
    for raw in table.symbols().iter().filter(|raw| raw.st_type() == elf::STT_TLS && !raw.is_undefined(endian)) {
        let name = budget.take(table.symbol_name(endian, raw)?)?;
        symbols.push(ThreadLocalSymbol { name, offset: raw.st_value(endian), size: raw.st_size(endian) });
    }
    Ok(symbols)
}
