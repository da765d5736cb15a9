//! One table of a vtable group, as positions among the group's words.

use crate::abi::itanium::layout::{HEADER_ENTRIES, Prefix};

/// In order of address, a table has a prefix, a top offset, a typeinfo pointer and its slots (ABI 2.5.2).
pub struct Frame {
    /// The index of its first slot, where the vptr points.
    pub address_point: usize,
    /// Where its vptr lies.
    pub offset: i64,
    /// The outermost subobject there.
    pub owner: Option<usize>,
    /// `None` where the owner's bases are not known, or no reading fits.
    pub prefix: Option<Prefix>,
    /// No vcall offsets come before `prefix`.
    pub is_whole: bool,
    /// Another prefix fits as well.
    pub has_rival: bool,
    /// Null slots and vcall offsets of 0 look alike, so the words alone give only a range.
    pub fewest_slots: usize,
    pub most_slots: usize,
}

/// The prefix that the words before a table's top offset agree with.
pub struct PrefixReading {
    pub prefix: Prefix,
    pub is_whole: bool,
    pub has_rival: bool,
}

impl PrefixReading {
    pub fn certain(prefix: Prefix) -> Self {
        Self { prefix, is_whole: true, has_rival: false }
    }
}

impl Frame {
    /// A table of which only the header has been read.
    pub(super) fn new(address_point: usize, offset: i64) -> Self {
        Self {
            address_point,
            offset,
            owner: None,
            prefix: None,
            is_whole: false,
            has_rival: false,
            fewest_slots: 0,
            most_slots: 0,
        }
    }

    pub(super) fn set_prefix(&mut self, reading: PrefixReading) {
        self.prefix = Some(reading.prefix);
        self.is_whole = reading.is_whole;
        self.has_rival = reading.has_rival;
    }

    pub fn typeinfo_index(&self) -> usize {
        self.address_point - 1
    }

    pub fn top_offset_index(&self) -> usize {
        self.address_point - HEADER_ENTRIES
    }

    /// The place in the prefix of the word at `index`. Places count backwards from the top offset.
    pub fn prefix_place(&self, index: usize) -> usize {
        self.top_offset_index() - 1 - index
    }

    /// Its top offset is the first word of the group, as in any class without virtual bases.
    pub fn starts_group(&self) -> bool {
        self.top_offset_index() == 0
    }

    /// The first word that is known to be this table's.
    pub fn known_start(&self) -> usize {
        self.top_offset_index() - self.prefix.as_ref().map_or(0, |prefix| prefix.entries.len())
    }

    /// The end of all words that may be its slots.
    pub fn furthest_end(&self) -> usize {
        self.address_point + self.most_slots
    }

    /// The vcall offsets in the part of its prefix that is known.
    pub fn known_vcalls(&self) -> usize {
        self.prefix.as_ref().map_or(0, Prefix::vcall_count)
    }
}
