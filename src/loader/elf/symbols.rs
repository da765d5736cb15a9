//! Reads ELF's symbol tables.

use std::sync::Arc;

use object::read::elf::{FileHeader, Sym};
use object::{Endianness, SymbolIndex, elf};

use super::file::{Elf, by_class};
use crate::base::error::Parsed;
use crate::loader::symbols::NameBudget;
use crate::loader::{Address, Machine, Symbol, SymbolKind};

/// Reads symbols one by one, within a budget: names can overlap in their string table.
pub struct SymbolReader<'a> {
    machine: Machine,
    strings: &'a [u8],
    budget: NameBudget,
    file: Option<Arc<str>>,
}

impl<'a> SymbolReader<'a> {
    pub fn new(machine: Machine, strings: &'a [u8]) -> Self {
        Self { machine, strings, budget: NameBudget::new(strings.len()), file: None }
    }

    pub fn string(&mut self, offset: u64) -> Parsed<Box<str>> {
        let rest = self.strings.get(offset as usize..).ok_or("a symbol's name is outside its table")?;
        let name = &rest[..memchr::memchr(0, rest).ok_or("a symbol's name has no end")?];
        self.budget.take(name)
    }

    pub fn read<S: Sym<Endian = Endianness>>(&mut self, raw: &S) -> Parsed<Symbol> {
        let endian = self.machine.endian();
        let mut name = self.string(raw.st_name(endian).into())?;
        if let Some(version) = memchr::memchr(b'@', name.as_bytes()) {
            name = name[..version].into();
        }
        let kind = match raw.st_type() {
            elf::STT_FUNC | elf::STT_GNU_IFUNC => SymbolKind::Function,
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Data,
            elf::STT_TLS => SymbolKind::ThreadLocal,
            _ => SymbolKind::Other,
        };
        if raw.st_type() == elf::STT_FILE {
            self.file = Some(Arc::from(&*name)).filter(|file: &Arc<str>| !file.is_empty());
        }
        let (value, defined) = (raw.st_value(endian).into(), !raw.is_undefined(endian));
        let has_address = (defined || value != 0) && !raw.is_absolute(endian) && kind != SymbolKind::ThreadLocal;
        let value = if kind == SymbolKind::Function { self.machine.code_address(value) } else { value };
        let visible = matches!(raw.st_visibility(), elf::STV_DEFAULT | elf::STV_PROTECTED);
        Ok(Symbol {
            name,
            address: has_address.then_some(Address(value)),
            size: raw.st_size(endian).into(),
            kind,
            defined,
            weak: raw.is_weak() || raw.st_bind() == elf::STB_GNU_UNIQUE,
            local: raw.is_local(),
            dynamic: visible && !raw.is_local(),
            protected: raw.st_visibility() == elf::STV_PROTECTED,
            indirect: raw.st_type() == elf::STT_GNU_IFUNC,
            version: None,
            file: self.file.clone().filter(|_| raw.is_local()),
        })
    }
}

pub struct SymtabEntry {
    pub symbol: Symbol,
    /// The index of the section that it is in.
    pub section: Option<usize>,
}

type SymtabEntries<'a> = Box<dyn ExactSizeIterator<Item = Parsed<SymtabEntry>> + 'a>;

pub fn symtab(elf: &Elf) -> Parsed<SymtabEntries<'_>> {
    by_class!(elf.machine, read_symtab(elf))
}

fn read_symtab<H: FileHeader<Endian = Endianness>>(elf: &Elf) -> Parsed<SymtabEntries<'_>> {
    let (data, endian) = (&elf.bytes[..], elf.machine.endian());
    let table = H::parse(data)?.sections(endian, data)?.symbols(endian, data, elf::SHT_SYMTAB)?;
    let strings = elf.sections.get(table.string_section().0).map_or(&[][..], |section| &section.stored);
    let mut reader = SymbolReader::new(elf.machine, strings);
    Ok(Box::new(table.symbols().iter().enumerate().map(move |(index, raw)| {
        let section = table.symbol_section(endian, raw, SymbolIndex(index))?;
        Ok(SymtabEntry { symbol: reader.read(raw)?, section: section.map(|section| section.0) })
    })))
}
