//! Holds a struct to the one that it mirrors, by the place and kind of each byte. Names do not count.

use std::ops::Range;

use crate::base::limits;
use crate::model::mirror::{Material, Mirror, Primitive, Storage};
use crate::model::{Change, Finding, FindingId, Findings, Gap, Harm, Leniency, Member, MirrorPart, ScalarSort};
use crate::names::conventions::is_reserved;

/// A class, which is the last of the list, with all that it holds.
#[derive(Clone, Copy)]
pub struct MirrorSide<'a> {
    pub classes: &'a [Mirror],
    pub pointer_size: u64,
}

/// Scalars of one sort that follow each other.
struct Stretch {
    bits: Range<u64>,
    /// The width of each, in bits.
    unit: u64,
    /// `None` for a type that C lacks.
    sort: Option<ScalarSort>,
    is_bitfield: bool,
    /// From the outermost class: `hits[2].id`.
    path: String,
}

pub fn compare_mirror(original: MirrorSide, mirror: MirrorSide) -> Findings {
    let mut report = Findings::default();
    let (Some(was), Some(is)) = (original.classes.last(), mirror.classes.last()) else { return report };
    let (was, is) = (&was.class, &is.class);
    let finding = |path: Option<&str>, [original, mirror]: [MirrorPart; 2], harm| {
        let subject = path.map_or(was.name.clone(), |path| format!("{}::{path}", was.name));
        let change = Change::Unmirrored { original, by: is.name.clone(), mirror };
        Finding::judged(FindingId::MirrorMismatch, subject, change, harm).of_type(&was.name).at(is.source.as_ref())
    };

    if let Some((own, other)) = was.size.zip(is.size).filter(|(own, other)| own != other) {
        let harm = Harm::breaking("one side may overrun the other's objects");
        report.findings.push(finding(None, [own, other].map(MirrorPart::Size), harm));
    }
    if let Some((own, other)) = was.align.zip(is.align).filter(|(own, other)| own != other) {
        let harm = Harm::breaking("one side may get objects that are not aligned enough");
        report.findings.push(finding(None, [own, other].map(MirrorPart::Alignment), harm));
    }

    let (Some(originals), Some(mirrored)) = (Stretches::of(original), Stretches::of(mirror)) else {
        let (what, cause) = (format!("the members of {}", was.name), "a side does not tell them all, or has too many");
        report.skip(Gap::new(what, cause, "build both sides with -g, or compare the parts").about([&was.name]));
        return report;
    };
    let mut unknown = Vec::new();
    for own in &originals.all {
        let there = mirrored.overlapping(&own.bits);
        match likeness(own, &there) {
            MirrorLikeness::Same => {}
            MirrorLikeness::Unknown => unknown.push(&*own.path),
            MirrorLikeness::Other(harm) => {
                let other = there.iter().find(|other| !other.is_like(own));
                let parts = [own.part(), other.map_or(MirrorPart::Padding, |other| other.part())];
                report.findings.push(finding(Some(&own.path), parts, harm));
            }
        }
    }
    let is_within = |other: &&Stretch| was.size.is_some_and(|size| other.bits.start / 8 < size);
    for other in mirrored.all.iter().filter(is_within).filter(|other| originals.overlapping(&other.bits).is_empty()) {
        let harm = match is_reserved(other.path.rsplit('.').next().unwrap_or_default()) {
            true => Harm::compatible("its name says that it only keeps room").by(Leniency::ReservedName),
            false => Harm::risky("the original neither sets nor copies those bytes"),
        };
        report.findings.push(finding(None, [MirrorPart::Padding, other.part()], harm));
    }

    if !unknown.is_empty() {
        let what = format!("the kind of {} in {}", crate::base::prose::some_of(&unknown), was.name);
        report.skip(
            Gap::new(what, "a side has a type there that C lacks", "compare it by eye")
                .about([&was.name])
                .beyond_cure(),
        );
    }
    report.checked.push(format!("{} against {}", is.name, was.name));
    report
}

enum MirrorLikeness {
    Same,
    Unknown,
    Other(Harm),
}

/// How the mirror's stretches at its place stand in for one of the original's.
fn likeness(own: &Stretch, there: &[&Stretch]) -> MirrorLikeness {
    let is_covered_by = |fits: &dyn Fn(&Stretch) -> bool| {
        let extend = |reached: u64, other: &&Stretch| match fits(other) && other.bits.start <= reached {
            true => reached.max(other.bits.end),
            false => reached,
        };
        there.iter().fold(own.bits.start, extend) >= own.bits.end
    };
    // A float travels in other registers than an integer, but an array of bytes only keeps room for it.
    let carries_it = |other: &Stretch| match (own.sort, other.sort) {
        (Some(ScalarSort::Float), Some(ScalarSort::Integer)) => other.unit == 8,
        (_, Some(ScalarSort::Integer | ScalarSort::Pointer)) => own.sort != Some(ScalarSort::Float),
        _ => false,
    };
    match () {
        () if own.sort.is_none() && is_covered_by(&|_| true) => MirrorLikeness::Unknown,
        () if is_covered_by(&|other| other.is_like(own)) => MirrorLikeness::Same,
        () if is_covered_by(&|other| other.is_like(own) || other.sort.is_none()) => MirrorLikeness::Unknown,
        () if is_covered_by(&carries_it) => {
            MirrorLikeness::Other(Harm::risky("the bytes are kept, which is harmless if the mirror only carries them"))
        }
        () if is_covered_by(&|_| true) => MirrorLikeness::Other(Harm::breaking("the two read those bytes differently")),
        () => MirrorLikeness::Other(Harm::breaking("a copy of the mirror may lose those bytes")),
    }
}

