//! The members of a complete object, each with its type.

use std::collections::VecDeque;
use std::rc::Rc;

use super::{HeapTypeKind, TypeMention, TypeRef, TypeTable};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::Declarations;
use crate::model::ClassKind;
use crate::names;

#[derive(Clone)]
pub struct TypedField {
    pub name: Rc<str>,
    pub offset: u64,
    /// For a bitfield, its first bit within that byte and its width.
    pub bits: Option<(u64, u64)>,
    pub ty: TypeRef,
    /// Another member may be what its bytes hold.
    pub is_in_union: bool,
}

/// The members of a class that are being gathered.
#[derive(Default)]
struct FieldGathering {
    fields: Vec<TypedField>,
    /// Those not placed yet.
    virtual_bases: Vec<TypeRef>,
    bases_seen: usize,
}

impl TypeTable<'_> {
    /// By offset, with those of bases. A base of the standard library stands as one member, named after its class.
    pub fn fields(&mut self, ty: TypeRef) -> Rc<[TypedField]> {
        if let Some(known) = &self[ty].fields {
            return known.clone();
        }
        let field =
            |name: &str, offset, ty| TypedField { name: name.into(), offset, bits: None, ty, is_in_union: false };
        let mut fields = match self[ty].kind {
            HeapTypeKind::Entry { key, value, value_at } => {
                vec![field("first", 0, key), field("second", value_at, value)]
            }
            _ => self.class_fields(ty),
        };
        let size = self[ty].stride();
        fields.retain(|field| field.offset <= size);
        fields.sort_by_key(|field| (field.offset, field.bits));
        self.get_mut(ty).fields.insert(fields.into()).clone()
    }

    fn class_fields(&mut self, ty: TypeRef) -> Vec<TypedField> {
        let Some((catalog, found)) = self.class(ty) else { return Vec::new() };
        let mut gathered = FieldGathering::default();
        let mut outcome = self.gather(ty, 0, &mut gathered);

        let class = (!gathered.virtual_bases.is_empty()).then(|| catalog.describe_or_warn(&found)).flatten();
        let mut places: Vec<_> = class.iter().flat_map(|class| &class.bases).filter(|base| base.is_virtual).collect();
        while let Some(base) = gathered.virtual_bases.pop() {
            let place = places.iter().position(|place| *place.name == *self[base].name);
            if let Some(offset) = place.and_then(|place| places.swap_remove(place).offset) {
                outcome = outcome.and_then(|()| self.gather(base, offset, &mut gathered));
            }
        }
        if let Err(damage) = outcome {
            catalog.warn_of(&found.class.name, &damage);
        }
        gathered.fields
    }

    /// Adds the members of a class and of its non-virtual bases.
    fn gather(&mut self, ty: TypeRef, start: u64, gathered: &mut FieldGathering) -> Parsed<()> {
        let Some(origin) = self[ty].origin().cloned() else { return Ok(()) };
        let Some((debug, class)) = self.binaries.debug_info(origin.binary).zip(origin.found.definition) else {
            return Ok(());
        };
        let Declarations { bases, members, .. } = debug.declarations(class)?;
        gathered.bases_seen += bases.len();
        if gathered.bases_seen > limits::SUBOBJECTS || gathered.fields.len() > limits::MEMBERS {
            return Err("it has more bases or members than the limit".into());
        }

        for base in bases {
            let class = self.of(TypeMention { binary: origin.binary, id: base.class });
            let Some(offset) = base.offset().map(|offset| start + offset.unsigned_abs()) else {
                gathered.virtual_bases.push(class);
                continue;
            };
            if self.shape(class).is_some_and(|shape| shape.hides_members()) {
                let name = names::stem(&self[class].name).into();
                gathered.fields.push(TypedField { name, offset, bits: None, ty: class, is_in_union: false });
            } else {
                self.nested(|table| table.gather(class, offset, gathered)).transpose()?;
            }
        }

        let first = gathered.fields.len();
        for member in members {
            gathered.fields.push(TypedField {
                name: member.name.into(),
                offset: start + member.start.0 / 8,
                bits: member.width.map(|width| (member.start.0 % 8, width.0)),
                ty: self.of_maybe(origin.binary, member.ty),
                is_in_union: origin.found.class.kind == Some(ClassKind::Union),
            });
        }
        self.mark_overlaps(&mut gathered.fields[first..]);
        Ok(())
    }

    /// The members of an anonymous union stand among those of the class, and only their places show it.
    fn mark_overlaps(&self, fields: &mut [TypedField]) {
        let takes_room = |field: &&mut TypedField| {
            let is_empty = self[field.ty].origin().is_some_and(|origin| origin.found.class.is_empty);
            field.bits.is_none() && !is_empty && self[field.ty].size != Some(0)
        };
        let mut solid: Vec<_> = fields.iter_mut().filter(takes_room).collect();
        solid.sort_by_key(|field| field.offset);
        let mut reach = 0;
        for index in 0..solid.len() {
            let end = solid[index].offset + self[solid[index].ty].stride().max(1);
            let is_overlapped = solid.get(index + 1).is_some_and(|next| next.offset < end);
            solid[index].is_in_union |= is_overlapped || solid[index].offset < reach;
            reach = reach.max(end);
        }
    }

    /// The least deeply nested member with one of these names, for the insides of the standard library.
    pub(super) fn member(&mut self, ty: TypeRef, wanted: &[&str]) -> Option<(u64, TypeRef)> {
        const MOST_CLASSES: usize = 64;
        let mut pending = VecDeque::from([(0, ty)]);
        for _ in 0..MOST_CLASSES {
            let (start, class) = pending.pop_front()?;
            for field in self.fields(class).iter() {
                if wanted.contains(&&*field.name) {
                    return Some((start + field.offset, field.ty));
                }
                if self[field.ty].is_class() && names::is_standard_library(&self[field.ty].name) {
                    pending.push_back((start + field.offset, field.ty));
                }
            }
        }
        None
    }
}
