//! Decodes one class definition.

use std::sync::Arc;

use super::Pdb;
use super::fields::{FieldList, ListedBase, ListedMember, ListedMethod};
use super::records::{Tag, Tagged, TypeIndex, TypeRecord};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{
    Bits, Compiler, Details, Dialect, FieldMakeup, Makeup, MethodDetails, MicrosoftFacts, Placement, StatedBase,
    StatedClass, StatedField, StatedType, StaticField, TypeId, VirtualMethod, total_size,
};
use crate::model::FactSources;
use crate::names;

/// Microsoft's compiler lists this beside a virtual destructor, with the same slot.
const DELETING_DESTRUCTORS: [&[u8]; 2] = [b"__vecDelDtor", b"__delDtor"];

/// Its headers declare these with an alignment, which a PDB does not record.
const VECTOR_PREFIXES: [&str; 5] = ["__m64", "__m128", "__m256", "__m512", "__n128"];

impl<'a> FieldList<'a> {
    pub fn virtual_methods(&self) -> impl Iterator<Item = &ListedMethod<'a>> {
        let has_destructor = self.methods.iter().any(|method| method.is_destructor() && method.attributes.is_virtual());
        let is_repeat = move |method: &ListedMethod| has_destructor && DELETING_DESTRUCTORS.contains(&method.name.0);
        self.methods.iter().filter(move |method| method.attributes.is_virtual() && !is_repeat(method))
    }
}

impl ListedMethod<'_> {
    pub fn is_destructor(&self) -> bool {
        self.name.0.starts_with(b"~") || self.name.0 == b"{dtor}"
    }

    pub fn is_constructor_of(&self, stem: &str) -> bool {
        self.name.0 == b"{ctor}" || names::without_arguments(&self.name.text()) == stem
    }
}

/// Microsoft's compiler adds a hash to the unique name of a local class.
pub fn decorated(tagged: &Tagged) -> Option<Arc<str>> {
    let unique = tagged.unique_name?.text();
    Some(unique.strip_prefix(".?A")?.get(1..)?.split('`').next()?.into())
}

impl Pdb {
    pub(super) fn stated_class(self: Arc<Self>, index: TypeIndex) -> Parsed<StatedClass<TypeId>> {
        let tagged = self.tagged(index)?;
        let Tag::Class { kind, size } = tagged.tag else { return Err("an enum stands for a class".into()) };
        let list = self.types.fields(tagged.fields)?;

        let mut class = StatedClass::named(self.name_of(index)?, FactSources::DEBUG_INFO, self.machine.word);
        (class.kind, class.size, class.dialect) = (Some(kind), Some(size), Dialect::Microsoft);
        let is_vector = tagged.is_intrinsic() || VECTOR_PREFIXES.iter().any(|prefix| class.name.starts_with(prefix));
        class.stated_align = Some(size).filter(|size| is_vector && size.is_power_of_two());
        class.has_own_vptr = list.has_vfptr;
        class.bases = self.direct_bases(&list, index)?;
        class.fields.reserve_exact(list.members.len());
        for member in &list.members {
            class.fields.push(self.field(member, index)?);
        }
        class.methods = list.virtual_methods().map(|method| self.virtual_method(method)).collect::<Parsed<_>>()?;

        let facts = self.facts(&tagged, &list, &class.name)?;
        // Only the order of several virtual bases depends on the compiler, and finding that out reads every module.
        class.compiler =
            if facts.vbtable.len() > 1 && self.modules().has_clang { Compiler::Clang } else { Compiler::Cl };
        class.microsoft = Some(Box::new(facts));

        let [for_details, for_methods, for_makeup, for_source] = std::array::from_fn(|_| self.clone());
        class.defer_details(move || for_details.warned(index, for_details.details(index)));
        class.defer_method_details(move || for_methods.warned(index, for_methods.method_details(index)));
        class.defer_makeup(move || for_makeup.makeup(index));
        class.defer_source(move || for_source.source(index));
        Ok(class)
    }

    pub(super) fn direct_bases(&self, list: &FieldList, user: TypeIndex) -> Parsed<Vec<StatedBase<TypeId>>> {
        let mut bases = Vec::new();
        for base in &list.bases {
            let (class, placement) = match *base {
                ListedBase::At { class, offset } => (class, Placement::At(offset as i64)),
                ListedBase::Virtual { is_direct: false, .. } => continue,
                ListedBase::Virtual { class, index, .. } => {
                    (class, Placement::Virtual { vtable_offset: 4 * index as i64 })
                }
            };
            let (class, _) = self.bare(class)?;
            bases.push(StatedBase { class: self.definition(class, user)?.unwrap_or(class).into(), placement });
        }
        Ok(bases)
    }

