//! Why a stored file does not fit this release's types, and what to do about it.
//!
//! A later release may add keys, finding ids and kinds without raising the format version. Nothing tells
//! such a word from a typo, so the advice covers both.

use std::fmt;

use crate::names::printable;
use crate::symbols::query::closest;

const UPGRADE: &str = "If the file is from a later release, upgrade vtinspect";

#[derive(Debug, PartialEq)]
pub enum Mismatch {
    UnknownKey(UnknownWord),
    /// A finding id, or a kind of class, type or symbol.
    UnknownValue(UnknownWord),
    MissingKey(String),
    /// Bad syntax, or a value of the wrong type, in the parser's words.
    Malformed(String),
}

#[derive(Debug, PartialEq)]
pub struct UnknownWord {
    found: String,
    known: Vec<String>,
}

impl Mismatch {
    /// The JSON and TOML parsers keep only the text of serde's errors, so this is the one place that reads it.
    pub fn from_serde(message: &str) -> Self {
        let message = printable(message.trim_end().as_bytes());
        let unknown = |opening| message.strip_prefix(opening).and_then(UnknownWord::parse);

        if let Some(word) = unknown("unknown field `") {
            Self::UnknownKey(word)
        } else if let Some(word) = unknown("unknown variant `") {
            Self::UnknownValue(word)
        } else if let Some(key) = message.strip_prefix("missing field `") {
            Self::MissingKey(key.trim_end_matches('`').to_owned())
        } else {
            Self::Malformed(message.into_owned())
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownKey(word) => write!(f, "unknown key {word} {UPGRADE}"),
            Self::UnknownValue(word) => write!(f, "unknown value {word} {UPGRADE}"),
            // A later release may let it be left out.
            Self::MissingKey(key) => write!(f, "missing key `{key}`; add it. {UPGRADE}"),
            Self::Malformed(cause) => f.write_str(cause),
        }
    }
}

impl UnknownWord {
    /// Reads ``x`, expected one of `a`, `b` `` or ``x`, there are no fields``. The word itself may hold anything.
    fn parse(rest: &str) -> Option<Self> {
        let (found, expected) = rest.rsplit_once("`, expected ").or_else(|| rest.rsplit_once("`, there are no "))?;
        let known = expected.split('`').skip(1).step_by(2).map(str::to_owned).collect();
        Some(Self { found: found.to_owned(), known })
    }
}

impl fmt::Display for UnknownWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { found, known } = self;
        match closest(found, known.iter().map(String::as_str)).first() {
            Some(near) => write!(f, "`{found}`; did you mean `{near}`?"),
            None if known.is_empty() => write!(f, "`{found}`; remove it."),
            None => write!(f, "`{found}`; use one of {}.", known.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::de::Error as _;
    use serde::de::value::Error;

    use super::*;

    fn read(error: Error) -> Mismatch {
        Mismatch::from_serde(&error.to_string())
    }

    fn word(found: &str, known: &[&str]) -> UnknownWord {
        UnknownWord { found: found.to_owned(), known: known.iter().copied().map(str::to_owned).collect() }
    }

    /// serde words its list differently for none, one, two and more.
    #[test]
    fn serdes_own_messages_are_understood() {
        for known in [&[][..], &["a"], &["a", "b"], &["a", "b", "c"]] {
            for found in ["x", "odd`, expected `y"].into_iter().take(known.len() + 1) {
                assert_eq!(read(Error::unknown_field(found, known)), Mismatch::UnknownKey(word(found, known)));
                assert_eq!(read(Error::unknown_variant(found, known)), Mismatch::UnknownValue(word(found, known)));
            }
        }
        assert_eq!(read(Error::missing_field("id")), Mismatch::MissingKey("id".to_owned()));
        assert_eq!(read(Error::custom("too long")), Mismatch::Malformed("too long".to_owned()));
    }

    #[test]
    fn an_unknown_word_may_be_a_typo_or_new() {
        let advice = |found| read(Error::unknown_field(found, &["size", "align"])).to_string();
        assert_eq!(advice("sise"), format!("unknown key `sise`; did you mean `size`? {UPGRADE}"));
        assert_eq!(advice("packed"), format!("unknown key `packed`; use one of size, align. {UPGRADE}"));
    }

    #[test]
    fn a_word_cannot_drive_the_terminal() {
        assert!(!read(Error::unknown_field("\x1b[2J", &["size"])).to_string().contains('\x1b'));
    }
}
