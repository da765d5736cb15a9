//! The dynamic segment. Reading it, and not sections, serves files without section headers too.

use std::collections::BTreeMap;

use object::Endianness;
use object::elf::{self, DynamicTag};
use object::pod::{Pod, from_bytes, slice_from_bytes};
use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable};

use super::file::{Elf, by_class};
use super::symbols::SymbolReader;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::loader::symbols::{Symbol, SymbolVersion};
use crate::model::linkage::NeededVersion;

/// The parts of an entry of `.gnu.version`. Indices 0 and 1 stand for no version.
const VERSION_INDEX: u16 = 0x7fff;
const VERSION_HIDDEN: u16 = 0x8000;

pub fn soname(elf: &Elf) -> Option<String> {
    Dynamic::parse(elf).ok()?.soname
}

/// What a binary tells the dynamic linker.
#[derive(Default)]
pub struct Dynamic {
    tags: Vec<(DynamicTag, u64)>,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// The libraries that `-F` names, whose definitions come before its own.
    pub filtees: Vec<String>,
    /// Those that `-f` names, which it can do without.
    pub auxiliaries: Vec<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
}

impl Dynamic {
    pub fn parse(elf: &Elf) -> Parsed<Self> {
        let Some(segment) = elf.segment(elf::PT_DYNAMIC).filter(|_| !elf.is_debug_only()) else {
            return Ok(Self::default());
        };
        let tags = by_class!(elf.machine, read_tags(&segment.stored, elf.machine.endian()));
        let mut dynamic = Self { tags, ..Self::default() };
        let mut strings = SymbolReader::new(elf.machine, dynamic.strings(elf)?);
        for &(tag, value) in &dynamic.tags {
            match tag {
                elf::DT_NEEDED => dynamic.needed.push(strings.string(value)?.into()),
                elf::DT_FILTER => dynamic.filtees.push(strings.string(value)?.into()),
                elf::DT_AUXILIARY => dynamic.auxiliaries.push(strings.string(value)?.into()),
                elf::DT_SONAME => dynamic.soname = Some(strings.string(value)?.into()),
                elf::DT_RPATH => dynamic.rpath = Some(strings.string(value)?.into()),
                elf::DT_RUNPATH => dynamic.runpath = Some(strings.string(value)?.into()),
                _ => {}
            }
        }
        Ok(dynamic)
    }

    pub fn value(&self, wanted: DynamicTag) -> Option<u64> {
        self.tags.iter().find(|(tag, _)| *tag == wanted).map(|(_, value)| *value)
    }

    fn at<'a>(&self, elf: &'a Elf, tag: DynamicTag) -> Option<&'a [u8]> {
        elf.loaded_at(self.value(tag)?)
    }

    /// The table that one tag locates and another measures; empty if there is none.
    pub fn table<'a>(&self, elf: &'a Elf, start: DynamicTag, size: DynamicTag) -> Parsed<&'a [u8]> {
        match self.value(size) {
            None | Some(0) => Ok(&[]),
            Some(size) => Ok(self
                .at(elf, start)
                .and_then(|bytes| bytes.get(..size as usize))
                .ok_or("a dynamic table is outside the file")?),
        }
    }

    fn strings<'a>(&self, elf: &'a Elf) -> Parsed<&'a [u8]> {
        self.table(elf, elf::DT_STRTAB, elf::DT_STRSZ)
    }

    /// The dynamic symbols, at least as many as the relocations refer to.
    pub fn symbols(&self, elf: &Elf, at_least: usize) -> Parsed<Vec<Symbol>> {
        let mut reader = SymbolReader::new(elf.machine, self.strings(elf)?);
        let mut symbols = by_class!(elf.machine, read_symbols(self, elf, &mut reader, at_least))?;
        let versions = self.versions(elf, &mut reader)?;
        let indices = self.at(elf, elf::DT_VERSYM).unwrap_or_default().chunks_exact(2);
        for (symbol, index) in symbols.iter_mut().zip(indices) {
            let index = elf.machine.read(index) as u16;
            let version = versions.get(&(index & VERSION_INDEX)).filter(|_| index & VERSION_INDEX > 1);
            symbol.version =
                version.map(|version| SymbolVersion { is_default: index & VERSION_HIDDEN == 0, ..version.clone() });
        }
        if self.is_symbolic() {
            symbols.iter_mut().for_each(|symbol| symbol.protected = true);
        }
        Ok(symbols)
    }

    /// Whether it was linked with `-Bsymbolic`, and so binds to its own definitions.
    fn is_symbolic(&self) -> bool {
        let flags = self.value(elf::DT_FLAGS).unwrap_or(0);
        self.value(elf::DT_SYMBOLIC).is_some() || flags & elf::DF_SYMBOLIC.0 != 0
    }

    /// Whether it was linked with `-z nodefaultlib`.
    pub fn shuns_system_folders(&self) -> bool {
        self.value(elf::DT_FLAGS_1).unwrap_or(0) & elf::DF_1_NODEFLIB.0 != 0
    }

    /// The versions that it cannot load without, each with the library that must define it.
    pub fn needed_versions(&self, elf: &Elf) -> Parsed<Vec<NeededVersion>> {
        let mut strings = SymbolReader::new(elf.machine, self.strings(elf)?);
        let needs = self.version_needs(elf, &mut strings)?.into_iter();
        Ok(needs.filter(|need| !need.is_weak).map(|need| need.version).collect())
    }

    fn version_needs(&self, elf: &Elf, strings: &mut SymbolReader) -> Parsed<Vec<VersionNeed>> {
        let (endian, mut needs) = (elf.machine.endian(), Vec::new());
        for (need, bytes) in chain::<elf::Verneed<_>>(self.at(elf, elf::DT_VERNEED), |n| n.vn_next.get(endian))? {
            let library: String = strings.string(need.vn_file.get(endian).into())?.into();
            let names = bytes.get(need.vn_aux.get(endian) as usize..);
            for (entry, _) in chain::<elf::Vernaux<_>>(names, |n| n.vna_next.get(endian))? {
                let name = strings.string(entry.vna_name.get(endian).into())?.into();
                needs.push(VersionNeed {
                    index: entry.vna_other.get(endian).0 & VERSION_INDEX,
                    is_weak: entry.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 != 0,
                    version: NeededVersion { library: library.clone(), name },
                });
            }
            if needs.len() > limits::SYMBOL_VERSIONS {
                return Err(Damage::past_limit("needed symbol versions", needs.len(), limits::SYMBOL_VERSIONS));
            }
        }
        Ok(needs)
    }

    /// The versions that it defines, in the order of their indices. The first index names the file itself.
    pub fn defined_versions(&self, elf: &Elf) -> Parsed<Vec<String>> {
        let defined = self.version_definitions(elf, &mut SymbolReader::new(elf.machine, self.strings(elf)?))?;
        Ok(defined.range(2..).map(|(_, version)| version.name.to_string()).collect())
    }

    fn version_definitions(&self, elf: &Elf, strings: &mut SymbolReader) -> Parsed<BTreeMap<u16, SymbolVersion>> {
        let (endian, mut versions) = (elf.machine.endian(), BTreeMap::new());
        for (definition, bytes) in chain::<elf::Verdef<_>>(self.at(elf, elf::DT_VERDEF), |d| d.vd_next.get(endian))? {
            let names = bytes.get(definition.vd_aux.get(endian) as usize..);
            if let Some((name, _)) = chain::<elf::Verdaux<_>>(names, |_| 0)?.first() {
                let name = strings.string(name.vda_name.get(endian).into())?.into();
                versions.insert(definition.vd_ndx.get(endian).0, SymbolVersion { name, is_default: true });
            }
        }
        Ok(versions)
    }

    /// Those that it defines and those that it needs, by index.
    fn versions(&self, elf: &Elf, strings: &mut SymbolReader) -> Parsed<BTreeMap<u16, SymbolVersion>> {
        let mut versions = self.version_definitions(elf, strings)?;
        for need in self.version_needs(elf, strings)? {
            versions.insert(need.index, SymbolVersion { name: need.version.name.into(), is_default: true });
        }
        Ok(versions)
    }
}

