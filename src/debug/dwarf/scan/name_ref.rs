//! A name by its place, as the scan handles it without reading its text.

use std::hash::BuildHasher;

use gimli::{AttributeValue, DebugLineStrOffset, DebugStrOffset};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::plan::mix;
use crate::base::error::Parsed;
use crate::debug::dwarf::file::DwarfFile;
use crate::debug::dwarf::unit::{Offset, Unit};

/// Linkers merge equal strings, so within a file the place stands for the name.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum NameRef {
    None,
    Inline(Offset),
    Strings(usize),
    LineStrings(usize),
    Supplement(usize),
}

impl NameRef {
    /// `bytes` are the unit's. Without them, a name that lies in the unit reads as empty.
    pub fn read<'a>(self, unit: &'a Unit, bytes: &'a [u8]) -> Parsed<&'a [u8]> {
        match self {
            Self::None => Ok(&[]),
            Self::Inline(at) => Ok(inline_text(bytes, at)),
            Self::Strings(at) => unit.string(AttributeValue::DebugStrRef(DebugStrOffset(at))),
            Self::LineStrings(at) => unit.string(AttributeValue::DebugLineStrRef(DebugLineStrOffset(at))),
            Self::Supplement(at) => unit.string(AttributeValue::DebugStrRefSup(DebugStrOffset(at))),
        }
    }

    pub fn key(self, bytes: &[u8]) -> u64 {
        match self {
            Self::None => 0,
            Self::Inline(at) => FxBuildHasher.hash_one(inline_text(bytes, at)),
            Self::Strings(at) => mix(1, at as u64),
            Self::LineStrings(at) => mix(2, at as u64),
            Self::Supplement(at) => mix(3, at as u64),
        }
    }

    /// Every key that a name can have in a file. It may be stored more than once, and as the end of a longer one.
    pub fn keys_of(file: &DwarfFile, name: &str) -> Vec<u64> {
        let stored = [name.as_bytes(), b"\0"].concat();
        let keys_in = |file: &DwarfFile, section, place: fn(usize) -> Self| {
            let places = memchr::memmem::find_iter(file.bytes(section).unwrap_or_default(), &stored);
            places.map(|at| place(at).key(&[])).collect()
        };
        let mut keys: Vec<u64> = keys_in(file, "str", Self::Strings);
        keys.extend(keys_in(file, "line_str", Self::LineStrings));
        keys.extend(file.supplement.iter().flat_map(|supplement| keys_in(supplement, "str", Self::Supplement)));
        keys.push(Self::Inline(0).key(&stored));
        keys
    }
}

fn inline_text(bytes: &[u8], at: Offset) -> &[u8] {
    bytes.get(at as usize..).and_then(|rest| rest.split(|byte| *byte == 0).next()).unwrap_or_default()
}
