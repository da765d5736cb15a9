//! A class's alignment. DWARF states it only where the source does, and never marks packing.
//!
//! It is computed where the usual rules give the offsets and the size that DWARF states, and else inferred.

use std::sync::Arc;

use super::extent::Extents;
use super::seams::Seams;
use crate::abi::graph::{Alignment, ClassDef, ClassParts, Field, greatest_alignment_for};
use crate::model::Provenance;

/// What a base, a member or the vptr asks of the class that holds it.
#[derive(Clone, Copy)]
struct Demand {
    align: u64,
    /// Less than `align` only for a class, which may be packed.
    least: u64,
    is_sure: bool,
    is_misplaced: bool,
    is_virtual_base: bool,
}

impl Demand {
    fn of_scalar(align: u64) -> Self {
        Self { align, least: align, is_sure: true, is_misplaced: false, is_virtual_base: false }
    }

    fn of_class(align: u64, class: Alignment) -> Self {
        Self { least: class.least.min(align), is_sure: class.source != Provenance::Inferred, ..Self::of_scalar(align) }
    }

    fn of_field(field: &Field) -> Option<Self> {
        let align = field.align()?;
        let class = field.class().filter(|_| field.stated_align.is_none()).and_then(|class| class.alignment);
        let own = class.map_or(Self::of_scalar(align), |class| Self::of_class(align, class));
        Some(Self { is_misplaced: is_misplaced(field, align), ..own })
    }

    /// `offset` is `None` for a virtual base.
    fn of_base(offset: Option<u64>, base: &ClassDef) -> Option<Self> {
        let align = base.alignment?.as_base;
        Some(Self {
            is_misplaced: offset.is_some_and(|offset| offset % align != 0),
            is_virtual_base: offset.is_none(),
            ..Self::of_class(align, base.alignment?)
        })
    }

    /// Whether its place, or the size of the class around it, rules out its alignment.
    fn is_unmet(self, size: u64) -> bool {
        self.is_misplaced || !size.is_multiple_of(self.align)
    }
}

fn demands(parts: &ClassParts, is_dynamic: bool, virtual_bases: &[Arc<ClassDef>]) -> Option<Vec<Demand>> {
    // A vptr that it shares with a packed base asks for no more than that base does.
    let has_own_vptr = is_dynamic && !parts.non_virtual_bases().any(|(_, base)| base.is_dynamic);
    let vptr = has_own_vptr.then(|| Some(Demand::of_scalar(parts.word_align)));
    let bases = parts.non_virtual_bases().map(|(offset, base)| Demand::of_base(Some(offset), base));
    let shared = virtual_bases.iter().map(|base| Demand::of_base(None, base));
    vptr.into_iter().chain(bases).chain(shared).chain(parts.fields.iter().map(Demand::of_field)).collect()
}

fn greatest<'a>(demands: impl IntoIterator<Item = &'a Demand>) -> u64 {
    demands.into_iter().map(|demand| demand.align).max().unwrap_or(1)
}

impl Alignment {
    /// Also gives the gaps between its components, where those are known.
    pub(super) fn of(
        parts: &ClassParts,
        is_dynamic: bool,
        virtual_bases: &[Arc<ClassDef>],
        extents: Option<&Extents>,
    ) -> Option<(Self, Seams)> {
        let size = parts.size.filter(|_| parts.sources.has_members())?;
        let Some((demands, mut seams)) =
            demands(parts, is_dynamic, virtual_bases).zip(Seams::between(parts, is_dynamic))
        else {
            let alignment = Self::despite_unknown_parts(parts, size, is_dynamic)?;
            return (parts.stated_align.is_none() || virtual_bases.is_empty()).then(|| (alignment, Seams::default()));
        };
        if virtual_bases.is_empty() {
            seams.close(parts, size, parts.stated_align.unwrap_or_else(|| Self::utmost_of(parts, &demands)));
        }
        let derived = Self::from_demands(parts, size, &demands, &seams);

        let whole = parts.stated_align.unwrap_or(derived.whole);
        // g++ has no separate layout for a base whose virtual bases add no bytes.
        let is_own_base = !parts.compiler.is_clang() && extents.is_some_and(|extents| extents.as_base.loose == size);
        let as_base = if virtual_bases.is_empty() || whole > derived.whole || is_own_base {
            whole
        } else {
            derived.as_base.min(whole)
        };
        let alignment = match parts.stated_align {
            Some(_) => {
                Self { is_packed: derived.is_packed || whole < derived.whole, ..Self::exactly(whole, Provenance::Read) }
            }
            None => derived,
        };
        Some((Self { as_base, ..alignment }, seams))
    }

