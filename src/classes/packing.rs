//! A packed class whose members happen to lie at their usual places shows its packing only in the classes that hold it.

use std::sync::Arc;

use super::{Catalog, Found};
use crate::abi::graph::{ClassDef, greatest_alignment_for};
use crate::abi::seam::PlacedObject;
use crate::model::Provenance;

impl Catalog {
    /// A class's alignment and its source, in the light of its holders.
    pub(super) fn alignment(&self, found: &Found, placed: &dyn PlacedObject) -> (Option<u64>, Option<Provenance>) {
        let own = (placed.align(), placed.align_source());
        let (Some(align @ 2..), Some(Provenance::Computed)) = own else { return own };
        let Some((debug, class)) = self.program.debug_info().zip(found.definition) else { return own };

        let holders = debug.unaligned_holders(class).into_iter().flat_map(|id| self.program.resolver.defined(id));
        let told = holders.filter_map(|holder| alignment_within(&holder, &found.class, align)).min();
        told.map_or(own, |align| (Some(align), Some(Provenance::Inferred)))
    }
}

/// `None` if the holder casts no doubt on `align`. Where either of the two may be the packed one, `align` stays.
fn alignment_within(holder: &ClassDef, held: &Arc<ClassDef>, align: u64) -> Option<u64> {
    let (outer, size) = (holder.alignment.filter(|outer| !outer.is_packed)?, holder.size?);
    let places = holder.fields.iter().filter(|field| field.class().is_some_and(|class| Arc::ptr_eq(class, held)));
    let room = places.map(|field| greatest_alignment_for(field.offset() | size)).min().filter(|room| *room < align)?;
    // Holes that keep its other members aligned show that the holder is not packed so tightly.
    Some(if outer.least > room { room } else { align })
}
