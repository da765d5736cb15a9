//! Reads what a class declares for its clients.

use super::Pdb;
use super::fields::ListedMethod;
use super::records::{PointerMode, Tag, TypeIndex, TypeRecord};
use crate::base::error::Parsed;
use crate::debug::definitions::{
    Compiler, DataMember, Declarations, SpecialKind, SpecialMember, SpecialName, StatedType, Taking, TypeId,
    VirtualFunction,
};
use crate::model::ClassKind;
use crate::names;

impl Pdb {
    pub(super) fn class_declarations(&self, index: TypeIndex) -> Parsed<Declarations> {
        let tagged = self.tagged(index)?;
        let (list, name) = (self.types.fields(tagged.fields)?, self.name_of(index)?);
        let bases = self.direct_bases(&list, index)?;
        // clang never marks a union as having constructors or a destructor.
        let is_union_with_destructor = matches!(tagged.tag, Tag::Class { kind: ClassKind::Union, .. })
            && list.methods.iter().any(|method| method.is_destructor());
        let mut all = Declarations {
            compiler: Compiler::Cl,
            held_classes: bases.iter().map(|base| base.class).collect(),
            bases,
            members: Vec::new(),
            virtual_functions: Vec::new(),
            special_members: Vec::new(),
            stated_trivial_for_calls: None,
            stated_to_run_code: Some(tagged.has_structors() || is_union_with_destructor),
        };
        for member in &list.members {
            let field = self.field(member, index)?;
            all.held_classes.extend(field.class());
            all.members.push(DataMember {
                ty: self.type_id(member.ty)?,
                start: field.start,
                width: field.width,
                is_private: member.attributes.is_private(),
                is_public: member.attributes.is_public(),
                is_fixed: matches!(field.ty, StatedType::Scalar { is_reference: true, .. })
                    || self.is_const(member.ty)?,
                is_atomic: field.is_atomic,
                name: field.name,
                source: None,
            });
        }
        for method in list.virtual_methods().filter(|method| !method.is_destructor()) {
            all.virtual_functions.push(VirtualFunction {
                name: method.name.text().into_owned(),
                signature: self.signature(method)?,
                prototype: self.prototype(&self.function(method.ty)?)?,
                source: None,
            });
        }
        for method in list.methods.iter().filter(|method| !method.attributes.is_implicit()) {
            all.special_members.extend(self.special_member(method, &name)?);
        }
        Ok(all)
    }

    /// A PDB marks neither `= default` nor `= delete`.
    fn special_member(&self, method: &ListedMethod, class: &str) -> Parsed<Option<SpecialMember>> {
        let name = match () {
            () if method.is_destructor() => SpecialName::Destructor,
            () if method.is_constructor_of(names::stem(class)) => SpecialName::Constructor,
            () if method.name.0 == b"operator=" => SpecialName::Assignment,
            () => return Ok(None),
        };
        let parameters = self.types.arguments(self.function(method.ty)?.parameters)?;
        let taken = parameters.first().map(|first| self.way_of_taking(*first, class)).transpose()?.flatten();
        let taking = |(mode, _)| if mode == PointerMode::RvalueReference { Taking::ToMove } else { Taking::ToCopy };
        let Some(kind) = SpecialKind::of(name, parameters.len(), taken.map(taking)) else { return Ok(None) };
        Ok(Some(SpecialMember {
            kind,
            takes_const: taken.is_some_and(|(_, is_const)| is_const),
            is_private: method.attributes.is_private(),
            is_deleted: false,
            is_user_provided: true,
        }))
    }

    /// If a parameter refers to the class itself: the kind of reference, and whether it is to `const`.
    fn way_of_taking(&self, parameter: TypeIndex, class: &str) -> Parsed<Option<(PointerMode, bool)>> {
        let (_, TypeRecord::Pointer(pointer)) = self.bare(parameter)? else { return Ok(None) };
        let is_own =
            self.pointed_class(parameter)?.map(|other| self.name_of(other)).transpose()?.as_deref() == Some(class);
        let is_reference = matches!(pointer.mode, PointerMode::Reference | PointerMode::RvalueReference);
        Ok((is_own && is_reference).then_some((pointer.mode, self.is_const(pointer.to)?)))
    }

    /// Whether a type is `const`, or an array of `const` elements.
    pub(super) fn is_const(&self, mut index: TypeIndex) -> Parsed<bool> {
        for _ in 0..crate::base::limits::TYPE_DEPTH {
            match self.types.record(index)? {
                TypeRecord::Modified { qualifiers, .. } => return Ok(qualifiers.is_const()),
                TypeRecord::Pointer(pointer) => return Ok(pointer.qualifiers.is_const()),
                TypeRecord::Array { of, .. } => index = of,
                _ => break,
            }
        }
        Ok(false)
    }

    /// A PDB has no records for the arguments of a template, so the classes and enums among them are found by name.
    pub(super) fn arguments_by_name(&self, index: TypeIndex) -> Parsed<Vec<TypeId>> {
        let name = self.name_of(index)?;
        let named = |argument: &str| {
            let bare = argument.trim_start_matches("const ").trim_start_matches("volatile ");
            self.named(bare.trim_end_matches(" const").trim_end_matches(['*', '&'])).map(TypeId::from)
        };
        Ok(names::arguments(names::unqualified(&name)).into_iter().filter_map(named).collect())
    }
}
