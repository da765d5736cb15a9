//! The pointers in a linked file: chained through the words themselves, or listed as opcodes for dyld.

use object::read::macho::{Fixup, LoadCommandVariant};
use object::{LittleEndian as LE, macho};
use rustc_hash::FxHashMap;

use super::file::{MachO, commands};
use super::symbols::source_name;
use crate::base::error::{Damage, Parsed};
use crate::loader::symbols::NameBudget;
use crate::loader::{Address, Image, Symbol, SymbolId, Word};

/// On arm64 the top bit of a typeinfo's name pointer says that the name is not unique.
pub fn untagged(value: i64) -> i64 {
    value << 8 >> 8
}

struct Binder<'a> {
    file: &'a MachO,
    image: &'a mut Image,
    by_name: FxHashMap<Box<str>, SymbolId>,
    budget: NameBudget,
    words: Vec<(Address, Word)>,
}

/// Adds the imports to an image that has its exports, and gives each pointer.
pub fn pointers(file: &MachO, image: &mut Image) -> Parsed<Vec<(Address, Word)>> {
    let by_name = image.symbols().map(|(id, symbol)| (symbol.name.clone(), id)).collect();
    let mut binder = Binder { file, image, by_name, budget: NameBudget::new(file.bytes.len()), words: Vec::new() };
    for command in commands(&file.bytes)? {
        match command.variant()? {
            LoadCommandVariant::DyldInfo(info) => binder.run_opcodes(info)?,
            LoadCommandVariant::LinkeditData(chains) if command.cmd() == macho::LC_DYLD_CHAINED_FIXUPS => {
                binder.follow_chains(chains)?
            }
            _ => {}
        }
    }
    Ok(binder.words)
}

impl Binder<'_> {
    /// A weak definition is bound by name too, and stands for itself here.
    fn symbol(&mut self, name: &[u8]) -> Parsed<SymbolId> {
        let known =
            str::from_utf8(name.strip_prefix(b"_").unwrap_or(name)).ok().and_then(|name| self.by_name.get(name));
        if let Some(known) = known {
            return Ok(*known);
        }
        let name = source_name(&mut self.budget, name)?;
        Ok(*self.by_name.entry(name.clone()).or_insert_with(|| self.image.add_symbol(Symbol::import(name))))
    }

    /// An opcode can claim any count, but a file has no more pointers than words.
    fn add(&mut self, at: Address, word: Word) -> Parsed<()> {
        self.words.push((at, word));
        let most = self.file.bytes.len() / 4;
        if self.words.len() > most { Err(Damage::past_limit("pointers", self.words.len(), most)) } else { Ok(()) }
    }

    fn place(&self, segment: usize, offset: u64) -> Parsed<Address> {
        Ok(self.file.segments.get(segment).ok_or("a pointer lies in no segment")?.address.plus(offset as i64))
    }

    fn run_opcodes(&mut self, info: &macho::DyldInfoCommand<LE>) -> Parsed<()> {
        let data = &self.file.bytes[..];
        for rebase in info.rebases(LE, data, 8)? {
            let rebase = rebase?;
            let at = self.place(rebase.segment_index.into(), rebase.segment_offset)?;
            self.add(
                at,
                self.image.int(at, 8).map_or(Word::Unknown, |to| Word::pointer(Address(untagged(to) as u64))),
            )?;
        }
        for bind in info.binds(LE, data, 8)?.chain(info.lazy_binds(LE, data, 8)?).chain(info.weak_binds(LE, data, 8)?) {
            let bind = bind?;
            let (at, symbol) = (self.place(bind.segment_index.into(), bind.segment_offset)?, self.symbol(bind.symbol)?);
            self.add(at, self.image.pointer_to(symbol, untagged(bind.addend)))?;
        }
        Ok(())
    }

    fn follow_chains(&mut self, command: &macho::LinkeditDataCommand<LE>) -> Parsed<()> {
        let file = self.file;
        let chains = command.chained_fixups(LE, &file.bytes[..])?;
        let mut imports = Vec::new();
        for import in chains.imports(LE)? {
            let import = import?;
            imports.push((self.symbol(import.name)?, import.addend));
        }

        for starts in chains.segments(LE)? {
            let starts = starts?;
            let segment = file.segments.get(starts.index() as usize).ok_or("a chain lies in no segment")?;
            for fixup in starts.fixups(LE, file.base.0, &segment.stored) {
                let (offset, fixup) = fixup?;
                let word = match fixup {
                    Fixup::Rebase(rebase) => Word::pointer(file.base.plus(untagged(rebase.target_offset as i64))),
                    Fixup::Bind(bind) => {
                        imports.get(bind.ordinal as usize).map_or(Word::Unknown, |(symbol, addend)| {
                            self.image.pointer_to(*symbol, untagged(addend.wrapping_add(bind.addend.into())))
                        })
                    }
                    _ => Word::Unknown,
                };
                self.add(segment.address.plus(offset as i64), word)?;
            }
        }
        Ok(())
    }
}
