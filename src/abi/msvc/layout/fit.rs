//! Finds the likeliest assumptions under which the rules give what the file states, and says how sure the rest is.

use std::sync::Arc;

use super::parts::ClassPieces;
use super::rules::{Arrangement, Arranger, Assumptions, VTORDISP_BYTES, VtordispRule};
use crate::abi::graph::greatest_alignment_for;
use crate::model::Provenance;

/// The most that `__declspec(align)` takes.
const GREATEST_ALIGNMENT: u64 = 8192;

pub struct VirtualPlace {
    pub name: Arc<str>,
    /// `None` where no vbtable tells, and the rules do not give the size of the class.
    pub offset: Option<(u64, Provenance)>,
    pub has_vtordisp: bool,
}

impl VirtualPlace {
    /// It lies right before the base, whatever padding comes before it.
    pub fn vtordisp(&self) -> Option<u64> {
        self.offset.filter(|_| self.has_vtordisp)?.0.checked_sub(VTORDISP_BYTES)
    }
}

pub struct RecordLayout {
    pub align: u64,
    pub align_source: Provenance,
    /// Without its virtual bases. An empty class takes no room.
    pub base_size: u64,
    pub base_size_source: Provenance,
    pub is_packed: bool,
    /// In the order of their offsets.
    pub virtual_bases: Vec<VirtualPlace>,
    /// The rules give what is stated with no assumption, for it and for all within it.
    pub is_plain: bool,
    pub(super) required: u64,
    pub(super) leads_with_empty: bool,
    pub(super) ends_with_empty: bool,
    pub(super) pieces: ClassPieces,
    /// `None` if none explain it.
    pub(super) assumed: Option<Assumptions>,
}

impl RecordLayout {
    pub(super) fn fitted(pieces: ClassPieces) -> Self {
        let fitting = |assumed: Assumptions| {
            Some((assumed, Arranger::new(&pieces, assumed).arrange())).filter(|(_, arranged)| fits(&pieces, arranged))
        };
        let (assumed, arranged) = match candidates(&pieces).find_map(fitting) {
            Some((assumed, arranged)) => (Some(assumed), arranged),
            None => (None, as_stated(&pieces)),
        };
        let is_plain = assumed == Some(Assumptions::default()) && pieces.all().all(|piece| piece.is_plain);

        // An `alignas` may fit as well as none, and yet put the virtual bases elsewhere.
        let may_differ = is_plain && !pieces.virtual_bases.is_empty();
        let rivals: Vec<_> = alignments(&pieces).filter(|_| may_differ).filter_map(fitting).collect();
        let source = |figure: &dyn Fn(&Arrangement) -> u64| match rivals
            .iter()
            .all(|(_, rival)| figure(rival) == figure(&arranged))
        {
            true if is_plain => Provenance::Computed,
            _ => Provenance::Inferred,
        };

        let (first, settled) = (pieces.non_virtual().count(), settled_virtual_bases(&pieces, &arranged));
        let place = |(index, base): (usize, &super::parts::VirtualPiece)| {
            let source = if index < settled { source(&|any| any.offsets[first + index]) } else { Provenance::Inferred };
            let computed = (arranged.size == pieces.size).then_some((arranged.offsets[first + index], source));
            let offset = base.piece.stated.map(|read| (read, Provenance::Read)).or(computed);
            VirtualPlace { name: base.name.clone(), offset, has_vtordisp: arranged.vtordisps[index] }
        };

        let is_whole = pieces.virtual_bases.is_empty() && assumed.is_none();
        Self {
            align: if is_whole { arranged.align.min(greatest_alignment_for(pieces.size)) } else { arranged.align },
            // The alignment divides the size, which may leave no room for an `alignas`.
            align_source: match is_plain && arranged.align >= greatest_alignment_for(pieces.size)
                || pieces.stated_align.is_some()
            {
                true => Provenance::Computed,
                false => Provenance::Inferred,
            },
            base_size: if is_whole { pieces.size } else { arranged.base_size },
            base_size_source: source(&|any| any.base_size),
            is_packed: assumed.is_some_and(|assumed| assumed.pack.is_some()),
            virtual_bases: pieces.virtual_bases.iter().enumerate().map(place).collect(),
            is_plain,
            required: arranged.required,
            leads_with_empty: arranged.leads_with_empty,
            ends_with_empty: arranged.ends_with_empty,
            assumed,
            pieces,
        }
    }
}

