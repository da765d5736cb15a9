//! What a type is, and how much room it takes.

use super::Pdb;
use super::built_in::{BuiltIn, built_in};
use super::records::{FunctionRecord, PointerMode, Tag, TypeIndex, TypeRecord};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{EnumDefinition, Prototype, StatedType, TypeForm, TypeId};
use crate::loader::Architecture;
use crate::model::mirror::{Primitive, PrimitivePrototype};
use crate::model::surface::Enumerator;

pub fn too_deep() -> Damage {
    Damage::nested_past("a type is nested", limits::TYPE_DEPTH)
}

/// A type as so many elements that are no arrays.
pub struct Elements {
    pub element: TypeIndex,
    /// `None` for a class that is only declared, or a type that we cannot read.
    pub size: Option<u64>,
    /// Outermost first, and `None` where the size of an element does not tell.
    pub bounds: Vec<Option<u64>>,
}

impl Elements {
    /// `None` if it is no array.
    pub fn count(&self) -> Option<u64> {
        self.bounds.iter().map(|bound| bound.unwrap_or(1)).reduce(u64::saturating_mul)
    }
}

impl Pdb {
    /// The type behind qualifiers and a bitfield's width. A PDB has no typedefs among its types.
    pub(super) fn bare(&self, mut index: TypeIndex) -> Parsed<(TypeIndex, TypeRecord<'_>)> {
        for _ in 0..limits::TYPE_DEPTH {
            match self.types.record(index)? {
                TypeRecord::Modified { of, .. } | TypeRecord::Bitfield { of, .. } => index = of,
                record => return Ok((index, record)),
            }
        }
        Err(too_deep())
    }

    /// `None` is `void`.
    pub(super) fn type_id(&self, index: TypeIndex) -> Parsed<Option<TypeId>> {
        let (bare, _) = self.bare(index)?;
        Ok((![TypeIndex::NONE, TypeIndex::VOID].contains(&bare)).then_some(bare.into()))
    }

    /// An array states only its bytes, so its bounds follow from the size of an element.
    pub(super) fn elements(&self, mut index: TypeIndex, user: TypeIndex) -> Parsed<Elements> {
        let mut rows = Vec::new();
        while let (_, TypeRecord::Array { of, bytes }) = self.bare(index)? {
            if rows.len() == limits::TYPE_DEPTH {
                return Err(too_deep());
            }
            rows.push(bytes);
            index = of;
        }
        let (element, size) = match self.bare(index)? {
            (class, TypeRecord::Tagged(tagged)) if tagged.is_class() => match self.definition(class, user)? {
                Some(definition) => (definition, self.class_size(definition)?),
                None => (class, None),
            },
            (scalar, _) => (scalar, self.scalar_size(scalar)?),
        };
        let steps = rows.iter().skip(1).map(|bytes| Some(*bytes)).chain([size]);
        let bounds = rows.iter().zip(steps).map(|(bytes, step)| bytes.checked_div(step?).or(Some(0))).collect();
        Ok(Elements { element, size, bounds })
    }

    /// `None` in a declaration.
    fn class_size(&self, class: TypeIndex) -> Parsed<Option<u64>> {
        let tagged = self.tagged(class)?;
        Ok(if let (Tag::Class { size, .. }, false) = (tagged.tag, tagged.is_declaration()) { Some(size) } else { None })
    }

    /// The integer type of an enum, which a declaration may leave to the definition.
    fn underlying(&self, index: TypeIndex) -> Parsed<TypeIndex> {
        match self.tagged(self.definition(index, index)?.unwrap_or(index))?.tag {
            Tag::Enum { underlying } => Ok(self.bare(underlying)?.0),
            Tag::Class { .. } => Err("a class stands for an enum".into()),
        }
    }

    /// `None` for a type that we cannot read, whose bytes are opaque.
    fn scalar_size(&self, index: TypeIndex) -> Parsed<Option<u64>> {
        let plain = match self.types.record(index)? {
            TypeRecord::Pointer(pointer) => return Ok(Some(pointer.size.unwrap_or(self.machine.word))),
            TypeRecord::Tagged(_) => self.underlying(index)?,
            TypeRecord::Function(_) => return Err("a member has the type of a function".into()),
            _ => index,
        };
        match built_in(plain, self.machine.word) {
            BuiltIn::Scalar { size, .. } | BuiltIn::Pointer { size, .. } => Ok(Some(size)),
            BuiltIn::Unknown => Ok(None),
            BuiltIn::Void => Err("a member has no type".into()),
        }
    }

