//! A class with what follows from its parts, whichever object it is part of.

use std::any::Any;
use std::ops::{Deref, Range};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Alignment, BaseDef, ClassParts};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::model::ClassKind;

pub struct ClassDef {
    pub(in crate::abi) parts: ClassParts,
    /// It is known to have a vptr. Unless it `is_defined`, it may have one all the same.
    pub is_dynamic: bool,
    /// Its members are known, and those of all its bases.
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
    /// Where the rules of its ABI give it from the definition alone.
    pub alignment: Option<Alignment>,
    /// The gaps between its own components that alignment does not explain.
    pub undescribed: Vec<Range<u64>>,
    /// What its ABI's rules have worked out for their own use, in a type that only they know.
    pub(in crate::abi) abi_notes: Option<Box<dyn Any + Send + Sync>>,
    non_virtual_subobjects: usize,
}

impl Deref for ClassDef {
    type Target = ClassParts;

    fn deref(&self) -> &ClassParts {
        &self.parts
    }
}

impl ClassDef {
    /// A class with only its place among others. Its ABI's rules then give the primary base, and what else they know.
    pub(in crate::abi) fn in_graph(parts: ClassParts) -> Parsed<Self> {
        let bases = || parts.bases.iter().map(|base| &base.class);
        let inner = || bases().chain(parts.fields.iter().filter_map(|field| field.class()));
        let height = inner().map(|class| class.height + 1).max().unwrap_or(0);
        if height > limits::CLASS_DEPTH {
            return Err(Self::too_deep());
        }
        let virtual_bases = virtual_bases(&parts)?;
        let non_virtual_subobjects = count_non_virtual_subobjects(&parts, &virtual_bases)?;

        let is_dynamic = is_dynamic(&parts, &virtual_bases);
        let is_defined = parts.sources.has_members() && bases().all(|base| base.is_defined);
        let has_known_bases = parts.sources.has_bases() && bases().all(|base| base.has_known_bases);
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
            abi_notes: None,
        })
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
