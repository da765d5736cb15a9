//! Walks over the subobjects of a class. A subobject is an index into `bases`, or `None` for the class itself.

use super::{Class, Vbptr};

impl Class {
    pub(crate) fn name_of(&self, subobject: Option<usize>) -> &str {
        subobject.and_then(|index| self.bases.get(index)).map_or(&self.name, |base| &base.name)
    }

    pub(crate) fn offset_of(&self, subobject: Option<usize>) -> Option<u64> {
        subobject.map_or(Some(0), |index| self.bases.get(index)?.offset)
    }

    pub(crate) fn direct_bases_of(&self, subobject: Option<usize>) -> &[usize] {
        subobject.and_then(|index| self.bases.get(index)).map_or(&self.direct_bases, |base| &base.direct_bases)
    }

    /// The class itself, and then each base.
    pub(crate) fn subobjects(&self) -> impl Iterator<Item = Option<usize>> + use<> {
        [None].into_iter().chain((0..self.bases.len()).map(Some))
    }

    /// The virtual base that is or holds a subobject, if there is one.
    pub(crate) fn virtual_root(&self, subobject: Option<usize>) -> Option<usize> {
        let outwards = std::iter::successors(subobject, |&index| self.bases.get(index)?.parent);
        outwards.take(self.bases.len()).find(|&index| self.bases.get(index).is_some_and(|base| base.is_virtual))
    }

    /// The vbptr whose table has all its virtual bases: its own, or that of its first non-virtual base that has one.
    pub(crate) fn main_vbptr(&self) -> Option<&Vbptr> {
        let fixed = self.vbptrs().iter().filter(|vbptr| self.virtual_root(vbptr.base).is_none());
        fixed.min_by_key(|vbptr| vbptr.base)
    }

    /// The bases of a subobject, direct or not: left to right, each after its own bases.
    pub(crate) fn bases_within(&self, subobject: Option<usize>) -> Vec<usize> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut order = Vec::new();
        let mut path = vec![(subobject, self.direct_bases_of(subobject).iter())];
        while let Some((current, rest)) = path.last_mut() {
            match rest.find(|&&base| base < self.bases.len() && seen.insert(base)) {
                Some(&base) => path.push((Some(base), self.direct_bases_of(Some(base)).iter())),
                None => {
                    order.extend(*current);
                    path.pop();
                }
            }
        }
        order
    }
}