    pub(super) fn stated_type(&self, elements: &Elements) -> Parsed<StatedType<TypeId>> {
        let (size, word) = (elements.size.unwrap_or(1), self.machine.word);
        let scalar = |align| StatedType::Scalar { align, is_reference: false };
        Ok(match self.types.record(elements.element)? {
            TypeRecord::Tagged(tagged) if tagged.is_class() => StatedType::Class(elements.element.into()),
            TypeRecord::Pointer(pointer) => match pointer.mode {
                // On x86 a pointer to a member that has several fields is placed like a `double`.
                PointerMode::ToData(_) | PointerMode::ToFunction(_) if word == 4 && size > 4 => scalar(8),
                PointerMode::ToData(_) => scalar(4),
                PointerMode::ToFunction(_) => scalar(word),
                PointerMode::Plain => scalar(self.machine.scalar_align(size)),
                PointerMode::Reference | PointerMode::RvalueReference => {
                    StatedType::Scalar { align: word, is_reference: true }
                }
            },
            _ => match self.type_form(elements.element)? {
                TypeForm::Float { complex: true, .. } => scalar(self.machine.scalar_align(size / 2)),
                _ => scalar(self.machine.scalar_align(size)),
            },
        })
    }

    pub(super) fn type_form(&self, index: TypeIndex) -> Parsed<TypeForm> {
        let (index, record) = self.bare(index)?;
        Ok(match record {
            TypeRecord::BuiltIn(index) => match built_in(index, self.machine.word) {
                BuiltIn::Scalar { form, .. } => form,
                BuiltIn::Pointer { to, .. } => TypeForm::Pointer { to: self.type_id(to)? },
                BuiltIn::Void | BuiltIn::Unknown => TypeForm::Unknown,
            },
            TypeRecord::Pointer(pointer) => match (pointer.mode, self.type_id(pointer.to)?) {
                (PointerMode::ToData(_) | PointerMode::ToFunction(_), to) => TypeForm::MemberPointer { to },
                (_, to) => TypeForm::Pointer { to },
            },
            TypeRecord::Array { .. } => {
                let Elements { element, bounds, .. } = self.elements(index, index)?;
                let rows = bounds.iter().skip(1).flatten().copied().collect();
                let count = bounds.into_iter().try_fold(1, |all: u64, bound| Some(all.saturating_mul(bound?)));
                TypeForm::Array { of: Some(element.into()), count: count.filter(|count| *count > 0), rows }
            }
            TypeRecord::Function(function) => TypeForm::Function(self.prototype(&function)?),
            TypeRecord::Tagged(tagged) if tagged.is_class() => TypeForm::Class { size: self.class_size(index)? },
            TypeRecord::Tagged(_) => TypeForm::Enum,
            _ => TypeForm::Unknown,
        })
    }

    pub(super) fn function(&self, index: TypeIndex) -> Parsed<FunctionRecord> {
        match self.types.record(index)? {
            TypeRecord::Function(function) => Ok(function),
            _ => Err("a function has the type of something else".into()),
        }
    }

    pub(super) fn prototype(&self, function: &FunctionRecord) -> Parsed<Prototype> {
        let listed = self.types.arguments(function.parameters)?.into_iter().filter(|ty| *ty != TypeIndex::NONE);
        Ok(Prototype {
            result: self.type_id(function.result)?,
            parameters: listed.map(|ty| self.type_id(ty)).collect::<Parsed<_>>()?,
            convention: self.convention(function),
        })
    }

    /// `None` for the usual one.
    fn convention(&self, function: &FunctionRecord) -> Option<String> {
        let name = match function.convention {
            0x00 => "__cdecl".to_owned(),
            0x04 => "__fastcall".to_owned(),
            0x07 => "__stdcall".to_owned(),
            0x0b => "__thiscall".to_owned(),
            0x18 => "__vectorcall".to_owned(),
            other => format!("convention {other:#x}"),
        };
        let is_x86_method = function.this.is_some() && self.machine.architecture == Architecture::I386;
        Some(name).filter(|name| name != if is_x86_method { "__thiscall" } else { "__cdecl" })
    }

