//! The construction of a complete object, constructor by constructor.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::slots::{slots, table_at, table_of, target};
use crate::model::{Class, ClassKind, ConstructionStep, SlotState, StepCall, TableKind, Target, VptrSetting, Vtable};

/// `alone` gives the class of a base as a complete object of its own.
pub fn construction<'a>(class: &'a Class, alone: impl Fn(usize) -> Option<&'a Class>) -> Vec<ConstructionStep> {
    let finished = class.any_vtable().map(final_overriders);
    let object = CompleteObject::new(class);
    let step = |subobject: Option<usize>| {
        let own = subobject.map_or(Some(class), &alone);
        let step = RunningConstructor {
            object: &object,
            subobject,
            own,
            construction_vtable: construction_vtable(class, subobject),
        };
        let call = |target| StepCall { overridden_later: is_overridden_later(&target, finished.as_ref()), target };
        ConstructionStep {
            class: class.name_of(subobject).to_owned(),
            offset: class.offset_of(subobject),
            base: subobject,
            vptrs: step.vptrs(),
            members: step.members(),
            calls: step.targets().map(|targets| targets.into_iter().map(call).collect()),
        }
    };
    order(class).into_iter().map(step).collect()
}

/// Each function that the finished object's calls reach, as its signature and its class.
type FinalOverriders<'a> = FxHashSet<(&'a String, &'a String)>;

fn final_overriders(vtable: &Vtable) -> FinalOverriders<'_> {
    slots(&vtable.entries).filter_map(|(_, slot)| slot.signature.as_ref().zip(slot.overrider.as_ref())).collect()
}

/// `None` if the function has no name, or the finished object no vtable in the file.
fn is_overridden_later(target: &Target, finished: Option<&FinalOverriders>) -> Option<bool> {
    Some(!finished?.contains(&(target.signature.as_ref()?, target.overrider.as_ref()?)))
}

/// Virtual bases come first, and each subobject follows its non-virtual bases.
fn order(class: &Class) -> Vec<Option<usize>> {
    let all = class.bases_within(None);
    let mut parts = BTreeMap::<Option<usize>, Vec<Option<usize>>>::new();
    for &index in &all {
        parts.entry(class.virtual_root(Some(index))).or_default().push(Some(index));
    }
    let virtual_bases = all.into_iter().filter(|&index| class.bases[index].is_virtual);
    let roots = virtual_bases.map(Some).chain([None]);
    roots.flat_map(|root| parts.remove(&root).unwrap_or_default()).chain([None]).collect()
}

/// The index and the group of a base's construction vtable.
fn construction_vtable(class: &Class, subobject: Option<usize>) -> Option<(usize, &Vtable)> {
    let base = class.bases.get(subobject?)?;
    let serves = |vtable: &Vtable| vtable.class == base.name && vtable.base_offset == base.offset;
    class.construction_vtables.iter().enumerate().find(|(_, vtable)| serves(vtable))
}

/// The distinct functions in a group, destructors aside.
fn targets(vtable: &Vtable) -> Vec<Target> {
    let mut seen = FxHashSet::default();
    let callable =
        slots(&vtable.entries).filter(|(_, slot)| slot.destructor.is_none() && slot.state != SlotState::Null);
    callable.map(|(entry, slot)| target(entry, slot)).filter(|target| seen.insert(target.clone())).collect()
}

/// The complete object, with what every step asks about its bases.
struct CompleteObject<'a> {
    class: &'a Class,
    has_vptr: Vec<bool>,
    has_virtual_bases: Vec<bool>,
}

impl<'a> CompleteObject<'a> {
    fn new(class: &'a Class) -> Self {
        let mut has_virtual_bases = vec![false; class.bases.len()];
        for index in class.bases_within(None) {
            let direct = &class.bases[index].direct_bases;
            has_virtual_bases[index] =
                direct.iter().any(|&base| class.bases[base].is_virtual || has_virtual_bases[base]);
        }
        let has_vptr = |index: usize| has_virtual_bases[index] || table_of(class, Some(index)).is_some();
        Self { class, has_vptr: (0..class.bases.len()).map(has_vptr).collect(), has_virtual_bases }
    }
}

