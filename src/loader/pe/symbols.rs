//! Reads the COFF symbol table, which objects have, and files that MinGW linked.

use std::sync::Arc;

use object::pe;
use object::read::coff::{CoffHeader, Symbol as RawSymbol, SymbolTable};

use super::file::CoffSection;
use crate::base::error::Parsed;
use crate::loader::machine::{Architecture, Machine};
use crate::loader::symbols::NameBudget;
use crate::loader::{Symbol, SymbolKind};

/// What linkers call their own cells and labels, which can lie inside an object.
const LINKER_PREFIXES: [&str; 5] = [".", "__imp_", "_imp_", "__nm_", "_nm_"];

pub fn symbol_table<'a, H: CoffHeader>(
    machine: Machine,
    table: &SymbolTable<'a, &'a [u8], H>,
    sections: &[CoffSection],
    file_bytes: usize,
) -> Parsed<Vec<Symbol>> {
    let mut budget = NameBudget::new(file_bytes);
    let (mut entries, mut file) = (Vec::new(), None);
    for (index, raw) in table.iter() {
        if raw.has_aux_file_name() {
            file = Some(Arc::<str>::from(budget.take(table.aux_file_name(index, raw.number_of_aux_symbols())?)?));
            continue;
        }
        let name = budget.take(without_underscore(machine, raw.name(table.strings())?))?;
        let section = raw.section().and_then(|number| sections.get(number.0.checked_sub(1)?));
        let mut symbol = read(name, raw, section);
        symbol.file = file.clone().filter(|_| symbol.local);
        entries.push(symbol);
    }
    Ok(entries)
}

/// On x86 each name but Microsoft's C++ names has one more.
fn without_underscore(machine: Machine, name: &[u8]) -> &[u8] {
    name.strip_prefix(b"_").filter(|_| machine.architecture == Architecture::I386).unwrap_or(name)
}

fn read(name: Box<str>, raw: &impl RawSymbol, section: Option<&CoffSection>) -> Symbol {
    let local = ![pe::IMAGE_SYM_CLASS_EXTERNAL, pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL].contains(&raw.storage_class());
    let Some(section) = section else {
        // One without a section but with a value is common or absolute.
        return Symbol { defined: raw.value() != 0, local, dynamic: false, ..Symbol::import(name) };
    };
    let kind = match () {
        () if !raw.is_definition() || !section.is_loaded() || is_linkers(&name) => SymbolKind::Other,
        () if section.is_code() => SymbolKind::Function,
        () => SymbolKind::Data,
    };
    Symbol { local, ..Symbol::definition(name, kind, Some(section.address.plus(raw.value().into()))) }
}

fn is_linkers(name: &str) -> bool {
    // GNU ld calls each place that a pseudo-relocation patches `__fu3__ZTV1A`.
    let after_fixup = name.trim_start_matches('_').strip_prefix("fu").filter(|_| name.starts_with('_'));
    LINKER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || after_fixup.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
