//! Places virtual bases by the ABI's algorithm, where no vtable tells their offsets.

use rustc_hash::FxHashSet;

use super::extent::Doubt;
use crate::abi::graph::{ClassDef, Object, Subobject};
use crate::base::limits;
use crate::model::Provenance;

/// How far an object's data reaches.
pub struct DataSizes {
    /// The ABI's `dsize`.
    pub whole: Option<u64>,
    /// For each subobject, the room that it takes without its virtual bases.
    pub as_base: Vec<Option<u64>>,
    pub source: Provenance,
}

/// What is laid out as one piece: the non-virtual part, or a virtual base that is nobody's primary.
#[derive(Default)]
struct LayoutPiece<'a> {
    /// Subobjects, with their offsets in the piece.
    parts: Vec<(usize, u64)>,
    /// Two empty objects of one class may not share an address.
    empties: Vec<(u64, &'a str)>,
}

impl Object {
    /// Places the virtual bases that lack an offset, if the rules give the size that DWARF states.
    pub fn compute_offsets(&mut self) {
        if !self.class().is_defined || self.subobjects.iter().all(|subobject| subobject.offset.is_some()) {
            return;
        }
        let (pieces, answers) = (self.pieces(), self.answers());
        let doubts = self.doubts(&answers);
        let attempt = |guessed: Vec<Doubt>| {
            let (offsets, size) = self.lay_out(&pieces, &[&answers[..], &guessed].concat())?;
            (Some(size) == self.class().size).then_some(offsets)
        };
        let fitting: Vec<_> = guesses(&doubts).filter_map(attempt).collect();

        let Some(likeliest) = fitting.first() else { return };
        let has_guess = doubts.len() > limits::DOUBTS_TRIED
            || self.subobjects.iter().any(|part| part.class.is_irregular() || part.class.has_doubtful_end());
        for (index, subobject) in
            self.subobjects.iter_mut().enumerate().filter(|(_, subobject)| subobject.offset.is_none())
        {
            let is_sure = !has_guess && fitting.iter().all(|offsets| offsets[index] == likeliest[index]);
            subobject.offset = Some(likeliest[index] as i64);
            subobject.source = if is_sure { Provenance::Computed } else { Provenance::Inferred };
        }
    }

    /// Whether the rules can give the offsets that the virtual bases have. Under `#pragma pack` they do not.
    pub fn has_regular_virtual_bases(&self) -> bool {
        if self.class().virtual_bases.is_empty() || !self.class().is_defined {
            return true;
        }
        let (pieces, answers) = (self.pieces(), self.answers());
        let gives_size = |guessed: Vec<Doubt>| {
            self.lay_out(&pieces, &[&answers[..], &guessed].concat())
                .is_some_and(|(_, size)| Some(size) == self.class().size)
        };
        guesses(&self.doubts(&answers)).any(gives_size)
    }

    /// The doubts that the offsets within this hierarchy settle.
    pub(super) fn answers(&self) -> Vec<Doubt> {
        let extents = self.subobjects.iter().filter_map(|subobject| subobject.class.extents());
        extents.flat_map(|extents| extents.answers.iter().cloned()).collect()
    }

    pub(super) fn doubts(&self, answers: &[Doubt]) -> Vec<Doubt> {
        let mut seen: FxHashSet<_> = answers.iter().map(|answer| &answer.class).collect();
        let pieces = self.subobjects.iter().filter(|subobject| subobject.host.is_none());
        let doubts = pieces.filter_map(|piece| piece.class.extents()?.data.doubt.as_ref());
        doubts.filter(|doubt| seen.insert(&doubt.class)).cloned().collect()
    }

