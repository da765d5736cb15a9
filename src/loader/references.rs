//! The image's code as the decoders take it, and the data that code and pointers refer to.

use std::ops::Range;

use super::image::{Address, Content, Image, ImageKind, Pointee, Region};
use super::machine::{Architecture, Platform};
use crate::code::decode::{InstructionSet, Text, search};

impl Image {
    /// `None` for a machine without a decoder, and in an object file, whose code is not relocated.
    fn instruction_set(&self) -> Option<InstructionSet> {
        match self.machine.architecture {
            _ if self.kind == ImageKind::Object => None,
            Architecture::X86_64 => Some(InstructionSet::X86_64),
            Architecture::I386 => Some(InstructionSet::I386),
            Architecture::Aarch64 => Some(InstructionSet::Aarch64),
            _ => None,
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = Text<'_>> {
        let stored = self.code().filter(|(_, bytes)| !bytes.is_empty());
        stored.filter_map(|(start, bytes)| Some(Text { set: self.instruction_set()?, address: start.0, bytes }))
    }

    /// The code from an address to the end of its section.
    pub fn text_at(&self, address: Address) -> Option<Text<'_>> {
        let set = self.instruction_set().filter(|_| self.is_code(address))?;
        Some(Text { set, address: address.0, bytes: self.bytes_at(address) })
    }

    /// No relocation shows these, and no object goes on past one. A few are false, but few of those hit a table.
    pub fn addresses_taken_by_code(&self) -> Vec<Address> {
        let mut taken = Vec::new();
        for text in self.texts() {
            let found = |address| taken.push(Address(address));
            // Under Itanium's ABI a header parts the tables, and g++ takes the addresses of anchors, not of objects.
            match text.set == InstructionSet::Aarch64 && self.machine.platform == Platform::Msvc {
                true => search::paged_addresses(text, found),
                false => search::addresses_taken(text, self.kind == ImageKind::Fixed, found),
            }
        }
        taken.retain(|address| address.0 % self.machine.word == 0);
        taken
    }

    /// Whether it is among the program's own initialised data, and not in a table of the linker.
    pub fn is_data(&self, address: Address) -> bool {
        matches!(
            self.region(address).map(|region| region.content),
            Some(Content::Data | Content::Variables | Content::Mixed)
        )
    }

    pub fn may_hold_table(&self, address: Address) -> bool {
        self.is_data(address) && !self.is_variable(address) || self.is_copied_in(address)
    }

    /// Every word that holds a pointer, those of the global offset table too. One may come twice.
    pub fn cells(&self) -> impl Iterator<Item = (Address, Pointee)> {
        let stored = (self.kind == ImageKind::Fixed).then(|| self.pointers()).into_iter().flatten();
        self.relocated.iter().filter_map(|(at, word)| Some((*at, word.target()?))).chain(stored)
    }

    /// A range that holds all of those, and the tables that they are part of.
    pub fn span_of_pointers(&self) -> Range<Address> {
        let end = |region: &Region| Address(region.address.0.saturating_add(region.size));
        let is_relocated = |region: &Region| {
            let next = self.relocated.partition_point(|(at, _)| *at < region.address);
            self.relocated.get(next).is_some_and(|(at, _)| *at < end(region))
        };
        let stored = self.regions.iter().filter(|region| region.content != Content::Code && !region.stored.is_empty());
        let holding = stored.filter(|region| self.kind == ImageKind::Fixed || is_relocated(region));
        let spans = holding.map(|region| region.address..end(region));
        spans.reduce(|all, next| all.start..all.end.max(next.end)).unwrap_or(Address(0)..Address(0))
    }
}