    pub(super) fn field(&self, member: &ListedMember, user: TypeIndex) -> Parsed<StatedField<TypeId>> {
        let (width, position) = match self.types.record(member.ty)? {
            TypeRecord::Bitfield { width, position, .. } => (Some(Bits(width.into())), position.into()),
            _ => (None, 0),
        };
        let elements = self.elements(member.ty, user)?;
        let (ty, count) = (self.stated_type(&elements)?, elements.count());
        let element_size = elements.size.filter(|_| !matches!(ty, StatedType::Class(_)));
        Ok(StatedField {
            name: member.name.text().into_owned(),
            start: Bits(Bits::of_bytes(member.offset).0 + position),
            width,
            size: total_size(element_size, count)?,
            ty,
            count,
            element_size,
            is_atomic: false,
            stated_align: None,
        })
    }

    fn virtual_method(&self, method: &ListedMethod) -> Parsed<VirtualMethod> {
        let slot = method.slot_offset.map(|offset| offset / self.machine.word);
        if let Some(slot) = slot.filter(|slot| *slot >= limits::TABLE_ENTRIES as u64) {
            return Err(Damage::past_limit("slots", slot, limits::TABLE_ENTRIES));
        }
        Ok(VirtualMethod {
            slot: slot.map(|slot| slot as usize),
            is_destructor: method.is_destructor() || DELETING_DESTRUCTORS.contains(&method.name.0),
            is_implicit: method.attributes.is_implicit(),
            is_pure: method.attributes.is_pure(),
            is_deleted: false,
        })
    }

    fn facts(&self, tagged: &Tagged, list: &FieldList, name: &str) -> Parsed<MicrosoftFacts> {
        let mut facts = MicrosoftFacts { decorated: decorated(tagged), ..MicrosoftFacts::default() };
        for base in &list.bases {
            if let ListedBase::Virtual { class, vbptr, index, .. } = *base {
                if index > limits::SUBOBJECTS as u64 || facts.vbtable.len() > limits::SUBOBJECTS {
                    return Err(Damage::past_limit("virtual bases", index, limits::SUBOBJECTS));
                }
                facts.vbptr = Some(vbptr);
                facts.vbtable.push((self.name_of(self.bare(class)?.0)?, index as usize));
            }
        }
        if !list.bases.is_empty() {
            let stem = names::stem(name);
            let mut declared = list.methods.iter().filter(|method| !method.attributes.is_implicit());
            facts.declares_structor = declared.any(|method| method.is_destructor() || method.is_constructor_of(stem));
        }
        for method in list.virtual_methods() {
            facts.this_offsets.push(self.function(method.ty)?.this_offset.into());
        }
        Ok(facts)
    }

    fn details(&self, index: TypeIndex) -> Parsed<Details> {
        let (list, mut details) = (self.types.fields(self.tagged(index)?.fields)?, Details::default());
        for member in &list.members {
            let ty = self.spell(member.ty)?;
            details.resolved_field_types.push(ty.type_name());
            details.field_types.push(ty);
        }
        for (name, ty) in &list.statics {
            details.statics.push(StaticField { name: name.text().into_owned(), ty: self.spell(*ty)? });
        }
        Ok(details)
    }

    fn method_details(&self, index: TypeIndex) -> Parsed<Vec<MethodDetails>> {
        let details = |method: &ListedMethod| {
            let result = self.function(method.ty)?.result;
            Ok(MethodDetails {
                signature: self.signature(method)?,
                returns: self.spell(result)?.type_name(),
                result_class: self.pointed_class(result)?.map(|class| self.name_of(class)).transpose()?,
            })
        };
        self.types.fields(self.tagged(index)?.fields)?.virtual_methods().map(details).collect()
    }

    fn warned<T>(&self, class: TypeIndex, read: Parsed<T>) -> Parsed<T> {
        let name = || self.name_of(class).unwrap_or_default();
        read.inspect_err(|damage| self.diagnostics.warn(&self.file.path, format!("class {}: {damage}", name())))
    }

    fn makeup(&self, index: TypeIndex) -> Parsed<Makeup> {
        let (list, mut makeup) = (self.types.fields(self.tagged(index)?.fields)?, Makeup::default());
        for member in &list.members {
            let elements = self.elements(member.ty, index)?;
            makeup.fields.push(FieldMakeup {
                bounds: elements.bounds.iter().map(|bound| bound.unwrap_or(0)).collect(),
                primitive: self.primitive(elements.element, 0)?,
                element: self.spell(elements.element)?.type_name(),
            });
        }
        makeup.methods =
            list.virtual_methods().map(|method| self.primitive_prototype(method.ty, 0)).collect::<Parsed<_>>()?;
        Ok(makeup)
    }
}
