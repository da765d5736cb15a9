//! The symbol table, the trie of exports, and the starts of functions.

use object::read::macho::{ExportData, LoadCommandVariant, Nlist, SymbolTable};
use object::{LittleEndian as LE, macho};

use super::file::{MachHeader64, MachO, MachSection, commands};
use crate::base::error::Parsed;
use crate::loader::symbols::NameBudget;
use crate::loader::{Address, FunctionRanges, Symbol, SymbolKind};

pub fn table(file: &MachO) -> Parsed<SymbolTable<'_, MachHeader64>> {
    for command in commands(&file.bytes)? {
        if let Some(symtab) = command.symtab()? {
            return Ok(symtab.symbols(LE, &file.bytes[..])?);
        }
    }
    Ok(SymbolTable::default())
}

/// Each name has one more underscore than the language gives it.
pub fn source_name(budget: &mut NameBudget, name: &[u8]) -> Parsed<Box<str>> {
    budget.take(name.strip_prefix(b"_").unwrap_or(name))
}

fn kind_in(section: &MachSection) -> SymbolKind {
    match section.flags.typ() {
        _ if section.is_code() => SymbolKind::Function,
        macho::S_THREAD_LOCAL_VARIABLES => SymbolKind::ThreadLocal,
        _ => SymbolKind::Data,
    }
}

/// One for each entry, so that a relocation's index holds. An entry for the debugger names nothing.
pub fn symbols(file: &MachO) -> Parsed<Vec<Symbol>> {
    let (table, mut budget) = (table(file)?, NameBudget::new(file.bytes.len()));
    let read = |entry: &macho::Nlist64<LE>| -> Parsed<Symbol> {
        if entry.is_stab() {
            return Ok(Symbol { local: true, ..Symbol::definition("".into(), SymbolKind::Other, None) });
        }
        let name = source_name(&mut budget, entry.name(LE, table.strings())?)?;
        let section = usize::from(entry.n_sect()).checked_sub(1).and_then(|index| file.sections.get(index));
        let Some(section) = section else { return Ok(Symbol { dynamic: false, ..Symbol::import(name) }) };

        // The assembler labels the start of each section, and the linker its header.
        let is_label = name.starts_with("ltmp") || name.starts_with("_mh_");
        let kind = if is_label { SymbolKind::Other } else { kind_in(section) };
        Ok(Symbol {
            local: !entry.n_type().contains(macho::N_EXT),
            weak: entry.n_desc(LE).contains(macho::N_WEAK_DEF),
            ..Symbol::definition(name, kind, Some(Address(entry.n_value(LE))))
        })
    };
    table.iter().map(read).collect()
}

/// One that is exported anew from another library has no address.
pub fn exports(file: &MachO) -> Parsed<Vec<Symbol>> {
    let (data, mut budget, mut exports) = (&file.bytes[..], NameBudget::new(file.bytes.len()), Vec::new());
    for command in commands(data)? {
        let trie = match command.variant()? {
            LoadCommandVariant::DyldInfo(info) => info.exports_trie(LE, data)?,
            LoadCommandVariant::LinkeditData(trie) if command.cmd() == macho::LC_DYLD_EXPORTS_TRIE => {
                trie.exports_trie(LE, data)?
            }
            _ => continue,
        };
        for export in trie {
            let export = export?;
            let address = match *export.data() {
                ExportData::Regular { address } | ExportData::StubAndResolver { stub_address: address, .. } => {
                    Some(file.base.plus(address as i64))
                }
                ExportData::Reexport { .. } => None,
            };
            let holds =
                |section: &&MachSection| address.is_some_and(|at| (at.since(section.address) as u64) < section.size);
            let kind = file.sections.iter().find(holds).map_or(SymbolKind::Function, kind_in);
            let name = source_name(&mut budget, export.name())?;
            let weak = export.flags().contains(macho::EXPORT_SYMBOL_FLAGS_WEAK_DEFINITION);
            exports.extend((!name.starts_with("_mh_")).then(|| Symbol {
                dynamic: true,
                weak,
                ..Symbol::definition(name, kind, address)
            }));
        }
        break;
    }
    Ok(exports)
}

pub fn function_ranges(file: &MachO) -> Parsed<FunctionRanges> {
    for command in commands(&file.bytes)?.into_iter().filter(|command| command.cmd() == macho::LC_FUNCTION_STARTS) {
        if let LoadCommandVariant::LinkeditData(starts) = command.variant()? {
            let starts: Vec<_> =
                starts.function_starts(LE, &file.bytes[..], file.base.0)?.collect::<object::Result<_>>()?;
            return Ok(FunctionRanges::new(starts.windows(2).map(|pair| pair[0]..pair[1]).collect()));
        }
    }
    Ok(FunctionRanges::default())
}
