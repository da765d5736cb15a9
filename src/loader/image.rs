//! A binary as it would lie in memory: symbols, and data words resolved through relocations.

use std::ops::Range;

use bytes::Bytes;
use rustc_hash::FxHashSet;

use super::machine::{Machine, Platform};
use super::symbols::{Symbol, SymbolId, SymbolKind};
use crate::model::surface::LoadFacts;
use crate::symbols::itanium::NameKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageKind {
    Object,
    /// An executable at a fixed address, whose pointers need no relocation.
    Fixed,
    /// A shared library or a position-independent executable.
    Movable,
}

/// A link-time address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl Address {
    pub fn plus(self, bytes: i64) -> Self {
        Self(self.0.wrapping_add_signed(bytes))
    }

    /// The signed distance from `start`.
    pub fn since(self, start: Self) -> i64 {
        self.0.wrapping_sub(start.0) as i64
    }
}

/// What a pointer points to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pointee {
    /// `None` for something in another binary.
    pub address: Option<Address>,
    /// The symbol that the relocation names, with the distance from it.
    pub symbol: Option<(SymbolId, i64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Int(i64),
    Pointer(Pointee),
    /// The file does not store it, or fills it in a way that we do not know.
    Unknown,
}

impl Word {
    pub(super) fn pointer(to: Address) -> Self {
        Self::Pointer(Pointee { address: Some(to), symbol: None })
    }

    pub fn target(self) -> Option<Pointee> {
        if let Self::Pointer(target) = self { Some(target) } else { None }
    }

    pub fn address(self) -> Option<Address> {
        self.target()?.address
    }

    pub fn int(self) -> Option<i64> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }
}

pub(super) struct Region {
    pub address: Address,
    pub size: u64,
    pub stored: Bytes,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Code,
    Data,
    /// Data that the program changes, where no vtable lies.
    Variables,
    /// A segment of a file without section headers.
    Mixed,
    /// The linker's own tables, whose addresses are no objects' pointers.
    Linkage,
}

pub struct Image {
    pub machine: Machine,
    pub kind: ImageKind,
    pub(super) soname: Option<String>,
    pub loading: LoadFacts,
    /// The exports of the libraries that it re-exports. Their addresses are not in this image.
    pub reexported: Vec<Symbol>,
    /// The versions that it defines for its symbols, in order.
    pub versions: Vec<String>,
    pub(super) read_only: Vec<Range<u64>>,
    /// Whether local symbols are there, and not only those for dynamic linking.
    pub has_symtab: bool,
    pub(super) base: Address,
    /// ELF's global offset table, from which i386's position-independent code counts.
    pub offset_table: Option<Address>,
    pub(super) regions: Vec<Region>,
    pub(super) relocated: Vec<(Address, Word)>,
    pub(super) symbols: Vec<Symbol>,
    /// Objects that the dynamic linker copies in from a library. Here they are zeros.
    pub(super) copies: FxHashSet<Address>,
    by_address: Vec<(Address, SymbolId)>,
}

impl Image {
    pub(super) fn empty(machine: Machine, kind: ImageKind) -> Self {
        Self {
            machine,
            kind,
            soname: None,
            loading: LoadFacts::default(),
            reexported: Vec::new(),
            versions: Vec::new(),
            read_only: Vec::new(),
            has_symtab: false,
            base: Address(0),
            offset_table: None,
            regions: Vec::new(),
            relocated: Vec::new(),
            symbols: Vec::new(),
            copies: FxHashSet::default(),
            by_address: Vec::new(),
        }
    }

    pub(super) fn pointer_to(&self, id: SymbolId, addend: i64) -> Word {
        let symbol = self.symbol(id);
        let address = symbol.address.filter(|_| symbol.defined).map(|address| address.plus(addend));
        Word::Pointer(Pointee { address, symbol: Some((id, addend)) })
    }

