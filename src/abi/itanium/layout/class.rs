//! What the Itanium ABI adds to a class of the graph.

use std::sync::{Arc, LazyLock, OnceLock};

use super::extent::Extents;
use super::prefix::Prefix;
use super::slots::OwnSlots;
use crate::abi::graph::{Alignment, BaseDef, ClassDef, ClassParts, FieldType};
use crate::base::error::Parsed;
use crate::debug::definitions::{Dialect, Placement, Pod};

#[derive(Default)]
pub(super) struct ItaniumNotes {
    extents: Option<Extents>,
    pub own_slots: OwnSlots,
    pub prefixes: OnceLock<Vec<Prefix>>,
    is_nearly_empty: bool,
    /// Its virtual bases that it or some base has as primary.
    virtual_primaries: Vec<Arc<str>>,
}

pub fn class(parts: ClassParts) -> Parsed<Arc<ClassDef>> {
    let mut class = ClassDef::in_graph(parts)?;
    let (parts, virtual_bases, is_dynamic) = (&mut class.parts, &class.virtual_bases, class.is_dynamic);

    let indirect_primaries: Vec<_> =
        parts.bases.iter().flat_map(|base| base.class.notes().virtual_primaries.iter().cloned()).collect();
    class.primary = non_virtual_primary(parts).or_else(|| virtual_primary(virtual_bases, &indirect_primaries));

    parts.pod = if is_dynamic || bases_end_pod(parts) { Pod::No } else { pod_with_members(parts) };
    let extents = Extents::of(parts, is_dynamic, class.is_empty);
    if let Some((alignment, seams)) = Alignment::of(parts, is_dynamic, virtual_bases, extents.as_ref()) {
        (class.alignment, class.undescribed) = (Some(alignment), seams.unexplained);
    }

    class.abi_notes = Some(Box::new(ItaniumNotes {
        own_slots: OwnSlots::of(parts, class.primary.as_ref()),
        prefixes: OnceLock::new(),
        is_nearly_empty: class.is_defined && is_dynamic && is_nearly_empty(parts, virtual_bases, extents.as_ref()),
        virtual_primaries: with_own_primary(indirect_primaries, class.primary.as_ref()),
        extents,
    }));
    Ok(Arc::new(class))
}

impl ClassDef {
    /// A class of another ABI, which a file named for its types can bring in, has empty ones.
    pub(super) fn notes(&self) -> &ItaniumNotes {
        static EMPTY: LazyLock<ItaniumNotes> = LazyLock::new(ItaniumNotes::default);
        self.abi_notes.as_deref().and_then(|notes| notes.downcast_ref::<ItaniumNotes>()).unwrap_or_else(|| &EMPTY)
    }

    pub(super) fn extents(&self) -> Option<&Extents> {
        self.notes().extents.as_ref()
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
}

/// The first dynamic non-virtual base is primary, and lies at offset 0 (ABI 2.4).
fn non_virtual_primary(parts: &ClassParts) -> Option<BaseDef> {
    let at_start = || parts.bases.iter().filter(|base| base.offset() == Some(0));
    // A class with virtual functions and no vptr of its own shares that of its undefined base.
    let shares_vptr = parts.sources.has_members() && !parts.has_own_vptr && !parts.methods.is_empty();
    let undefined = || at_start().find(|base| shares_vptr && !base.class.is_defined);
    at_start().find(|base| base.class.is_dynamic).or_else(undefined).cloned()
}

/// The first nearly empty virtual base that no base has as primary, or else the first of all (ABI 2.4).
fn virtual_primary(virtual_bases: &[Arc<ClassDef>], indirect_primaries: &[Arc<str>]) -> Option<BaseDef> {
    let nearly_empty = || virtual_bases.iter().filter(|base| base.notes().is_nearly_empty);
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

/// Whether a dynamic class holds nothing but its vptr, apart from virtual bases (ABI 1.1).
fn is_nearly_empty(parts: &ClassParts, virtual_bases: &[Arc<ClassDef>], extents: Option<&Extents>) -> bool {
    let has_unnamed_bitfields = virtual_bases.is_empty()
        && parts.bases.is_empty()
        && parts.size > Some(parts.stated_align.unwrap_or(0).max(parts.word));
    let fits = extents.is_some_and(|extents| extents.as_base.tight == parts.word);
    // g++ goes by the kinds of the parts, and clang by their size.
    let has_only_vptr = parts.fields.iter().all(|field| field.size == Some(0) || field.offset() == 0)
        && parts
            .non_virtual_bases()
            .all(|(offset, base)| offset == 0 && (base.is_empty || base.notes().is_nearly_empty));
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
