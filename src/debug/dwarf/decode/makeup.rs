//! Reads what a member or a virtual function is made of, in the terms that C has.

use super::types::too_deep;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{FieldMakeup, TypeForm};
use crate::debug::dwarf::Die;
use crate::model::mirror::{Primitive, PrimitivePrototype};

impl Die<'_> {
    /// Goes through typedefs of arrays too.
    pub fn field_makeup(self) -> Parsed<FieldMakeup> {
        let (mut holder, mut bounds) = (self, Vec::new());
        for _ in 0..limits::TYPE_DEPTH {
            let ty = holder.bare_type()?.ok_or("a member has no type")?;
            if ty.tag() != gimli::DW_TAG_array_type || ty.flag(gimli::DW_AT_GNU_vector) {
                return Ok(FieldMakeup { bounds, primitive: holder.primitive(0)?, element: ty.resolved_name()? });
            }
            bounds.extend(ty.bounds()?.into_iter().map(|bound| bound.unwrap_or(0)));
            holder = ty;
        }
        Err(too_deep())
    }

    pub fn primitive_prototype(self) -> Parsed<Option<PrimitivePrototype>> {
        self.prototype_at(0)
    }

    fn prototype_at(self, depth: usize) -> Parsed<Option<PrimitivePrototype>> {
        let is_variadic = self.children()?.iter().any(|child| child.tag() == gimli::DW_TAG_unspecified_parameters);
        let declared = self.declared_parameters()?;
        if is_variadic || self.convention().is_some() || depth > 0 && declared.len() > Primitive::CALLBACK_PARAMETERS {
            return Ok(None);
        }
        let parameters: Option<_> =
            declared.into_iter().map(|parameter| parameter.primitive(depth)).collect::<Parsed<_>>()?;
        Ok(self.primitive(depth)?.zip(parameters).map(|(result, parameters)| PrimitivePrototype { result, parameters }))
    }

    /// That of the entry's type.
    fn primitive(self, depth: usize) -> Parsed<Option<Primitive>> {
        let Some(ty) = self.bare_type()? else { return Ok(Some(Primitive::Void)) };
        let is_named = |wanted: &str| ty.name().is_ok_and(|name| name.is_some_and(|name| name == wanted));
        let integer = |size: u64, signed| matches!(size, 1 | 2 | 4 | 8).then_some(Primitive::Integer { size, signed });
        Ok(match ty.form()? {
            _ if ty.is_complex() || depth > Primitive::POINTER_LEVELS => None,
            TypeForm::Bool => Some(Primitive::Bool),
            TypeForm::Integer { .. } if is_named("char") => Some(Primitive::Char),
            TypeForm::Integer { size, signed } => integer(size, signed),
            TypeForm::Enum => {
                let holder = match ty.bare_type()? {
                    Some(_) => ty.primitive(depth + 1)?,
                    None => ty.number(gimli::DW_AT_byte_size).and_then(|size| integer(size, true)),
                };
                let (name, definition) = (ty.qualified_name()?, ty.enum_definition()?);
                holder.map(|holder| definition.into_primitive(&name, holder))
            }
            // A callback's own parameters that are callbacks get no prototype.
            TypeForm::Function(_) if depth == 1 => ty.prototype_at(depth + 1)?.map(Box::new).map(Primitive::Function),
            TypeForm::Float { size, .. } if is_named("long double") => Some(Primitive::LongDouble { size }),
            TypeForm::Float { size: 4, .. } => Some(Primitive::Float),
            TypeForm::Float { size: 8, .. } => Some(Primitive::Double),
            TypeForm::Pointer { .. } => Some(match ty.bare_type()?.filter(|pointee| pointee.is_class()) {
                Some(class) => Primitive::PointerToClass(class.qualified_name()?),
                None => Primitive::Pointer(Box::new(ty.primitive(depth + 1)?.unwrap_or(Primitive::Void))),
            }),
            _ => None,
        })
    }
}