struct RunningConstructor<'a> {
    object: &'a CompleteObject<'a>,
    subobject: Option<usize>,
    /// The constructor's class, as a complete object.
    own: Option<&'a Class>,
    construction_vtable: Option<(usize, &'a Vtable)>,
}

impl RunningConstructor<'_> {
    fn vptrs(&self) -> Vec<VptrSetting> {
        let CompleteObject { class, has_vptr, has_virtual_bases } = self.object;
        let Some(base) = self.subobject else {
            return class.vptrs.iter().map(|vptr| self.in_own_vtable(vptr.offset)).collect();
        };
        // Each class follows its bases, so the last one at an offset is the one whose vptr it is.
        let parts = class.bases_within(Some(base)).into_iter().chain([base]).filter(|&part| has_vptr[part]);
        let holders: BTreeMap<_, _> = parts.filter_map(|part| Some((class.bases[part].offset?, part))).collect();
        let root = class.virtual_root(Some(base));
        let setting = |(offset, part): (u64, usize)| {
            // Only a table that can mention a virtual base depends on the complete object.
            let depends = has_virtual_bases[part] || class.virtual_root(Some(part)) != root;
            if depends { self.in_construction_vtable(offset) } else { self.in_own_vtable(offset) }
        };
        holders.into_iter().map(setting).collect()
    }

    fn in_own_vtable(&self, offset: u64) -> VptrSetting {
        let within = self.object.class.offset_of(self.subobject).and_then(|start| offset.checked_sub(start));
        let vptr = self.own.and_then(|own| own.vptrs.iter().find(|vptr| Some(vptr.offset) == within));
        VptrSetting {
            offset,
            table: TableKind::Vtable,
            symbol: self.own.and_then(|own| own.vtable.as_ref()?.symbol.clone()),
            address_point: vptr.and_then(|vptr| vptr.address_point),
            vtt_entry: None,
        }
    }

    fn in_construction_vtable(&self, offset: u64) -> VptrSetting {
        let vtable = self.construction_vtable.map(|(_, vtable)| vtable);
        let address_point = vtable.and_then(|vtable| Some(vtable.tables[table_at(vtable, offset)?].address_point));
        let vtt_entry = self.construction_vtable.zip(address_point).and_then(|((index, _), point)| {
            let mut vtt = self.object.class.vtt.iter();
            vtt.position(|entry| entry.construction_vtable == Some(index) && entry.address_point == Some(point))
        });
        let symbol = vtable.and_then(|vtable| vtable.symbol.clone());
        VptrSetting { offset, table: TableKind::ConstructionVtable, symbol, address_point, vtt_entry }
    }

    fn members(&self) -> Option<Vec<String>> {
        let class = self.object.class;
        let evidence = self.subobject.map_or(class.evidence, |base| class.bases[base].evidence);
        // Which member of a union is initialised is up to its constructor.
        if !evidence.has_members() || class.kind == Some(ClassKind::Union) {
            return None;
        }
        let mut members: Vec<_> = class.members.iter().filter(|member| member.base == self.subobject).collect();
        members.sort_by_key(|member| member.position);
        Some(members.into_iter().map(|member| member.name.clone()).collect())
    }

    /// A construction vtable holds the same functions as the class's own, but may lack some sub-tables.
    fn targets(&self) -> Option<Vec<Target>> {
        let vtable = self.own.and_then(Class::any_vtable).or(self.construction_vtable.map(|(_, vtable)| vtable));
        let class = self.object.class;
        let has_no_vptr = match self.subobject {
            Some(base) => !self.object.has_vptr[base] && (class.any_vtable().is_some() || class.size.is_some()),
            None => class.vptrs.is_empty() && class.size.is_some(),
        };
        vtable.map(targets).or(has_no_vptr.then(Vec::new))
    }
}
