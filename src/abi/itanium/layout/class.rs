//! A class with what follows from its parts, whichever object it is part of.

use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::alignment::Alignment;
use super::extent::Extents;
use super::prefix::Prefix;
use super::slots::OwnSlots;
use super::{BaseDef, ClassParts, FieldType};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{Dialect, Placement, Pod};
use crate::model::{ClassKind, Knowledge};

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
    /// The gaps between its own components that alignment does not explain.
    pub undescribed: Vec<Range<u64>>,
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
    pub fn new(parts: ClassParts) -> Parsed<Arc<Self>> {
        let mut class = Self::in_graph(parts)?;
        class.apply_rules();
        Ok(Arc::new(class))
    }

    /// A class with only its place among others, which is the same under every ABI. The caller has the rules for the rest.
    pub fn of_other_abi(parts: ClassParts, primary: Option<BaseDef>) -> Parsed<Arc<Self>> {
        Ok(Arc::new(Self { primary, ..Self::in_graph(parts)? }))
    }

    fn in_graph(parts: ClassParts) -> Parsed<Self> {
        let bases = || parts.bases.iter().map(|base| &base.class);
        let inner = || bases().chain(parts.fields.iter().filter_map(|field| field.class()));
        let height = inner().map(|class| class.height + 1).max().unwrap_or(0);
        if height > limits::CLASS_DEPTH {
            return Err(Self::too_deep());
        }
        let virtual_bases = virtual_bases(&parts)?;
        let non_virtual_subobjects = count_non_virtual_subobjects(&parts, &virtual_bases)?;

        let is_dynamic = is_dynamic(&parts, &virtual_bases);
        let is_defined = parts.knowledge == Knowledge::Dwarf && bases().all(|base| base.is_defined);
        let has_known_bases = parts.knowledge >= Knowledge::Rtti && bases().all(|base| base.has_known_bases);
        let is_empty = is_defined && !is_dynamic && is_empty(&parts);
        let holds_empty_class = is_empty || inner().any(|class| class.holds_empty_class);

        Ok(Self {
            parts,
            is_dynamic,
            is_defined,
            has_known_bases,
            is_empty,
            holds_empty_class,
            virtual_bases,
            height,
            non_virtual_subobjects,
            primary: None,
            alignment: None,
            undescribed: Vec::new(),
            extents: None,
            own_slots: OwnSlots::default(),
            prefixes: OnceLock::new(),
            is_nearly_empty: false,
            virtual_primaries: Vec::new(),
        })
    }

    fn apply_rules(&mut self) {
        let (parts, virtual_bases, is_dynamic) = (&mut self.parts, &self.virtual_bases, self.is_dynamic);
        let indirect_primaries: Vec<_> =
            parts.bases.iter().flat_map(|base| base.class.virtual_primaries.iter().cloned()).collect();
        self.primary = non_virtual_primary(parts).or_else(|| virtual_primary(virtual_bases, &indirect_primaries));
        self.virtual_primaries = with_own_primary(indirect_primaries, self.primary.as_ref());
        self.own_slots = OwnSlots::of(parts, self.primary.as_ref());

        parts.pod = if is_dynamic || bases_end_pod(parts) { Pod::No } else { pod_with_members(parts) };
        self.extents = Extents::of(parts, is_dynamic, self.is_empty);
        let (alignment, seams) = Alignment::of(parts, is_dynamic, virtual_bases, self.extents.as_ref()).unzip();
        (self.alignment, self.undescribed) = (alignment, seams.map(|seams| seams.unexplained).unwrap_or_default());
        self.is_nearly_empty =
            self.is_defined && is_dynamic && is_nearly_empty(parts, virtual_bases, self.extents.as_ref());
    }

    pub fn too_deep() -> Damage {
        Damage(format!("its bases and members nest past the limit of {} levels, or form a cycle", limits::CLASS_DEPTH))
    }

    pub fn has_virtual_base(&self, name: &str) -> bool {
        self.virtual_bases.iter().any(|base| *base.name == *name)
    }

    pub fn may_have_virtual_bases(&self) -> bool {
        !self.virtual_bases.is_empty() || !self.has_known_bases
    }

    /// Whether the end of its data may differ from that of the last member that DWARF describes.
    ///
    /// A bitfield may be followed by an unnamed one, and an empty member may be `[[no_unique_address]]`.
    pub(super) fn has_doubtful_end(&self) -> bool {
        let Some(last) = self.fields.iter().max_by_key(|field| field.start) else {
            return !self.undescribed.is_empty();
        };
        let may_go_on = last.width.is_some() || self.undescribed.last().is_some_and(|gap| gap.start >= last.offset());
        let may_take_no_room = last.class().is_some_and(|class| class.is_empty) && !last.is_array() && !self.is_empty;
        may_take_no_room || may_go_on && self.pod != Pod::Yes && last.end() < self.size
    }

    /// The class, its primary base, the primary base of that, and so on.
    pub fn primary_chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.primary.as_ref().map(|base| &*base.class))
    }
}

pub(super) fn too_many_subobjects(count: usize) -> Damage {
    Damage::past_limit("base subobjects", count, limits::SUBOBJECTS)
}

