//! The vcall and vbase offsets in front of a table's top offset, nearest first.
//!
//! The primary base's come first. Then come the class's other virtual bases, and then, if the
//! class is itself a virtual base, one vcall offset for each signature that has none yet.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::abi::graph::{ClassDef, Subobject};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::Placement;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PrefixEntry {
    /// The offset of the virtual base of this name.
    Vbase(Arc<str>),
    /// If known: the virtual base that it serves, and the function's signature.
    Vcall(Option<(Arc<str>, Arc<str>)>),
}

#[derive(Debug, Clone, Default)]
pub struct Prefix {
    pub entries: Vec<PrefixEntry>,
    /// The virtual bases that this reading takes to be primary, any one of which will do.
    pub assumed_primaries: Vec<Arc<str>>,
}

/// The top offset and the typeinfo pointer, which lie between a prefix and the address point.
pub const HEADER_ENTRIES: usize = 2;

/// The bytes from an address point to the entry at a place in the prefix.
pub fn prefix_offset(place: usize, entry_size: u64) -> i64 {
    -((HEADER_ENTRIES + 1 + place) as i64) * entry_size as i64
}

/// The inverse of [`prefix_offset`]; `None` for an offset within the header.
fn prefix_place(offset: i64, entry_size: u64) -> Option<usize> {
    ((offset.unsigned_abs() / entry_size) as usize).checked_sub(HEADER_ENTRIES + 1)
}

/// How a class occurs in an object. Only as a virtual base does it add vcall offsets (ABI 2.5.3).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// The complete object, or a non-virtual base.
    NonVirtual,
    VirtualBase,
}

impl Subobject {
    /// The prefix of the table that it owns, if its class `is_defined`.
    pub fn prefix(&self) -> Parsed<Prefix> {
        self.class.prefix(if self.is_virtual { Position::VirtualBase } else { Position::NonVirtual })
    }
}

impl ClassDef {
    /// The prefix of a class that `is_defined`.
    pub fn prefix(&self, position: Position) -> Parsed<Prefix> {
        let primaries = self.primary_chain().filter_map(|class| class.primary.as_ref());
        let mut chain = vec![(self, position == Position::VirtualBase)];
        chain.extend(primaries.map(|base| (&*base.class, base.is_virtual())));

        let (mut prefix, mut signatures) = (Prefix::default(), FxHashSet::default());
        for (class, is_virtual) in chain.into_iter().rev() {
            prefix.add_virtual_bases(class);
            if is_virtual {
                class.add_vcalls(&class.name, &mut signatures, &mut prefix.entries)?;
            }
        }
        Ok(prefix)
    }

