//! clang's relative vtables: four-byte entries, whose pointers count from the table's address point.

use super::{Group, TypeinfoRef, Words};
use crate::loader::{Address, Image, ImageKind, Pointee, Word};

pub const ENTRY_SIZE: u64 = 4;

/// The typeinfo that the entry before an address point leads to, by way of a cell.
pub fn typeinfo_before(image: &Image, address_point: Address) -> Option<(Pointee, TypeinfoRef)> {
    let distance = image.int(address_point.plus(-4), ENTRY_SIZE).filter(|distance| *distance != 0)?;
    let target = image.word(address_point.plus(distance)).target()?;
    Some((target, TypeinfoRef::of(image, target)?))
}

/// The function that an entry of the table with this address point leads to.
pub fn function(image: &Image, address_point: Address, value: i64) -> Option<Pointee> {
    let address = address_point.plus(value);
    let named = image.symbols_at(address).any(|symbol| symbol.defined);
    let direct = Pointee { address: Some(address), symbol: None };
    // An object file has no stubs, so an import stands at an address of its own.
    let is_import = || image.kind == ImageKind::Object && image.symbols_at(address).any(|symbol| !symbol.defined);
    (value != 0 && (image.is_code(address) || is_import()))
        .then(|| if named { direct } else { image.behind_stub(address).unwrap_or(direct) })
}

/// `None` unless the group is of this kind.
pub fn read(image: &Image, group: &Group) -> Option<Words> {
    let address = |index: usize| group.start.plus(index as i64 * ENTRY_SIZE as i64);
    let values: Vec<_> = (0..(group.size / ENTRY_SIZE) as usize)
        .map(|index| image.int(address(index), ENTRY_SIZE))
        .collect::<Option<_>>()?;

    let read = Words { words: Vec::new(), entry_size: ENTRY_SIZE, typeinfo: None, address_points: Vec::new() };
    let mut decoder = RelativeDecoder { image, read, address_point: None };
    for (index, &value) in values.iter().enumerate() {
        let end = address(index + 1);
        let word = decoder
            .try_typeinfo(end)
            .or_else(|| decoder.try_function(value))
            .unwrap_or_else(|| decoder.take_number(value, end, values.get(index + 1).copied()));
        decoder.read.words.push(word);
    }
    decoder.address_point.map(|_| decoder.read)
}

/// Decodes a group entry by entry. No relocation marks the pointers, so each entry is judged by where it would lead.
struct RelativeDecoder<'a> {
    image: &'a Image,
    read: Words,
    /// That of the table being read, from which its functions count.
    address_point: Option<Address>,
}

impl RelativeDecoder<'_> {
    /// The top offset is 0 in the first table, and in no other.
    fn follows_top_offset(&self) -> bool {
        let before = self.read.words.last().and_then(|word| word.int());
        before.is_some_and(|top| (top == 0) == self.address_point.is_none())
    }

    /// Starts a table if the entry that ends at `end` leads to the typeinfo that all tables share.
    fn try_typeinfo(&mut self, end: Address) -> Option<Word> {
        let (target, typeinfo) = typeinfo_before(self.image, end)?;
        if !self.follows_top_offset() || self.read.typeinfo.as_ref().is_some_and(|known| *known != typeinfo) {
            return None;
        }
        self.read.typeinfo = Some(typeinfo);
        self.read.address_points.push(self.read.words.len() + 1);
        self.address_point = Some(end);
        Some(Word::Pointer(target))
    }

    fn try_function(&self, value: i64) -> Option<Word> {
        let target = function(self.image, self.address_point?, value)?;
        // Without typeinfo a table's start can be missed, and then its pointers lead anywhere.
        Some(if self.read.typeinfo.is_some() || self.is_named(target) { Word::Pointer(target) } else { Word::Unknown })
    }

    /// Under -fno-rtti, a zero between a top offset and a named function starts a table.
    fn take_number(&mut self, value: i64, end: Address, next: Option<i64>) -> Word {
        let may_be_null_typeinfo = value == 0 && self.follows_top_offset() && self.read.typeinfo.is_none();
        let first_function = || function(self.image, end, next?);
        if may_be_null_typeinfo && first_function().is_some_and(|target| self.is_named(target)) {
            self.address_point = Some(end);
        }
        Word::Int(value)
    }

    fn is_named(&self, target: Pointee) -> bool {
        self.image.name_of(target).is_some_and(|(_, distance)| distance == 0)
    }
}
