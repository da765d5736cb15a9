//! Places the pieces of a class, given what its source said about alignment.

use super::parts::{ClassPieces, Piece, VirtualPiece};
use crate::abi::graph::greatest_alignment_for;

pub const VTORDISP_BYTES: u64 = 4;

/// Which virtual bases get a vtordisp, beside those for which a base has one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum VtordispRule {
    /// Those whose functions the class overrides, if it declares a constructor or a destructor.
    #[default]
    Usual,
    /// The same, where the only constructor is a template, which a PDB does not list.
    WithUnlistedConstructor,
    /// `#pragma vtordisp(0)` or `/vd0`.
    Never,
    /// `#pragma vtordisp(2)` or `/vd2`.
    ForEachVftable,
}

/// What a PDB does not record. The default is that the source said none of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Assumptions {
    /// `#pragma pack`.
    pub pack: Option<u64>,
    /// The greatest `alignas` on a member, or within one.
    pub member_align: u64,
    /// An `alignas` on the class itself, which does not round up its size as a base.
    pub class_align: u64,
    /// `__declspec(empty_bases)`.
    pub empty_bases: bool,
    pub vtordisps: VtordispRule,
}

/// What the rules give.
#[derive(Clone, Default)]
pub struct Arrangement {
    /// Of the non-virtual bases, the members and the virtual bases.
    pub offsets: Vec<u64>,
    pub vbptr: Option<u64>,
    /// For each virtual base.
    pub vtordisps: Vec<bool>,
    pub base_size: u64,
    pub size: u64,
    pub align: u64,
    pub required: u64,
    pub leads_with_empty: bool,
    pub ends_with_empty: bool,
}

pub struct Arranger<'a> {
    pieces: &'a ClassPieces,
    assumed: Assumptions,
    done: Arrangement,
}

impl<'a> Arranger<'a> {
    pub fn new(pieces: &'a ClassPieces, assumed: Assumptions) -> Self {
        // On 64-bit machines a size is always rounded up to the alignment, as if `alignas(1)` stood there.
        let required = u64::from(pieces.word == 8).max(assumed.member_align);
        Self {
            pieces,
            assumed,
            done: Arrangement { align: assumed.member_align.max(1), required, ..Arrangement::default() },
        }
    }

    pub fn arrange(mut self) -> Arrangement {
        self.place_bases();
        self.pieces.members.iter().for_each(|member| self.place_member(member));
        self.inject_pointers();
        self.close_non_virtual_part();
        self.finish()
    }

    /// Takes the non-virtual part as it is stated, where no assumption explains it.
    pub fn arrange_as_stated(mut self) -> Arrangement {
        let pieces = self.pieces;
        for piece in pieces.non_virtual() {
            self.absorb(piece);
            self.done.offsets.push(piece.stated.unwrap_or(0));
        }
        self.done.vbptr = pieces.own_vbptr;
        let pointers = pieces.own_vbptr.or(pieces.has_own_vfptr.then_some(0)).map(|offset| offset + pieces.word);
        self.done.size = pieces.non_virtual().map(Piece::end).chain(pointers).max().unwrap_or(0);
        self.close_non_virtual_part();
        self.finish()
    }

    fn packed(&self, align: u64) -> u64 {
        self.assumed.pack.map_or(align, |pack| align.min(pack)).max(1)
    }

    /// Lets a piece align the class, and gives the alignment of its own place.
    fn absorb(&mut self, piece: &Piece) -> u64 {
        self.done.align = self.done.align.max(self.packed(piece.align));
        self.done.required = self.done.required.max(piece.required);
        self.done.ends_with_empty = piece.empty_ends.map_or(self.done.ends_with_empty, |(_, ends)| ends);
        self.packed(piece.align).max(piece.required)
    }

    /// The injected pointers move pieces by multiples of `alignas`, so a stated offset shows which piece has it.
    fn append(&mut self, piece: &Piece, hidden_align: u64) {
        let usual = self.done.size.next_multiple_of(self.absorb(piece));
        let offset = match piece.stated {
            Some(stated) if hidden_align > 0 && stated % hidden_align != usual % hidden_align => {
                usual.next_multiple_of(greatest_alignment_for(stated | hidden_align))
            }
            _ => usual,
        };
        self.done.offsets.push(offset);
        self.done.size = offset + piece.size;
    }

