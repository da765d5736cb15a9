//! Holds what a client allocates for an object to what its library builds there. Neither needs debug information.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::linkage::Linkage;
use crate::model::{Conflict, Finding, FindingId, Harm, ImportAllocation};
use crate::symbols::owner;

/// An allocation may be for a subclass, or hold more than the object, so only one that is too small counts.
pub fn short_allocations(
    [client, library]: [&Linkage; 2],
    allocations: &[ImportAllocation],
    imports: &BTreeSet<&str>,
    size_of: impl Fn(&str) -> Option<u64>,
) -> Vec<Finding> {
    let mut least = BTreeMap::<_, &ImportAllocation>::new();
    for allocation in allocations.iter().filter(|allocation| imports.contains(&*allocation.constructor)) {
        let Some(class) = owner(&allocation.constructor) else { continue };
        let known = least.entry(class).or_insert(allocation);
        *known = std::cmp::min_by_key(*known, allocation, |allocation| allocation.bytes);
    }
    let judge = |(class, allocation): (String, &ImportAllocation)| {
        let (allocated, size) = (allocation.bytes, size_of(&class).filter(|size| *size > allocation.bytes)?);
        let conflict =
            Conflict::Allocation { client: client.file.clone(), library: library.file.clone(), allocated, size };
        let harm = Harm::breaking("the library overruns the object; build the client again");
        let finding = Finding::judged(FindingId::LayoutMismatch, &class, conflict, harm).of_type(&class);
        Some(Finding { symbols: vec![allocation.constructor.to_string()], ..finding })
    };
    least.into_iter().filter_map(judge).collect()
}
