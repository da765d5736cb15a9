//! What a PE file exports and imports.

use object::read::pe::{ExportTarget, ImageNtHeaders, Import, ImportTable};
use object::{LittleEndian as LE, pe};

use super::file::{Pe, PeTables};
use crate::base::error::Parsed;
use crate::loader::symbols::NameBudget;
use crate::loader::{Address, Symbol, SymbolKind};
use crate::model::surface::Ordinal;

#[derive(Default)]
pub struct PeExports {
    /// The name by which programs ask for the DLL.
    pub library: Option<String>,
    /// One that has only an ordinal is called `#7`. One that is forwarded to another DLL has no address.
    /// All are taken for functions: only the section at an address tells data.
    pub symbols: Vec<Symbol>,
    /// Empty if the linker numbered them, since clients then import by name.
    pub ordinals: Vec<Ordinal>,
}

pub struct PeImport {
    pub symbol: Symbol,
    /// Where Windows writes its address.
    pub cell: Address,
}

pub fn exports(file: &Pe, tables: &PeTables) -> Parsed<PeExports> {
    let Some(table) = tables.directories.export_table(&file.bytes[..], &tables.sections)? else {
        return Ok(PeExports::default());
    };
    let mut budget = NameBudget::new(file.bytes.len());
    let symbol = |name: Box<str>, target: u32| -> Parsed<_> {
        let address = match table.target_from_address(target)? {
            ExportTarget::Address(distance) => Some(file.at(distance)),
            ExportTarget::ForwardByName(..) | ExportTarget::ForwardByOrdinal(..) => None,
        };
        Ok(Symbol { dynamic: true, ..Symbol::definition(name, SymbolKind::Function, address) })
    };

    let (mut symbols, mut is_named) = (Vec::new(), vec![false; table.addresses().len()]);
    let (mut ordinals, number) = (Vec::new(), |index: usize| (usize::from(table.ordinal_base()) + index) as u32);
    for (name, index) in table.name_iter() {
        let name = budget.take(table.name_from_pointer(name)?)?;
        ordinals.push(Ordinal { number: number(index.0.into()), names: [name.to_string()].into(), is_named: true });
        symbols.push(symbol(name, table.address_by_index(index)?)?);
        is_named[usize::from(index.0)] = true;
    }
    for (index, target) in table.addresses().iter().map(|target| target.get(LE)).enumerate() {
        // Zero fills a gap among the ordinals.
        if !is_named[index] && target != 0 {
            symbols.push(symbol(Ordinal::symbol(number(index)).into(), target)?);
            ordinals.push(Ordinal { number: number(index), names: [].into(), is_named: false });
        }
    }
    // A linker counts from 1 in the order of the names, in which the table lists them.
    if ordinals.iter().zip(1..).all(|(ordinal, number)| ordinal.is_named && ordinal.number == number) {
        ordinals.clear();
    }

    let library = table.name_from_pointer(table.directory().name.get(LE)).ok().filter(|_| file.is_dll);
    Ok(PeExports { library: library.map(|name| budget.take(name)).transpose()?.map(String::from), symbols, ordinals })
}

/// One that is imported by its ordinal is called `geo.dll#7`.
pub fn imports(file: &Pe, tables: &PeTables) -> Parsed<Vec<PeImport>> {
    match tables.directories.import_table(&file.bytes[..], &tables.sections)? {
        Some(table) if file.machine.word == 8 => read_imports::<pe::ImageNtHeaders64>(file, &table),
        Some(table) => read_imports::<pe::ImageNtHeaders32>(file, &table),
        None => Ok(Vec::new()),
    }
}

fn read_imports<H: ImageNtHeaders>(file: &Pe, table: &ImportTable) -> Parsed<Vec<PeImport>> {
    let (mut imports, mut budget) = (Vec::new(), NameBudget::new(file.bytes.len()));
    for descriptor in table.descriptors()? {
        let descriptor = descriptor?;
        let library = budget.take(table.name(descriptor.name.get(LE))?)?;
        let cells = descriptor.first_thunk.get(LE);
        // Some linkers write no list beside the cells, which name their imports until the file is loaded.
        let list = Some(descriptor.original_first_thunk.get(LE)).filter(|list| *list != 0).unwrap_or(cells);

        let (mut thunks, mut cell) = (table.thunks(list)?, file.at(cells));
        while let Some(thunk) = thunks.next::<H>()? {
            // Descriptors can share one list, but a file has no more cells than words.
            if imports.len() as u64 > file.bytes.len() as u64 / file.machine.word {
                return Err("it claims more imports than it has words".into());
            }
            let name = match table.import::<H>(thunk)? {
                Import::Name(_, name) => budget.take(name)?,
                Import::Ordinal(ordinal) => budget.take(format!("{library}#{ordinal}").as_bytes())?,
            };
            imports.push(PeImport { symbol: Symbol::import(name), cell });
            cell = cell.plus(file.machine.word as i64);
        }
    }
    Ok(imports)
}
