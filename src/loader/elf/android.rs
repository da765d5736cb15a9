//! Android's packed relocations (APS2): groups of SLEB128 deltas, each saying which fields it shares.

use gimli::{EndianSlice, LittleEndian, Reader};
use object::elf::RelocationType;

use super::relocations::{Addends, Relocation};
use crate::base::error::Parsed;
use crate::loader::Machine;

const SHARES_INFO: i64 = 1;
const SHARES_STEP: i64 = 2;
const SHARES_ADDEND: i64 = 4;
const HAS_ADDEND: i64 = 8;

/// A table that claims more than `most` relocations is refused.
pub fn unpack(bytes: &[u8], addends: Addends, machine: Machine, most: usize) -> Parsed<Vec<Relocation>> {
    let mut all = Vec::new();
    if bytes.is_empty() {
        return Ok(all);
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
        let has = |flag| flags & flag != 0;
        let shared_step = has(SHARES_STEP).then(&mut next).transpose()?;
        let shared_info = has(SHARES_INFO).then(&mut next).transpose()?;
        if !has(HAS_ADDEND) {
            addend = 0;
        } else if has(SHARES_ADDEND) {
            addend = addend.wrapping_add(next()?);
        }

        for _ in 0..count {
            address = address.wrapping_add(shared_step.map_or_else(&mut next, Ok)?);
            let info = shared_info.map_or_else(&mut next, Ok)? as u64;
            if has(HAS_ADDEND) && !has(SHARES_ADDEND) {
                addend = addend.wrapping_add(next()?);
            }
            let type_bits = if machine.word == 8 { 32 } else { 8 };
            all.push(Relocation {
                address: machine.wrap(address),
                kind: RelocationType((info & ((1 << type_bits) - 1)) as u32),
                symbol: (info >> type_bits) as u32,
                addend: addends.stated(addend),
            });
        }
        remaining -= count;
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loader::machine::Architecture;

    const X86_64: Machine = Machine {
        architecture: Architecture::X86_64,
        word: 8,
        big_endian: false,
        platform: crate::loader::Platform::SystemV,
    };

    /// Two relocations after 0x20, in one group that shares a step of 8 and type 8. The addends go +5, -1.
    const TWO: &[u8] = b"APS2\x02\x20\x02\x0b\x08\x08\x05\x7f";

    #[test]
    fn addresses_and_addends_are_deltas() {
        let all = unpack(TWO, Addends::InRecord, X86_64, 2).unwrap();
        let read: Vec<_> = all.iter().map(|one| (one.address, one.kind.0, one.addend)).collect();
        assert_eq!(read, [(0x28, 8, Some(5)), (0x30, 8, Some(4))]);
    }

    #[test]
    fn a_table_that_is_cut_short_or_too_long_is_refused() {
        assert!(unpack(&TWO[..TWO.len() - 1], Addends::InRecord, X86_64, 2).is_err());
        assert!(unpack(TWO, Addends::InRecord, X86_64, 1).is_err());
    }
}
