//! Turns an input into an image and debug sections. Object files are linked in memory first, so
//! that no later step has to tell them from linked files.

use std::path::PathBuf;

use object::read::elf::{ElfFile, FileHeader};
use object::{
    Endianness, Object, ObjectSection, Relocation, RelocationFlags, RelocationKind, RelocationTarget, SectionIndex, elf,
};
use rustc_hash::FxHashMap;

use super::elf::{Elf, ImageKind, Section, by_class};
use super::image::{Address, Content, Image, Region, Target, Word};
use super::symbols::{Symbol, SymbolId, SymbolKind, symtab};
use super::{Input, Machine, SectionData};
use crate::diagnostics::Diagnostics;
use crate::error::{Damage, Error, Parsed, Result};

/// The sections that our DWARF reader uses.
const DEBUG_SECTIONS: [&str; 12] = [
    "info",
    "types",
    "abbrev",
    "str",
    "str_offsets",
    "line",
    "line_str",
    "addr",
    "ranges",
    "rnglists",
    "cu_index",
    "tu_index",
];

/// One file's DWARF, ready to parse.
pub struct DebugSections {
    pub path: PathBuf,
    pub machine: Machine,
    /// By name without the `.debug_` prefix: `info`, `str.dwo`. A name can repeat.
    pub sections: Vec<(String, SectionData)>,
}

impl DebugSections {
    pub fn of(elf: &Elf, diagnostics: &Diagnostics) -> Self {
        Self::collect(elf, diagnostics, |_, section| elf.contents(section))
    }

    fn collect(elf: &Elf, diagnostics: &Diagnostics, load: impl Fn(usize, &Section) -> Parsed<SectionData>) -> Self {
        let mut sections = Vec::new();
        for (index, section) in elf.sections.iter().enumerate() {
            let name = section.name.strip_prefix(".debug_").or(section.name.strip_prefix(".zdebug_"));
            if let Some(name) = name.filter(|name| DEBUG_SECTIONS.contains(&name.trim_end_matches(".dwo"))) {
                match load(index, section) {
                    Ok(data) => sections.push((name.to_owned(), data)),
                    Err(damage) => diagnostics.warn(&elf.path, format!("{}: {damage}", section.name)),
                }
            }
        }
        Self { path: elf.path.clone(), machine: elf.machine, sections }
    }
}

impl Input {
    /// The image of a linked file, with local symbols from the first of `symbol_files` that has any.
    pub fn image(&self, symbol_files: &[&Elf]) -> Result<Image> {
        Image::linked(self.elf(), symbol_files).map_err(|damage| damaged(self.elf(), &damage))
    }

    /// Links object files: each section gets an address, and each symbol its first definition.
    pub fn link(&self, diagnostics: &Diagnostics) -> Result<(Image, Vec<DebugSections>)> {
        debug_assert_eq!(self.elf().kind, ImageKind::Object);
        let mut linker = Linker { image: Image::empty(self.elf()), next: 0x10000, globals: FxHashMap::default() };
        linker.image.has_symtab = true;
        let placed: Vec<_> = self
            .objects()
            .map(|elf| linker.place(elf).map_err(|damage| damaged(elf, &damage)))
            .collect::<Result<_>>()?;
        let mut debug = Vec::new();
        for (elf, placed) in self.objects().zip(&placed) {
            let relocations =
                by_class!(elf.machine, section_relocations(elf)).map_err(|damage| damaged(elf, &damage))?;
            linker.load_data(elf, placed, &relocations).map_err(|damage| damaged(elf, &damage))?;
            debug.push(DebugSections::collect(elf, diagnostics, |index, section| {
                let mut bytes = elf.contents(section)?.bytes()?.to_vec();
                for (offset, relocation) in relocations.get(index).into_iter().flatten() {
                    linker.patch(&mut bytes, *offset, Address(0), relocation, placed.symbol_of(relocation))?;
                }
                Ok(SectionData::plain(bytes.into()))
            }));
        }
        linker.image.regions.sort_by_key(|region| region.address);
        Ok((linker.image.indexed(), debug))
    }
}

fn damaged(elf: &Elf, damage: &Damage) -> Error {
    Error::file(&elf.path, format!("the ELF file is damaged ({damage}); copy or build it again"))
}

type Relocations = Vec<Vec<(u64, Relocation)>>;

/// The relocations of each section but code, by section index.
fn section_relocations<H: FileHeader<Endian = Endianness>>(elf: &Elf) -> Parsed<Relocations> {
    let file = ElfFile::<H>::parse(&elf.bytes[..])?;
    let of_section = |(index, section): (usize, &Section)| match index {
        0 => Ok(Vec::new()),
        _ if section.has(elf::SHF_EXECINSTR) => Ok(Vec::new()),
        _ => Ok(file.section_by_index(SectionIndex(index))?.relocations().collect()),
    };
    elf.sections.iter().enumerate().map(of_section).collect()
}

/// Where one object's sections and symbols went.
struct Placed {
    sections: Vec<Address>,
    symbols: Vec<SymbolId>,
}

impl Placed {
    fn symbol_of(&self, relocation: &Relocation) -> Option<SymbolId> {
        match relocation.target() {
            RelocationTarget::Symbol(index) => self.symbols.get(index.0).copied(),
            _ => None,
        }
    }
}

