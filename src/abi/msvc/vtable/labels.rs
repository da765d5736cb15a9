//! A class's vftables as one group of labelled entries.

use rustc_hash::FxHashSet;

use super::naming::SlotFunction;
use super::placed::{MicrosoftObject, Vfptr};
use super::slots::{DeclaredSlot, Planner};
use super::{ClassByName, MicrosoftTables};
use crate::abi::graph::{DESTRUCTOR, Object};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::loader::Pointee;
use crate::model::{Adjustment, Destructor, Entry, EntryKind, Slot, SlotState, SubTable, Thunk, Vtable};
use crate::names;
use crate::symbols::msvc::{self, DecoratedMethod, PURE_CALL};

impl MicrosoftTables<'_> {
    /// `None` if it has no vfptr, or one in a base that could not be placed. Without the tables' bytes it has no address.
    pub fn vtable(&self, placed: &MicrosoftObject, classes: ClassByName) -> Parsed<Option<Vtable>> {
        let (object, class) = (&placed.object, placed.object.class());
        let is_lost =
            class.is_defined && object.subobjects.iter().any(|part| part.class.has_own_vptr && part.offset.is_none());
        let vfptrs: Vec<_> = placed.vfptrs.iter().filter(|vfptr| class.is_defined || vfptr.table.is_some()).collect();
        if vfptrs.is_empty() || is_lost {
            return Ok(None);
        }

        let planner = class.is_defined.then(|| Planner::new(object, classes)).transpose()?;
        let (mut tables, mut entries) = (Vec::new(), Vec::new());
        for vfptr in vfptrs {
            let start = entries.len() as u64 * class.word;
            let own = match &planner {
                Some(planner) => self.declared_entries(placed, planner, vfptr)?,
                None => self.scanned_entries(object, vfptr),
            };
            entries.extend(own.into_iter().map(|entry| Entry { offset: start + entry.offset, ..entry }));
            if entries.len() > limits::TABLE_ENTRIES {
                return Err(crate::base::error::Damage::past_limit("slots", entries.len(), limits::TABLE_ENTRIES));
            }
            tables.push(self.sub_table(object, vfptr, start));
        }

        let first = tables.iter().find(|table| table.address.is_some());
        Ok(Some(Vtable {
            symbol: first.and_then(|table| table.symbol.clone()),
            address: first.and_then(|table| table.address),
            class: class.name.to_string(),
            base_offset: None,
            inferred: !class.is_defined,
            entry_size: class.word,
            tables,
            entries,
        }))
    }

    /// The slots of the first table.
    pub fn slot_count(&self, placed: &MicrosoftObject, classes: ClassByName) -> Parsed<Option<usize>> {
        let is_defined = placed.object.class().is_defined;
        Ok(match placed.vfptrs.first() {
            Some(first) if is_defined => Some(Planner::new(&placed.object, classes)?.plan(first.holder)?.slots.len()),
            Some(first) => first.table.map(|table| self.directory.scan_slots(self.image, table.address).len()),
            None => is_defined.then_some(0),
        })
    }

    fn sub_table(&self, object: &Object, vfptr: &Vfptr, offset: u64) -> SubTable {
        let outwards = std::iter::successors(Some(vfptr.holder), |inner| object.subobjects[*inner].parent);
        let sharers = outwards.take_while(|index| object.subobjects[*index].offset == Some(vfptr.offset as i64));
        let mut classes: Vec<_> = sharers.map(|index| object.subobjects[index].class.name.to_string()).collect();
        classes.reverse();
        SubTable {
            offset,
            address_point: offset,
            vptr_offset: vfptr.offset as i64,
            classes,
            symbol: vfptr.table.and_then(|table| table.symbol).map(|id| self.image.symbol(id).name.to_string()),
            address: vfptr.table.map(|table| table.address.0),
            locator: vfptr.table.and_then(|table| table.locator).map(|(address, _)| address.0),
        }
    }

    fn declared_entries(&self, placed: &MicrosoftObject, planner: &Planner, vfptr: &Vfptr) -> Parsed<Vec<Entry>> {
        let (class, mut entries) = (placed.object.class(), Vec::new());
        for (number, function) in planner.plan(vfptr.holder)?.slots.iter().enumerate() {
            let mut entry = Entry::new(number as u64 * class.word, EntryKind::Function);
            let mut slot = match function {
                Some(function) => declared_slot(placed, planner, vfptr, number, *function)?,
                None => Slot::unknown(number),
            };
            let stored =
                vfptr.table.and_then(|table| self.image.word(table.address.plus(entry.offset as i64)).target());
            if let Some(target) = stored.map(|target| self.behind_jump(target)) {
                self.fill_declared(&mut entry, &mut slot, target, function.and_then(|function| function.result_class));
            }
            slot.status = slot.status_in(&class.name, vfptr.offset == 0);
            entries.push(Entry { slot: Some(slot), ..entry });
        }
        Ok(entries)
    }

    fn behind_jump(&self, target: Pointee) -> Pointee {
        target.address.map_or(target, |address| self.image.behind_jump(address))
    }

    fn fill_declared(&self, entry: &mut Entry, slot: &mut Slot, target: Pointee, result_class: Option<&str>) {
        let wanted = slot.overrider.as_deref().zip(slot.signature.as_deref()).map(|(class, signature)| SlotFunction {
            class,
            signature,
            is_destructor: slot.destructor.is_some(),
            this: Some(slot.thunk.map(|thunk| thunk.this).unwrap_or_default()),
            result_class,
        });
        let own = target.address.zip(wanted).and_then(|(address, wanted)| self.symbol_for(address, &wanted));
        let pure = || target.address.filter(|address| self.is_named(*address, PURE_CALL)).map(|_| PURE_CALL.to_owned());
        let imported = target.symbol.map(|(id, _)| self.image.symbol(id).name.to_string());
        entry.symbol = imported.or(own.filter(|_| slot.state != SlotState::Pure)).or_else(pure);
        entry.name = entry.symbol.as_deref().map(readable);
        entry.address = target.address.map(|address| address.0);

        slot.state = match slot.state {
            SlotState::Pure => SlotState::Pure,
            // A PDB does not mark a deleted function, whose slot is like that of a pure one.
            _ if entry.symbol.as_deref() == Some(PURE_CALL) => SlotState::Deleted,
            _ => SlotState::Function,
        };
        slot.thunk = slot.thunk.filter(|_| slot.state == SlotState::Function);
    }

    fn scanned_entries(&self, object: &Object, vfptr: &Vfptr) -> Vec<Entry> {
        let class = object.class();
        let stems: FxHashSet<_> = object.subobjects.iter().map(|part| names::stem(&part.class.name)).collect();
        let hierarchy = class.has_known_bases.then_some(&stems);
        let targets = vfptr.table.map(|table| self.directory.scan_slots(self.image, table.address)).unwrap_or_default();

        let entry = |(number, target): (usize, Pointee)| {
            let (target, mut slot) =
                (self.behind_jump(target), Slot { state: SlotState::Function, ..Slot::unknown(number) });
            let symbol = self.name_by_symbols(&mut slot, target, hierarchy);
            slot.status = slot.status_in(&class.name, vfptr.offset == 0);
            Entry {
                name: symbol.as_deref().map(readable),
                symbol,
                address: target.address.map(|address| address.0),
                slot: Some(slot),
                ..Entry::new(number as u64 * class.word, EntryKind::Function)
            }
        };
        targets.into_iter().enumerate().map(entry).collect()
    }

    /// Gives the symbol. `hierarchy` has the identifiers of the class and its bases, if all are known.
    fn name_by_symbols(&self, slot: &mut Slot, target: Pointee, hierarchy: Option<&FxHashSet<&str>>) -> Option<String> {
        let imported = target.symbol.map(|(id, _)| &*self.image.symbol(id).name);
        if imported == Some(PURE_CALL) || target.address.is_some_and(|address| self.is_named(address, PURE_CALL)) {
            slot.state = SlotState::Pure;
            return Some(PURE_CALL.to_owned());
        }
        let is_related = |identifier: &str| hierarchy.is_none_or(|stems| stems.contains(identifier));
        let mentions_one = |name: &&str| msvc::may_be_member(name, is_related);
        let here =
            target.address.into_iter().flat_map(|address| self.directory.names_at(self.image, address, msvc::ANY_NAME));
        let likely = imported.into_iter().chain(here).filter(mentions_one).take(limits::SLOT_ALIASES);
        let parsed = likely.filter_map(|name| Some((name, DecoratedMethod::parse(name)?)));
        let methods: Vec<_> =
            parsed.filter(|(_, method)| method.is_virtual && is_related(names::stem(&method.class))).collect();

        let ((symbol, method), others) = methods.split_first()?;
        // The scalar and the vector deleting destructor are often one.
        if others.iter().any(|(_, other)| (&other.class, &other.signature) != (&method.class, &method.signature)) {
            slot.aliases = methods.iter().map(|(name, _)| name.to_string()).collect();
            return None;
        }
        (slot.overrider, slot.signature) = (Some(method.class.clone()), Some(method.signature.clone()));
        slot.destructor = method.is_deleting_destructor.then_some(Destructor::Deleting);
        slot.thunk = method.this.map(|this| Thunk { this, result: None });
        Some(symbol.to_string())
    }
}

