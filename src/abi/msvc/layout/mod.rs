//! Microsoft's rules for the layout of a class. Nothing here reads a file.
//!
//! A PDB states the size and the offsets in the non-virtual part. It leaves out the alignment, the virtual bases' offsets
//! and the vtordisps, and what the source said about them. So the rules run under ever less likely assumptions about the
//! source, until they give what is stated.

mod fit;
mod graph;
mod parts;
mod paths;
mod reorder;
mod rules;

use std::sync::{Arc, Mutex};

pub use fit::RecordLayout;
pub use graph::{class, facts, has_own_vbptr, virtual_bases_in_order};
pub use paths::PointerPath;
pub use reorder::smaller_order;
use rustc_hash::FxHashMap;

use crate::abi::graph::ClassDef;
use crate::base::diagnostics::lock;
use crate::symbols::msvc::PointerKind;

/// What is worked out once for each class, by the address of its definition. That is kept, so that no other gets it.
struct PerClass<T>(Mutex<FxHashMap<usize, (Arc<ClassDef>, T)>>);

impl<T> Default for PerClass<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> PerClass<T> {
    /// The depth is bounded where classes are built.
    fn get(&self, class: &Arc<ClassDef>, work_out: impl FnOnce() -> T) -> T {
        let key = Arc::as_ptr(class).addr();
        if let Some((_, known)) = lock(&self.0).get(&key) {
            return known.clone();
        }
        let value = work_out();
        lock(&self.0).insert(key, (class.clone(), value.clone()));
        value
    }
}

/// Tells where a class's vbtable puts each of its virtual bases, if the file has that table.
pub type ReadOffsets<'a> = &'a dyn Fn(&Arc<ClassDef>) -> Option<FxHashMap<Arc<str>, u64>>;

#[derive(Default)]
pub struct Layouts {
    records: PerClass<Option<Arc<RecordLayout>>>,
    vfptrs: PerClass<Arc<[PointerPath]>>,
    vbptrs: PerClass<Arc<[PointerPath]>>,
}

impl Layouts {
    pub fn clear(&self) {
        lock(&self.records.0).clear();
        lock(&self.vfptrs.0).clear();
        lock(&self.vbptrs.0).clear();
    }

    /// `None` unless the class is defined with all its bases and members.
    pub fn of(&self, class: &Arc<ClassDef>, read: ReadOffsets) -> Option<Arc<RecordLayout>> {
        self.records.get(class, || {
            let parts = parts::ClassPieces::of(class, &|inner| self.of(inner, read), read(class).as_ref())?;
            Some(Arc::new(RecordLayout::fitted(parts)))
        })
    }

    /// The vfptrs or the vbptrs of a complete object.
    pub fn paths(&self, class: &Arc<ClassDef>, kind: PointerKind) -> Arc<[PointerPath]> {
        let known = if kind == PointerKind::Vfptr { &self.vfptrs } else { &self.vbptrs };
        known.get(class, || paths::of(class, kind, &|base| self.paths(base, kind)).into())
    }
}
