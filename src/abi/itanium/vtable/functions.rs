//! Labels the function slots of a table.

use super::ClassSource;
use super::frame::Frame;
use super::labels::Labeller;
use super::lengths::SlotCount;
use super::targets::{self, Choice, Expected};
use crate::abi::graph::{ClassDef, Object};
use crate::abi::itanium::layout::{Resolved, result_adjustment};
use crate::base::error::Parsed;
use crate::loader::Word;
use crate::model::{Adjustment, Entry, EntryKind, Slot, SlotState, Thunk};
use crate::names;
use crate::symbols::itanium;

/// A slot as the definitions have it, before its contents are read.
pub(super) fn declared_slot(object: &Object, number: usize, resolved: Option<&Resolved>) -> Slot {
    let name = |index: usize| object.subobjects[index].class.name.to_string();
    Slot {
        number,
        state: match resolved {
            Some(Resolved { is_pure: true, .. }) => SlotState::Pure,
            Some(Resolved { is_deleted: true, .. }) => SlotState::Deleted,
            _ => SlotState::Unknown,
        },
        signature: resolved.map(|resolved| resolved.signature.clone()),
        returns: resolved.and_then(|resolved| resolved.returns).map(str::to_owned),
        overrider: resolved.map(|resolved| name(resolved.overrider)),
        introduced_by: resolved.and_then(|resolved| resolved.introduced_by).map(name),
        status: None,
        destructor: resolved.and_then(|resolved| resolved.destructor),
        thunk: None,
        code: None,
        aliases: Vec::new(),
    }
}

/// The thunk that a slot needs by the declarations, and whether the bases of a covariant result are known.
pub(super) fn declared_thunk(
    object: &Object,
    resolved: &Resolved,
    this: Adjustment,
    classes: &dyn ClassSource,
    entry_size: u64,
) -> (Option<Thunk>, bool) {
    let result = match resolved.result_classes.filter(|(own, expected)| own != expected) {
        None => Some(Adjustment::default()),
        Some((own, expected)) => {
            let related = object.subobjects.iter().find(|part| *part.class.name == *own).map(|part| part.class.clone());
            related.or_else(|| classes.named(own).ok()).and_then(|own| result_adjustment(&own, expected, entry_size))
        }
    };
    let thunk = Thunk { this, result: result.filter(|result| *result != Adjustment::default()) };
    ((this != Adjustment::default() || thunk.result.is_some()).then_some(thunk), result.is_some())
}