impl Stretch {
    /// Any integer can hold a bitfield, since Rust has none.
    fn is_like(&self, original: &Self) -> bool {
        let is_in_step = self.unit == original.unit && self.bits.start % self.unit == original.bits.start % self.unit;
        self.sort == original.sort && (is_in_step || original.is_bitfield && !self.is_bitfield)
    }

    fn part(&self) -> MirrorPart {
        let (name, offset) = (self.path.clone(), self.bits.start / 8);
        MirrorPart::Scalar { name, sort: self.sort, bits: self.unit, offset }
    }
}

/// Those of one class, by their start. The alternatives of a union overlap.
struct Stretches {
    all: Vec<Stretch>,
    /// For each, the furthest end up to there.
    reach: Vec<u64>,
}

impl Stretches {
    /// `None` if a place is unknown, or there are too many.
    fn of(side: MirrorSide) -> Option<Self> {
        let mut lister = StretchLister { side, all: Vec::new(), steps: 0 };
        lister.add_class(side.classes.last()?, 0, "")?;
        let mut all = lister.all;
        all.sort_by_key(|stretch| stretch.bits.start);
        let furthest = |end: &mut u64, stretch: &Stretch| {
            *end = stretch.bits.end.max(*end);
            Some(*end)
        };
        Some(Self { reach: all.iter().scan(0, furthest).collect(), all })
    }

    fn overlapping(&self, bits: &Range<u64>) -> Vec<&Stretch> {
        let from_first = self.all[self.reach.partition_point(|end| *end <= bits.start)..].iter();
        from_first.take_while(|other| other.bits.start < bits.end).filter(|other| other.bits.end > bits.start).collect()
    }
}

struct StretchLister<'a> {
    side: MirrorSide<'a>,
    all: Vec<Stretch>,
    steps: usize,
}

impl StretchLister<'_> {
    /// Each class holds only earlier ones of the list, whose depth is bounded where classes are built.
    fn add_class(&mut self, mirror: &Mirror, start: u64, prefix: &str) -> Option<()> {
        let class = Some(&mirror.class).filter(|class| class.evidence.has_members())?;
        self.steps = Some(self.steps + 1 + class.members.len()).filter(|steps| *steps <= limits::SCALAR_STEPS)?;
        for vptr in &class.vptrs {
            let (at, unit) = (start.checked_add(vptr.offset.checked_mul(8)?)?, 8 * self.side.pointer_size);
            let (sort, path) = (Some(ScalarSort::Pointer), format!("{prefix}vptr"));
            self.all.push(Stretch { bits: at..at.checked_add(unit)?, unit, sort, is_bitfield: false, path });
        }
        let mut members = class.members.iter().zip(&mirror.storage);
        members.try_for_each(|(member, storage)| self.add_member(member, storage, start, prefix))
    }

    fn add_member(&mut self, member: &Member, storage: &Storage, holder: u64, prefix: &str) -> Option<()> {
        let start = holder.checked_add(member.bit_offset.or_else(|| member.offset?.checked_mul(8))?)?;
        let length = member.bit_size.or_else(|| member.size?.checked_mul(8))?;
        let count = storage.bounds.iter().try_fold(1u64, |count, bound| count.checked_mul(*bound))?;
        let Some(unit) = length.checked_div(count).filter(|unit| *unit > 0) else { return Some(()) };

        let (bits, path) = (start..start.checked_add(length)?, format!("{prefix}{}", member.name));
        let sort = match &storage.material {
            Material::Class(index) => {
                let inner = self.side.classes.get(*index)?;
                let index = |at| if storage.bounds.is_empty() { String::new() } else { format!("[{at}]") };
                return (0..count)
                    .try_for_each(|at| self.add_class(inner, start + at * unit, &format!("{path}{}.", index(at))));
            }
            Material::Primitive(primitive) => sort_of(primitive),
            Material::Bytes => None,
        };
        self.all.push(Stretch { bits, unit, sort, is_bitfield: member.bit_size.is_some(), path });
        Some(())
    }
}

fn sort_of(primitive: &Primitive) -> Option<ScalarSort> {
    match primitive.plain() {
        Primitive::Bool | Primitive::Char | Primitive::Integer { .. } => Some(ScalarSort::Integer),
        Primitive::Float | Primitive::Double | Primitive::LongDouble { .. } => Some(ScalarSort::Float),
        Primitive::Pointer(_) | Primitive::PointerToClass(_) => Some(ScalarSort::Pointer),
        Primitive::Void | Primitive::Enum(..) | Primitive::Function(_) => None,
    }
}
