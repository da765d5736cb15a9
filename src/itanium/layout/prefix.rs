//! The vcall and vbase offsets in front of a table's top offset, nearest first.
//!
//! The primary base's come first. Then come the class's other virtual bases, and then, if the
//! class is itself a virtual base, one vcall offset for each signature that has none yet.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::ClassDef;
use crate::definitions::Placement;
use crate::error::Parsed;
use crate::limits;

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

impl ClassDef {
    /// The prefix of a class that `is_defined`.
    pub fn prefix(&self, is_virtual: bool) -> Parsed<Prefix> {
        let mut chain = vec![(self, is_virtual)];
        chain.extend(
            self.primary_chain()
                .filter_map(|class| class.primary.as_ref())
                .map(|base| (&*base.class, base.is_virtual())),
        );
        let (mut prefix, mut signatures) = (Prefix::default(), FxHashSet::default());
        for (class, is_virtual) in chain.into_iter().rev() {
            prefix.add_virtual_bases(class);
            if is_virtual {
                class.add_vcalls(&class.name, &mut signatures, &mut prefix.entries)?;
            }
        }
        Ok(prefix)
    }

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
        self.prefixes.get_or_init(|| {
            let exact = self.is_defined.then(|| self.prefix(false).ok()).flatten();
            if let Some(exact) = exact.filter(|exact| self.surplus(exact, entry_size) == Some(0)) {
                return vec![exact];
            }
            let completed = |mut prefix: Prefix| {
                prefix.add_virtual_bases(self);
                prefix
            };
            let fits = |prefix: &Prefix| self.surplus(prefix, entry_size) == Some(0);
            if let Some(primary) = self.primary.as_ref().filter(|base| !base.is_virtual()) {
                return primary
                    .class
                    .possible_prefixes(entry_size)
                    .iter()
                    .cloned()
                    .map(completed)
                    .filter(fits)
                    .collect();
            }
            let mut readings: Vec<_> = Some(completed(Prefix::default())).filter(fits).into_iter().collect();
            for base in self.virtual_bases.iter().take(4 * limits::PREFIX_READINGS) {
                for inherited in base.possible_prefixes(entry_size) {
                    let mut reading = completed(inherited.clone());
                    let Some(vcalls) = self.surplus(&reading, entry_size) else { continue };
                    let at = inherited.entries.len();
                    reading.entries.splice(at..at, std::iter::repeat_n(PrefixEntry::Vcall(None), vcalls));
                    reading.assumed_primaries = vec![base.name.clone()];
                    match readings.iter_mut().position(|known| known.entries == reading.entries) {
                        Some(known) => readings[known].assumed_primaries.push(base.name.clone()),
                        None if readings.len() < limits::PREFIX_READINGS && fits(&reading) => readings.push(reading),
                        None => {}
                    }
                }
            }
            readings
        })
    }

    /// By how many entries a prefix falls short of the stated positions of the direct virtual bases.
    fn surplus(&self, prefix: &Prefix, entry_size: u64) -> Option<usize> {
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
            Placement::Virtual { vtable_offset } => Some((
                &base.class.name,
                (vtable_offset.unsigned_abs() / entry_size).checked_sub(3).map(|at| at as usize),
            )),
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
