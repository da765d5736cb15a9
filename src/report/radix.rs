//! How offsets and sizes are written. Counts, of slots or of bits, are always decimal.

use crate::base::prose::counted;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Radix {
    #[default]
    Decimal,
    Hex,
}

impl Radix {
    /// `24` or `0x18`. A negative number has a sign, as in a disassembly.
    pub fn of(self, value: impl Into<i128>) -> String {
        match (self, value.into()) {
            (Self::Decimal, value) => value.to_string(),
            (Self::Hex, value @ 0..) => format!("{value:#x}"),
            (Self::Hex, value) => format!("-{:#x}", value.unsigned_abs()),
        }
    }

    /// `?` for what is unknown.
    pub fn maybe(self, value: Option<impl Into<i128>>) -> String {
        value.map_or_else(|| "?".to_owned(), |value| self.of(value))
    }

    pub fn bytes(self, count: u64) -> String {
        match self {
            Self::Hex if count == 1 => "0x1 byte".to_owned(),
            _ => counted(self.of(count), "byte"),
        }
    }

    /// `+8` or `-8`.
    pub fn with_sign(self, value: impl Into<i128>) -> String {
        let value = value.into();
        format!("{}{}", if value < 0 { "" } else { "+" }, self.of(value))
    }

    /// `+ 8` or `- 8`, to follow what it is added to.
    pub fn term(self, amount: i64) -> String {
        format!("{} {}", if amount < 0 { '-' } else { '+' }, self.of(amount.unsigned_abs()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_negative_number_keeps_its_sign_in_hexadecimal() {
        let written = [Radix::Hex.of(-16), Radix::Hex.term(-24), Radix::Hex.with_sign(16), Radix::Hex.of(i64::MIN)];
        assert_eq!(written, ["-0x10", "- 0x18", "+0x10", "-0x8000000000000000"]);
    }
}