struct VersionNeed {
    index: u16,
    is_weak: bool,
    version: NeededVersion,
}

/// Records that each give the distance to the next, with the bytes from each one on.
fn chain<T: Pod>(mut bytes: Option<&[u8]>, next: impl Fn(&T) -> u32) -> Parsed<Vec<(&T, &[u8])>> {
    let mut records = Vec::new();
    while let Some(here) = bytes.filter(|_| records.len() < limits::SYMBOL_VERSIONS) {
        let (record, _) = from_bytes::<T>(here).map_err(|()| "a symbol version is cut short")?;
        records.push((record, here));
        bytes = here.get(next(record) as usize..).filter(|_| next(record) != 0);
    }
    Ok(records)
}

/// As many whole records as the bytes hold.
pub fn records<T: Pod>(bytes: &[u8]) -> &[T] {
    slice_from_bytes(bytes, bytes.len() / size_of::<T>()).map_or(&[], |(records, _)| records)
}

fn read_tags<H: FileHeader<Endian = Endianness>>(bytes: &[u8], endian: Endianness) -> Vec<(DynamicTag, u64)> {
    let tags = records::<H::Dyn>(bytes).iter().map(|entry| (entry.d_tag(endian), entry.val(endian)));
    tags.take_while(|(tag, _)| *tag != elf::DT_NULL).collect()
}

fn read_symbols<H: FileHeader<Endian = Endianness>>(
    dynamic: &Dynamic,
    elf: &Elf,
    reader: &mut SymbolReader,
    at_least: usize,
) -> Parsed<Vec<Symbol>> {
    let endian = elf.machine.endian();
    let Some(address) = dynamic.value(elf::DT_SYMTAB) else { return Ok(Vec::new()) };
    let section = elf.sections.iter().find(|section| section.kind == elf::SHT_DYNSYM);
    let hashed = || {
        let gnu = dynamic.at(elf, elf::DT_GNU_HASH).and_then(|bytes| GnuHashTable::<H>::parse(endian, bytes).ok());
        let classic = dynamic.at(elf, elf::DT_HASH).and_then(|bytes| HashTable::<H>::parse(endian, bytes).ok());
        gnu.and_then(|table| table.symbol_table_length(endian)).or(classic.map(|table| table.symbol_table_length()))
    };
    let count = match section {
        Some(section) => section.stored.len() / size_of::<H::Sym>(),
        None => hashed().unwrap_or(0) as usize,
    };
    let table = records::<H::Sym>(elf.loaded_at(address).unwrap_or_default());
    let table = table.get(..count.max(at_least)).ok_or("the dynamic symbols are outside the file")?;
    table.iter().map(|raw| reader.read(raw)).collect()
}
