//! A complete object: its subobjects, and where each lies.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ClassDef;
use super::class::too_many_subobjects;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::Placement;
use crate::model::Provenance;

pub struct Subobject {
    pub class: Arc<ClassDef>,
    /// From the start of the object. In a base under construction it can be negative.
    pub offset: Option<i64>,
    pub source: Provenance,
    pub is_virtual: bool,
    /// The subobject that it is a non-virtual base of.
    pub parent: Option<usize>,
    /// In the order of `class.bases`.
    pub direct_bases: Vec<usize>,
    /// The subobject of `class.primary`. A virtual one may lie elsewhere.
    pub primary: Option<usize>,
    /// The virtual base that it is or lies in, or else the object itself.
    pub root: usize,
    /// The subobject that it is laid out as a part of, and its offset in that.
    pub host: Option<(usize, i64)>,
    /// The index after its last base.
    end: usize,
}

/// Subobject 0 is the object itself. The others follow in the order of the inheritance graph.
pub struct Object {
    pub subobjects: Vec<Subobject>,
    virtual_bases: FxHashMap<Arc<str>, usize>,
}

impl Object {
    /// Places only the non-virtual part.
    pub fn new(class: &Arc<ClassDef>) -> Parsed<Self> {
        let mut object = Self { subobjects: Vec::new(), virtual_bases: FxHashMap::default() };
        object.add(class, None)?;
        for index in 0..object.subobjects.len() {
            object.link_primary(index);
        }
        object.place(|_, _| None);
        Ok(object)
    }

    pub fn class(&self) -> &Arc<ClassDef> {
        &self.subobjects[0].class
    }

    fn add(&mut self, class: &Arc<ClassDef>, host: Option<(usize, i64)>) -> Parsed<usize> {
        let index = self.subobjects.len();
        if index > limits::SUBOBJECTS {
            return Err(too_many_subobjects(index));
        }
        let parent = host.map(|(parent, _)| parent);
        self.subobjects.push(Subobject {
            class: class.clone(),
            offset: (index == 0).then_some(0),
            source: Provenance::Read,
            is_virtual: index > 0 && parent.is_none(),
            parent,
            direct_bases: Vec::new(),
            primary: None,
            root: parent.map_or(index, |parent| self.subobjects[parent].root),
            host,
            end: index,
        });
        for base in &class.bases {
            let added = match (base.offset(), self.virtual_base(&base.class.name)) {
                (Some(offset), _) => self.add(&base.class, Some((index, offset)))?,
                (None, Some(known)) => known,
                (None, None) => {
                    let added = self.add(&base.class, None)?;
                    self.virtual_bases.insert(base.class.name.clone(), added);
                    added
                }
            };
            self.subobjects[index].direct_bases.push(added);
        }
        self.subobjects[index].end = self.subobjects.len();
        Ok(index)
    }

    /// A virtual primary base lies in the first subobject that wants it.
    fn link_primary(&mut self, index: usize) {
        let Subobject { class, direct_bases, .. } = &self.subobjects[index];
        let Some(wanted) = &class.primary else { return };
        let is_wanted = |base: &&usize| {
            !self.subobjects[**base].is_virtual && Arc::ptr_eq(&self.subobjects[**base].class, &wanted.class)
        };
        let found = if wanted.is_virtual() {
            self.virtual_base(&wanted.class.name)
        } else {
            direct_bases.iter().find(is_wanted).copied()
        };
        // Two classes of one name could otherwise make a cycle.
        let Some(primary) = found.filter(|found| self.subobjects[*found].class.height < class.height) else { return };
        self.subobjects[index].primary = Some(primary);
        self.subobjects[primary].host.get_or_insert((index, 0));
    }

    pub fn virtual_base(&self, name: &str) -> Option<usize> {
        self.virtual_bases.get(name).copied()
    }

    /// Every subobject, each before its bases.
    pub fn derived_first(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.subobjects.len()).collect();
        order.sort_by_key(|index| Reverse(self.subobjects[*index].class.height));
        order
    }

    /// Places the virtual bases whose offsets a vtable holds. `read` takes the offset of a vptr, and
    /// the position of an entry from its address point.
    pub fn place(&mut self, read: impl Fn(i64, i64) -> Option<i64>) {
        for index in self.derived_first() {
            let Subobject { offset: Some(start), source, ref class, .. } = self.subobjects[index] else { continue };
            for (position, base) in class.clone().bases.iter().enumerate() {
                let placed = self.subobjects[index].direct_bases[position];
                let distance = match base.placement {
                    _ if self.subobjects[placed].offset.is_some() => continue,
                    Placement::At(distance) => Some(distance),
                    Placement::Virtual { vtable_offset } => read(start, vtable_offset),
                };
                let offset = distance.and_then(|distance| start.checked_add(distance));
                self.subobjects[placed].offset = offset.filter(|offset| offset.unsigned_abs() <= limits::OBJECT_BYTES);
                self.subobjects[placed].source = source;
            }
        }
    }

    /// Whether `inner` is `outer` or one of its bases.
    pub fn contains(&self, outer: usize, inner: usize) -> bool {
        let (container, root) = (&self.subobjects[outer], self.subobjects[inner].root);
        match container.root == root {
            true => (outer..container.end).contains(&inner),
            false => root != 0 && container.class.has_virtual_base(&self.subobjects[root].class.name),
        }
    }

    /// A subobject, its primary base, the primary base of that, and so on.
    pub fn primary_chain(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.subobjects[*index].primary)
    }

    /// Whether it shares its vptr with a class derived from it.
    pub fn is_primary(&self, index: usize) -> bool {
        self.subobjects[index].host.is_some_and(|(host, _)| self.subobjects[host].primary == Some(index))
    }

    /// The subobjects that have a vptr of their own, in the order of their tables.
    pub fn table_owners(&self) -> Vec<usize> {
        let owns_table = |index: &usize| self.subobjects[*index].class.is_dynamic && !self.is_primary(*index);
        let mut owners: Vec<_> = (0..self.subobjects.len()).filter(owns_table).collect();
        owners.sort_by_key(|index| self.subobjects[*index].root);
        owners
    }

    /// At each offset, the outermost subobject that may have a vptr there.
    pub fn outermost_by_offset(&self) -> FxHashMap<i64, usize> {
        let rank = |index: usize| {
            let class = &self.subobjects[index].class;
            (index == 0, class.is_dynamic, class.height)
        };
        let mut outermost = FxHashMap::default();
        for (index, subobject) in self.subobjects.iter().enumerate() {
            if let Some(offset) = subobject.offset.filter(|_| subobject.class.is_dynamic || !subobject.class.is_defined)
            {
                let best = outermost.entry(offset).or_insert(index);
                *best = if rank(index) > rank(*best) { index } else { *best };
            }
        }
        outermost
    }
}
