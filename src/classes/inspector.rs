//! Adds the further views to a class, fetching the other classes that they need.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::catalog::{Found, Shown};
use super::{Catalog, advice, gaps};
use crate::definitions::ClassId;
use crate::diagnostics::lock;
use crate::error::Parsed;
use crate::itanium::layout::{ClassDef, Object};
use crate::itanium::scanner::TableId;
use crate::loader::Architecture;
use crate::model::{Class, ConstructionStep, Descendants, Expansion, Inspection, Knowledge};
use crate::views::casts::{VirtualBit, casts};
use crate::views::{construction::construction, descendants::descendants};
use crate::{limits, names};

/// The views that were asked for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Views {
    pub casts: bool,
    pub construction: bool,
    pub reorder: bool,
    pub expand: bool,
    pub derived: bool,
}

/// Two classes in anonymous namespaces can share a name, but seldom a size too.
type Identity = (Arc<str>, Option<u64>);

fn identity(class: &ClassDef) -> Identity {
    (class.name.clone(), class.size.filter(|_| names::is_internal(&class.name)))
}

/// `None` for a machine that we do not know.
fn virtual_bit(architecture: Architecture) -> Option<VirtualBit> {
    match architecture {
        Architecture::Unsupported { .. } => None,
        Architecture::Arm | Architecture::Aarch64 => Some(VirtualBit::InAdj),
        _ => Some(VirtualBit::InPtr),
    }
}

/// By the address of a definition, which is kept so that no other gets that address.
type Described = FxHashMap<(usize, Option<TableId>), (Arc<ClassDef>, Option<Arc<Class>>)>;

pub struct Inspector<'a> {
    binary: &'a Catalog,
    views: Views,
    /// For `--derived`: every class, and for each class the indices of those directly derived from it.
    all: Vec<Found>,
    children: FxHashMap<Identity, Vec<usize>>,
    described: Mutex<Described>,
}

impl<'a> Inspector<'a> {
    pub fn new(binary: &'a Catalog, views: Views) -> Self {
        let all = if views.derived { binary.all(Shown::All) } else { Vec::new() };
        let mut children = FxHashMap::<_, Vec<_>>::default();
        for (index, found) in all.iter().enumerate() {
            found.class.bases.iter().for_each(|base| children.entry(identity(&base.class)).or_default().push(index));
        }
        Self { binary, views, all, children, described: Mutex::default() }
    }

    /// A class that cannot be read costs a warning.
    pub fn inspect(&self, found: &Found) -> Option<Inspection> {
        let class = self.binary.describe_or_warn(found)?;
        self.add_views(found, class).map_err(|damage| self.binary.warn_of(&found.class.name, &damage)).ok()
    }

    fn add_views(&self, found: &Found, class: Class) -> Parsed<Inspection> {
        let (views, mut budget) = (self.views, limits::EXPANDED_MEMBERS);
        Ok(Inspection {
            casts: views
                .casts
                .then(|| casts(&class, virtual_bit(self.binary.program.own().image.machine.architecture))),
            construction: views.construction.then(|| self.construction(found, &class)).transpose()?,
            reorder: views.reorder.then(|| advice::reorder(&found.class)).transpose()?,
            expanded: views.expand.then(|| self.expansions(found, 0, &mut budget)).transpose()?,
            descendants: views.derived.then(|| self.descendants(found, &class)),
            class,
        })
    }

    /// The other classes that these derive from or hold, and with `--derived` those below them, by name.
    pub fn relatives(&self, classes: &[Found]) -> Vec<Found> {
        let mut seen: BTreeSet<_> = classes.iter().map(|found| identity(&found.class)).collect();
        let below = self.below(classes).into_iter().map(|index| self.all[index].clone());
        let mut relatives: Vec<_> = below.filter(|found| seen.insert(identity(&found.class))).collect();
        let held = classes.iter().flat_map(|found| &found.class.fields).filter_map(|field| field.class());
        let held = held.filter(|class| !names::is_unnamed(&class.name));
        let bases = classes.iter().chain(&relatives).flat_map(|found| &found.class.bases).map(|base| &base.class);
        let mut pending: Vec<_> = held.chain(bases).cloned().collect();
        while let Some(class) = pending.pop() {
            if seen.insert(identity(&class)) {
                pending.extend(class.bases.iter().map(|base| base.class.clone()));
                relatives.push(self.with_table(&class));
            }
        }
        relatives.sort_by(|a, b| a.class.name.cmp(&b.class.name));
        relatives
    }

