//! The names of a class's tables. A symbol names just enough bases to tell its table from the class's others.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::has_own_vbptr;
use crate::abi::graph::ClassDef;
use crate::symbols::msvc::PointerKind;

/// One vfptr or vbptr of a complete object.
#[derive(Clone)]
pub struct PointerPath {
    /// The virtual base that it lies in.
    pub root: Option<Arc<str>>,
    /// Where the class that introduced it lies: in that base, or else in the object.
    pub offset: u64,
    /// The bases in the symbol of its table, innermost first.
    pub names: Vec<Arc<str>>,
    /// The base to add to those, if that is what it takes.
    next_name: Option<Arc<str>>,
}

pub fn of(
    class: &ClassDef,
    kind: PointerKind,
    of_base: &dyn Fn(&Arc<ClassDef>) -> Arc<[PointerPath]>,
) -> Vec<PointerPath> {
    let has_own = if kind == PointerKind::Vfptr { class.has_own_vptr } else { has_own_vbptr(class) };
    let own = PointerPath { root: None, offset: 0, names: Vec::new(), next_name: Some(class.name.clone()) };
    let (mut paths, mut seen) = (Vec::from_iter(has_own.then_some(own)), FxHashSet::default());

    for base in class.bases.iter().filter(|base| base.class.is_dynamic) {
        let name = &base.class.name;
        for mut path in of_base(&base.class).iter().cloned() {
            match (&path.root, base.offset()) {
                (Some(_), _) => {}
                (None, Some(offset)) => path.offset += offset as u64,
                (None, None) => path.root = Some(name.clone()),
            }
            if path.names.last() != Some(name) {
                path.next_name = Some(name.clone());
            }
            // A virtual base that an earlier base has brought is there once.
            paths.extend(path.root.as_ref().is_none_or(|root| !seen.contains(root)).then_some(path));
        }
        seen.extend(
            base.is_virtual()
                .then_some(name)
                .into_iter()
                .chain(base.class.virtual_bases.iter().map(|inner| &inner.name)),
        );
    }
    while extend_namesakes(&mut paths) {}
    paths
}

/// Says whether any name grew.
fn extend_namesakes(paths: &mut [PointerPath]) -> bool {
    let mut counts = FxHashMap::<_, usize>::default();
    paths.iter().for_each(|path| *counts.entry(path.names.clone()).or_default() += 1);
    let mut has_grown = false;
    for path in paths.iter_mut().filter(|path| counts[&path.names] > 1) {
        has_grown |= path.next_name.is_some();
        path.names.extend(path.next_name.take());
    }
    has_grown
}