    fn exactly(align: u64, source: Provenance) -> Self {
        Self { whole: align, as_base: align, source, is_packed: false, least: align, utmost: align }
    }

    /// The most that its components can ask for.
    fn utmost_of(parts: &ClassParts, demands: &[Demand]) -> u64 {
        inner_alignments(parts).map(|inner| inner.utmost).fold(greatest(demands), u64::max)
    }

    /// An alignment divides the size, which may leave no room above that of the known parts.
    fn despite_unknown_parts(parts: &ClassParts, size: u64, is_dynamic: bool) -> Option<Self> {
        let least = parts
            .fields
            .iter()
            .filter_map(Field::align)
            .chain(is_dynamic.then_some(parts.word_align))
            .max()
            .unwrap_or(1);
        match parts.stated_align {
            Some(stated) => Some(Self::exactly(stated, Provenance::Read)),
            None => (least == greatest_alignment_for(size)).then(|| Self::exactly(least, Provenance::Computed)),
        }
    }

    fn from_demands(parts: &ClassParts, size: u64, demands: &[Demand], seams: &Seams) -> Self {
        let is_regular = demands.iter().all(|demand| !demand.is_unmet(size));
        let shown = packed_alignment(parts, size, seams).min(greatest(demands));

        // A class among the components may be packed and not show it. Any other misfit means that this one is.
        let lowered = |demand: &Demand| match demand.is_unmet(size) {
            true => Demand { align: demand.least, ..*demand },
            false => *demand,
        };
        let is_packed = demands.iter().any(|demand| {
            demand.is_unmet(size) && (demand.least == demand.align || !size.is_multiple_of(demand.least))
        });
        let met: Vec<_> = demands.iter().map(lowered).collect();
        let whole = if is_packed { shown } else { greatest(&met).max(shown) };
        let as_base = greatest(met.iter().filter(|demand| !demand.is_virtual_base)).min(whole);

        // On ARM an unnamed bitfield aligns its class, and everywhere an over-wide one does.
        let utmost = match seams.unexplained.is_empty() {
            true => Self::utmost_of(parts, demands).min(greatest_alignment_for(size)),
            false => greatest_alignment_for(size),
        };
        let is_settled = whole >= utmost && greatest(demands.iter().filter(|demand| demand.is_sure)) == whole;
        let source = if is_regular && is_settled { Provenance::Computed } else { Provenance::Inferred };
        Self { whole, as_base, source, is_packed, least: shown.min(whole), utmost: utmost.max(whole) }
    }
}

/// The least alignment that its gaps show. A member with `alignas` keeps its own in a packed class, and passes it on.
fn packed_alignment(parts: &ClassParts, size: u64, seams: &Seams) -> u64 {
    let kept = parts.fields.iter().filter_map(|field| field.stated_align.filter(|align| !is_misplaced(field, *align)));
    kept.fold(seams.shown_align, u64::max).min(greatest_alignment_for(size))
}

fn inner_alignments(parts: &ClassParts) -> impl Iterator<Item = Alignment> {
    let inner = parts.bases.iter().map(|base| &base.class).chain(parts.fields.iter().filter_map(Field::class));
    inner.filter_map(|class| class.alignment)
}

/// Only packing lets a member start off its alignment, or a bitfield straddle a unit of its type.
fn is_misplaced(field: &Field, align: u64) -> bool {
    match (field.width, field.size) {
        (Some(width), Some(size)) => field.start.0 % (8 * align) + width.0 > 8 * size,
        _ => !field.offset().is_multiple_of(align),
    }
}
