//! Whether a linked file has the code of an object, apart from the bytes that a linker rewrites.

use std::ops::Range;

use object::read::macho::{LoadCommandVariant, Nlist, Section as _, Segment as _};
use object::{LittleEndian as LE, macho};
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{MachO, commands};
use super::symbols::table;
use crate::base::error::Parsed;
use crate::loader::{Address, Architecture};

const INSTRUCTION_BYTES: u64 = 4;
/// On x86-64 a load from the GOT becomes a `lea` or a direct call, which changes the opcode before the operand.
const X86_OPCODE_BYTES: u64 = 3;

/// A function as the debug map places it in the linked file.
pub struct LinkedFunction<'a> {
    pub name: &'a [u8],
    pub address: Address,
    pub size: u64,
}

pub fn holds_code_of(binary: &MachO, object: &MachO, functions: &[LinkedFunction]) -> Parsed<bool> {
    let symbols = table(object)?;
    let mut starts = FxHashMap::default();
    for symbol in symbols.iter().filter(|symbol| !symbol.is_stab() && symbol.n_sect() != 0) {
        starts.insert(symbol.name(LE, symbols.strings())?, symbol.n_value(LE));
    }
    let rewritten: FxHashSet<u64> = rewritten_ranges(object)?.into_iter().flatten().collect();

    // Aliases and folded functions share their code, which is compared once.
    let mut compared = FxHashSet::default();
    Ok(functions.iter().filter(|function| compared.insert(function.address.0)).all(|function| {
        let Some(&start) = starts.get(function.name) else { return false };
        let pairs = code_at(binary, function.address).iter().zip(code_at(object, Address(start)));
        let mut bytes = pairs.zip(start..start.saturating_add(function.size));
        bytes.all(|((linked, own), address)| linked == own || rewritten.contains(&address))
    }))
}

/// Up to the end of its section.
fn code_at(file: &MachO, address: Address) -> &[u8] {
    let mut sections = file.sections.iter().filter(|section| section.is_code());
    let rest = sections.find_map(|section| {
        section.stored.get(usize::try_from(address.since(section.address)).ok()?..).filter(|rest| !rest.is_empty())
    });
    rest.unwrap_or_default()
}

/// The addresses in an object that have a relocation, or a hint that lets the linker choose other instructions.
fn rewritten_ranges(object: &MachO) -> Parsed<Vec<Range<u64>>> {
    let (data, mut ranges) = (&object.bytes[..], Vec::new());
    let before = if object.machine.architecture == Architecture::X86_64 { X86_OPCODE_BYTES } else { 0 };
    for command in commands(data)? {
        match command.variant()? {
            LoadCommandVariant::Segment64(segment, sections) => {
                for section in
                    segment.sections(LE, sections)?.iter().filter(|section| section.segment_name() == b"__TEXT")
                {
                    for relocation in section.relocations(LE, data)?.iter().map(|relocation| relocation.info(LE)) {
                        let at = section.addr(LE).saturating_add(relocation.r_address.into());
                        ranges.push(at.saturating_sub(before)..at.saturating_add(1 << relocation.r_length));
                    }
                }
            }
            LoadCommandVariant::LinkeditData(hints) if command.cmd() == macho::LC_LINKER_OPTIMIZATION_HINT => {
                let (offset, size) = (hints.dataoff.get(LE) as usize, hints.datasize.get(LE) as usize);
                let hints = data.get(offset..).and_then(|rest| rest.get(..size)).ok_or("the hints are cut short")?;
                ranges
                    .extend(hinted_instructions(hints).into_iter().map(|at| at..at.saturating_add(INSTRUCTION_BYTES)));
            }
            _ => {}
        }
    }
    Ok(ranges)
}

/// Each hint is its kind, a count and that many addresses, all in ULEB128.
fn hinted_instructions(hints: &[u8]) -> Vec<u64> {
    let mut reader = object::Bytes(hints);
    let mut numbers = std::iter::from_fn(|| reader.read_uleb128().ok());
    let mut addresses = Vec::new();
    while let (Some(_kind), Some(count)) = (numbers.next(), numbers.next()) {
        addresses.extend(numbers.by_ref().take(count as usize));
    }
    addresses
}