fn virtual_bases(parts: &ClassParts) -> Parsed<Vec<Arc<ClassDef>>> {
    let (mut seen, mut list) = (FxHashSet::default(), Vec::new());
    for base in &parts.bases {
        let reached = base.is_virtual().then_some(&base.class).into_iter().chain(&base.class.virtual_bases);
        list.extend(reached.filter(|class| seen.insert(&*class.name)).cloned());
        if list.len() > limits::SUBOBJECTS {
            return Err(too_many_subobjects(list.len()));
        }
    }
    Ok(list)
}

/// Fails if a complete object, with its virtual bases, would have more subobjects than the limit.
fn count_non_virtual_subobjects(parts: &ClassParts, virtual_bases: &[Arc<ClassDef>]) -> Parsed<usize> {
    let own = 1 + parts.non_virtual_bases().map(|(_, base)| base.non_virtual_subobjects).sum::<usize>();
    let shared: usize = virtual_bases.iter().map(|base| base.non_virtual_subobjects).sum();
    if own + shared > limits::SUBOBJECTS { Err(too_many_subobjects(own + shared)) } else { Ok(own) }
}

/// A class needs a vptr if it or a base has virtual functions or virtual bases (ABI 1.1).
fn is_dynamic(parts: &ClassParts, virtual_bases: &[Arc<ClassDef>]) -> bool {
    parts.has_own_vptr
        || !parts.methods.is_empty()
        || !virtual_bases.is_empty()
        || parts.bases.iter().any(|base| base.class.is_dynamic)
}

/// The first dynamic non-virtual base is primary, and lies at offset 0 (ABI 2.4).
fn non_virtual_primary(parts: &ClassParts) -> Option<BaseDef> {
    let at_start = || parts.bases.iter().filter(|base| base.offset() == Some(0));
    // A class with virtual functions and no vptr of its own shares that of its undefined base.
    let shares_vptr = parts.knowledge == Knowledge::Dwarf && !parts.has_own_vptr && !parts.methods.is_empty();
    let undefined = || at_start().find(|base| shares_vptr && !base.class.is_defined);
    at_start().find(|base| base.class.is_dynamic).or_else(undefined).cloned()
}

/// The first nearly empty virtual base that no base has as primary, or else the first of all (ABI 2.4).
fn virtual_primary(virtual_bases: &[Arc<ClassDef>], indirect_primaries: &[Arc<str>]) -> Option<BaseDef> {
    let nearly_empty = || virtual_bases.iter().filter(|base| base.is_nearly_empty);
    let class =
        nearly_empty().find(|base| !indirect_primaries.contains(&base.name)).or_else(|| nearly_empty().next())?;
    Some(BaseDef { class: class.clone(), placement: Placement::Virtual { vtable_offset: 0 } })
}

fn with_own_primary(mut virtual_primaries: Vec<Arc<str>>, primary: Option<&BaseDef>) -> Vec<Arc<str>> {
    virtual_primaries.extend(primary.filter(|base| base.is_virtual()).map(|base| base.class.name.clone()));
    virtual_primaries.sort_unstable();
    virtual_primaries.dedup();
    virtual_primaries
}

fn is_empty(parts: &ClassParts) -> bool {
    members_take_no_room(parts)
        && parts.bases.iter().all(|base| base.class.is_empty)
        && !is_larger_than_its_bases(parts)
}

/// DWARF does not mark `[[no_unique_address]]`, so only empty members that overlap show it.
fn members_take_no_room(parts: &ClassParts) -> bool {
    let are_empty =
        parts.fields.iter().all(|field| !field.is_array() && field.class().is_some_and(|class| class.is_empty));
    let overlap = parts.kind != Some(ClassKind::Union) && parts.size < Some(parts.fields.len() as u64);
    parts.fields.is_empty() || are_empty && overlap
}

/// DWARF leaves out unnamed bitfields, so only its size shows that `struct S { int : 32; };` is not empty.
fn is_larger_than_its_bases(parts: &ClassParts) -> bool {
    let reach = parts.non_virtual_bases().map(|(offset, base)| offset + base.size.unwrap_or(0)).max().unwrap_or(0);
    let align = parts.bases.iter().filter_map(|base| Some(base.class.alignment?.whole)).chain(parts.stated_align).max();
    parts.size > Some(reach.max(1).next_multiple_of(align.unwrap_or(1)))
}

/// Whether a dynamic class holds nothing but its vptr, apart from virtual bases (ABI 1.1).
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

/// In C++11's meaning a POD may have bases, if all its members are in one class of the hierarchy.
fn bases_end_pod(parts: &ClassParts) -> bool {
    let with_members =
        parts.bases.iter().filter(|base| !base.class.is_empty).count() + usize::from(!parts.fields.is_empty());
    if parts.dialect == Dialect::AppleArm64 { with_members > 1 } else { !parts.bases.is_empty() }
}

fn pod_with_members(parts: &ClassParts) -> Pod {
    let of_member = |ty: &FieldType| match ty {
        FieldType::Scalar { is_reference: true, .. } => Pod::No,
        FieldType::Scalar { .. } => Pod::Yes,
        FieldType::Class(class) => class.pod,
    };
    let bases = parts.bases.iter().map(|base| base.class.pod);
    parts.fields.iter().map(|field| of_member(&field.ty)).chain(bases).fold(parts.pod, Pod::max)
}