struct Linker {
    image: Image,
    next: u64,
    globals: FxHashMap<Box<str>, SymbolId>,
}

impl Linker {
    fn reserve(&mut self, size: u64) -> Parsed<Address> {
        let start = self.next;
        // The gap keeps a pointer past one section from being a pointer into the next.
        let end = start.checked_add(size).and_then(|end| end.checked_add(32));
        self.next = end
            .filter(|end| self.image.machine.wrap(*end as i64) == *end)
            .ok_or("the sections do not fit the address space")?
            & !15;
        Ok(Address(start))
    }

    fn place(&mut self, elf: &Elf) -> Parsed<Placed> {
        let place = |section: &Section| if section.is_loaded() { self.reserve(section.size) } else { Ok(Address(0)) };
        let sections: Vec<_> = elf.sections.iter().map(place).collect::<Parsed<_>>()?;
        let mut symbols = Vec::new();
        for (mut symbol, section) in symtab(elf)? {
            symbol.address = match section.and_then(|index| sections.get(index)) {
                Some(start) => symbol.address.map(|offset| start.plus(offset.0 as i64)),
                // An import stands at an address of its own, as at a PLT stub.
                None if !symbol.defined => Some(self.reserve(0)?),
                None => None,
            };
            symbols.push(self.add_symbol(symbol));
        }
        Ok(Placed { sections, symbols })
    }

    fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        let new = SymbolId(self.image.symbols.len());
        let id = if symbol.local { new } else { *self.globals.entry(symbol.name.clone()).or_insert(new) };
        match self.image.symbols.get_mut(id.0) {
            None => self.image.symbols.push(symbol),
            Some(known) if symbol.defined && (!known.defined || known.weak && !symbol.weak) => *known = symbol,
            Some(_) => {}
        }
        id
    }

    fn load_data(&mut self, elf: &Elf, placed: &Placed, relocations: &Relocations) -> Parsed<()> {
        let machine = elf.machine;
        for ((section, &address), relocations) in elf.sections.iter().zip(&placed.sections).zip(relocations) {
            if !section.is_loaded() {
                continue;
            }
            let content = match section.name.as_str() {
                _ if section.has(elf::SHF_EXECINSTR) => Content::Code,
                ".opd" => Content::Code,
                ".eh_frame" | ".toc" => Content::Linkage,
                _ => Content::Data,
            };
            let mut stored = section.stored.clone();
            if content == Content::Data && !relocations.is_empty() {
                let mut bytes = stored.to_vec();
                for (offset, relocation) in relocations {
                    let symbol = placed.symbol_of(relocation);
                    let value = self.patch(&mut bytes, *offset, address, relocation, symbol)?;
                    let is_pointer = relocation.kind() == RelocationKind::Absolute
                        && u64::from(relocation.size()) == 8 * machine.word;
                    if let Some(symbol) = symbol.filter(|_| is_pointer) {
                        self.image
                            .relocated
                            .push((address.plus(*offset as i64), self.pointer(symbol, Address(machine.wrap(value)))));
                    }
                }
                stored = bytes.into();
            }
            self.image.regions.push(Region { address, size: section.size, stored, content });
        }
        Ok(())
    }

    fn pointer(&self, id: SymbolId, to: Address) -> Word {
        let symbol = self.image.symbol(id);
        match symbol.address {
            Some(start) if symbol.kind != SymbolKind::Other || !symbol.local => {
                self.image.pointer_to(id, to.since(start))
            }
            // An assembler refers to a local function by its section.
            _ => Word::Pointer(Target { address: Some(to), symbol: None }),
        }
    }

    /// Applies one relocation and gives the value. Kinds that no layout depends on are left alone.
    fn patch(
        &self,
        bytes: &mut [u8],
        offset: u64,
        base: Address,
        relocation: &Relocation,
        symbol: Option<SymbolId>,
    ) -> Parsed<i64> {
        let machine = self.image.machine;
        let target = symbol.and_then(|id| self.image.symbol(id).address).map_or(0, |address| address.0 as i64);
        let target = target.wrapping_add(relocation.addend());
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return Ok(0) };
        let (bits, change, keeps_stored) = match (relocation.kind(), machine.id, r_type) {
            (RelocationKind::Absolute, ..) => (relocation.size(), target, relocation.has_implicit_addend()),
            (RelocationKind::Relative | RelocationKind::PltRelative, ..) => {
                let place = base.plus(offset as i64).0 as i64;
                (relocation.size(), target.wrapping_sub(place), relocation.has_implicit_addend())
            }
            // RISC-V leaves lengths to the linker, which may shorten code.
            (_, elf::EM_RISCV, elf::R_RISCV_ADD32) => (32, target, true),
            (_, elf::EM_RISCV, elf::R_RISCV_SUB32) => (32, target.wrapping_neg(), true),
            _ => return Ok(0),
        };
        if !matches!(bits, 16 | 32 | 64) {
            return Ok(0);
        }
        let field = bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..usize::from(bits / 8)));
        let field = field.ok_or("a relocation is outside its section")?;
        let value = change.wrapping_add(if keeps_stored { machine.read(field) } else { 0 });
        machine.write(field, value);
        Ok(value)
    }
}
