//! A class with what follows from its parts, whichever object it is part of.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::alignment::Alignment;
use super::extent::Extents;
use super::prefix::Prefix;
use super::slots::OwnSlots;
use super::{BaseDef, ClassParts, FieldType};
use crate::definitions::Pod;
use crate::error::{Damage, Parsed};
use crate::limits;
use crate::model::Knowledge;

pub struct ClassDef {
    parts: ClassParts,
    /// It is known to have a vptr. Unless it `is_defined`, it may have one all the same.
    pub is_dynamic: bool,
    /// DWARF defines it and all its bases.
    pub is_defined: bool,
    /// Its bases are known, and all of theirs.
    pub has_known_bases: bool,
    pub is_empty: bool,
    /// It is empty, or has an empty base or member at some depth.
    pub holds_empty_class: bool,
    /// The base that it shares its vptr with.
    pub primary: Option<BaseDef>,
    /// Direct or not, in the order of the inheritance graph.
    pub virtual_bases: Vec<Arc<ClassDef>>,
    /// Greater than that of any base, and of any member's class.
    pub height: usize,
    pub alignment: Option<Alignment>,
    pub(super) extents: Option<Extents>,
    pub(super) own_slots: OwnSlots,
    pub(super) prefixes: OnceLock<Vec<Prefix>>,
    is_nearly_empty: bool,
    /// Its virtual bases that it or some base has as primary.
    virtual_primaries: Vec<Arc<str>>,
    non_virtual_subobjects: usize,
}

impl Deref for ClassDef {
    type Target = ClassParts;

    fn deref(&self) -> &ClassParts {
        &self.parts
    }
}

impl ClassDef {
    pub fn new(mut parts: ClassParts) -> Parsed<Arc<Self>> {
        let bases = || parts.bases.iter().map(|base| &base.class);
        let inner = || bases().chain(parts.fields.iter().filter_map(|field| field.class()));
        let height = inner().map(|class| class.height + 1).max().unwrap_or(0);
        if height > limits::CLASS_DEPTH {
            return Err(Self::too_deep());
        }
        let virtual_bases = virtual_bases(&parts)?;
        let non_virtual_subobjects =
            1 + parts.non_virtual_bases().map(|(_, base)| base.non_virtual_subobjects).sum::<usize>();
        if non_virtual_subobjects + virtual_bases.iter().map(|base| base.non_virtual_subobjects).sum::<usize>()
            > limits::SUBOBJECTS
        {
            return Err(too_many_subobjects());
        }
        let is_dynamic = parts.has_own_vptr
            || !parts.methods.is_empty()
            || !virtual_bases.is_empty()
            || bases().any(|base| base.is_dynamic);
        let is_defined = parts.knowledge == Knowledge::Dwarf && bases().all(|base| base.is_defined);
        let has_known_bases = parts.knowledge >= Knowledge::Rtti && bases().all(|base| base.has_known_bases);
        let is_empty = is_defined && !is_dynamic && is_empty(&parts);
        let holds_empty_class = is_empty || inner().any(|class| class.holds_empty_class);
        let mut virtual_primaries: Vec<_> = bases().flat_map(|base| base.virtual_primaries.iter().cloned()).collect();
        let primary = primary(&parts, &virtual_bases, &virtual_primaries);
        virtual_primaries.extend(primary.iter().filter(|base| base.is_virtual()).map(|base| base.class.name.clone()));
        virtual_primaries.sort_unstable();
        virtual_primaries.dedup();
        parts.pod = if is_dynamic || !parts.bases.is_empty() { Pod::No } else { pod_with_members(&parts) };
        let extents = Extents::of(&parts, is_dynamic, is_empty);
        Ok(Arc::new(Self {
            is_nearly_empty: is_defined && is_dynamic && is_nearly_empty(&parts, &virtual_bases, extents.as_ref()),
            alignment: Alignment::of(&parts, is_dynamic, &virtual_bases, extents.as_ref()),
            own_slots: OwnSlots::of(&parts, primary.as_ref()),
            prefixes: OnceLock::new(),
            parts,
            is_dynamic,
            is_defined,
            has_known_bases,
            is_empty,
            holds_empty_class,
            primary,
            virtual_bases,
            height,
            extents,
            virtual_primaries,
            non_virtual_subobjects,
        }))
    }

