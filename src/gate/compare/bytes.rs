//! What the bytes of a value hold, whatever its types are called.

use std::ops::Range;

use crate::base::limits;
use crate::model::surface::{ClassShape, MemberShape, Scalar, ScalarKind, Surface, Type};

/// Scalars of one type that follow each other. Positions are in bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run<'a> {
    pub start: u64,
    /// The width of each.
    pub unit: u64,
    pub count: u64,
    pub kind: ScalarKind,
    pub is_bitfield: bool,
    /// Absent inside the standard library's classes, but for pointers.
    pub type_name: Option<&'a str>,
    /// The innermost member that holds it.
    pub member: Option<&'a str>,
}

impl Run<'_> {
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.unit.saturating_mul(self.count))
    }
}

pub const ALL_BITS: Range<u64> = 0..u64::MAX;

/// The runs of a type that touch a window, by their start. `None` if a part is unknown, or there are too many.
pub fn runs_in<'a>(surface: &'a Surface, name: &'a str, window: Range<u64>) -> Option<Vec<Run<'a>>> {
    let mut flattener = Flattener { surface, window, runs: Vec::new(), steps: 0 };
    flattener.add(Spot { start: 0, member: None, depth: 0 }, name)?;
    flattener.runs.sort_by_key(|run| run.start);
    Some(flattener.runs)
}

/// `sizeof`, where the surface tells it.
pub fn size_of(surface: &Surface, name: &str) -> Option<u64> {
    let (mut name, mut elements) = (name, 1u64);
    for _ in 0..limits::TYPE_DEPTH {
        match surface.types.get(name) {
            Some(Type::Array { of, count, .. }) => (name, elements) = (of, elements.checked_mul(count.unwrap_or(0))?),
            Some(Type::Vector { of, count }) => {
                (name, elements) = (of, elements.checked_mul((*count)?.checked_next_power_of_two()?)?);
            }
            _ => return element_size(surface, name)?.checked_mul(elements),
        }
    }
    None
}

fn element_size(surface: &Surface, name: &str) -> Option<u64> {
    if let Some(class) = surface.classes.get(name) {
        return class.size;
    }
    if let Some(shape) = surface.enums.get(name) {
        return Some(shape.size);
    }
    let word = surface.machine.pointer_size();
    match surface.types.get(name)? {
        Type::Bool => Some(1),
        Type::Integer { size, .. } | Type::Float { size, .. } => Some(*size),
        Type::Pointer { .. } => Some(word),
        Type::MemberPointer { to } if matches!(surface.types.get(to), Some(Type::Function { .. })) => Some(2 * word),
        Type::MemberPointer { .. } => Some(word),
        Type::Standard { size, .. } => *size,
        _ => None,
    }
}

/// Where a part lies in the whole.
#[derive(Clone, Copy)]
struct Spot<'a> {
    start: u64,
    member: Option<&'a str>,
    depth: usize,
}

impl Spot<'_> {
    fn inside(self, bits: u64) -> Option<Self> {
        let depth = Some(self.depth + 1).filter(|depth| *depth <= limits::TYPE_DEPTH)?;
        Some(Self { start: self.start.checked_add(bits)?, depth, ..self })
    }
}

struct Flattener<'a> {
    surface: &'a Surface,
    window: Range<u64>,
    runs: Vec<Run<'a>>,
    steps: usize,
}

impl<'a> Flattener<'a> {
    fn add(&mut self, spot: Spot<'a>, name: &'a str) -> Option<()> {
        self.steps = Some(self.steps + 1).filter(|steps| *steps <= limits::SCALAR_STEPS)?;
        if let Some(class) = self.surface.classes.get(name) {
            return self.add_class(spot, class);
        }
        match self.surface.types.get(name) {
            Some(Type::Array { of, count, .. }) => self.add_array(spot, of, count.unwrap_or(0))?,
            Some(Type::Standard { scalars, .. }) => {
                scalars.as_ref()?.iter().try_for_each(|scalar| self.add_recorded(spot, scalar))?
            }
            _ => self.push(self.scalar(spot, name)?),
        }
        Some(())
    }

