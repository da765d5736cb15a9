//! Reads a type one level deep.

use crate::base::error::Parsed;
use crate::debug::definitions::{DebugInfo, EnumDefinition, Prototype, TypeForm, TypeId};
use crate::debug::dwarf::Die;
use crate::loader::Architecture;
use crate::model::surface::Enumerator;

impl Die<'_> {
    /// Its type, behind typedefs and qualifiers. `None` is `void`.
    pub fn type_id(self) -> Parsed<Option<TypeId>> {
        Ok(self.bare_type()?.map(|ty| ty.id.into()))
    }

    pub fn form(self) -> Parsed<TypeForm> {
        use gimli::*;
        Ok(match self.tag() {
            _ if self.is_class() => TypeForm::Class { size: self.number(DW_AT_byte_size) },
            DW_TAG_enumeration_type => TypeForm::Enum,
            DW_TAG_base_type => self.scalar_form()?,
            // The unspecified type is that of `nullptr`.
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type | DW_TAG_unspecified_type => {
                TypeForm::Pointer { to: self.type_id()? }
            }
            DW_TAG_ptr_to_member_type => TypeForm::MemberPointer { to: self.type_id()? },
            DW_TAG_array_type => {
                let count = self.bounds()?.into_iter().try_fold(1, |all: u64, bound| all.checked_mul(bound?));
                let of = self.type_id()?;
                let rows = self.bounds()?.into_iter().skip(1).flatten().collect();
                if self.flag(DW_AT_GNU_vector) {
                    TypeForm::Vector { of, count }
                } else {
                    TypeForm::Array { of, count, rows }
                }
            }
            DW_TAG_subroutine_type => TypeForm::Function(self.prototype()?),
            _ => TypeForm::Unknown,
        })
    }

    fn scalar_form(self) -> Parsed<TypeForm> {
        use gimli::*;
        let size = self.number(DW_AT_byte_size).unwrap_or(0);
        Ok(match DwAte(self.number(DW_AT_encoding).unwrap_or(0) as u8) {
            DW_ATE_boolean => TypeForm::Bool,
            DW_ATE_signed | DW_ATE_signed_char | DW_ATE_lo_user => TypeForm::Integer { size, signed: true },
            DW_ATE_unsigned | DW_ATE_unsigned_char | DW_ATE_UTF => TypeForm::Integer { size, signed: false },
            _ => TypeForm::Float { size, extended: self.is_x87(size)?, complex: self.is_complex() },
        })
    }

    /// Only its name tells x86's `long double` from `__float128`. clang calls every complex type just that.
    fn is_x87(self, size: u64) -> Parsed<bool> {
        let is_x86 = matches!(self.unit.file().machine.architecture, Architecture::X86_64 | Architecture::I386);
        let part = if self.is_complex() { size / 2 } else { size };
        Ok(is_x86 && part > 8 && !self.name()?.is_some_and(|name| name.contains("128")))
    }

    /// The calling convention of a function or its type, unless it is the usual one.
    pub fn convention(self) -> Option<String> {
        let code = self.number(gimli::DW_AT_calling_convention)?;
        // The vendors' codes that clang uses, from LLVM's Dwarf.def.
        let name = match code {
            // The usual one, the main program, and one that the optimiser has given a function of its own.
            1..=3 => return None,
            0xb1 => "stdcall",
            0xb2 => "pascal",
            0xb3 => "fastcall",
            0xb5 => "thiscall",
            0xc0 => "vectorcall",
            0xc1 => "ms_abi",
            0xc2 => "sysv_abi",
            0xc3 => "aapcs",
            0xc4 => "aapcs-vfp",
            0xc8 => "swiftcall",
            0xc9 => "preserve_most",
            0xca => "preserve_all",
            0xcb => "regcall",
            _ => return Some(format!("number {code:#x}")),
        };
        Some(name.to_owned())
    }

    pub fn prototype(self) -> Parsed<Prototype> {
        let parameters = self
            .declared_parameters()?
            .into_iter()
            .map(|parameter| parameter.declaration()?.type_id())
            .collect::<Parsed<_>>()?;
        Ok(Prototype { result: self.type_id()?, parameters, convention: self.convention() })
    }

    /// The parameters that the source declares, with those of a pack.
    pub fn declared_parameters(self) -> Parsed<Vec<Self>> {
        let mut all = self.unpacked_children(gimli::DW_TAG_GNU_formal_parameter_pack)?;
        all.retain(|child| child.tag() == gimli::DW_TAG_formal_parameter && !child.flag(gimli::DW_AT_artificial));
        Ok(all)
    }

    pub fn enum_definition(self) -> Parsed<EnumDefinition> {
        let mut enumerators = Vec::new();
        for child in self.children()?.into_iter().filter(|child| child.tag() == gimli::DW_TAG_enumerator) {
            let name = child.name()?.unwrap_or_default().into_owned();
            enumerators.extend(child.constant_value().map(|value| Enumerator { name, value }));
        }
        Ok(EnumDefinition {
            size: self.number(gimli::DW_AT_byte_size),
            underlying: self.type_id()?,
            is_scoped: self.flag(gimli::DW_AT_enum_class),
            enumerators: (!self.flag(gimli::DW_AT_declaration)).then_some(enumerators),
            source: self.source(),
        })
    }

    /// The types among a class's template arguments.
    pub fn type_arguments(self) -> Parsed<Vec<TypeId>> {
        let name = self.qualified_name()?;
        if !name.ends_with('>') {
            return Ok(Vec::new());
        }
        let defined = self.dwarf.class_behind(self)?.map(|class| self.dwarf.class_die(class)).transpose()?;
        let mut parameters = defined.unwrap_or(self).unpacked_children(gimli::DW_TAG_GNU_template_parameter_pack)?;
        parameters.retain(|parameter| {
            parameter.tag() == gimli::DW_TAG_template_type_parameter && parameter.attribute(gimli::DW_AT_type).is_some()
        });
        if parameters.is_empty() {
            return Ok(self.classes_in_name(&name));
        }
        parameters.into_iter().filter_map(|parameter| parameter.type_id().transpose()).collect()
    }

    /// A declaration, or in g++ some specialisations, has its arguments only in its name.
    fn classes_in_name(self, name: &str) -> Vec<TypeId> {
        let words = name.split(['<', '>', ',', '(', ')', '*', '&']).skip(1);
        let words = words.map(|word| word.trim().trim_start_matches("const ")).filter(|word| !word.is_empty());
        words.filter_map(|word| self.dwarf.first_named(word)).map(|class| self.dwarf.outline(class).ty).collect()
    }
}