    pub fn too_deep() -> Damage {
        Damage(format!("its bases and members nest past the limit of {} levels, or form a cycle", limits::CLASS_DEPTH))
    }

    pub fn has_virtual_base(&self, name: &str) -> bool {
        self.virtual_bases.iter().any(|base| *base.name == *name)
    }

    /// The class, its primary base, the primary base of that, and so on.
    pub fn primary_chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.primary.as_ref().map(|base| &*base.class))
    }
}

pub(super) fn too_many_subobjects() -> Damage {
    Damage(format!("it has more base subobjects than the limit of {}", limits::SUBOBJECTS))
}

fn virtual_bases(parts: &ClassParts) -> Parsed<Vec<Arc<ClassDef>>> {
    let (mut seen, mut list) = (FxHashSet::default(), Vec::new());
    for base in &parts.bases {
        let reached = base.is_virtual().then_some(&base.class).into_iter().chain(&base.class.virtual_bases);
        list.extend(reached.filter(|class| seen.insert(&*class.name)).cloned());
        if list.len() > limits::SUBOBJECTS {
            return Err(too_many_subobjects());
        }
    }
    Ok(list)
}

fn primary(parts: &ClassParts, virtual_bases: &[Arc<ClassDef>], taken: &[Arc<str>]) -> Option<BaseDef> {
    let at_start = || parts.bases.iter().filter(|base| base.offset() == Some(0));
    // A class with virtual functions and no vptr of its own shares that of its undefined base.
    let shares_vptr = parts.knowledge == Knowledge::Dwarf && !parts.has_own_vptr && !parts.methods.is_empty();
    let undefined = || at_start().find(|base| shares_vptr && !base.class.is_defined);
    if let Some(base) = at_start().find(|base| base.class.is_dynamic).or_else(undefined) {
        return Some(base.clone());
    }
    let nearly_empty = || virtual_bases.iter().filter(|base| base.is_nearly_empty);
    let class = nearly_empty().find(|base| !taken.contains(&base.name)).or_else(|| nearly_empty().next())?;
    Some(BaseDef { class: class.clone(), placement: crate::definitions::Placement::Virtual { vtable_offset: 0 } })
}

fn is_empty(parts: &ClassParts) -> bool {
    // DWARF does not mark `[[no_unique_address]]`, so only members that overlap show it.
    let members_vanish =
        parts.fields.iter().all(|field| !field.is_array() && field.class().is_some_and(|class| class.is_empty))
            && (parts.fields.is_empty()
                || parts.kind != Some(crate::model::ClassKind::Union) && parts.size < Some(parts.fields.len() as u64));
    let reach = parts.non_virtual_bases().map(|(offset, base)| offset + base.size.unwrap_or(0)).max().unwrap_or(0);
    let align = parts.bases.iter().filter_map(|base| Some(base.class.alignment?.whole)).chain(parts.stated_align).max();
    // A larger size gives unnamed bitfields away.
    members_vanish
        && parts.bases.iter().all(|base| base.class.is_empty)
        && parts.size <= Some(reach.max(1).next_multiple_of(align.unwrap_or(1)))
}

fn is_nearly_empty(parts: &ClassParts, virtual_bases: &[Arc<ClassDef>], extents: Option<&Extents>) -> bool {
    let has_unnamed_bitfields = virtual_bases.is_empty()
        && parts.bases.is_empty()
        && parts.size > Some(parts.stated_align.unwrap_or(0).max(parts.word));
    let fits = extents.is_some_and(|extents| extents.as_base.tight == parts.word);
    // g++ goes by the kinds of the parts, and clang by their size.
    let has_only_vptr = parts.fields.iter().all(|field| field.size == Some(0) || field.offset() == 0)
        && parts.non_virtual_bases().all(|(offset, base)| offset == 0 && (base.is_empty || base.is_nearly_empty));
    !has_unnamed_bitfields && if parts.compiler.is_clang() { fits } else { has_only_vptr }
}

fn pod_with_members(parts: &ClassParts) -> Pod {
    let of_member = |ty: &FieldType| match ty {
        FieldType::Scalar { is_reference: true, .. } => Pod::No,
        FieldType::Scalar { .. } => Pod::Yes,
        FieldType::Class(class) => class.pod,
    };
    parts.fields.iter().map(|field| of_member(&field.ty)).fold(parts.pod, Pod::max)
}
