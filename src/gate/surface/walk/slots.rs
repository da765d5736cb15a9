//! Gives each slot the types of its final overrider, which a base that is entered later may declare.

use rustc_hash::FxHashMap;

use crate::model::Class;
use crate::model::surface::Surface;

/// A result and parameters, by their keys.
pub struct KeyedPrototype {
    pub result: String,
    pub parameters: Vec<String>,
    pub convention: Option<String>,
}

#[derive(Default)]
pub struct SlotTypes {
    /// By the class that declares a virtual function, and its signature.
    declared: FxHashMap<(String, String), KeyedPrototype>,
    /// For each class by its key, the class of the final overrider in each slot.
    overriders: Vec<(String, Vec<Option<String>>)>,
}

impl SlotTypes {
    pub fn declare(&mut self, class: &str, signature: String, prototype: KeyedPrototype) {
        self.declared.insert((class.to_owned(), signature), prototype);
    }

    pub fn note_overriders(&mut self, key: &str, class: &Class) {
        let entries = class.any_vtable().into_iter().flat_map(|vtable| &vtable.entries);
        let slots = entries.filter_map(|entry| entry.slot.as_ref());
        self.overriders.push((key.to_owned(), slots.map(|slot| slot.overrider.clone()).collect()));
    }

    pub fn fill(self, surface: &mut Surface) {
        for (key, overriders) in self.overriders {
            let Some(class) = surface.classes.get_mut(&key) else { continue };
            let slots = class.tables.iter_mut().flat_map(|table| &mut table.slots);
            for (slot, overrider) in slots.zip(overriders) {
                let function = overrider.zip(slot.function.clone());
                if let Some(prototype) = function.and_then(|function| self.declared.get(&function)) {
                    slot.result = Some(prototype.result.clone());
                    slot.parameters = prototype.parameters.clone();
                    slot.convention = prototype.convention.clone();
                }
            }
        }
    }
}
