//! Dynamic relocations in all their encodings: REL, RELA, RELR and Android's packed form.

use gimli::{EndianSlice, LittleEndian, Reader};
use object::Endianness;
use object::elf::{self, RelocationType};
use object::read::elf::{Crel, FileHeader, RelrIterator};

use super::dynamic::{Dynamic, records};
use super::elf::{Elf, by_class};
use crate::error::Parsed;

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

fn read_all<H: FileHeader<Endian = Endianness>>(elf: &Elf, dynamic: &Dynamic) -> Parsed<Vec<Relocation>> {
    let Some(known) = elf.machine.relocations() else { return Ok(Vec::new()) };
    let endian = elf.machine.endian();
    let table = |start, size| dynamic.table(elf, start, size);
    let convert = |r: Crel, explicit: bool| Relocation {
        address: r.r_offset,
        kind: r.r_type,
        symbol: r.r_sym,
        addend: explicit.then_some(r.r_addend),
    };
    let plt_has_addends = dynamic.value(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
    let mut all = Vec::new();
    for (bytes, explicit) in [
        (table(elf::DT_RELA, elf::DT_RELASZ)?, true),
        (table(elf::DT_REL, elf::DT_RELSZ)?, false),
        (table(elf::DT_JMPREL, elf::DT_PLTRELSZ)?, plt_has_addends),
    ] {
        if explicit {
            all.extend(records::<H::Rela>(bytes).iter().map(|r| convert(Crel::from_rela(r, endian, false), true)));
        } else {
            all.extend(records::<H::Rel>(bytes).iter().map(|r| convert(Crel::from_rel(r, endian), false)));
        }
    }
    // Packing can claim any count, but a file has no more relocations than words.
    let most = elf.bytes.len() / elf.machine.word as usize;
    for bytes in [table(elf::DT_RELR, elf::DT_RELRSZ)?, table(elf::DT_ANDROID_RELR, elf::DT_ANDROID_RELRSZ)?] {
        let addresses = RelrIterator::<H>::new(endian, records(bytes)).take(most);
        all.extend(addresses.map(|address| Relocation {
            address: address.into(),
            kind: known.relative,
            symbol: 0,
            addend: None,
        }));
    }
    unpack_android(elf, table(elf::DT_ANDROID_RELA, elf::DT_ANDROID_RELASZ)?, true, most, &mut all)?;
    unpack_android(elf, table(elf::DT_ANDROID_REL, elf::DT_ANDROID_RELSZ)?, false, most, &mut all)?;
    Ok(all)
}

/// APS2: groups of relocations as SLEB128 deltas, each group saying which fields it shares.
fn unpack_android(elf: &Elf, bytes: &[u8], explicit: bool, most: usize, all: &mut Vec<Relocation>) -> Parsed<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    let packed = bytes.strip_prefix(b"APS2").ok_or("unknown packing of Android relocations")?;
    let mut input = EndianSlice::new(packed, LittleEndian);
    let mut next = || input.read_sleb128().map_err(|_| "packed relocations are cut short");
    let mut remaining = next()?;
    if !(0..=most as i64).contains(&remaining) {
        return Err("more packed relocations than the file has words".into());
    }
    let (mut address, mut addend) = (next()?, 0i64);
    while remaining > 0 {
        let (count, flags) = (next()?.clamp(0, remaining), next()?);
        let [shares_info, shares_step, shares_addend, has_addend] = [1, 2, 4, 8].map(|bit| flags & bit != 0);
        let step = shares_step.then(&mut next).transpose()?;
        let info = shares_info.then(&mut next).transpose()?;
        if !has_addend {
            addend = 0;
        } else if shares_addend {
            addend = addend.wrapping_add(next()?);
        }
        for _ in 0..count {
            address = address.wrapping_add(step.map_or_else(&mut next, Ok)?);
            let info = info.map_or_else(&mut next, Ok)? as u64;
            if has_addend && !shares_addend {
                addend = addend.wrapping_add(next()?);
            }
            let type_bits = if elf.machine.word == 8 { 32 } else { 8 };
            all.push(Relocation {
                address: elf.machine.wrap(address),
                kind: RelocationType((info & ((1 << type_bits) - 1)) as u32),
                symbol: (info >> type_bits) as u32,
                addend: explicit.then_some(addend),
            });
        }
        remaining -= count;
    }
    Ok(())
}
