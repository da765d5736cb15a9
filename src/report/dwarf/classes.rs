//! The entries for classes, their bases and their fields.

use gimli::write::{AttributeValue, Expression, UnitEntryId};

use super::plan::{BasePlace, ClassPlan, FieldContent, plans};
use super::types::UnitDraft;
use crate::model::mirror::{Material, Mirror, Primitive, Storage};
use crate::model::{AccessKind, Class, ClassKind, Member, Span};
use crate::names;

impl UnitDraft {
    /// Gives the entry of each mirror.
    pub fn add_classes(&mut self, mirrors: &[Mirror]) -> Vec<UnitEntryId> {
        // A class sorts before those that are nested in it.
        let mut by_name: Vec<_> = mirrors.iter().map(|mirror| &mirror.class).enumerate().collect();
        by_name.sort_by_key(|(_, class)| &class.name);
        let mut entries = vec![self.root(); mirrors.len()];
        for (index, class) in by_name {
            let is_union = class.kind == Some(ClassKind::Union);
            let tag = if is_union { gimli::DW_TAG_union_type } else { gimli::DW_TAG_structure_type };
            entries[index] = self.add_qualified(tag, &class.name);
        }
        for ((mirror, plan), entry) in mirrors.iter().zip(plans(mirrors)).zip(&entries) {
            self.fill_class(*entry, &mirror.class, &plan, &entries);
        }
        entries
    }

    fn fill_class(&mut self, entry: UnitEntryId, class: &Class, plan: &ClassPlan, classes: &[UnitEntryId]) {
        self.set_number(entry, gimli::DW_AT_byte_size, plan.size);
        plan.bases.iter().for_each(|(base, place)| self.add_base(entry, classes[*base], *place));
        for (span, content) in &plan.fields {
            match content {
                FieldContent::Vptr => self.add_vptr(entry, &class.name, span.offset),
                FieldContent::Member(member, storage) => self.add_member(entry, *span, member, storage, classes),
                FieldContent::Accessed(_) if span.size == 0 => {}
                FieldContent::Accessed(access) => {
                    let ty = self.accessed_type(access.kind, span.size);
                    self.add_field(entry, &access.name(), ty, span.offset);
                }
                FieldContent::Unknown => {
                    let ty = self.bytes(span.size);
                    self.add_field(entry, &format!("unknown_{:#x}", span.offset), ty, span.offset);
                }
            }
        }
        // DWARF has no way to say "at least" or "at most", so a member says it.
        if class.size.is_none() || class.is_size_inferred() {
            let (name, open) = (if class.size.is_none() { "unknown_rest" } else { "inferred_end" }, self.bytes(0));
            self.add_field(entry, name, open, plan.size);
        }
    }

    fn add_base(&mut self, class: UnitEntryId, base: UnitEntryId, place: BasePlace) {
        let inheritance = self.add(class, gimli::DW_TAG_inheritance, "");
        self.set_type(inheritance, base);
        match place {
            BasePlace::At(offset) => self.set_number(inheritance, gimli::DW_AT_data_member_location, offset),
            BasePlace::Virtual(distance) => {
                // object + *(*object - distance)
                let mut location = Expression::new();
                location.op_pick(0);
                location.op_deref();
                location.op_constu(distance);
                location.op(gimli::DW_OP_minus);
                location.op_deref();
                location.op(gimli::DW_OP_plus);
                self.set(inheritance, gimli::DW_AT_data_member_location, AttributeValue::Exprloc(location));
                self.set(
                    inheritance,
                    gimli::DW_AT_virtuality,
                    AttributeValue::Virtuality(gimli::DW_VIRTUALITY_virtual),
                );
            }
        }
    }

    fn add_field(&mut self, class: UnitEntryId, name: &str, ty: UnitEntryId, offset: u64) -> UnitEntryId {
        let field = self.add(class, gimli::DW_TAG_member, name);
        self.set_type(field, ty);
        self.set_number(field, gimli::DW_AT_data_member_location, offset);
        field
    }

    /// Debuggers know it by the name that g++ gives it.
    fn add_vptr(&mut self, class: UnitEntryId, class_name: &str, offset: u64) {
        let name = match offset {
            0 => format!("_vptr.{}", names::stem(class_name)),
            _ => format!("_vptr.{}_{offset:x}", names::stem(class_name)),
        };
        let slot = self.pointer(None);
        let ty = self.pointer(Some(slot));
        let vptr = self.add_field(class, &name, ty, offset);
        self.set_flag(vptr, gimli::DW_AT_artificial);
    }

    fn add_member(
        &mut self,
        class: UnitEntryId,
        span: Span,
        member: &Member,
        storage: &Storage,
        classes: &[UnitEntryId],
    ) {
        let element = match &storage.material {
            Material::Primitive(ty) => self.primitive(ty),
            Material::Class(index) => Some(classes[*index]),
            Material::Bytes => None,
        };
        let Some((first, width)) = member.bit_offset.zip(member.bit_size) else {
            let ty =
                element.map(|element| self.array(element, &storage.bounds)).unwrap_or_else(|| self.bytes(span.size));
            self.add_field(class, &member.name, ty, span.offset);
            return;
        };
        let ty = element.unwrap_or_else(|| self.integer(8, false));
        let bitfield = self.add(class, gimli::DW_TAG_member, &member.name);
        self.set_type(bitfield, ty);
        self.set_number(bitfield, gimli::DW_AT_data_bit_offset, first);
        self.set_number(bitfield, gimli::DW_AT_bit_size, width);
    }

    fn accessed_type(&mut self, kind: AccessKind, size: u64) -> UnitEntryId {
        let ty = match (kind, size) {
            (AccessKind::Pointer, _) if size == self.machine.pointer_size() => {
                Primitive::Pointer(Box::new(Primitive::Void))
            }
            (AccessKind::Float, 4) => Primitive::Float,
            (AccessKind::Float, 8) => Primitive::Double,
            (_, 1 | 2 | 4 | 8) => Primitive::Integer { size, signed: kind == AccessKind::Integer },
            _ => Primitive::Void,
        };
        self.primitive(&ty).unwrap_or_else(|| self.bytes(size))
    }
}
