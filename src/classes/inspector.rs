//! Adds the further views to a class, fetching the other classes that they need.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::catalog::{Found, Shown};
use super::{Catalog, gaps};
use crate::abi::graph::{ClassDef, Object};
use crate::abi::seam::TableId;
use crate::base::diagnostics::lock;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::classes::views::address::AskedAddresses;
use crate::classes::views::calls::call;
use crate::classes::views::casts::{VirtualBit, casts};
use crate::classes::views::construction::construction;
use crate::classes::views::descendants::descendants;
use crate::classes::views::inherited::name_slots;
use crate::debug::definitions::ClassId;
use crate::loader::Architecture;
use crate::model::{Class, ConstructionStep, Descendants, Expansion, Inspection};
use crate::names;

/// The views that were asked for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Views {
    pub casts: bool,
    pub construction: bool,
    pub reorder: bool,
    pub expand: Option<Expand>,
    pub derived: bool,
    /// An offset in the object.
    pub at: Option<u64>,
    /// An offset from an address point.
    pub call: Option<u64>,
}

/// Which members of class type are opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expand {
    /// Not those of the standard library, unless that has the outermost class too.
    Own,
    All,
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
        Architecture::X86_64
        | Architecture::I386
        | Architecture::Riscv64
        | Architecture::PowerPc
        | Architecture::PowerPc64
        | Architecture::S390x => Some(VirtualBit::InPtr),
    }
}

/// By the address of a definition, which is kept so that no other gets that address.
type Described = FxHashMap<(usize, Option<TableId>), (Arc<ClassDef>, Option<Arc<Class>>)>;

pub struct Inspector<'a> {
    pub(super) binary: &'a Catalog,
    views: Views,
    /// Those that stood for classes.
    addresses: AskedAddresses,
    /// For `--derived`: every class, and for each class the indices of those directly derived from it.
    all: Vec<Found>,
    children: FxHashMap<Identity, Vec<usize>>,
    described: Mutex<Described>,
}

impl<'a> Inspector<'a> {
    pub fn new(binary: &'a Catalog, views: Views) -> Self {
        let all = if views.derived || views.call.is_some() { binary.all(Shown::All) } else { Vec::new() };
        let mut children = FxHashMap::<_, Vec<_>>::default();
        for (index, found) in all.iter().enumerate() {
            found.class.bases.iter().for_each(|base| children.entry(identity(&base.class)).or_default().push(index));
        }
        Self { binary, views, addresses: AskedAddresses::default(), all, children, described: Mutex::default() }
    }

    pub fn locating(self, addresses: &[u64]) -> Self {
        Self { addresses: AskedAddresses::new(addresses), ..self }
    }

    /// A class that cannot be read costs a warning.
    pub fn inspect(&self, found: &Found) -> Option<Inspection> {
        let class = self.with_inherited_names(found, self.with_code(found, self.binary.describe_or_warn(found)?));
        self.add_views(found, class).map_err(|damage| self.binary.warn_of(&found.class.name, &damage)).ok()
    }

    fn add_views(&self, found: &Found, class: Class) -> Parsed<Inspection> {
        let (views, mut budget) = (self.views, limits::EXPANDED_MEMBERS);
        let advice = views.reorder.then(|| self.binary.reorder(&found.class)).transpose()?;
        let below = (views.derived || views.call.is_some()).then(|| self.descendants(found, &class));
        let expand = views.expand.map(|own| if names::is_standard_library(&class.name) { Expand::All } else { own });
        if views.construction && !class.abi.has_construction_vtables() {
            self.binary.program.diagnostics().hint("--construction does not apply to Microsoft's ABI, which has no construction vtables and no VTT: see the vtordisps");
        }
        let virtual_bit = virtual_bit(self.binary.program.own().image.machine.architecture)
            .filter(|_| class.abi.has_slots_in_member_pointers());
        Ok(Inspection {
            casts: views.casts.then(|| casts(&class, virtual_bit)),
            construction: (views.construction && class.abi.has_construction_vtables())
                .then(|| self.construction(found, &class))
                .transpose()?,
            no_reorder_because: advice.clone().and_then(Result::err),
            is_saving_unknown: views.reorder && self.binary.saving(found).is_none(),
            reorder: advice.map(Result::ok),
            at: views.at.map(|offset| self.at(found, &class, offset)).transpose()?,
            call: views.call.zip(below.as_ref()).map(|(offset, below)| call(&class, offset, below)),
            located: self.addresses.locate_in(&class),
            expanded: expand.map(|expand| self.expansions(found, expand, 0, &mut budget)).transpose()?,
            descendants: below.filter(|_| views.derived),
            class,
        })
    }