impl Labeller<'_> {
    pub fn functions(&mut self, frame: &Frame, count: &SlotCount) -> Parsed<()> {
        let (split, class) = (self.split, self.split.object.class());
        // A definition that does not fit the table, as after an ODR violation, must not name its slots.
        let fits = |owner: &usize| {
            split.object.subobjects[*owner].class.slot_count().is_none_or(|declared| declared == count.count)
        };
        let declared =
            frame.owner.filter(fits).map(|owner| self.overriders.slots(owner)).transpose()?.unwrap_or_default();

        let words = &split.words[frame.address_point..][..count.count];
        let expected = |number| {
            let resolved: &Resolved = declared.get(&number).filter(|_| class.is_defined)?;
            Some(Expected {
                class: &split.object.subobjects[resolved.overrider].class.name,
                signature: &resolved.signature,
                destructor: resolved.destructor,
                this: self.overriders.this_adjustment(frame.owner?, resolved, split.entry_size),
                is_covariant: resolved.is_covariant,
                is_pure: resolved.is_pure,
            })
        };
        let expected: Vec<_> = (0..words.len()).map(expected).collect();
        let choices = self.namer.choose_all(words, &expected, |number, method| self.could_hold(frame, number, method));

        for (number, (choice, &word)) in choices.into_iter().zip(words).enumerate() {
            let mut slot = declared_slot(&split.object, number, declared.get(&number));
            let (symbol, name) = (choice.symbol.map(str::to_owned), choice.symbol.map(itanium::readable));
            self.fill(&mut slot, word, choice, expected[number].as_ref().zip(declared.get(&number)));
            if slot.introduced_by.is_none() {
                slot.introduced_by = self.introducer(frame, number).map(|class| class.name.to_string());
            }
            slot.status = slot.status_in(&class.name, frame.offset == 0);
            let inferred =
                split.is_guessed && !split.frames[0].starts_group() || !count.is_sure && number >= frame.fewest_slots;
            self.entries.push(Entry {
                symbol,
                name,
                slot: Some(slot),
                inferred,
                ..self.pointer(EntryKind::Function, word)
            });
        }
        Ok(())
    }

    fn fill(&self, slot: &mut Slot, word: Word, choice: Choice, expected: Option<(&Expected, &Resolved)>) {
        slot.state = match (word, choice.symbol) {
            (_, Some(targets::PURE)) => SlotState::Pure,
            (_, Some(targets::DELETED)) => SlotState::Deleted,
            (_, None) if slot.state != SlotState::Unknown => slot.state,
            (Word::Pointer(_), _) => SlotState::Function,
            (Word::Int(0), _) => SlotState::Null,
            _ => SlotState::Unknown,
        };
        let computed = |(expected, resolved): (&Expected, &Resolved)| {
            declared_thunk(&self.split.object, resolved, expected.this?, self.tables.classes, self.split.entry_size).0
        };
        slot.thunk = match &choice.method {
            Some(method) => method.thunk,
            None => expected.filter(|_| slot.state == SlotState::Function).and_then(computed),
        };
        slot.aliases = choice.aliases;
        if let Some(method) = choice.method.filter(|_| expected.is_none()) {
            self.name_by_symbol(slot, method);
        }
    }

    /// Without a definition: whether a function's class lies where the slot leaves `this`, and has the slot.
    fn could_hold(&self, frame: &Frame, number: usize, method: &itanium::Method) -> bool {
        let (object, this) = (&self.split.object, method.thunk.map(|thunk| thunk.this).unwrap_or_default());
        let height = self.introducer(frame, number).map_or(0, |introducer| introducer.height);
        let is_there = |offset| this.vtable_offset.is_some() || offset == frame.offset.checked_add(this.fixed);
        object
            .subobjects
            .iter()
            .any(|part| *part.class.name == method.class && is_there(part.offset) && part.class.height >= height)
    }

    fn name_by_symbol(&self, slot: &mut Slot, method: itanium::Method) {
        let class = &*self.split.object.class().name;
        // clang puts a base's destructor in place of one that would only call it.
        let (overrider, signature) = if method.destructor.is_some() {
            (class, format!("~{}()", names::stem(class)))
        } else {
            (self.spelled_as_in_hierarchy(&method.class), method.signature.clone())
        };

        if slot.overrider.as_deref() != Some(overrider) {
            slot.returns = None;
        }
        (slot.overrider, slot.signature) = (Some(overrider.to_owned()), Some(signature));
        slot.destructor = method.destructor;
    }

    /// The demangler and DWARF may spell template arguments differently. The only base with that identifier is meant.
    fn spelled_as_in_hierarchy<'n>(&'n self, demangled: &'n str) -> &'n str {
        let classes = self.split.object.subobjects.iter().map(|part| &*part.class.name);
        if classes.clone().any(|name| name == demangled) {
            return demangled;
        }
        let similar: Vec<_> = classes.filter(|name| names::stem(name) == names::stem(demangled)).collect();
        if let [only] = similar[..] { only } else { demangled }
    }

    /// Without a definition: the innermost class on the primary chain whose own table has this slot.
    fn introducer(&self, frame: &Frame, number: usize) -> Option<&ClassDef> {
        for class in self.split.owner_class(frame)?.primary_chain() {
            let Some(primary) = class.primary.as_ref().map(|base| &base.class) else {
                let cannot_share =
                    class.virtual_bases.is_empty() && class.non_virtual_bases().all(|(offset, _)| offset != 0);
                return (class.has_known_bases && cannot_share).then_some(class);
            };
            if primary.slot_count().or_else(|| self.tables.lengths().slots_of(&primary.name))? <= number {
                return Some(class);
            }
        }
        None
    }
}