    /// A base or a member's class, as a class of its own.
    fn with_table(&self, class: &Arc<ClassDef>) -> Found {
        let may_have_table = class.is_dynamic || !class.is_defined;
        Found { class: class.clone(), table: may_have_table.then(|| self.table_of(class)).flatten(), definition: None }
    }

    fn table_of(&self, class: &Arc<ClassDef>) -> Option<TableId> {
        if let Some(definition) = self.definition_of(class) {
            return self.binary.found(definition).ok()?.table;
        }
        let similar = self.binary.tables_with_stem(names::stem(&class.name));
        let mut tables = similar.iter().filter(|(name, _)| **name == *class.name).map(|(_, table)| *table);
        tables.next().filter(|_| !names::is_internal(&class.name) || tables.next().is_none())
    }

    /// Where the binary's own DWARF defines a class.
    fn definition_of(&self, class: &Arc<ClassDef>) -> Option<ClassId> {
        let debug = self.binary.program.debug_info().filter(|_| class.knowledge == Knowledge::Dwarf)?;
        if !names::is_internal(&class.name) {
            return debug.first_named(&class.name);
        }
        let is_it =
            |id: &ClassId| self.binary.program.resolver.defined(*id).is_ok_and(|other| Arc::ptr_eq(&other, class));
        debug.with_stem(names::stem(&class.name)).into_iter().find(is_it)
    }

    fn described(&self, found: &Found) -> Option<Arc<Class>> {
        let key = (Arc::as_ptr(&found.class).addr(), found.table);
        if let Some((_, known)) = lock(&self.described).get(&key) {
            return known.clone();
        }
        let class = self.binary.describe_or_warn(found).map(Arc::new);
        lock(&self.described).insert(key, (found.class.clone(), class.clone()));
        class
    }

    fn construction(&self, found: &Found, class: &Class) -> Parsed<Vec<ConstructionStep>> {
        let object = Object::new(&found.class)?;
        let bases = object.subobjects[1..].iter();
        let alone: Vec<_> = bases.map(|base| self.described(&self.with_table(&base.class))).collect();
        Ok(construction(class, |base| alone.get(base)?.as_deref()))
    }

    fn expansions(&self, found: &Found, depth: usize, budget: &mut usize) -> Parsed<Vec<Expansion>> {
        let placed = self.binary.place(found)?;
        let mut expansions = Vec::new();
        for (member, leaf) in gaps::leaves(placed.object())?.iter().enumerate() {
            let field = leaf.field();
            let opens =
                |inner: &&Arc<ClassDef>| inner.knowledge == Knowledge::Dwarf && !inner.is_empty && !field.is_array();
            let Some(inner) = field.class().filter(opens).map(|inner| self.with_table(inner)) else { continue };
            let Some(class) = self.described(&inner) else { continue };
            let cost = 1 + class.members.len() + class.bases.len();
            let Some(left) = budget.checked_sub(cost).filter(|_| depth < limits::EXPANDED_DEPTH) else {
                let advice = "--expand has reached its limit and leaves some members closed; name their classes";
                self.binary.program.diagnostics().hint(advice);
                break;
            };
            *budget = left;
            expansions.push(Expansion { member, class, expanded: self.expansions(&inner, depth + 1, budget)? });
        }
        Ok(expansions)
    }

    /// The indices in `all` of what derives from any of these.
    fn below(&self, classes: &[Found]) -> BTreeSet<usize> {
        let mut below = BTreeSet::new();
        let mut pending: Vec<_> = classes.iter().collect();
        while let Some(parent) = pending.pop() {
            let children = self.children.get(&identity(&parent.class)).into_iter().flatten();
            pending.extend(children.filter(|&&child| below.insert(child)).map(|&child| &self.all[child]));
        }
        below
    }

    fn descendants(&self, found: &Found, class: &Class) -> Descendants {
        let below = self.below(std::slice::from_ref(found));
        let derived: Vec<_> = below.par_iter().filter_map(|&index| self.described(&self.all[index])).collect();
        descendants(class, &derived.iter().map(Arc::as_ref).collect::<Vec<_>>())
    }
}