    pub(super) fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() - 1)
    }

    /// Of several words for one address, the last counts.
    pub(super) fn set_relocated(&mut self, mut words: Vec<(Address, Word)>) {
        words.reverse();
        words.sort_by_key(|(address, _)| *address);
        words.dedup_by_key(|(address, _)| *address);
        self.relocated = words;
    }

    /// The stored word at an address, taken for an address.
    pub(super) fn stored_address(&self, at: Address) -> Option<Address> {
        Some(Address(self.machine.wrap(self.int(at, self.machine.word)?)))
    }

    /// Adds the symbols that a debug file has for it.
    pub fn with_symbols(mut self, symbols: impl IntoIterator<Item = Symbol>) -> Self {
        let known = self.symbols.len();
        self.symbols.extend(symbols);
        self.has_symtab |= self.symbols.len() > known;
        self.indexed()
    }

    /// The address of its first header, from which PE and Mach-O count some distances.
    pub fn base(&self) -> Address {
        self.base
    }

    pub(super) fn indexed(mut self) -> Self {
        self.relocated.sort_by_key(|(address, _)| *address);
        // Sections, labels and ARM's mapping symbols name nothing that a pointer is to.
        let is_entity = |symbol: &Symbol| {
            symbol.kind != SymbolKind::Other
                || NameKind::of(&symbol.name).is_mangled()
                || symbol.name.starts_with("__cxa")
        };
        let entities = self.symbols().filter(|(_, symbol)| is_entity(symbol));
        self.by_address = entities.filter_map(|(id, symbol)| Some((symbol.address?, id))).collect();
        self.by_address.sort_unstable();
        if !self.has_sizes() {
            self.bound_sizes();
        }
        self
    }

    /// Only ELF states the size of a symbol. Elsewhere `size` is the room up to the next one.
    pub fn has_sizes(&self) -> bool {
        self.machine.platform == Platform::SystemV
    }

    /// Among a few exported functions that room says nothing.
    fn bound_sizes(&mut self) {
        let mut next = Address(u64::MAX);
        for same in self.by_address.clone().chunk_by(|a, b| a.0 == b.0).rev() {
            let start = same[0].0;
            let end = self.region(start).map_or(start, |region| region.address.plus(region.size as i64).min(next));
            for (_, id) in same {
                let symbol = &mut self.symbols[id.0];
                if symbol.defined && (symbol.kind == SymbolKind::Data || self.has_symtab) {
                    symbol.size = end.since(start).max(0) as u64;
                }
            }
            next = start;
        }
    }

    /// The name by which programs ask for this library.
    pub fn soname(&self) -> Option<&str> {
        self.soname.as_deref()
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0]
    }

    /// Dynamic symbols first. One that both tables have comes twice.
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter().enumerate().map(|(index, symbol)| (SymbolId(index), symbol))
    }

    pub fn symbols_at(&self, address: Address) -> impl Iterator<Item = &Symbol> {
        let first = self.by_address.partition_point(|(at, _)| *at < address);
        self.by_address[first..].iter().take_while(move |(at, _)| *at == address).map(|(_, id)| self.symbol(*id))
    }

    /// The symbol whose extent holds the address, with the distance from its start.
    pub fn symbol_around(&self, address: Address) -> Option<(&Symbol, i64)> {
        let after = self.by_address.partition_point(|(at, _)| *at <= address);
        let start = self.by_address[..after].last()?.0;
        let distance = address.since(start);
        self.symbols_at(start).find(|symbol| (distance as u64) < symbol.size.max(1)).map(|symbol| (symbol, distance))
    }

    /// The name of what a pointer is into, with the distance from its start.
    pub fn name_of(&self, target: Pointee) -> Option<(&str, i64)> {
        let named = target.symbol.map(|(id, addend)| (self.symbol(id), addend));
        let (symbol, distance) = named.or_else(|| self.symbol_around(target.address?))?;
        Some((symbol.plain_name(), distance))
    }

    pub fn is_copied_in(&self, address: Address) -> bool {
        self.copies.contains(&address)
    }

    /// The address to show. Those of an object file are ours, not a linker's.
    pub fn shown_address(&self, address: Address) -> Option<u64> {
        (self.kind != ImageKind::Object).then_some(address.0)
    }

    pub(super) fn region(&self, address: Address) -> Option<&Region> {
        let after = self.regions.partition_point(|region| region.address <= address);
        self.regions[..after].last().filter(|region| (address.since(region.address) as u64) < region.size)
    }

    pub fn is_code(&self, address: Address) -> bool {
        self.region(address).is_some_and(|region| matches!(region.content, Content::Code | Content::Mixed))
    }

    pub fn is_only_code(&self, address: Address) -> bool {
        self.region(address).is_some_and(|region| region.content == Content::Code)
    }

    /// Whether nothing can write there once the binary is loaded.
    pub fn is_read_only(&self, address: Address) -> bool {
        self.read_only.iter().any(|range| range.contains(&address.0))
    }

    /// The source files that its local symbols are filed under. A name can repeat.
    pub fn source_files(&self) -> Vec<&str> {
        let mut files: Vec<_> = self.symbols.iter().filter_map(|symbol| symbol.file.as_ref()).collect();
        files.dedup_by(|a, b| std::sync::Arc::ptr_eq(a, b));
        files.into_iter().map(|file| &**file).collect()
    }

    pub fn is_variable(&self, address: Address) -> bool {
        self.region(address).is_some_and(|region| region.content == Content::Variables)
    }

    pub fn is_same_section(&self, a: Address, b: Address) -> bool {
        self.region(a).map(|region| region.address) == self.region(b).map(|region| region.address)
    }

    /// The stored bytes from an address to the end of its section.
    pub fn bytes_at(&self, address: Address) -> &[u8] {
        let stored =
            self.region(address).and_then(|region| region.stored.get(address.since(region.address) as usize..));
        stored.unwrap_or_default()
    }

    /// The signed integer stored at an address, without any relocation.
    pub fn int(&self, address: Address, size: u64) -> Option<i64> {
        Some(self.machine.read(self.bytes_at(address).get(..size as usize)?))
    }

    pub fn word(&self, address: Address) -> Word {
        if let Ok(index) = self.relocated.binary_search_by_key(&address, |(at, _)| *at) {
            return self.relocated[index].1;
        }
        self.int(address, self.machine.word).map_or(Word::Unknown, |value| self.unrelocated(value))
    }

    fn unrelocated(&self, value: i64) -> Word {
        let address = Address(self.machine.wrap(value));
        // A VTT can point just past the last table of a section.
        let is_mapped = || value != 0 && (self.region(address).is_some() || self.region(address.plus(-1)).is_some());
        match self.kind {
            ImageKind::Fixed if is_mapped() => Word::Pointer(Pointee { address: Some(address), symbol: None }),
            _ => Word::Int(value),
        }
    }

    pub(super) fn code(&self) -> impl Iterator<Item = (Address, &[u8])> {
        let is_code = |region: &&Region| matches!(region.content, Content::Code | Content::Mixed);
        self.regions.iter().filter(is_code).map(|region| (region.address, &region.stored[..]))
    }

    /// The sections that hold the program's own data.
    pub fn data(&self) -> impl Iterator<Item = (Address, &[u8])> {
        let is_data = |region: &&Region| matches!(region.content, Content::Data | Content::Variables | Content::Mixed);
        self.regions.iter().filter(is_data).map(|region| (region.address, &region.stored[..]))
    }

    /// Every pointer in the program's data, in address order.
    pub fn pointers(&self) -> Vec<(Address, Pointee)> {
        let mut pointers = Vec::new();
        for (start, bytes) in self.data() {
            let relocated = self.relocated_in(start..start.plus(bytes.len() as i64));
            pointers.extend(relocated.iter().filter_map(|(at, word)| Some((*at, word.target()?))));
            if self.kind == ImageKind::Fixed {
                pointers.extend(self.stored_pointers(start, bytes));
            }
        }
        pointers.sort_by_key(|(at, _)| *at);
        pointers.dedup_by_key(|(at, _)| *at);
        pointers
    }

    /// The aligned words that hold an address of the image, in a file that needs no relocation for them.
    fn stored_pointers(&self, start: Address, bytes: &[u8]) -> impl Iterator<Item = (Address, Pointee)> {
        let word = self.machine.word as usize;
        let misaligned = (start.0.wrapping_neg() % self.machine.word) as usize;
        let words = bytes.get(misaligned..).unwrap_or_default().chunks_exact(word);
        words.enumerate().filter_map(move |(index, stored)| {
            let target = self.unrelocated(self.machine.read(stored)).target()?;
            Some((start.plus((misaligned + index * word) as i64), target))
        })
    }

    /// What each relocation leads to, those of the global offset table too.
    pub fn relocation_targets(&self) -> impl Iterator<Item = Pointee> {
        self.relocated.iter().filter_map(|(_, word)| word.target())
    }

    fn relocated_in(&self, range: Range<Address>) -> &[(Address, Word)] {
        let bound = |address| self.relocated.partition_point(|(at, _)| *at < address);
        self.relocated.get(bound(range.start)..bound(range.end)).unwrap_or_default()
    }
}
