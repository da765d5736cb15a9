//! Finds the instructions that may use an address, many times faster than decoding all code would.
//!
//! These are only leads: a few are false, and the analysis decodes the function around each one that it follows.

use super::aarch64::INSTRUCTION_BYTES;
use super::{Event, InstructionSet, Operand, Text};

const X86_CALL: u8 = 0xe8;
const X86_JUMP: u8 = 0xe9;

/// Code at `site` may use `target`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lead {
    pub target: u64,
    pub site: u64,
}

/// What the 32-bit operands of x86 code count from, beside the instruction itself: 0 in code at a fixed address
/// or with relocations, and the global offset table in i386's position-independent code.
pub type OperandBase = Option<u64>;

fn operand_at(bytes: &[u8], position: usize) -> Option<i64> {
    Some(i32::from_le_bytes(*bytes.get(position..)?.first_chunk()?).into())
}

/// The target of a 32-bit distance, which counts from its own end.
fn relative_at(text: Text, position: usize) -> Option<u64> {
    Some(text.address_of(position + 4).wrapping_add_signed(operand_at(text.bytes, position)?))
}

/// A ModRM byte that says `distance(%rip)`.
fn is_relative_mode(mode: u8) -> bool {
    mode & 0xc7 == 0x05
}

fn words(text: Text<'_>) -> impl Iterator<Item = (usize, u32)> {
    let words = text.bytes.as_chunks::<INSTRUCTION_BYTES>().0.iter().enumerate();
    words.map(|(index, bytes)| (index * INSTRUCTION_BYTES, u32::from_le_bytes(*bytes)))
}

/// The direct calls and jumps that can lead to another function.
pub fn calls(text: Text, mut found: impl FnMut(Lead)) {
    let mut lead = |position, target| found(Lead { target, site: text.address_of(position) });
    if text.set == InstructionSet::Aarch64 {
        // `b` and `bl` hold a distance of 26 bits, in instructions.
        for (position, word) in words(text).filter(|(_, word)| word & 0x7c00_0000 == 0x1400_0000) {
            lead(position, text.address_of(position).wrapping_add_signed(i64::from((word << 6) as i32 >> 4)));
        }
        return;
    }
    for position in memchr::memchr2_iter(X86_CALL, X86_JUMP, text.bytes) {
        relative_at(text, position + 1).into_iter().for_each(|target| lead(position, target));
    }
}

/// Whether what [`calls`] found at the start of this text is a call, and no jump.
pub fn is_call(text: Text) -> bool {
    match text.set {
        InstructionSet::Aarch64 => words(text).next().is_some_and(|(_, word)| word >> 31 == 1),
        _ => text.bytes.first() == Some(&X86_CALL),
    }
}

/// The uses of addresses of data.
pub fn data_uses(text: Text, base: OperandBase, mut found: impl FnMut(Lead)) {
    let mut lead = |position, target| found(Lead { target, site: text.address_of(position) });
    if text.set == InstructionSet::Aarch64 {
        return paged_uses(text, lead);
    }
    if text.set == InstructionSet::X86_64 {
        for (position, _) in text.bytes.iter().enumerate().filter(|(_, mode)| is_relative_mode(**mode)) {
            relative_at(text, position + 1).into_iter().for_each(|target| lead(position, target));
        }
    }
    if let Some(base) = base {
        for position in 0..text.bytes.len() {
            let target = operand_at(text.bytes, position).map(|operand| base.wrapping_add_signed(operand) as u32);
            target.into_iter().for_each(|target| lead(position, target.into()));
        }
    }
}

