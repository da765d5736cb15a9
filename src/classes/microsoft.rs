//! Finds the classes that only the tables or the RTTI of Microsoft's ABI name.

use rayon::prelude::*;

use super::Catalog;
use super::catalog::{Candidate, Found, Origin};
use crate::abi::msvc::scanner::ClassTableSet;
use crate::base::error::Parsed;
use crate::loader::Address;
use crate::names;
use crate::symbols::msvc::class_name;

impl Catalog {
    /// All that the PDB does not define, or those with one bare identifier.
    pub(super) fn decorated_candidates(&self, stem: Option<&str>) -> Vec<Candidate> {
        let debug = self.program.debug_info();
        let is_undefined = |decorated: &str| debug.is_none_or(|debug| debug.with_mangled_type(decorated).is_none());
        let mut candidates = self.decorated_where(|decorated, _| {
            stem.is_none_or(|stem| decorated.contains(stem)) && is_undefined(decorated)
        });
        candidates.retain(|candidate| stem.is_none_or(|stem| names::stem(&candidate.name) == stem));
        candidates
    }

    /// Those with a vftable that holds an address or leads to it.
    pub(super) fn decorated_near(&self, address: Address) -> Vec<Candidate> {
        let Some(tables) = self.program.own().microsoft() else { return Vec::new() };
        let image = tables.image;
        self.decorated_where(|_, set| {
            set.vftables.iter().any(|table| {
                let slots = tables.directory.scan_slots(image, table.address);
                let mut targets = slots.iter().filter_map(|target| target.address);
                (table.address..table.address.plus(slots.len() as i64 * image.machine.word as i64)).contains(&address)
                    || targets.any(|target| image.behind_jump(target).address == Some(address))
            })
        })
    }

    fn decorated_where(&self, is_wanted: impl Fn(&str, &ClassTableSet) -> bool + Sync) -> Vec<Candidate> {
        let classes = self.program.own().microsoft().map_or(&[][..], |tables| tables.directory.classes());
        let wanted = classes.par_iter().enumerate().filter(|(_, (decorated, set))| is_wanted(decorated, set));
        wanted
            .map(|(position, (decorated, _))| Candidate {
                name: class_name(decorated).into(),
                origin: Origin::Decorated(position),
            })
            .collect()
    }

    /// The class of a decorated name, from the best evidence that there is.
    pub fn found_by_decorated(&self, decorated: &str) -> Parsed<Found> {
        match self.program.debug_info().and_then(|debug| debug.with_mangled_type(decorated)) {
            Some(class) => self.found(class),
            None => Ok(Found { class: self.program.resolver.decorated(decorated)?, table: None, definition: None }),
        }
    }
}
