//! Links object files in memory, so that no later step has to tell them from linked files.

use object::read::elf::{ElfFile, FileHeader};
use object::{
    Endianness, Object, ObjectSection, Relocation, RelocationFlags, RelocationKind, RelocationTarget, SectionIndex, elf,
};
use rustc_hash::FxHashMap;

use super::debug_sections::debug_sections_with;
use super::file::{Elf, ElfSection, by_class};
use super::symbols::{SymtabEntry, symtab};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Parsed, Result};
use crate::loader::image::{Content, Region};
use crate::loader::{
    Address, DebugSections, Image, ImageKind, Machine, Pointee, SectionData, Symbol, SymbolId, SymbolKind, Word,
};

/// Far enough from 0 that no small number is taken for an address.
const FIRST_ADDRESS: u64 = 0x10000;

// What relative vtables use, from each psABI.
const AARCH64_PLT32: elf::RelocationType = elf::RelocationType(314);
const AARCH64_GOTPCREL32: elf::RelocationType = elf::RelocationType(315);
const RISCV_GOT32_PCREL: elf::RelocationType = elf::RelocationType(41);
const RISCV_PLT32: elf::RelocationType = elf::RelocationType(59);

/// Each section gets an address, and each symbol its first definition.
pub fn link(machine: Machine, objects: &[&Elf], diagnostics: &Diagnostics) -> Result<(Image, Vec<DebugSections>)> {
    let image = Image::empty(machine, ImageKind::Object);
    let mut linker = Linker { image, next: FIRST_ADDRESS, globals: FxHashMap::default() };
    linker.image.has_symtab = true;

    let place = |elf: &&Elf| linker.place(elf).map_err(|damage| elf.damaged(&damage));
    let placed: Vec<_> = objects.iter().map(place).collect::<Result<_>>()?;

    let mut debug = Vec::new();
    for (elf, placed) in objects.iter().zip(&placed) {
        let relocations = by_class!(elf.machine, section_relocations(elf)).map_err(|damage| elf.damaged(&damage))?;
        linker.load_data(elf, placed, &relocations).map_err(|damage| elf.damaged(&damage))?;
        debug.push(debug_sections_with(elf, diagnostics, |index, section| {
            let mut bytes = elf.contents(section)?.bytes()?.to_vec();
            for (offset, relocation) in relocations.get(index).into_iter().flatten() {
                linker.patch(elf, &mut bytes, *offset, Address(0), relocation, placed.symbol_of(relocation))?;
            }
            Ok(SectionData::plain(bytes.into()))
        }));
    }
    linker.image.regions.sort_by_key(|region| region.address);
    Ok((linker.image.indexed(), debug))
}

type Relocations = Vec<Vec<(u64, Relocation)>>;

/// The relocations of each section but code, by section index.
fn section_relocations<H: FileHeader<Endian = Endianness>>(elf: &Elf) -> Parsed<Relocations> {
    let file = ElfFile::<H>::parse(&elf.bytes[..])?;
    let of_section = |(index, section): (usize, &ElfSection)| match index {
        0 => Ok(Vec::new()),
        _ if section.has(elf::SHF_EXECINSTR) => Ok(Vec::new()),
        _ => Ok(file.section_by_index(SectionIndex(index))?.relocations().collect()),
    };
    elf.sections.iter().enumerate().map(of_section).collect()
}

/// Where one object's sections and symbols went.
struct LinkedObject {
    sections: Vec<Address>,
    symbols: Vec<SymbolId>,
}

impl LinkedObject {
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

    fn place(&mut self, elf: &Elf) -> Parsed<LinkedObject> {
        let place =
            |section: &ElfSection| if section.is_loaded() { self.reserve(section.size) } else { Ok(Address(0)) };
        let sections: Vec<_> = elf.sections.iter().map(place).collect::<Parsed<_>>()?;
        let mut symbols = Vec::new();
        for entry in symtab(elf)? {
            let SymtabEntry { mut symbol, section } = entry?;
            symbol.address = match section.and_then(|index| sections.get(index)) {
                Some(start) => symbol.address.map(|offset| start.plus(offset.0 as i64)),
                // An import stands at an address of its own, as at a PLT stub.
                None if !symbol.defined => Some(self.reserve(0)?),
                None => None,
            };
            symbols.push(self.add_symbol(symbol));
        }
        Ok(LinkedObject { sections, symbols })
    }

    fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        let new = SymbolId(self.image.symbols.len());
        let id = if symbol.local { new } else { *self.globals.entry(symbol.name.clone()).or_insert(new) };
        match self.image.symbols.get_mut(id.0) {
            None => self.image.symbols.push(symbol),
            Some(known) if takes_precedence(&symbol, known) => *known = symbol,
            Some(_) => {}
        }
        id
    }

    fn load_data(&mut self, elf: &Elf, placed: &LinkedObject, relocations: &Relocations) -> Parsed<()> {
        let machine = elf.machine;
        for ((section, &address), relocations) in elf.sections.iter().zip(&placed.sections).zip(relocations) {
            if !section.is_loaded() {
                continue;
            }
            let content = content_of(section);
            let mut stored = section.stored.clone();
            if content == Content::Data && !relocations.is_empty() {
                let mut bytes = stored.to_vec();
                for (offset, relocation) in relocations {
                    let mut symbol = placed.symbol_of(relocation);
                    if leads_to_a_cell(relocation, elf) {
                        symbol = symbol.map(|target| self.add_cell(target)).transpose()?;
                    }
                    let value = self.patch(elf, &mut bytes, *offset, address, relocation, symbol)?;
                    if let Some(symbol) = symbol.filter(|_| fills_a_pointer(relocation, machine)) {
                        let pointer = self.pointer(symbol, Address(machine.wrap(value)));
                        self.image.relocated.push((address.plus(*offset as i64), pointer));
                    }
                }
                stored = bytes.into();
            }
            self.image.regions.push(Region { address, size: section.size, stored, content });
        }
        Ok(())
    }

    /// A cell of the global offset table, through which a relative vtable reaches its typeinfo.
    fn add_cell(&mut self, target: SymbolId) -> Parsed<SymbolId> {
        let cell = self.reserve(self.image.machine.word)?;
        self.image.relocated.push((cell, self.image.pointer_to(target, 0)));
        let like = self.image.symbol(target).clone();
        Ok(self.add_symbol(Symbol {
            name: "".into(),
            address: Some(cell),
            kind: SymbolKind::Other,
            local: true,
            ..like
        }))
    }

    fn pointer(&self, id: SymbolId, to: Address) -> Word {
        let symbol = self.image.symbol(id);
        match symbol.address {
            Some(start) if symbol.kind != SymbolKind::Other || !symbol.local => {
                self.image.pointer_to(id, to.since(start))
            }
            // An assembler refers to a local function by its section.
            _ => Word::Pointer(Pointee { address: Some(to), symbol: None }),
        }
    }

    /// Applies one relocation and gives the value. Kinds that no layout depends on are left alone.
    fn patch(
        &self,
        elf: &Elf,
        bytes: &mut [u8],
        offset: u64,
        base: Address,
        relocation: &Relocation,
        symbol: Option<SymbolId>,
    ) -> Parsed<i64> {
        let machine = self.image.machine;
        let target = symbol.and_then(|id| self.image.symbol(id).address).map_or(0, |address| address.0 as i64);
        let target = target.wrapping_add(relocation.addend());
        let distance = target.wrapping_sub(base.plus(offset as i64).0 as i64);
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return Ok(0) };
        let (bits, change, keeps_stored) = match (relocation.kind(), elf.e_machine, r_type) {
            (RelocationKind::Absolute, ..) => (relocation.size(), target, relocation.has_implicit_addend()),
            (RelocationKind::Relative | RelocationKind::PltRelative, ..) => {
                (relocation.size(), distance, relocation.has_implicit_addend())
            }
            (_, elf::EM_AARCH64, AARCH64_PLT32) | (_, elf::EM_RISCV, RISCV_PLT32) => (32, distance, false),
            _ if leads_to_a_cell(relocation, elf) => (32, distance, false),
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

/// A definition replaces a reference, and a strong definition a weak one.
fn takes_precedence(new: &Symbol, known: &Symbol) -> bool {
    new.defined && (!known.defined || known.weak && !new.weak)
}

fn leads_to_a_cell(relocation: &Relocation, elf: &Elf) -> bool {
    let RelocationFlags::Elf { r_type } = relocation.flags() else { return false };
    matches!(
        (elf.e_machine, r_type),
        (elf::EM_X86_64, elf::R_X86_64_GOTPCREL)
            | (elf::EM_AARCH64, AARCH64_GOTPCREL32)
            | (elf::EM_RISCV, RISCV_GOT32_PCREL)
    )
}

fn fills_a_pointer(relocation: &Relocation, machine: Machine) -> bool {
    relocation.kind() == RelocationKind::Absolute && u64::from(relocation.size()) == 8 * machine.word
}

fn content_of(section: &ElfSection) -> Content {
    match section.name.as_str() {
        _ if section.has(elf::SHF_EXECINSTR) => Content::Code,
        ".opd" => Content::Code,
        ".eh_frame" | ".toc" => Content::Linkage,
        _ => Content::Data,
    }
}
