//! A struct of function pointers for each table of a vtable group, from its address point on.

use std::collections::BTreeMap;

use super::identifiers::Identifiers;
use super::{Draft, comment};
use crate::model::mirror::Mirror;
use crate::model::{Abi, Destructor, Slot};
use crate::names;

impl Draft {
    /// Gives the tag of each table that has slots, by the offset of its vptr.
    pub(super) fn add_tables(&mut self, mirror: &Mirror, index: usize, word: u64) -> BTreeMap<i64, String> {
        let mut tags = BTreeMap::new();
        let Some(vtable) = mirror.class.any_vtable() else { return tags };
        for (number, table) in vtable.tables.iter().enumerate() {
            let slots: Vec<_> = vtable.entries_of(number).iter().filter_map(|entry| entry.slot.as_ref()).collect();
            if slots.is_empty() {
                continue;
            }
            let own = self.defined[index].clone();
            let (tag, this) = match table.vptr_offset {
                0 => (self.tags.fresh(&format!("{own}_vtbl")), format!("struct {own} *self")),
                offset => (self.tags.fresh(&format!("{own}_vtbl_{offset}")), "void *self".to_owned()),
            };

            let (mut members, mut text) = (Identifiers::default(), String::new());
            for slot in &slots {
                let name = members.fresh(&slot_name(slot));
                // A relative vtable holds distances from its address point.
                let field = if vtable.entry_size == word {
                    self.pointer(mirror, slot, &name, &this)
                } else {
                    format!("int {name}")
                };
                text += &format!("    {field}; {}\n", comment(&remark(slot, vtable.entry_size)));
            }
            self.definitions += &format!("\nstruct {tag} {{\n{text}}};\n");
            self.checks.push(format!("sizeof(struct {tag}) == {}", slots.len() as u64 * vtable.entry_size));
            tags.insert(table.vptr_offset, tag);
        }
        tags
    }

    fn pointer(&mut self, mirror: &Mirror, slot: &Slot, name: &str, this: &str) -> String {
        match (slot.destructor, mirror.class.abi) {
            (None, _) => {}
            (Some(_), Abi::Itanium) => return format!("void (*{name})({this})"),
            // It takes flags, and on x86 a convention that C lacks.
            (Some(_), Abi::Msvc) => return format!("vt_function {name}"),
        }
        // Behind a covariant thunk the result points to another class than the overrider's does.
        let key = slot
            .overrider
            .clone()
            .zip(slot.signature.clone())
            .filter(|_| slot.thunk.is_none_or(|thunk| thunk.result.is_none()));
        let Some(prototype) = key.and_then(|key| mirror.prototypes.get(&key)) else {
            return format!("vt_function {name}");
        };
        let parameters = prototype.parameters.iter().map(|ty| self.declare(ty, ""));
        let parameters: Vec<_> = [this.to_owned()].into_iter().chain(parameters).collect();
        self.declare(&prototype.result, &format!("(*{name})({})", parameters.join(", ")))
    }
}

fn slot_name(slot: &Slot) -> String {
    match (slot.destructor, &slot.signature) {
        (Some(Destructor::Complete), _) => "destructor".to_owned(),
        (Some(Destructor::Deleting), _) => "deleting_destructor".to_owned(),
        (None, Some(signature)) => names::function_identifier(signature).to_owned(),
        (None, None) => format!("slot_{}", slot.number),
    }
}

fn remark(slot: &Slot, entry_size: u64) -> String {
    let scope = slot.overrider.as_ref().map(|class| format!("{class}::")).unwrap_or_default();
    let function = slot.signature.as_ref().map(|signature| format!(" {scope}{signature}")).unwrap_or_default();
    format!("+{:#x}{function}", slot.number as u64 * entry_size)
}