    fn scalar(&self, spot: Spot<'a>, name: &'a str) -> Option<Run<'a>> {
        let (kind, count) = match self.surface.types.get(name) {
            None if self.surface.enums.contains_key(name) => (ScalarKind::Integer, 1),
            Some(Type::Bool | Type::Integer { .. }) => (ScalarKind::Integer, 1),
            Some(Type::Pointer { .. } | Type::MemberPointer { .. }) => (ScalarKind::Pointer, 1),
            Some(Type::Vector { .. }) => (ScalarKind::Vector, 1),
            Some(&Type::Float { extended, complex, .. }) => {
                (if extended { ScalarKind::Extended } else { ScalarKind::Float }, if complex { 2 } else { 1 })
            }
            _ => return None,
        };
        let unit = size_of(self.surface, name)?.checked_mul(8)? / count;
        Some(Run {
            start: spot.start,
            unit,
            count,
            kind,
            is_bitfield: false,
            type_name: Some(name),
            member: spot.member,
        })
    }

    fn add_array(&mut self, spot: Spot<'a>, element: &'a str, count: u64) -> Option<()> {
        if let Some(run) = self.scalar(spot, element) {
            self.push(Run { count: run.count.checked_mul(count)?, ..run });
            return Some(());
        }
        let stride = size_of(self.surface, element)?.checked_mul(8)?.max(1);
        let first = self.window.start.saturating_sub(spot.start) / stride;
        let end = count.min(self.window.end.saturating_sub(spot.start).div_ceil(stride));
        (first..end).try_for_each(|index| self.add(spot.inside(index.checked_mul(stride)?)?, element))
    }

    fn add_class(&mut self, spot: Spot<'a>, class: &'a ClassShape) -> Option<()> {
        // Where a virtual base lies depends on the complete object.
        if !class.evidence.has_members() || spot.depth > 0 && class.bases.iter().any(|base| base.is_virtual) {
            return None;
        }
        for base in class.bases.iter().filter(|base| !base.empty && !base.is_virtual) {
            self.add(spot.inside(base.offset?.checked_mul(8)?)?, &base.name)?;
        }
        class.members.iter().try_for_each(|member| self.add_member(spot, member))
    }

    fn add_member(&mut self, holder: Spot<'a>, member: &'a MemberShape) -> Option<()> {
        let spot = Spot { member: Some(&member.name), ..holder.inside(member.start())? };
        if member.size.is_some() && !self.touches(spot.start..holder.start.saturating_add(member.end())) {
            return Some(());
        }
        match member.bit_size {
            Some(unit) => self.push(Run { unit, is_bitfield: true, ..self.scalar(spot, &member.type_name)? }),
            None => self.add(spot, &member.type_name)?,
        }
        Some(())
    }

    fn add_recorded(&mut self, spot: Spot<'a>, scalar: &'a Scalar) -> Option<()> {
        self.push(Run {
            start: spot.start.checked_add(scalar.bit_offset)?,
            unit: scalar.bit_size,
            count: scalar.count,
            kind: scalar.kind,
            is_bitfield: !scalar.bit_size.is_power_of_two() || scalar.bit_size < 8,
            type_name: scalar.type_name.as_deref(),
            member: spot.member,
        });
        Some(())
    }

    fn touches(&self, bits: Range<u64>) -> bool {
        !bits.is_empty() && bits.start < self.window.end && self.window.start < bits.end
    }

    fn push(&mut self, run: Run<'a>) {
        if self.touches(run.start..run.end()) {
            self.runs.push(run);
        }
    }
}

/// Whether each scalar of an old run has one of its kind and width at its place, among the new runs that `fit`.
pub fn is_covered<'a>(old: &Run<'a>, new: &[Run<'a>], mut fits: impl FnMut(&Run<'a>) -> bool) -> bool {
    let mut reached = old.start;
    for run in new.iter().filter(|run| (run.kind, run.unit) == (old.kind, old.unit)) {
        if run.start > reached || reached >= old.end() {
            break;
        }
        if run.end() > reached && (reached - run.start).is_multiple_of(old.unit) && fits(run) {
            reached = run.end();
        }
    }
    reached >= old.end()
}
