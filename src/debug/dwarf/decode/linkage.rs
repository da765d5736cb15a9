//! What ties a class definition to symbols: its members' linkage names and addresses.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::diagnostics::lock;
use crate::base::error::Parsed;
use crate::debug::dwarf::scan::pass::Scanner;
use crate::debug::dwarf::{ClassId, Die, Dwarf, UnitId};
use crate::symbols::itanium::MangledName;

impl Die<'_> {
    /// The mangled types that may be this class's; empty if no member's linkage name tells.
    pub fn mangled_types(self) -> Parsed<Vec<String>> {
        // g++ gives one to a class that has only a typedef's name.
        if let Some(own) = self.linkage_name()?.filter(|own| !own.starts_with('<')) {
            return Ok(vec![own.into_owned()]);
        }
        for member in self.children()?.into_iter().filter(|child| child.tag() == gimli::DW_TAG_subprogram) {
            if let Some(class) = member.linkage_name()?.and_then(|symbol| MangledName::parse(&symbol).enclosing_type())
            {
                return Ok(vec![class]);
            }
        }
        Ok(Vec::new())
    }
}

pub type MethodAddresses = FxHashMap<ClassId, Vec<u64>>;

impl Dwarf {
    /// Where the code of a class's member functions starts.
    pub fn code_of(&self, class: ClassId) -> Vec<u64> {
        let mut addresses = Vec::new();
        for unit in self.code_units(class) {
            let known = lock(&self.methods).get(&unit).cloned();
            let methods = known.unwrap_or_else(|| Arc::new(self.methods_in(unit)));
            addresses.extend(methods.get(&class).into_iter().flatten());
            lock(&self.methods).insert(unit, methods);
        }
        addresses
    }

    /// The units that may hold that code: its own, those that LTO made, or all that may use a shared unit.
    fn code_units(&self, class: ClassId) -> Vec<UnitId> {
        self.scan_all();
        let home = self.home(class);
        let is_shared = self.unit(home).facts.is_shared;
        let has_code = |id: &UnitId| {
            let facts = &self.unit(*id).facts;
            !facts.is_foreign && (*id == home || facts.name == "<artificial>" || is_shared && !facts.is_shared)
        };
        self.unit_ids().filter(has_code).collect()
    }

    fn methods_in(&self, unit: UnitId) -> MethodAddresses {
        let methods = self.search_unit(&mut Scanner::default(), unit, &[gimli::DW_TAG_subprogram], |function| {
            // The linker leaves 0 for a function that it dropped.
            let Some(address) = function.low_pc().filter(|address| *address != 0) else { return Ok(None) };
            Ok(function.declaration()?.parent()?.and_then(Die::class_id).map(|class| (class, address)))
        });
        let mut by_class = MethodAddresses::default();
        for (class, address) in methods {
            by_class.entry(class).or_default().push(address);
        }
        by_class
    }
}
