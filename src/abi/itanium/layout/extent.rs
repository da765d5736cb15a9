//! How far a class's non-virtual part reaches, which DWARF does not state.

use std::sync::Arc;

use crate::abi::graph::{ClassDef, ClassParts, Field};
use crate::debug::definitions::Pod;
use crate::model::ClassKind;

/// A class that may or may not be a POD, where that makes a difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Doubt {
    pub class: Arc<str>,
    pub is_pod: bool,
}

/// An end, which only the last component can leave in doubt.
#[derive(Debug, Clone, Default)]
pub struct Extent {
    /// If the doubtful class is no POD.
    pub tight: u64,
    /// If it is one.
    pub loose: u64,
    /// That class, and the likelier answer.
    pub doubt: Option<Doubt>,
}

impl Extent {
    fn exactly(end: u64) -> Self {
        Self { tight: end, loose: end, doubt: None }
    }

    fn moved_by(&self, offset: u64) -> Self {
        Self { tight: self.tight + offset, loose: self.loose + offset, doubt: self.doubt.clone() }
    }

    fn reaching(self, other: Self) -> Self {
        let (tight, loose) = (self.tight.max(other.tight), self.loose.max(other.loose));
        let doubt = if other.tight > self.tight || self.doubt.is_none() { other.doubt } else { self.doubt };
        if doubt.is_some() && tight < loose { Self { tight, loose, doubt } } else { Self::exactly(tight) }
    }

    /// The end, given the answers to some doubts.
    pub fn given(&self, answers: &[Doubt]) -> u64 {
        let answer =
            self.doubt.as_ref().map(|doubt| answers.iter().find(|answer| answer.class == doubt.class).unwrap_or(doubt));
        if answer.is_some_and(|answer| answer.is_pod) { self.loose } else { self.tight }
    }
}

pub struct Extents {
    /// The end of its data, where its first virtual base may start.
    pub data: Extent,
    /// The ABI's `nvsize`, which empty bases count toward.
    pub as_base: Extent,
    /// The doubts about its bases that its own offsets answer.
    pub answers: Vec<Doubt>,
}

impl Extents {
    pub fn of(parts: &ClassParts, is_dynamic: bool, is_empty: bool) -> Option<Self> {
        let size = parts.size.filter(|_| parts.sources.has_members())?;
        if is_empty {
            return Some(Self { data: Extent::default(), as_base: Extent::exactly(size), answers: Vec::new() });
        }
        let (mut data, mut empties_end) = (Extent::exactly(if is_dynamic { parts.word } else { 0 }), 0);
        // A part of unknown size matters only if no other comes after it.
        let mut unknown_from = None;
        for (offset, base) in parts.non_virtual_bases() {
            match base.extents() {
                Some(extents) if base.is_empty => empties_end = empties_end.max(offset + extents.as_base.tight),
                Some(extents) => data = data.reaching(extents.as_base.moved_by(offset)),
                None => unknown_from = unknown_from.max(Some(offset)),
            }
        }
        for (field, next_data) in parts.fields.iter().zip(starts_of_later_data(parts)) {
            let Some(end) = parts.bit_after(field).map(|bit| bit.0.div_ceil(8)) else {
                unknown_from = unknown_from.max(Some(field.offset()));
                continue;
            };
            // DWARF does not mark `[[no_unique_address]]`, but only that lets a member of class type overlap other data.
            let may_overlap = parts.kind != Some(ClassKind::Union) && !field.is_array();
            match field.class().filter(|_| may_overlap) {
                Some(class) if class.is_empty && (field.offset() < data.tight || next_data < end) => {
                    empties_end = empties_end.max(end)
                }
                Some(_) if (field.offset() + 1..end).contains(&next_data) => {}
                _ => data = data.reaching(Extent::exactly(end)),
            }
        }
        if unknown_from.is_some_and(|from| {
            parts.fields.iter().all(|field| field.offset() <= from || field.end().is_none()) || data.tight <= from
        }) {
            return None;
        }
        if parts.pod != Pod::No && data.tight < size {
            let doubt = Doubt { class: parts.name.clone(), is_pod: parts.pod.is_likely() };
            data = if parts.pod == Pod::Yes {
                Extent::exactly(size)
            } else {
                Extent { tight: data.tight, loose: size, doubt: Some(doubt) }
            };
        }
        Some(Self { as_base: data.clone().reaching(Extent::exactly(empties_end)), data, answers: answers(parts) })
    }
}

/// For each member, where the next one starts that is not of an empty class.
fn starts_of_later_data(parts: &ClassParts) -> impl Iterator<Item = u64> {
    let is_data = |field: &Field| field.is_array() || !field.class().is_some_and(|class| class.is_empty);
    let mut data = parts.fields.iter().enumerate().filter(move |(_, field)| is_data(field)).peekable();
    (0..parts.fields.len()).map(move |index| {
        data.next_if(|(at, _)| *at == index);
        data.peek().map_or(u64::MAX, |(_, field)| field.offset())
    })
}

/// What the component after each doubtful base shows: it lies in the base's tail, or could have.
fn answers(parts: &ClassParts) -> Vec<Doubt> {
    let answer = |(offset, base): (u64, &Arc<ClassDef>)| {
        let extent = base.extents()?.as_base.moved_by(offset);
        let class = extent.doubt.as_ref()?.class.clone();
        let bases = parts.non_virtual_bases().filter(|(_, base)| !base.is_empty);
        let bases = bases.map(|(offset, base)| {
            (offset, base.alignment.filter(|_| !base.holds_empty_class).map(|alignment| alignment.as_base))
        });
        let fields = parts.fields.iter().map(|field| (field.offset(), field.align().filter(|_| field.width.is_none())));
        let (next, align) = bases.chain(fields).filter(|(start, _)| *start >= extent.tight).min()?;
        let is_pod = next >= extent.loose;
        (!is_pod || extent.tight.next_multiple_of(align?) < next).then_some(Doubt { class, is_pod })
    };
    parts.non_virtual_bases().filter_map(answer).collect()
}