    /// The primary base's functions come first, then the class's own, then those of its other bases.
    fn add_vcalls<'a>(
        &'a self,
        served: &Arc<str>,
        seen: &mut FxHashSet<&'a str>,
        entries: &mut Vec<PrefixEntry>,
    ) -> Parsed<()> {
        let mut bases = self.non_virtual_bases().map(|(_, base)| base).filter(|base| base.is_dynamic);
        if let Some(primary) = bases.next() {
            primary.add_vcalls(served, seen, entries)?;
        }
        let fresh = self.signatures()?.into_iter().filter(|(signature, _)| seen.insert(signature));
        entries.extend(fresh.map(|(signature, _)| PrefixEntry::Vcall(Some((served.clone(), signature.into())))));
        bases.try_for_each(|base| base.add_vcalls(served, seen, entries))
    }

    /// The prefixes, as a non-virtual base, that agree with where the class says its direct virtual
    /// bases' offsets are. RTTI does not tell which base is primary, so there may be several.
    pub fn possible_prefixes(&self, entry_size: u64) -> &[Prefix] {
        self.notes().prefixes.get_or_init(|| {
            let exact = self.is_defined.then(|| self.prefix(Position::NonVirtual).ok()).flatten();
            if let Some(exact) = exact.filter(|exact| self.agrees_with(exact, entry_size)) {
                return vec![exact];
            }
            match self.primary.as_ref().filter(|base| !base.is_virtual()) {
                Some(primary) => self.readings_after(&primary.class, entry_size),
                None => self.readings_for_any_virtual_primary(entry_size),
            }
        })
    }

    /// A non-virtual primary base adds no vcall offsets, so the class only appends its other virtual bases.
    fn readings_after(&self, primary: &Self, entry_size: u64) -> Vec<Prefix> {
        let extended = primary.possible_prefixes(entry_size).iter().map(|inherited| self.extended(inherited));
        extended.filter(|reading| self.agrees_with(reading, entry_size)).collect()
    }

    /// Tries no primary base at all, and then each virtual base in turn.
    fn readings_for_any_virtual_primary(&self, entry_size: u64) -> Vec<Prefix> {
        let plain = self.extended(&Prefix::default());
        let mut readings = if self.agrees_with(&plain, entry_size) { vec![plain] } else { Vec::new() };

        for base in self.virtual_bases.iter().take(4 * limits::PREFIX_READINGS) {
            for inherited in base.possible_prefixes(entry_size) {
                let Some(reading) = self.assuming_primary(base, inherited, entry_size) else { continue };
                if let Some(known) = readings.iter_mut().find(|known| known.entries == reading.entries) {
                    known.assumed_primaries.push(base.name.clone());
                } else if readings.len() < limits::PREFIX_READINGS && self.agrees_with(&reading, entry_size) {
                    readings.push(reading);
                }
            }
        }
        readings
    }

    /// A virtual primary base has as many vcall offsets as move the class's own vbase offsets to their stated places.
    fn assuming_primary(&self, base: &Self, inherited: &Prefix, entry_size: u64) -> Option<Prefix> {
        let mut reading = self.extended(inherited);
        let vcalls = self.shortfall(&reading, entry_size)?;
        let at = inherited.entries.len();
        reading.entries.splice(at..at, std::iter::repeat_n(PrefixEntry::Vcall(None), vcalls));
        reading.assumed_primaries = vec![base.name.clone()];
        Some(reading)
    }

    fn extended(&self, inherited: &Prefix) -> Prefix {
        let mut prefix = inherited.clone();
        prefix.add_virtual_bases(self);
        prefix
    }

    fn agrees_with(&self, prefix: &Prefix, entry_size: u64) -> bool {
        self.shortfall(prefix, entry_size) == Some(0)
    }

    /// By how many entries a prefix falls short of the stated positions of the direct virtual bases.
    fn shortfall(&self, prefix: &Prefix, entry_size: u64) -> Option<usize> {
        let mut most = 0;
        for (name, stated) in self.direct_vbase_positions(entry_size) {
            let found =
                prefix.entries.iter().position(|entry| matches!(entry, PrefixEntry::Vbase(own) if own == name))?;
            most = most.max(stated?.checked_sub(found)?);
        }
        (most < limits::TABLE_ENTRIES).then_some(most)
    }

    /// Each direct virtual base, with its place in the prefix.
    pub fn direct_vbase_positions(&self, entry_size: u64) -> impl Iterator<Item = (&Arc<str>, Option<usize>)> {
        self.bases.iter().filter_map(move |base| match base.placement {
            Placement::Virtual { vtable_offset } => Some((&base.class.name, prefix_place(vtable_offset, entry_size))),
            Placement::At(_) => None,
        })
    }
}

impl Prefix {
    fn add_virtual_bases(&mut self, class: &ClassDef) {
        if class.virtual_bases.is_empty() {
            return;
        }
        let listed = self
            .entries
            .iter()
            .filter_map(|entry| if let PrefixEntry::Vbase(name) = entry { Some(name.clone()) } else { None });
        let listed: FxHashSet<_> = listed.collect();
        let fresh = class.virtual_bases.iter().filter(|base| !listed.contains(&base.name));
        self.entries.extend(fresh.map(|base| PrefixEntry::Vbase(base.name.clone())));
    }

    pub fn vcall_count(&self) -> usize {
        self.entries.iter().filter(|entry| matches!(entry, PrefixEntry::Vcall(_))).count()
    }
}
