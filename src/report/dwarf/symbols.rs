//! The symbols of a debug file. A debugger tells an object's class by the symbol of its vtable.

use std::collections::BTreeSet;

use super::DebugFile;
use crate::model::mirror::Mirror;
use crate::model::{Entry, SlotState};
use crate::names;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NewSymbol {
    pub address: u64,
    pub name: String,
    /// 0 where that is unknown.
    pub size: u64,
}

/// Each once, by address.
pub fn symbols(debug: &DebugFile) -> BTreeSet<NewSymbol> {
    let function = |(address, name)| {
        let size = debug.outline.function_lengths.get(&debug.outline.machine.code_address(address));
        NewSymbol { address, name, size: size.copied().unwrap_or(0) }
    };
    let functions = debug.mirrors.iter().flat_map(named_functions).map(function);
    debug.mirrors.iter().filter_map(vtable).chain(functions).collect()
}

fn vtable(mirror: &Mirror) -> Option<NewSymbol> {
    let vtable = mirror.class.vtable.as_ref()?;
    let name = vtable.symbol.clone().or_else(|| Some(format!("_ZTV{}", mirror.mangled_type.as_ref()?)))?;
    Some(NewSymbol { address: vtable.address?, name, size: vtable.entries.len() as u64 * vtable.entry_size })
}

fn named_functions(Mirror { class, .. }: &Mirror) -> impl Iterator<Item = (u64, String)> {
    let slots = class.vtable.iter().flat_map(|vtable| &vtable.entries).filter_map(named_slot);
    let constructors = class.code.iter().flat_map(|code| &code.constructors).map(|constructor| {
        let by_class = || format!("{}::{}", class.name, names::stem(&class.name));
        (constructor.address, constructor.symbol.clone().unwrap_or_else(by_class))
    });
    slots.chain(constructors)
}

fn named_slot(entry: &Entry) -> Option<(u64, String)> {
    let slot = entry.slot.as_ref().filter(|slot| slot.state == SlotState::Function)?;
    let declared = || {
        let kind = if slot.thunk.is_some() { "thunk to " } else { "" };
        Some(format!("{kind}{}::{}", slot.overrider.as_ref()?, slot.signature.as_ref()?))
    };
    let name = entry.symbol.clone().or_else(declared).or_else(|| slot.code.as_ref()?.label.clone())?;
    Some((entry.address?, name))
}