    /// The type in the terms that C has.
    pub(super) fn primitive(&self, index: TypeIndex, depth: usize) -> Parsed<Option<Primitive>> {
        let Some(ty) = self.type_id(index)? else { return Ok(Some(Primitive::Void)) };
        Ok(match self.type_form(ty.into())? {
            _ if depth > Primitive::POINTER_LEVELS => None,
            TypeForm::Bool => Some(Primitive::Bool),
            TypeForm::Integer { .. } if self.spell(ty.into())?.type_name() == "char" => Some(Primitive::Char),
            TypeForm::Integer { size: size @ (1 | 2 | 4 | 8), signed } => Some(Primitive::Integer { size, signed }),
            TypeForm::Enum => {
                let (name, definition) = (self.name_of(ty.into())?, self.enumeration(ty.into())?);
                let holder = self.primitive(self.underlying(ty.into())?, depth + 1)?;
                holder.map(|holder| definition.into_primitive(&name, holder))
            }
            // A callback's own parameters that are callbacks get no prototype.
            TypeForm::Function(_) if depth == 1 => {
                self.primitive_prototype(ty.into(), depth + 1)?.map(Box::new).map(Primitive::Function)
            }
            TypeForm::Float { size: 4, complex: false, .. } => Some(Primitive::Float),
            TypeForm::Float { size: 8, complex: false, .. } => Some(Primitive::Double),
            // `__ptr32` and `__ptr64` have no like.
            TypeForm::Pointer { .. } if self.scalar_size(ty.into())? != Some(self.machine.word) => None,
            TypeForm::Pointer { to } => Some(match self.pointed_class(ty.into())? {
                Some(class) => Primitive::PointerToClass(self.name_of(class)?),
                None => {
                    let pointee = self.primitive(to.map_or(TypeIndex::VOID, Into::into), depth + 1)?;
                    Primitive::Pointer(Box::new(pointee.unwrap_or(Primitive::Void)))
                }
            }),
            _ => None,
        })
    }

    pub(super) fn primitive_prototype(&self, index: TypeIndex, depth: usize) -> Parsed<Option<PrimitivePrototype>> {
        let function = self.function(index)?;
        let listed = self.types.arguments(function.parameters)?;
        // C has no `__thiscall`.
        let is_x86_method = function.this.is_some() && self.machine.architecture == Architecture::I386;
        let is_like_c = !is_x86_method && function.convention == 0 && !listed.contains(&TypeIndex::NONE);
        if !is_like_c || depth > 0 && listed.len() > Primitive::CALLBACK_PARAMETERS {
            return Ok(None);
        }
        let parameters: Option<_> = listed.into_iter().map(|ty| self.primitive(ty, depth)).collect::<Parsed<_>>()?;
        let result = self.primitive(function.result, depth)?;
        Ok(result.zip(parameters).map(|(result, parameters)| PrimitivePrototype { result, parameters }))
    }

    /// The class that a pointer or a reference leads to.
    pub(super) fn pointed_class(&self, index: TypeIndex) -> Parsed<Option<TypeIndex>> {
        let (_, TypeRecord::Pointer(pointer)) = self.bare(index)? else { return Ok(None) };
        let (pointee, record) = self.bare(pointer.to)?;
        Ok(matches!(record, TypeRecord::Tagged(tagged) if tagged.is_class()).then_some(pointee))
    }

    pub(super) fn enumeration(&self, index: TypeIndex) -> Parsed<EnumDefinition> {
        let (definition, underlying) = (self.definition(index, index)?, self.underlying(index)?);
        let (size, signed) = match self.type_form(underlying)? {
            TypeForm::Integer { size, signed } => (Some(size), signed),
            TypeForm::Bool => (Some(1), false),
            _ => (None, false),
        };
        let enumerators = |definition| -> Parsed<_> {
            let listed = self.types.fields(self.tagged(definition)?.fields)?.enumerators.into_iter();
            let value = |stored| size.map_or(stored, |size| wrapped(stored, 8 * size as u32, signed));
            Ok(listed
                .map(|(name, stored)| Enumerator { name: name.text().into_owned(), value: value(stored) })
                .collect())
        };
        Ok(EnumDefinition {
            size,
            underlying: size.map(|_| underlying.into()),
            // A PDB does not tell.
            is_scoped: false,
            enumerators: definition.map(enumerators).transpose()?,
            source: definition.and_then(|definition| self.source(definition)),
        })
    }
}

/// Compilers store an enumerator in whichever form is shortest, whatever its sign.
fn wrapped(stored: i128, bits: u32, is_signed: bool) -> i128 {
    let spare = 128 - bits;
    if is_signed { stored << spare >> spare } else { ((stored << spare) as u128 >> spare) as i128 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_enumerator_takes_the_sign_of_its_type() {
        assert_eq!(super::wrapped(0xffff_ffff, 32, true), -1);
        assert_eq!(super::wrapped(-1, 32, false), 0xffff_ffff);
    }
}