    /// Indexed by subobject; empty for those that are part of another.
    fn pieces(&self) -> Vec<LayoutPiece<'_>> {
        let mut pieces: Vec<_> = self.subobjects.iter().map(|_| LayoutPiece::default()).collect();
        let mut places = vec![(0, 0); self.subobjects.len()];
        for index in self.derived_first() {
            let subobject = &self.subobjects[index];
            places[index] =
                subobject.host.map_or((index, 0), |(host, offset)| (places[host].0, places[host].1 + offset as u64));
            let (piece, offset) = (&mut pieces[places[index].0], places[index].1);
            piece.parts.push((index, offset));
            piece.empties.extend(subobject.class.is_empty.then_some((offset, &*subobject.class.name)));
            empties_in_members(&subobject.class, offset, &mut piece.empties);
        }
        pieces
    }

    /// The size that follows from the non-virtual part, or `None` if two of its empty objects collide.
    pub(super) fn size_by_rules(&self, answers: &[Doubt]) -> Option<u64> {
        let (pieces, mut seen) = (self.pieces(), FxHashSet::default());
        let is_valid = pieces[0].empties.iter().all(|empty| seen.insert(empty));
        Some(self.lay_out(&pieces, answers).filter(|_| is_valid)?.1)
    }

    /// The offset of each subobject and the size of all, or `None` if a known offset comes out wrong.
    fn lay_out(&self, pieces: &[LayoutPiece], answers: &[Doubt]) -> Option<(Vec<u64>, u64)> {
        let mut offsets = vec![0; self.subobjects.len()];
        let mut taken = FxHashSet::default();
        let (mut data_size, mut size) = (0u64, 0);
        for (index, piece) in pieces.iter().enumerate().filter(|(_, piece)| !piece.parts.is_empty()) {
            let class = &self.subobjects[index].class;
            let extents = class.extents()?;
            let start = self.first_free_offset(class, piece, data_size, &taken)?;
            taken.extend(piece.empties.iter().map(|(offset, name)| (start + offset, *name)));
            piece.parts.iter().for_each(|(part, offset)| offsets[*part] = start + offset);
            size = size.max(start + extents.as_base.given(answers));
            if !class.is_empty {
                data_size = start + if index == 0 { &extents.data } else { &extents.as_base }.given(answers);
            }
        }

        let mut placed = self.subobjects.iter().zip(&offsets);
        let agrees = placed.all(|(part, offset)| part.offset.is_none_or(|known| known == *offset as i64));
        agrees.then_some((offsets, size.next_multiple_of(self.class().alignment?.whole)))
    }

    /// An empty base tries offset 0 first. Otherwise a base goes after the data so far, and moves on by its
    /// alignment while one of its empty objects would meet another of the same class (ABI 2.4, II).
    fn first_free_offset(
        &self,
        class: &ClassDef,
        piece: &LayoutPiece,
        data_size: u64,
        taken: &FxHashSet<(u64, &str)>,
    ) -> Option<u64> {
        let align = class.alignment?.as_base;
        let after_data = (data_size.next_multiple_of(align)..).step_by(align as usize);
        let candidates = class.is_empty.then_some(0).into_iter().chain(after_data);

        let is_free =
            |start: &u64| piece.empties.iter().all(|(offset, name)| !taken.contains(&(start + offset, *name)));
        candidates.take(self.subobjects.len() + 2).find(is_free).filter(|start| *start <= limits::OBJECT_BYTES)
    }

    /// The outermost subobjects of the pieces that hold data, in order.
    fn data_pieces(&self) -> impl Iterator<Item = &Subobject> {
        self.subobjects.iter().filter(|part| part.host.is_none() && !part.class.is_empty)
    }

    /// The tail padding of a POD is never reused, so a virtual base in a piece's tail shows that to be none.
    fn answers_from_reused_tails(&self) -> impl Iterator<Item = Doubt> {
        self.data_pieces().zip(self.data_pieces().skip(1)).filter_map(|(piece, next)| {
            let data = &piece.class.extents()?.data;
            let doubt = data.doubt.as_ref()?;
            (next.offset? - piece.offset? < data.loose as i64).then(|| Doubt { is_pod: false, ..doubt.clone() })
        })
    }

    /// Whether no member of the class itself lies behind a subobject.
    fn may_come_last(&self, part: &Subobject) -> bool {
        part.parent.is_none() || part.root != 0 || self.class().fields.is_empty()
    }

    pub fn data_sizes(&self) -> DataSizes {
        let mut answers = self.answers();
        answers.extend(self.answers_from_reused_tails());

        let room = |class: &ClassDef| Some(if class.is_empty { 0 } else { class.extents()?.as_base.given(&answers) });
        let own_end =
            self.class().extents().filter(|_| self.class().has_known_bases).map(|extents| extents.data.given(&answers));
        let end_of = |piece: &Subobject| Some(u64::try_from(piece.offset?).ok()? + room(&piece.class)?);
        let whole = own_end
            .and_then(|own| self.data_pieces().skip(1).try_fold(own, |end, piece| Some(end.max(end_of(piece)?))));

        let is_sure = self.class().pod.is_sure()
            && self.doubts(&answers).is_empty()
            && self.data_pieces().all(|piece| piece.source != Provenance::Inferred)
            && !self.subobjects.iter().any(|part| part.class.has_doubtful_end() && self.may_come_last(part));
        DataSizes {
            whole,
            as_base: self.subobjects.iter().map(|subobject| room(&subobject.class)).collect(),
            source: if is_sure { Provenance::Computed } else { Provenance::Inferred },
        }
    }
}

impl ClassDef {
    fn is_irregular(&self) -> bool {
        self.alignment.is_some_and(|own| own.is_packed || own.source == Provenance::Inferred)
    }
}

/// Each way to answer the first few doubts, starting with those that overturn the fewest likely answers.
fn guesses(doubts: &[Doubt]) -> impl Iterator<Item = Vec<Doubt>> {
    let tried = doubts.len().min(limits::DOUBTS_TRIED);
    let mut masks: Vec<_> = (0..1u32 << tried).collect();
    masks.sort_by_key(|mask| mask.count_ones());

    masks.into_iter().map(move |overturned| {
        let mut guess = doubts.to_vec();
        for (bit, doubt) in guess.iter_mut().enumerate().take(tried) {
            doubt.is_pod ^= overturned >> bit & 1 == 1;
        }
        guess
    })
}

/// Adds the empty objects inside a class's members, which an empty base may not share an address with either.
fn empties_in_members<'a>(class: &'a ClassDef, offset: u64, empties: &mut Vec<(u64, &'a str)>) {
    let members = |class: &'a ClassDef, offset: u64| {
        class.fields.iter().filter_map(move |field| Some((offset + field.offset(), &**field.class()?)))
    };
    let mut pending: Vec<_> = members(class, offset).collect();
    for _ in 0..limits::EMPTY_MEMBER_STEPS {
        let Some((offset, class)) = pending.pop() else { return };
        if offset < limits::EMPTY_MEMBER_REACH && class.holds_empty_class {
            empties.extend(class.is_empty.then_some((offset, &*class.name)));
            pending.extend(
                members(class, offset).chain(class.non_virtual_bases().map(|(at, base)| (offset + at, &**base))),
            );
        }
    }
}
