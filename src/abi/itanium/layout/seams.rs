//! The gaps between a class's own components, as evidence of what DWARF leaves out.
//!
//! A gap that alignment explains shows that the class is not packed tighter than that. A wider one holds
//! something undescribed: an unnamed bitfield, the surplus of an over-wide one, or an unstated `alignas`.

use std::ops::Range;

use crate::abi::graph::{ClassParts, Field};
use crate::debug::definitions::Compiler;
use crate::model::ClassKind;

#[derive(Default)]
pub struct Seams {
    /// The least alignment that explains the gaps which alignment can explain.
    pub shown_align: u64,
    /// The other gaps, in bytes.
    pub unexplained: Vec<Range<u64>>,
    /// The end of the last component.
    end: u64,
}

/// A non-virtual base or a member. Positions are in bits.
struct Component {
    bits: Range<u64>,
    align: u64,
    /// For a bitfield, the size of its type.
    unit: Option<u64>,
    /// It may have moved on, so that two empty objects of one class get different addresses.
    may_have_moved: bool,
}

impl Component {
    fn of_field(parts: &ClassParts, field: &Field) -> Option<Self> {
        let size = 8 * field.size?;
        let utmost = field.class().and_then(|class| class.alignment).map_or(1, |alignment| alignment.utmost);
        Some(Self {
            bits: field.start.0..parts.bit_after(field)?.0,
            align: 8 * field.align()?.max(utmost),
            unit: field.width.map(|_| size).filter(|_| !parts.dialect.has_whole_bitfield_units()),
            may_have_moved: field.class().is_some_and(|class| class.holds_empty_class),
        })
    }

    /// Where the usual rules put it, if the bits before `free` are taken.
    fn expected_start(&self, free: u64) -> u64 {
        let fits_unit = self.unit.is_some_and(|unit| free % self.align + (self.bits.end - self.bits.start) <= unit);
        if fits_unit { free } else { free.next_multiple_of(self.align) }
    }
}

fn components(parts: &ClassParts) -> Option<Vec<Component>> {
    let mut all: Vec<_> = parts.fields.iter().map(|field| Component::of_field(parts, field)).collect::<Option<_>>()?;
    for (offset, base) in parts.non_virtual_bases() {
        let room = base.extents().map(|extents| extents.as_base.loose).or(base.size)?;
        all.push(Component {
            bits: 8 * offset..8 * (offset + room),
            align: 8 * base.alignment?.utmost,
            unit: None,
            may_have_moved: base.holds_empty_class,
        });
    }
    all.sort_by_key(|component| component.bits.start);
    Some(all)
}

impl Seams {
    /// `None` if the size or the alignment of a component is unknown.
    pub fn between(parts: &ClassParts, is_dynamic: bool) -> Option<Self> {
        let mut seams = Self { shown_align: 1, ..Self::default() };
        let mut free = if is_dynamic { 8 * parts.word } else { 0 };
        for component in components(parts)? {
            let gap = free.div_ceil(8)..component.bits.start / 8;
            if !gap.is_empty() && !component.may_have_moved && parts.kind != Some(ClassKind::Union) {
                match component.bits.start <= component.expected_start(free) {
                    true => seams.note_padding(&gap),
                    false => seams.note_unexplained(gap, parts),
                }
            }
            free = free.max(component.bits.end);
        }
        seams.end = free.div_ceil(8);
        Some(seams)
    }

    /// Adds the tail of a class without virtual bases, whose alignment is at most `align`.
    pub fn close(&mut self, parts: &ClassParts, size: u64, align: u64) {
        // Even an empty class takes a byte.
        if size <= self.end.max(1).next_multiple_of(align) {
            self.note_padding(&(self.end.max(1)..size));
        } else {
            self.note_unexplained(self.end..size, parts);
        }
    }

    fn note_padding(&mut self, gap: &Range<u64>) {
        self.shown_align = self.shown_align.max((gap.end.saturating_sub(gap.start) + 1).next_power_of_two());
    }

    /// rustc describes everything, and pads each variant of an enum to the size of the largest.
    fn note_unexplained(&mut self, gap: Range<u64>, parts: &ClassParts) {
        self.unexplained.extend((parts.compiler != Compiler::Rustc).then_some(gap));
    }
}