    /// Two objects of no size get different addresses, whatever their types.
    fn would_touch(&self, previous: Option<&Piece>, next: &Piece) -> bool {
        let ends_empty = previous.and_then(|previous| previous.empty_ends).is_some_and(|(_, ends)| ends);
        ends_empty && next.empty_ends.is_some_and(|(leads, _)| leads) && !self.assumed.empty_bases
    }

    fn place_bases(&mut self) {
        let bases = &self.pieces.bases;
        self.done.leads_with_empty = bases.first().and_then(|first| first.empty_ends).is_some_and(|(leads, _)| leads);
        for (index, base) in bases.iter().enumerate() {
            self.done.size += u64::from(self.would_touch(bases[..index].last(), base));
            if self.assumed.empty_bases && base.size == 0 {
                self.absorb(base);
                self.done.offsets.push(0);
            } else {
                self.append(base, self.assumed.member_align);
            }
        }
    }

    fn place_member(&mut self, member: &Piece) {
        self.append(member, self.assumed.member_align);
        self.done.align = self.done.align.max(member.required);
    }

    /// The vbptr goes behind the base that was declared last, and the vfptr first. Each moves what follows it by a
    /// multiple of the class's alignment.
    fn inject_pointers(&mut self) {
        let (pieces, step) = (self.pieces, self.done.align.max(self.done.required));
        if pieces.own_vbptr.is_some() {
            let site = pieces.last_declared.map_or(0, |last| self.done.offsets[last] + pieces.bases[last].size);
            let vbptr = site.next_multiple_of(self.packed(pieces.word));
            let shift = (vbptr + pieces.word - site).next_multiple_of(step);
            for (index, offset) in self.done.offsets.iter_mut().enumerate() {
                *offset += if index >= pieces.bases.len() || *offset >= site { shift } else { 0 };
            }
            self.done.vbptr = Some(vbptr);
            self.done.size += shift;
        }
        if pieces.has_own_vfptr {
            let shift = pieces.word.next_multiple_of(step);
            self.done.offsets.iter_mut().chain(&mut self.done.vbptr).for_each(|offset| *offset += shift);
            self.done.size += shift;
        }
    }

    /// The tail padding of a base is never reused.
    fn close_non_virtual_part(&mut self) {
        if self.pieces.has_own_vfptr || self.pieces.own_vbptr.is_some() {
            self.done.align = self.done.align.max(self.packed(self.pieces.word));
        }
        self.done.size = self.done.size.next_multiple_of(self.packed(self.done.align));
        self.done.base_size = self.done.size;
        self.done.required =
            self.done.required.max(self.assumed.class_align).max(self.pieces.stated_align.unwrap_or(0));
    }

    fn has_vtordisp(&self, base: &VirtualPiece) -> bool {
        match self.assumed.vtordisps {
            VtordispRule::ForEachVftable => base.leads_with_vfptr,
            _ if base.inherits_vtordisp => true,
            VtordispRule::Usual => base.is_overridden && self.pieces.declares_structor,
            VtordispRule::WithUnlistedConstructor => base.is_overridden,
            VtordispRule::Never => false,
        }
    }

    fn place_virtual_bases(&mut self) {
        let bases = &self.pieces.virtual_bases;
        self.done.required = bases.iter().map(|base| base.piece.required).fold(self.done.required, u64::max);
        let gap_align = self.packed(VTORDISP_BYTES).max(self.done.required);
        for (index, base) in bases.iter().enumerate() {
            let has_vtordisp = self.has_vtordisp(base);
            if has_vtordisp || self.would_touch(bases[..index].last().map(|previous| &previous.piece), &base.piece) {
                self.done.size = self.done.size.next_multiple_of(gap_align) + VTORDISP_BYTES;
                self.done.align = self.done.align.max(gap_align);
            }
            self.done.vtordisps.push(has_vtordisp);
            self.append(&base.piece, self.assumed.member_align.max(self.assumed.class_align));
        }
    }

    fn finish(mut self) -> Arrangement {
        self.place_virtual_bases();
        if self.done.required > 0 {
            self.done.align = self.done.align.max(self.done.required);
            self.done.size = self.done.size.next_multiple_of(self.packed(self.done.align).max(self.done.required));
        }
        if self.done.size == 0 {
            (self.done.leads_with_empty, self.done.ends_with_empty) = (true, true);
            self.done.size = self.done.align;
        }
        self.done
    }
}
