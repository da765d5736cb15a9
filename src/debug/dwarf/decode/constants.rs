//! Reads the integer constants of classes and namespaces.

use crate::base::error::Parsed;
use crate::debug::definitions::{ClassId, DebugInfo, StatedConstant, TypeForm};
use crate::debug::dwarf::{Die, Dwarf};

impl Dwarf {
    pub fn constants_of_class(&self, class: ClassId) -> Parsed<Vec<StatedConstant>> {
        let mut constants = Vec::new();
        for child in self.class_die(class)?.children()? {
            // Before DWARF 5 a static member has the tag of any other.
            if matches!(child.tag(), gimli::DW_TAG_variable | gimli::DW_TAG_member) {
                constants.extend(self.constant(child)?);
            }
        }
        Ok(constants)
    }

    pub fn constants_of_namespaces(&self) -> Vec<StatedConstant> {
        self.search(&[gimli::DW_TAG_variable], |die| {
            if die.constant_value().is_none() || die.is_standard_library() {
                return Ok(None);
            }
            let is_in_namespace =
                die.declaration()?.parent()?.is_none_or(|scope| scope.tag() == gimli::DW_TAG_namespace);
            if is_in_namespace { self.constant(die) } else { Ok(None) }
        })
    }

    /// clang states a floating-point value as the number that its bits make, so the type must be asked.
    fn constant(&self, die: Die) -> Parsed<Option<StatedConstant>> {
        let (Some(value), Some(ty)) = (die.constant_value(), die.declaration()?.type_id()?) else { return Ok(None) };
        if !matches!(self.form(ty)?, TypeForm::Bool | TypeForm::Integer { .. } | TypeForm::Enum) {
            return Ok(None);
        }
        Ok(Some(StatedConstant { name: die.qualified_name()?, value, source: die.source() }))
    }
}