fn fits(pieces: &ClassPieces, arranged: &Arrangement) -> bool {
    let mut placed = pieces.all().zip(&arranged.offsets);
    (arranged.size, arranged.vbptr) == (pieces.size, pieces.own_vbptr)
        && placed.all(|(piece, offset)| piece.stated.is_none_or(|stated| stated == *offset))
}

fn as_stated(pieces: &ClassPieces) -> Arrangement {
    let arranged =
        |class_align| Arranger::new(pieces, Assumptions { class_align, ..Assumptions::default() }).arrange_as_stated();
    let mut all = alignments(pieces).map(|assumed| assumed.class_align).map(arranged);
    all.find(|arranged| arranged.size == pieces.size).unwrap_or_else(|| arranged(0))
}

/// Each `alignas` that the size allows, on a member and on the class.
fn alignments(pieces: &ClassPieces) -> impl Iterator<Item = Assumptions> {
    let most = greatest_alignment_for(pieces.size).min(GREATEST_ALIGNMENT);
    let powers = move || (1..=most.ilog2()).map(|power| 1 << power);
    let has_place = |align: &u64| pieces.non_virtual().any(|piece| piece.stated.is_some_and(|at| at % align == 0));
    let on_member =
        powers().filter(has_place).map(|member_align| Assumptions { member_align, ..Assumptions::default() });
    on_member.chain(powers().map(|class_align| Assumptions { class_align, ..Assumptions::default() }))
}

/// The likeliest first.
fn candidates(pieces: &ClassPieces) -> impl Iterator<Item = Assumptions> {
    use VtordispRule::*;
    let rules = [Usual, WithUnlistedConstructor, ForEachVftable, Never];
    let rules = rules.into_iter().take(if pieces.virtual_bases.is_empty() { 1 } else { rules.len() });
    // The streams of Microsoft's own library have `#pragma vtordisp(2)`, so that is likelier than an `alignas`.
    let only_vtordisps = rules.clone().map(|vtordisps| Assumptions { vtordisps, ..Assumptions::default() });
    only_vtordisps.chain(rules.flat_map(move |vtordisps| {
        let plain = Assumptions::default();
        let packed = [8, 4, 2, 1].map(|pack| Assumptions { pack: Some(pack), ..plain });
        let all = alignments(pieces).chain([Assumptions { empty_bases: true, ..plain }]).chain(packed);
        all.map(move |assumed| Assumptions { vtordisps, ..assumed })
    }))
}

/// How many virtual bases come before the first that an unseen `alignas` could move into the padding behind it.
fn settled_virtual_bases(pieces: &ClassPieces, arranged: &Arrangement) -> usize {
    let offsets = &arranged.offsets[pieces.non_virtual().count()..];
    let (mut settled, mut end) = (offsets.len(), pieces.size);
    for (index, (base, offset)) in pieces.virtual_bases.iter().zip(offsets).enumerate().rev() {
        let latest = end.saturating_sub(base.piece.size);
        let next_align = 2 * greatest_alignment_for(*offset);
        if next_align <= base.piece.utmost.min(greatest_alignment_for(pieces.size))
            && offset.next_multiple_of(next_align) <= latest
        {
            settled = index;
        }
        end = latest - latest % base.piece.align.max(1);
    }
    if pieces.is_order_guessed { 0 } else { settled }
}
