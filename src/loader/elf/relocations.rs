//! Dynamic relocations in all their encodings: REL, RELA, RELR and Android's packed form.

use object::Endianness;
use object::elf::{self, RelocationType};
use object::read::elf::{Crel, FileHeader, RelrIterator};

use super::android;
use super::dynamic::{Dynamic, records};
use super::file::{Elf, by_class};
use super::machine::data_relocations;
use crate::base::error::Parsed;

pub struct Relocation {
    pub address: u64,
    pub kind: RelocationType,
    /// An index into the dynamic symbols; 0 for none.
    pub symbol: u32,
    /// `None` where the addend is the word in place.
    pub addend: Option<i64>,
}

pub fn dynamic_relocations(elf: &Elf, dynamic: &Dynamic) -> Parsed<Vec<Relocation>> {
    by_class!(elf.machine, read_all(elf, dynamic))
}

/// Where a table's relocations keep their addends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addends {
    /// RELA.
    InRecord,
    /// REL.
    InPlace,
}

impl Addends {
    pub fn stated(self, addend: i64) -> Option<i64> {
        (self == Self::InRecord).then_some(addend)
    }
}

fn read_all<H: FileHeader<Endian = Endianness>>(elf: &Elf, dynamic: &Dynamic) -> Parsed<Vec<Relocation>> {
    let Some(types) = data_relocations(elf.machine) else { return Ok(Vec::new()) };
    let endian = elf.machine.endian();
    let table = |start, size| dynamic.table(elf, start, size);
    let mut all = Vec::new();

    let plt_is_rela = dynamic.value(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
    let plt_addends = if plt_is_rela { Addends::InRecord } else { Addends::InPlace };
    read_plain::<H>(table(elf::DT_RELA, elf::DT_RELASZ)?, Addends::InRecord, endian, &mut all);
    read_plain::<H>(table(elf::DT_REL, elf::DT_RELSZ)?, Addends::InPlace, endian, &mut all);
    read_plain::<H>(table(elf::DT_JMPREL, elf::DT_PLTRELSZ)?, plt_addends, endian, &mut all);

    // Packing can claim any count, but a file has no more relocations than words.
    let most = elf.bytes.len() / elf.machine.word as usize;
    let relative = |address: u64| Relocation { address, kind: types.relative, symbol: 0, addend: None };
    for bytes in [table(elf::DT_RELR, elf::DT_RELRSZ)?, table(elf::DT_ANDROID_RELR, elf::DT_ANDROID_RELRSZ)?] {
        let addresses = RelrIterator::<H>::new(endian, records(bytes)).take(most);
        all.extend(addresses.map(|address| relative(address.into())));
    }

    let (rela, rel) = ((elf::DT_ANDROID_RELA, elf::DT_ANDROID_RELASZ), (elf::DT_ANDROID_REL, elf::DT_ANDROID_RELSZ));
    for ((start, size), addends) in [(rela, Addends::InRecord), (rel, Addends::InPlace)] {
        all.extend(android::unpack(table(start, size)?, addends, elf.machine, most)?);
    }
    Ok(all)
}

fn read_plain<H: FileHeader<Endian = Endianness>>(
    bytes: &[u8],
    addends: Addends,
    endian: Endianness,
    all: &mut Vec<Relocation>,
) {
    let convert = |raw: Crel| Relocation {
        address: raw.r_offset,
        kind: raw.r_type,
        symbol: raw.r_sym,
        addend: addends.stated(raw.r_addend),
    };
    match addends {
        Addends::InRecord => {
            all.extend(records::<H::Rela>(bytes).iter().map(|raw| convert(Crel::from_rela(raw, endian, false))))
        }
        Addends::InPlace => all.extend(records::<H::Rel>(bytes).iter().map(|raw| convert(Crel::from_rel(raw, endian)))),
    }
}