fn readable(symbol: &str) -> String {
    msvc::demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// A slot as the definitions have it, before its contents are read.
fn declared_slot(
    placed: &MicrosoftObject,
    planner: &Planner,
    vfptr: &Vfptr,
    number: usize,
    function: DeclaredSlot,
) -> Parsed<Slot> {
    let (parts, overrider) = (&placed.object.subobjects, planner.final_overrider(function));
    let holder = &parts[overrider.map_or(0, |overrider| overrider.subobject)].class;
    let is_pure = overrider.is_some_and(|overrider| holder.methods[overrider.method].is_pure);
    let (signature, returns) = match overrider.filter(|_| function.key != DESTRUCTOR) {
        Some(overrider) => (function.key.to_owned(), Some(holder.method_details()?[overrider.method].returns.clone())),
        None => (format!("~{}()", names::stem(&holder.name)), None),
    };

    let results = overrider.and_then(|overrider| overrider.result_class).zip(function.result_class);
    let result = results.and_then(|(own, expected)| planner.result_adjustment(own, expected));
    let result = result.filter(|result| *result != Adjustment::default());
    let thunk = placed.this_adjustment(vfptr, overrider).map(|this| Thunk { this, result });
    Ok(Slot {
        state: if is_pure { SlotState::Pure } else { SlotState::Unknown },
        signature: Some(signature),
        returns,
        overrider: Some(holder.name.to_string()),
        introduced_by: Some(parts[function.subobject].class.name.to_string()),
        destructor: (function.key == DESTRUCTOR).then_some(Destructor::Deleting),
        thunk: thunk.filter(|thunk| !is_pure && (thunk.this != Adjustment::default() || thunk.result.is_some())),
        ..Slot::unknown(number)
    })
}