/// AArch64 makes an address from its page, by `adrp`, and the rest, by `add` or in a load.
fn paged_uses(text: Text, mut lead: impl FnMut(usize, u64)) {
    let mut held = [None::<u64>; 32];
    for (position, word) in words(text) {
        let (to, from, low_bits) = (word as usize & 31, (word >> 5) as usize & 31, u64::from(word >> 10 & 0xfff));
        let plus = |amount| held[from].map(|address| address.wrapping_add(amount));
        let (target, result) = match word & 0xffc0_0000 {
            // `adr` and `adrp`.
            _ if word & 0x1f00_0000 == 0x1000_0000 => match text.skip(position).first_events()[..] {
                [Event::Set(_, Operand::Number(address))] => (Some(address as u64), Some(address as u64)),
                _ => continue,
            },
            // `add`, and `ldr` of a general register, of a lane and of a vector.
            0x9100_0000 => (plus(low_bits), plus(low_bits)),
            0xf940_0000 => (plus(low_bits * 8), None),
            0xfd40_0000 => (plus(low_bits * 8), held[to]),
            0x3dc0_0000 => (plus(low_bits * 16), held[to]),
            _ => continue,
        };
        held[to] = result;
        target.into_iter().for_each(|target| lead(position, target));
    }
}

/// The addresses that AArch64 code makes by an `adrp` and an `add` to that same register soon after.
pub fn paged_addresses(text: Text, mut found: impl FnMut(u64)) {
    const FURTHEST_ADD: usize = 8;
    for (position, page_word) in words(text).filter(|(_, word)| word & 0x9f00_0000 == 0x9000_0000) {
        let adds_to_page = |word: &u32| word & 0xffc0_0000 == 0x9100_0000 && word >> 5 & 31 == page_word & 31;
        let add = words(text.skip(position)).take(FURTHEST_ADD).map(|(_, word)| word).find(adds_to_page);
        if let (Some(add), [Event::Set(_, Operand::Number(page))]) = (add, &text.skip(position).first_events()[..]) {
            found((*page as u64).wrapping_add(u64::from(add >> 10 & 0xfff)));
        }
    }
}

/// The addresses that x86 code takes, or indexes from. No object goes on past such a place.
pub fn addresses_taken(text: Text, is_at_fixed_address: bool, mut found: impl FnMut(u64)) {
    const LEA: u8 = 0x8d;
    if text.set == InstructionSet::X86_64 {
        for position in memchr::memchr_iter(LEA, text.bytes).filter(|position| *position > 0) {
            if matches!(text.bytes[position - 1..], [0x48 | 0x4c, _, mode, ..] if is_relative_mode(mode)) {
                relative_at(text, position + 2).into_iter().for_each(&mut found);
            }
        }
    }
    if is_at_fixed_address && text.set != InstructionSet::Aarch64 {
        // `mov $target, %reg`, and any use of `target(,%reg,4)` or `target(,%reg,8)`.
        for (position, pair) in text.bytes.windows(2).enumerate() {
            if pair[0] & 0xc7 == 0x04 && pair[1] & 0x87 == 0x85 || (0xb8..=0xbf).contains(&pair[1]) {
                operand_at(text.bytes, position + 2).into_iter().for_each(|target| found((target as u32).into()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(bytes: &[u8], is_at_fixed_address: bool) -> Vec<u64> {
        let (text, mut taken) = (Text { set: InstructionSet::X86_64, address: 0x1000, bytes }, Vec::new());
        addresses_taken(text, is_at_fixed_address, |address| taken.push(address));
        taken
    }

    /// The bytes are those of `as`.
    #[test]
    fn operands_are_found_among_other_instructions() {
        let push_lea = [0x55, 0x48, 0x8d, 0x05, 0x00, 0x20, 0, 0];
        assert_eq!(taken(&push_lea, false), [0x3008]);
        let call_indexed = [0xff, 0x14, 0xc5, 0x40, 0x20, 0x40, 0];
        assert_eq!(taken(&call_indexed, true), [0x40_2040]);
    }

    #[test]
    fn an_aarch64_call_can_lead_backwards() {
        let bl_minus_8 = 0x97ff_fffe_u32.to_le_bytes();
        let mut leads = Vec::new();
        calls(Text { set: InstructionSet::Aarch64, address: 0x1000, bytes: &bl_minus_8 }, |lead| leads.push(lead));
        assert_eq!(leads, [Lead { target: 0xff8, site: 0x1000 }]);
    }
}
