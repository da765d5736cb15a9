//! One row of a layout: what lies there, its figures and its words.

use std::ops::Range;

use crate::base::prose::counted;
use crate::model::{Abi, Access, Anonymous, Base, Class, Knowledge, Member, Provenance, Vptr, Vtordisp};
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::{Radix, words};

#[derive(Debug, Clone, Copy)]
pub enum Occupant<'a> {
    Base(usize, &'a Base),
    Vptr(Abi, &'a Vptr),
    Vbptr,
    Vtordisp(&'a Vtordisp),
    Member(usize, &'a Member),
    Anonymous(usize, &'a Anonymous),
    Accessed(&'a Access),
    /// The elements of an array behind the first, which is opened.
    MoreElements(u64),
    Hole,
    TailPadding,
    Opaque,
    /// Bytes that none of the machine code that was read uses.
    Untouched,
    /// Unused bits in a byte that is partly used.
    BitHole {
        first: u64,
        bits: u64,
    },
    /// The start of the cache line with this number.
    CacheLine(u64),
}

#[derive(Debug, Clone, Copy)]
pub struct LayoutRow<'a> {
    pub item: Occupant<'a>,
    pub offset: Option<u64>,
    pub size: Option<u64>,
    pub depth: usize,
    /// Whether it would fit one cache line, but lies on two.
    pub straddles: bool,
    /// For an atomic: another on the same cache line, or itself if it is repeated there.
    pub(super) rival: Option<&'a Member>,
    /// In an array, the distance to its like in the next element.
    pub(super) stride: Option<u64>,
    /// The subobject of the outermost class that it belongs to.
    pub subobject: Option<usize>,
    /// Whether the rows below it show its inside.
    pub is_open: bool,
    /// The class of the opened member that it lies in.
    pub inside: Option<&'a Class>,
    /// Where that member starts, which the item's own offsets count from.
    pub(super) origin: Option<u64>,
}

impl<'a> LayoutRow<'a> {
    pub(super) fn new(item: Occupant<'a>, offset: Option<u64>, size: Option<u64>) -> Self {
        Self {
            item,
            offset,
            size,
            depth: 0,
            straddles: false,
            rival: None,
            stride: None,
            subobject: None,
            is_open: false,
            inside: None,
            origin: Some(0),
        }
    }

    pub fn member(&self) -> Option<&'a Member> {
        if let Occupant::Member(_, member) = self.item { Some(member) } else { None }
    }

    /// Cuts tail padding short where the next member starts: `[[no_unique_address]]` lends it out.
    pub(super) fn unused_before(self, next: Option<u64>) -> Option<Self> {
        let (Occupant::TailPadding, Some(offset), Some(next)) = (self.item, self.offset, next) else {
            return Some(self);
        };
        let size = self.size?.min(next.checked_sub(offset)?);
        (size > 0).then_some(Self { size: Some(size), ..self })
    }

    /// Its first bit and its width, if it does not consist of whole bytes.
    fn bits(&self) -> Option<(Option<u64>, u64)> {
        let shift = |bit: Option<u64>| bit?.checked_add(self.origin?.checked_mul(8)?);
        match self.item {
            Occupant::Member(_, member) => Some((shift(member.bit_offset), member.bit_size?)),
            Occupant::BitHole { first, bits } => Some((shift(Some(first)), bits)),
            _ => None,
        }
    }

    pub(super) fn first_bit(&self) -> Option<u64> {
        self.bits().and_then(|(first, _)| first).or(self.offset?.checked_mul(8))
    }

    /// The bits that it covers, if they are known.
    pub fn bit_range(&self) -> Option<Range<u64>> {
        let width = self.bits().map(|(_, width)| width).or(self.size.and_then(|size| size.checked_mul(8)))?;
        let first = self.first_bit()?;
        Some(first..first.checked_add(width)?)
    }

    /// Its offset and size as text. Bits are written `byte:bit` and `:width`.
    pub fn figures(&self, radix: Radix) -> [String; 2] {
        match (self.item, self.bits()) {
            (Occupant::CacheLine(_), _) => [radix.maybe(self.offset), String::new()],
            (_, Some((Some(first), bits))) => [format!("{}:{}", radix.of(first / 8), first % 8), format!(":{bits}")],
            (_, Some((None, bits))) => [radix.maybe(self.offset), format!(":{bits}")],
            (_, None) => [radix.maybe(self.offset), radix.maybe(self.size)],
        }
    }

    pub fn describe(&self, radix: Radix) -> Description<'a> {
        let waste = |text: String| Phrase::of(Tone::Waste, text);
        let size = self.size.unwrap_or_default();
        let text = match self.item {
            Occupant::Base(_, base) => describe_base(base),
            Occupant::Vptr(abi, vptr) => words::vptr(abi, vptr.address_point, self.inside, radix),
            Occupant::Vbptr => Phrase::of(Tone::Pointer, "vbptr ──▶ vbtable"),
            Occupant::Vtordisp(vtordisp) => Phrase::of(Tone::Pointer, "vtordisp for ")
                .and(Tone::Mention, &vtordisp.base)
                .and(Tone::Caution, if vtordisp.source == Provenance::Inferred { " (inferred)" } else { "" }),
            Occupant::Member(_, member) => Phrase::of(Tone::Plain, &member.declaration),
            Occupant::Anonymous(_, group) => {
                Phrase::of(Tone::Plain, group.kind.keyword()).and(Tone::Quiet, " (anonymous)")
            }
            Occupant::MoreElements(count) => {
                Phrase::of(Tone::Quiet, format!("{} like that", counted(count, "more element")))
            }
            Occupant::Accessed(access) => return describe_access(access),
            Occupant::Untouched => Phrase::of(Tone::Caution, "unknown"),
            Occupant::Hole => waste(format!("hole of {}", radix.bytes(size))),
            Occupant::TailPadding => waste(format!("tail padding of {}", radix.bytes(size))),
            Occupant::BitHole { bits, .. } => waste(format!("hole of {}", counted(bits, "bit"))),
            Occupant::Opaque => Phrase::of(Tone::Caution, "opaque: the file does not describe these bytes"),
            Occupant::CacheLine(line) => Phrase::of(Tone::Quiet, format!("┄┄┄┄ cache line {line} ┄┄┄┄")),
        };
        let note = if self.straddles { waste("straddles two cache lines".into()) } else { Phrase::default() };
        Description::new(text, note.also(self.sharing()))
    }

    fn sharing(&self) -> Phrase<'a> {
        match (self.item, self.rival) {
            (Occupant::Member(_, own), Some(rival)) if std::ptr::eq(own, rival) && self.stride.is_some() => {
                Phrase::of(Tone::Caution, "atomic; shares a cache line with the next element")
            }
            (_, Some(rival)) => Phrase::of(Tone::Caution, format!("atomic; shares a cache line with {}", rival.name)),
            (_, None) => Phrase::default(),
        }
    }
}

fn describe_access<'a>(access: &Access) -> Description<'a> {
    let declaration = access.type_name().into_iter().chain([access.name()]).collect::<Vec<_>>().join(" ");
    let manner = if access.size.is_some() { "used" } else { "its address is passed" };
    Description::new(
        Phrase::of(Tone::Plain, declaration),
        Phrase::of(Tone::Quiet, format!("{manner} at {:#x}", access.instruction)),
    )
}

fn describe_base(base: &Base) -> Phrase<'_> {
    let kind = match (base.primary, base.is_virtual, base.size) {
        (true, true, _) => "primary virtual base",
        (true, false, _) => "primary base",
        (false, true, Some(0)) => "empty virtual base",
        (false, true, _) => "virtual base",
        (false, false, Some(0)) => "empty base",
        (false, false, _) => "base",
    };
    let offset = match (base.offset, base.offset_source) {
        (None, _) => Phrase::of(Tone::Caution, "offset unknown"),
        (_, Some(Provenance::Read)) if base.is_virtual => Phrase::of(Tone::Quiet, "offset read"),
        (_, Some(Provenance::Computed)) if base.is_virtual => Phrase::of(Tone::Caution, "offset computed"),
        (_, Some(Provenance::Inferred)) => Phrase::of(Tone::Caution, "offset inferred"),
        _ => Phrase::default(),
    };
    let knowledge = match base.evidence.summary() {
        Knowledge::Declaration => Phrase::of(Tone::Caution, "only declared"),
        _ => Phrase::default(),
    };
    let remarks = Phrase::of(Tone::Quiet, kind).also(offset).also(knowledge);
    Phrase::of(Tone::Class, &base.name).and(Tone::Quiet, " (").then(remarks).and(Tone::Quiet, ")")
}
