//! clang's relative vtables: four-byte entries, whose pointers count from the table's address point.

use super::{Group, TypeinfoRef, Words};
use crate::loader::{Address, Image, Target, Word};

pub const ENTRY_SIZE: u64 = 4;

/// The typeinfo that the entry before an address point leads to, by way of a cell.
pub fn typeinfo_before(image: &Image, address_point: Address) -> Option<(Target, TypeinfoRef)> {
    let distance = image.int(address_point.plus(-4), ENTRY_SIZE).filter(|distance| *distance != 0)?;
    let target = image.word(address_point.plus(distance)).target()?;
    Some((target, TypeinfoRef::of(image, target)?))
}

/// The function that an entry of the table with this address point leads to.
pub fn function(image: &Image, address_point: Address, value: i64) -> Option<Target> {
    let address = address_point.plus(value);
    let named = image.symbols_at(address).any(|symbol| symbol.defined);
    let direct = Target { address: Some(address), symbol: None };
    (value != 0 && image.is_code(address))
        .then(|| if named { direct } else { image.behind_stub(address).unwrap_or(direct) })
}

/// `None` unless the group is of this kind.
pub fn read(image: &Image, group: &Group) -> Option<Words> {
    let address = |index: usize| group.start.plus(index as i64 * ENTRY_SIZE as i64);
    let values: Vec<_> = (0..(group.size / ENTRY_SIZE) as usize)
        .map(|index| image.int(address(index), ENTRY_SIZE))
        .collect::<Option<_>>()?;
    let is_named = |target: Target| image.name_of(target).is_some_and(|(_, distance)| distance == 0);
    let mut read = Words { words: Vec::new(), entry_size: ENTRY_SIZE, typeinfo: None, address_points: Vec::new() };
    let mut base = None;
    for (index, &value) in values.iter().enumerate() {
        let (next, top) =
            (address(index + 1), index.checked_sub(1).map(|before| read.words[before]).and_then(Word::int));
        let is_top = top.is_some_and(|top| (top == 0) == base.is_none());
        let typeinfo = typeinfo_before(image, next)
            .filter(|(_, found)| is_top && read.typeinfo.as_ref().is_none_or(|known| known == found));
        let word = if let Some((target, typeinfo)) = typeinfo {
            read.typeinfo = Some(typeinfo);
            read.address_points.push(index + 1);
            base = Some(next);
            Word::Pointer(target)
        } else if let Some(target) = base.and_then(|base| function(image, base, value)) {
            // Without typeinfo a table's start can be missed, and then its pointers lead anywhere.
            if read.typeinfo.is_some() || is_named(target) { Word::Pointer(target) } else { Word::Unknown }
        } else {
            let starts_functions =
                || values.get(index + 1).and_then(|first| function(image, next, *first)).is_some_and(is_named);
            if value == 0 && is_top && read.typeinfo.is_none() && starts_functions() {
                base = Some(next);
            }
            Word::Int(value)
        };
        read.words.push(word);
    }
    base.map(|_| read)
}
