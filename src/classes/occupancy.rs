//! What lies at an offset of an object, down through members and arrays.

use super::catalog::Found;
use super::gaps::{self, Leaf};
use super::inspector::Inspector;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::model::{Access, AtOffset, Class, Member, Occupancy, OccupancyKind, Span};

/// An object within the outermost one.
struct Enclosing {
    /// Empty, or ending in a dot.
    path: String,
    start: u64,
}

struct Search<'a> {
    inspector: &'a Inspector<'a>,
    offset: u64,
    found: Vec<Occupancy>,
    /// Nested unions can double the answers at each level.
    steps: usize,
}

impl Inspector<'_> {
    pub(super) fn at(&self, found: &Found, class: &Class, offset: u64) -> Parsed<AtOffset<Occupancy>> {
        let mut search = Search { inspector: self, offset, found: Vec::new(), steps: 0 };
        search.within(found, class, &Enclosing { path: String::new(), start: 0 })?;
        Ok(AtOffset { offset, found: search.found })
    }
}

impl Search<'_> {
    /// The depth is bounded where classes are built.
    fn within(&mut self, found: &Found, class: &Class, spot: &Enclosing) -> Parsed<()> {
        self.steps += 1;
        if self.steps > limits::EXPANDED_MEMBERS {
            return Err(Damage::past_limit("members at that offset", self.steps, limits::EXPANDED_MEMBERS));
        }
        let before = self.found.len();
        for vptr in &class.vptrs {
            let span = Span { offset: vptr.offset, size: vptr.size };
            self.note(spot, OccupancyKind::Vptr, span, class.name_of(vptr.base));
        }
        for vbptr in class.vbptrs() {
            self.note(
                spot,
                OccupancyKind::Vbptr,
                Span { offset: vbptr.offset, size: vbptr.size },
                class.name_of(vbptr.base),
            );
        }
        class
            .vtordisps()
            .iter()
            .for_each(|vtordisp| self.note(spot, OccupancyKind::Vtordisp, vtordisp.span(), &class.name));

        let placed = self.inspector.binary.place(found)?;
        let leaves = gaps::leaves(placed.object())?;
        for (index, (member, leaf)) in class.members.iter().zip(&leaves).enumerate() {
            let is_open_ended = spot.path.is_empty() && index + 1 == leaves.len() && member.count == Some(0);
            let Some(start) = member.offset.map(|offset| spot.start + offset).filter(|start| *start <= self.offset)
            else {
                continue;
            };
            if is_open_ended || member.size.is_some_and(|size| self.offset - start < size) {
                self.in_member(member, leaf, spot, start)?;
            }
        }

        if self.found.len() == before {
            class.accessed().iter().for_each(|access| self.note_access(spot, class, access));
        }
        if self.found.len() == before {
            class.padding.iter().for_each(|span| self.note(spot, OccupancyKind::Padding, *span, &class.name));
            class.opaque.iter().for_each(|span| self.note(spot, OccupancyKind::Opaque, *span, &class.name));
        }
        Ok(())
    }

    /// Notes a run of bytes that is no member, if it covers the offset.
    fn note(&mut self, spot: &Enclosing, kind: OccupancyKind, span: Span, owner: &str) {
        let (offset, word) = (spot.start + span.offset, format!("{kind:?}").to_lowercase());
        if (offset..offset + span.size).contains(&self.offset) {
            let (path, owner) = (format!("{}({word})", spot.path), owner.to_owned());
            self.found.push(Occupancy {
                path,
                kind,
                offset,
                size: span.size,
                type_name: None,
                owner,
                bit_offset: None,
                bit_size: None,
            });
        }
    }

    /// A place of which only the address is used counts for its first byte.
    fn note_access(&mut self, spot: &Enclosing, class: &Class, access: &Access) {
        let before = self.found.len();
        let span = Span { offset: access.offset, size: access.size.unwrap_or(1) };
        self.note(spot, OccupancyKind::Accessed, span, class.name_of(access.base));
        if let Some(noted) = self.found.get_mut(before) {
            (noted.path, noted.type_name) = (format!("{}{}", spot.path, access.name()), access.type_name());
        }
    }

    fn in_member(&mut self, member: &Member, leaf: &Leaf, spot: &Enclosing, start: u64) -> Parsed<()> {
        let field = leaf.field();
        let size = if field.is_array() { field.element_size } else { member.size };
        let Some(size) = size.filter(|size| *size > 0) else { return Ok(()) };
        let element = (self.offset - start) / size;
        let bounds = if field.is_array() { leaf.makeup()?.bounds.as_slice() } else { &[] };
        let (path, start) =
            (format!("{}{}{}", spot.path, member.name, subscripts(element, bounds)), start + element * size);

        let before = self.found.len();
        let inner = field.class().filter(|inner| inner.sources.has_members() && !inner.is_empty);
        if let Some((found, class)) = inner.and_then(|inner| self.inspector.alone(inner)) {
            self.within(&found, &class, &Enclosing { path: format!("{path}."), start })?;
        }
        if self.found.len() == before {
            self.found.push(Occupancy {
                path,
                kind: OccupancyKind::Member,
                offset: start,
                size,
                type_name: Some(member.type_name.clone()),
                owner: member.owner.clone(),
                bit_offset: member.bit_offset.map(|bit| 8 * spot.start + bit),
                bit_size: member.bit_size,
            });
        }
        Ok(())
    }
}

/// `[1][2]` for element 6 of `[3][4]`. The first bound may be open.
fn subscripts(mut element: u64, bounds: &[u64]) -> String {
    let mut text = String::new();
    for bound in bounds.iter().skip(1).rev().map(|bound| *bound.max(&1)) {
        text.insert_str(0, &format!("[{}]", element % bound));
        element /= bound;
    }
    if bounds.is_empty() { text } else { format!("[{element}]{text}") }
}
