//! What ties a class definition to symbols: its members' linkage names and addresses.

use rustc_hash::FxHashMap;

use super::scan::Scanner;
use super::{ClassId, Die, Dwarf, UnitId};
use crate::error::Parsed;
use crate::loader::Address;
use crate::names::{mangled, without_arguments};

impl Die<'_> {
    /// The mangled types that may be this class's; empty if no member's linkage name tells.
    pub fn mangled_types(self) -> Parsed<Vec<String>> {
        // g++ gives one to a class that has only a typedef's name.
        if let Some(own) = self.linkage_name()?.filter(|own| !own.starts_with('<')) {
            return Ok(vec![own.into_owned()]);
        }
        let class = self.name()?.unwrap_or_default();
        for member in self.children()?.into_iter().filter(|child| child.tag() == gimli::DW_TAG_subprogram) {
            if let (Some(symbol), Some(name)) = (member.linkage_name()?, member.name()?) {
                let types = mangled::enclosing_types(&symbol, without_arguments(&class), &name);
                if !types.is_empty() {
                    return Ok(types);
                }
            }
        }
        Ok(Vec::new())
    }
}

impl Dwarf {
    /// The units that may hold the code of a class's member functions.
    pub fn code_units(&self, class: ClassId) -> Vec<UnitId> {
        self.scan_all();
        let home = self.definition(class).die.unit;
        let is_shared = self.unit(home).facts.is_shared;
        let has_code = |id: &UnitId| {
            *id == home || self.unit_name(*id) == "<artificial>" || is_shared && !self.unit(*id).facts.is_shared
        };
        (0..self.units.count() as u32).map(UnitId).filter(has_code).collect()
    }

    /// Where the code of each class's member functions starts, in one unit.
    pub fn method_addresses(&self, unit: UnitId) -> FxHashMap<ClassId, Vec<Address>> {
        let methods = self.search_unit(&mut Scanner::default(), unit, &[gimli::DW_TAG_subprogram], |function| {
            // The linker leaves 0 for a function that it dropped.
            let Some(address) = function.low_pc().filter(|address| *address != 0) else { return Ok(None) };
            Ok(function.declaration()?.parent()?.and_then(Die::class_id).map(|class| (class, Address(address))))
        });
        let mut by_class = FxHashMap::<_, Vec<_>>::default();
        for (class, address) in methods {
            by_class.entry(class).or_default().push(address);
        }
        by_class
    }
}