    pub(super) fn with_inherited_names(&self, found: &Found, mut class: Class) -> Class {
        let object = OnceCell::new();
        name_slots(&mut class, |name| {
            let object = object.get_or_init(|| Object::new(&found.class)).as_ref().ok()?;
            Some(self.alone(&object.subobjects.iter().find(|part| *part.class.name == *name)?.class)?.1)
        });
        class
    }

    /// A base or a member's class, described as a class of its own.
    pub(super) fn alone(&self, class: &Arc<ClassDef>) -> Option<(Found, Arc<Class>)> {
        let found = self.with_table(class);
        self.described(&found).map(|described| (found, described))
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
    pub(super) fn with_table(&self, class: &Arc<ClassDef>) -> Found {
        let may_have_table = class.is_dynamic || !class.is_defined;
        Found { class: class.clone(), table: may_have_table.then(|| self.table_of(class)).flatten(), definition: None }
    }

    fn table_of(&self, class: &Arc<ClassDef>) -> Option<TableId> {
        if let Some(definition) = self.definition_of(class) {
            return self.binary.found(definition).ok()?.table;
        }
        let similar = self.binary.program.abi().tables_with_stem(names::stem(&class.name));
        let mut tables = similar.iter().filter(|(name, _)| **name == *class.name).map(|(_, table)| *table);
        tables.next().filter(|_| !names::is_internal(&class.name) || tables.next().is_none())
    }

    /// Where the binary's own DWARF defines a class.
    fn definition_of(&self, class: &Arc<ClassDef>) -> Option<ClassId> {
        let debug = self.binary.program.debug_info().filter(|_| class.sources.has_members())?;
        if !names::is_internal(&class.name) {
            return debug.first_named(&class.name);
        }
        let is_it =
            |id: &ClassId| self.binary.program.resolver.defined(*id).is_ok_and(|other| Arc::ptr_eq(&other, class));
        debug.with_stem(names::stem(&class.name)).into_iter().find(is_it)
    }

    pub(super) fn described(&self, found: &Found) -> Option<Arc<Class>> {
        let key = (Arc::as_ptr(&found.class).addr(), found.table);
        if let Some((_, known)) = lock(&self.described).get(&key) {
            return known.clone();
        }
        let class = self.binary.describe_or_warn(found).map(|class| Arc::new(self.with_code(found, class)));
        lock(&self.described).insert(key, (found.class.clone(), class.clone()));
        class
    }

    fn construction(&self, found: &Found, class: &Class) -> Parsed<Vec<ConstructionStep>> {
        let object = Object::new(&found.class)?;
        let bases = object.subobjects[1..].iter();
        let alone: Vec<_> = bases.map(|base| self.described(&self.with_table(&base.class))).collect();
        Ok(construction(class, |base| alone.get(base)?.as_deref()))
    }

    fn expansions(&self, found: &Found, expand: Expand, depth: usize, budget: &mut usize) -> Parsed<Vec<Expansion>> {
        let placed = self.binary.place(found)?;
        let mut expansions = Vec::new();
        for (member, leaf) in gaps::leaves(placed.object())?.iter().enumerate() {
            let field = leaf.field();
            let has_inside = |inner: &&Arc<ClassDef>| inner.sources.has_members() && !inner.is_empty;
            let Some(inner) =
                field.class().filter(has_inside).filter(|_| field.count != Some(0) && !field.is_any_atomic())
            else {
                continue;
            };
            if expand == Expand::Own && names::is_standard_library(&inner.name) {
                self.binary.program.diagnostics().hint("--all opens the standard library's classes too");
                continue;
            }
            let Some((inner, class)) = self.alone(inner) else { continue };
            let cost = 1 + class.members.len() + class.bases.len();
            let Some(left) = budget.checked_sub(cost).filter(|_| depth < limits::EXPANDED_DEPTH) else {
                let (members, levels) = (limits::EXPANDED_MEMBERS, limits::EXPANDED_DEPTH);
                self.binary.program.diagnostics().hint(format!(
                    "--expand has reached its limit of {members} members or {levels} levels, and leaves some closed; name their classes"
                ));
                break;
            };
            *budget = left;
            let expanded = self.expansions(&inner, expand, depth + 1, budget)?;
            expansions.push(Expansion { member, count: field.count, class, expanded });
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
