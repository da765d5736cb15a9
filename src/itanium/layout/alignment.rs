//! A class's alignment. DWARF states it only where the source does, and never marks packing.

use std::sync::Arc;

use super::extent::Extents;
use super::{ClassDef, ClassParts, Field, FieldType};
use crate::model::{ClassKind, Knowledge, Provenance};

#[derive(Debug, Clone, Copy)]
pub struct Alignment {
    pub whole: u64,
    /// Without its virtual bases.
    pub as_base: u64,
    pub source: Provenance,
    pub is_packed: bool,
}

impl Alignment {
    pub(super) fn of(
        parts: &ClassParts,
        is_dynamic: bool,
        virtual_bases: &[Arc<ClassDef>],
        extents: Option<&Extents>,
    ) -> Option<Self> {
        let size = parts.size.filter(|_| parts.knowledge == Knowledge::Dwarf)?;
        let Some(derived) = Self::from_components(parts, size, is_dynamic, virtual_bases) else {
            return Self::despite_unknown_parts(parts, size, is_dynamic)
                .filter(|_| parts.stated_align.is_none() || virtual_bases.is_empty());
        };

        let whole = parts.stated_align.unwrap_or(derived.whole);
        // g++ has no separate layout for a base whose virtual bases add no bytes.
        let is_own_base = !parts.compiler.is_clang() && extents.is_some_and(|extents| extents.as_base.loose == size);
        let as_base = if virtual_bases.is_empty() || whole > derived.whole || is_own_base {
            whole
        } else {
            derived.as_base.min(whole)
        };
        let source = if parts.stated_align.is_some() { Provenance::Read } else { derived.source };
        Some(Self { whole, as_base, source, is_packed: derived.is_packed || whole < derived.whole })
    }

    /// An alignment divides the size, which may leave no room above that of the known parts.
    fn despite_unknown_parts(parts: &ClassParts, size: u64, is_dynamic: bool) -> Option<Self> {
        let least =
            parts.fields.iter().filter_map(Field::align).chain(is_dynamic.then_some(parts.word)).max().unwrap_or(1);
        let (align, source) = match parts.stated_align {
            Some(stated) => (stated, Provenance::Read),
            None => (Some(least).filter(|least| *least == greatest_alignment_for(size))?, Provenance::Computed),
        };
        Some(Self { whole: align, as_base: align, source, is_packed: false })
    }

    fn from_components(
        parts: &ClassParts,
        size: u64,
        is_dynamic: bool,
        virtual_bases: &[Arc<ClassDef>],
    ) -> Option<Self> {
        let (mut as_base, mut is_packed) = (if is_dynamic { parts.word } else { 1 }, false);
        for (offset, base) in parts.non_virtual_bases() {
            let align = base.alignment?.as_base;
            as_base = as_base.max(align);
            is_packed |= offset % align != 0;
        }
        for field in &parts.fields {
            as_base = as_base.max(field.align()?);
            is_packed |= is_misplaced(field, field.align()?);
        }
        let whole = virtual_bases.iter().try_fold(as_base, |whole, base| Some(whole.max(base.alignment?.as_base)))?;

        if is_packed || !size.is_multiple_of(whole) {
            let packed = packed_alignment(parts, size).min(whole);
            return Some(Self {
                whole: packed,
                as_base: as_base.min(packed),
                source: Provenance::Inferred,
                is_packed: true,
            });
        }

        // A guess in a part matters only if the size leaves room for a greater alignment.
        let could_be_more = size.is_multiple_of(2 * whole);
        let source =
            if could_be_more && has_inferred_part(parts) { Provenance::Inferred } else { Provenance::Computed };
        Some(Self { whole, as_base, source, is_packed: false })
    }
}

/// A size is a multiple of the alignment.
fn greatest_alignment_for(size: u64) -> u64 {
    1 << size.max(1).trailing_zeros()
}

/// A member with `alignas` keeps its alignment in a packed class, and passes it on to the class.
fn packed_alignment(parts: &ClassParts, size: u64) -> u64 {
    let kept = parts.fields.iter().filter_map(|field| field.stated_align.filter(|align| !is_misplaced(field, *align)));
    kept.fold(packing(parts, size), u64::max).min(greatest_alignment_for(size))
}

fn has_inferred_part(parts: &ClassParts) -> bool {
    let inner = parts.bases.iter().map(|base| &base.class).chain(parts.fields.iter().filter_map(Field::class));
    inner.filter_map(|class| class.alignment).any(|inner| inner.source == Provenance::Inferred)
}

impl Field {
    /// Its alignment where nothing is packed.
    pub fn align(&self) -> Option<u64> {
        self.stated_align.or(match &self.ty {
            FieldType::Scalar { align, .. } => Some(*align),
            FieldType::Class(class) => class.alignment.map(|alignment| alignment.whole),
        })
    }
}

/// Only packing lets a member start off its alignment, or a bitfield straddle a unit of its type.
fn is_misplaced(field: &Field, align: u64) -> bool {
    match (field.width, field.size) {
        (Some(width), Some(size)) => field.start.0 % (8 * align) + width.0 > 8 * size,
        _ => !field.offset().is_multiple_of(align),
    }
}

/// The least `#pragma pack` that explains the gaps of a class that is known to be packed.
fn packing(parts: &ClassParts, size: u64) -> u64 {
    let Some(first) = parts.fields.first() else { return 1 };
    let explains = |packing: &u64| {
        let mut end = first.offset();
        for field in &parts.fields {
            let align = field.stated_align.unwrap_or(field.align().unwrap_or(1).min(*packing));
            if field.width.is_none()
                && parts.kind != Some(ClassKind::Union)
                && end.next_multiple_of(align) != field.offset()
            {
                return false;
            }
            end = end.max(field.end().unwrap_or(end));
        }
        end.next_multiple_of(*packing) == size
    };
    [1, 2, 4, 8].into_iter().find(explains).unwrap_or(1)
}
