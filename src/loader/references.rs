//! The data whose address x86 code takes. No relocation shows that, and no object goes on past such a place.

use super::image::{Address, Image, ImageKind};
use super::machine::Architecture;

impl Image {
    /// The code is searched and not decoded, so a few of these are false. Few of those hit a word of a table.
    pub fn addresses_taken_by_code(&self) -> Vec<Address> {
        let mut taken = Vec::new();
        for (start, code) in self.code() {
            if self.machine.architecture == Architecture::X86_64 {
                taken.extend(relative_operands(start, code));
            }
            if self.kind == ImageKind::Fixed
                && matches!(self.machine.architecture, Architecture::X86_64 | Architecture::I386)
            {
                taken.extend(absolute_operands(code));
            }
        }
        taken.retain(|address| address.0 % self.machine.word == 0);
        taken
    }
}

/// `lea target(%rip), %reg`.
fn relative_operands(start: Address, code: &[u8]) -> impl Iterator<Item = Address> {
    const LEA: u8 = 0x8d;
    memchr::memchr_iter(LEA, code).filter_map(move |at| match *code.get(at.checked_sub(1)?..)?.first_chunk()? {
        [0x48 | 0x4c, LEA, mode, a, b, c, d] if mode & 0xc7 == 0x05 => {
            Some(start.plus(at as i64 + 6 + i64::from(i32::from_le_bytes([a, b, c, d]))))
        }
        _ => None,
    })
}

/// `mov $target, %reg`, and any use of `target(,%reg,4)` or `target(,%reg,8)`.
fn absolute_operands(code: &[u8]) -> impl Iterator<Item = Address> {
    code.windows(6).filter_map(|window| {
        let ([mode, last], operand) = window.split_first_chunk().map(|(head, rest)| (*head, rest))?;
        let is_indexed = mode & 0xc7 == 0x04 && last & 0x87 == 0x85;
        let operand = u32::from_le_bytes(operand.try_into().ok()?);
        (is_indexed || (0xb8..=0xbf).contains(&last)).then_some(Address(operand.into()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes are those of `as`.
    #[test]
    fn operands_are_found_among_other_instructions() {
        let push_lea = [0x55, 0x48, 0x8d, 0x05, 0x00, 0x20, 0, 0];
        assert_eq!(relative_operands(Address(0x1000), &push_lea).collect::<Vec<_>>(), [Address(0x3008)]);
        let call_indexed = [0xff, 0x14, 0xc5, 0x40, 0x20, 0x40, 0];
        assert_eq!(absolute_operands(&call_indexed).collect::<Vec<_>>(), [Address(0x40_2040)]);
    }
}
