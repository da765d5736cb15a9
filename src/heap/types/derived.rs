//! The classes that a pointer to a class without a vptr may really point to.

use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{TypeRef, TypeTable};
use crate::debug::definitions::ClassId;
use crate::heap::binaries::{BinaryIndex, OpenBinaries};

pub struct DerivedIndex {
    /// By the name of a base at their start.
    direct: FxHashMap<Arc<str>, Vec<(BinaryIndex, ClassId)>>,
    known: FxHashMap<TypeRef, Rc<[TypeRef]>>,
}

impl DerivedIndex {
    /// This reads every class that has a base, so it waits until a block is too large for its pointer's type.
    fn new(binaries: &OpenBinaries) -> Self {
        let mut direct = FxHashMap::<_, Vec<_>>::default();
        for (binary, catalog) in binaries.all() {
            let Some(debug) = catalog.program.own().debug_info() else { continue };
            let bases_at_start = |class: ClassId| {
                let outline = debug.outline(class);
                let is_wanted = outline.may_be_dynamic && !debug.is_in_standard_namespace(outline.ty);
                let bases = is_wanted.then(|| debug.clone().read_class(class).ok()).flatten().map(|read| read.bases);
                let at_start = bases.into_iter().flatten().filter(|base| base.offset() == Some(0));
                at_start.filter_map(move |base| Some((debug.type_name(base.class).ok()?, class)))
            };
            let pairs: Vec<_> = debug.classes().into_par_iter().flat_map_iter(bases_at_start).collect();
            pairs.into_iter().for_each(|(base, class)| direct.entry(base).or_default().push((binary, class)));
        }
        Self { direct, known: FxHashMap::default() }
    }
}

impl TypeTable<'_> {
    /// The classes without a vptr that start with this one as a base, directly or not.
    pub fn derived_from(&mut self, base: TypeRef) -> Rc<[TypeRef]> {
        if let Some(known) = self.derived.as_ref().and_then(|index| index.known.get(&base)) {
            return known.clone();
        }
        let mut index = self.derived.take().unwrap_or_else(|| DerivedIndex::new(self.binaries));
        let (mut all, mut pending) = (Vec::new(), vec![base]);
        let mut seen = FxHashSet::from_iter([self[base].name.clone()]);
        while let Some(parent) = pending.pop() {
            for &(binary, class) in index.direct.get(&self[parent].name).into_iter().flatten() {
                let Ok(child) = self.defined_class(binary, class) else { continue };
                if !self[child].is_dynamic() && seen.insert(self[child].name.clone()) {
                    all.push(child);
                    pending.push(child);
                }
            }
        }
        let all = index.known.entry(base).or_insert(all.into()).clone();
        self.derived = Some(index);
        all
    }
}
