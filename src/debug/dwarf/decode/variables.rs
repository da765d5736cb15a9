//! Finds the variables that have a place of their own, for the whole run or for each thread.

use gimli::{AttributeValue, Operation};
use rustc_hash::FxHashSet;

use crate::base::error::Parsed;
use crate::debug::definitions::{EntityKind, StoredVariable, VariablePlace};
use crate::debug::dwarf::Die;

impl Die<'_> {
    /// `None` for a local variable, and for one that the optimiser has removed or split.
    pub fn stored_variable(self, unplaced: &FxHashSet<&str>) -> Parsed<Option<StoredVariable>> {
        let is_asked_for = || {
            let lacks_place = self.attribute(gimli::DW_AT_location).is_none() && !self.flag(gimli::DW_AT_declaration);
            lacks_place
                && self
                    .declaration()
                    .and_then(Die::name)
                    .is_ok_and(|name| name.is_some_and(|name| unplaced.contains(&*name)))
        };
        let place = self
            .variable_place()
            .or_else(|| (!unplaced.is_empty() && is_asked_for()).then_some(VariablePlace::Unstated));
        let Some(place) = place else { return Ok(None) };
        let EntityKind::Variable { ty: Some(ty), .. } = self.entity()?.kind else { return Ok(None) };
        let name = self.declaration()?.name()?.unwrap_or_default().into_owned();
        Ok(Some(StoredVariable { name, place, ty }))
    }

    fn variable_place(self) -> Option<VariablePlace> {
        let (AttributeValue::Block(bytes) | AttributeValue::Exprloc(gimli::Expression(bytes))) =
            self.attribute(gimli::DW_AT_location)?
        else {
            return None;
        };
        let mut operations = gimli::Expression(bytes).operations(self.unit.header.encoding);
        let (first, second) = (operations.next().ok()??, operations.next().ok()?);
        match (first, second) {
            (Operation::Address { address }, None) => Some(VariablePlace::Static(address)),
            (Operation::AddressIndex { index }, None) => self.indexed_address(index).map(VariablePlace::Static),
            (Operation::UnsignedConstant { value }, Some(Operation::TLS)) => Some(VariablePlace::ThreadLocal(value)),
            (Operation::ConstantIndex { index }, Some(Operation::TLS)) => {
                self.indexed_address(index).map(VariablePlace::ThreadLocal)
            }
            _ => None,
        }
    }
}
