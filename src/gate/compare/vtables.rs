//! Compares a class's vtables, slot by slot.

use std::collections::{BTreeMap, VecDeque};

use super::bases::RESHAPING;
use super::change::{Cause, ClassDiff, runs};
use super::passing::convention_change;
use super::types::Sides;
use crate::model::FindingId::{self, *};
use crate::model::Severity::Breaking;
use crate::model::surface::{ClassShape, Makers, SlotShape, Surface, TableShape, VbaseOffset};
use crate::model::{Change, Harm, Leniency, PartPlace, Property};

pub fn compare_vtables<'a>(diff: &mut ClassDiff<'a>, sides: Sides<'a>) {
    let (old, new) = (diff.old, diff.new);
    if old.tables.is_empty() || new.tables.is_empty() || diff.has(&RESHAPING) {
        return;
    }
    let bases_changed = diff.has(&[BaseAdded, BaseRemoved, BaseMoved]);
    let is_named = |class: &ClassShape| class.tables.iter().skip(1).all(|table| table.base.is_some());
    let by_name = is_named(old) && is_named(new);
    let mut unmatched: Vec<_> = new.tables.iter().collect();
    for table in &old.tables {
        let index = unmatched.iter().position(|other| !by_name || other.base == table.base);
        let Some(other) = index.map(|index| unmatched.remove(index)) else { continue };
        TableDiff { diff, sides, old: table, new: other }.compare();
        if table.vptr_offset != other.vptr_offset && !bases_changed && !diff.has(&[BaseMoved]) {
            let change = Change::VptrMoved { from: table.vptr_offset, to: other.vptr_offset };
            diff.add(BaseMoved, Cause::Layout, None, change, Harm::breaking("old clients use the old offset"));
        }
    }
    if old.tables.len() != new.tables.len() && !bases_changed {
        let id = if old.tables.len() < new.tables.len() { BaseAdded } else { BaseRemoved };
        let change = Change::VptrCount { from: old.tables.len(), to: new.tables.len() };
        diff.add(
            id,
            Cause::Layout,
            None,
            change,
            Harm::breaking("its polymorphic bases are not those that old clients know"),
        );
    }
}

struct TableDiff<'d, 'a> {
    diff: &'d mut ClassDiff<'a>,
    sides: Sides<'a>,
    old: &'a TableShape,
    new: &'a TableShape,
}

impl<'a> TableDiff<'_, 'a> {
    fn compare(&mut self) {
        let (old, new) = (&self.old.slots, &self.new.slots);
        let places = match_slots(old, new);
        let mut is_new = vec![true; new.len()];
        places.iter().flatten().for_each(|&to| is_new[to] = false);
        let moved: Vec<_> =
            places.iter().enumerate().filter_map(|(from, to)| Some((from, to.filter(|to| *to != from)?))).collect();
        self.moved(&moved);
        for (from, place) in places.into_iter().enumerate() {
            match place {
                Some(to) => self.kept(from, to),
                None if is_new.get(from) == Some(&true) => {
                    is_new[from] = false;
                    self.replaced(from);
                }
                None if is_second_half(old, from) || self.may_be_no_slot(&old[from]) => {}
                None => {
                    self.add(
                        SlotRemoved,
                        &old[from],
                        Change::Removed(Some(self.slot(from))),
                        self.harm_to_callers(from),
                    );
                }
            }
        }
        for to in (0..new.len()).filter(|&to| is_new[to] && !is_second_half(new, to)) {
            if !self.may_be_no_slot(&new[to]) {
                self.added(to);
            }
        }
        self.compare_vbase_offsets();
    }

    fn compare_vbase_offsets(&mut self) {
        for VbaseOffset { base, position } in &self.old.vbase_offsets {
            let other = self.new.vbase_offsets.iter().find(|other| other.base == *base);
            if let Some(now) = other.map(|other| other.position).filter(|now| now != position) {
                let change = Change::VbaseEntry { base: base.clone(), from: *position, to: now };
                self.diff.add(
                    VbaseOffsetMoved,
                    Cause::Vtable,
                    None,
                    change,
                    Harm::breaking("old clients read the wrong one"),
                );
            }
        }
    }

    /// An empty word where a table is thought to end may be an offset of the next one.
    fn may_be_no_slot(&self, slot: &SlotShape) -> bool {
        (self.old.length_inferred || self.new.length_inferred) && slot.pure.is_none()
    }

    /// A function that a base declares too is the base's matter, if the base changed.
    fn add(&mut self, id: FindingId, slot: &SlotShape, change: Change, harm: Harm) {
        let inherited = self.old.base.is_some()
            || slot.function.is_none()
            || is_inherited(self.sides.old, self.diff.old, slot)
            || is_inherited(self.sides.new, self.diff.new, slot);
        self.add_from(if inherited { Cause::Vtable } else { Cause::Own }, id, slot, change, harm);
    }

    fn add_from(&mut self, cause: Cause, id: FindingId, slot: &SlotShape, change: Change, harm: Harm) {
        self.diff.add(id, cause, slot.label(self.diff.name).as_deref(), change, harm);
    }

    fn slot(&self, number: usize) -> PartPlace {
        PartPlace::Slot { number, base: self.old.base.clone() }
    }

    fn harm_to_callers(&self, number: usize) -> Harm {
        match self.new.slots.get(number).map(|slot| slot.label(self.diff.name)) {
            Some(Some(function)) => Harm::breaking(format!("old callers now reach {}::{function}", self.diff.name)),
            Some(None) => Harm::breaking("old callers now reach another function"),
            None => Harm::breaking("old callers now jump past the end of the table"),
        }
    }

    fn moved(&mut self, moved: &[(usize, usize)]) {
        let reordered = !moved.is_sorted_by_key(|(_, to)| *to);
        let moved: Vec<_> = moved.iter().copied().filter(|(from, _)| !is_second_half(&self.old.slots, *from)).collect();
        let shift = |(from, to): &(usize, usize)| to.wrapping_sub(*from);
        for (&(from, to), followers) in runs(&moved, |a, b| shift(a) == shift(b)) {
            let change =
                Change::Moved { from: self.slot(from), to: PartPlace::Slot { number: to, base: None }, followers };
            let (slot, harm) = (&self.old.slots[from], self.harm_to_callers(from));
            match reordered {
                true => self.add(SlotMoved, slot, change, harm),
                false => self.add_from(Cause::Vtable, SlotMoved, slot, change, harm),
            }
        }
    }

    fn kept(&mut self, from: usize, to: usize) {
        let (old, new) = (&self.old.slots[from], &self.new.slots[to]);
        if let (Some(was), Some(is)) = (&old.result, &new.result) {
            if let Some(harm) = self.sides.result_retyped(was, is) {
                self.add(ResultTypeChanged, old, Change::altered(Property::Result, was, is), harm);
            }
            if let Some((change, harm)) = convention_change(self.sides, &old.convention, &new.convention) {
                self.add(ConventionChanged, old, change, harm);
            }
        }
        if (old.pure, new.pure) == (Some(false), Some(true)) && !is_second_half(&self.old.slots, from) {
            let harm = self.harm_to_subclasses("old clients that do not override it have nothing to call");
            self.add(SlotMadePure, old, Change::MadePure, harm);
        }
    }

    fn replaced(&mut self, number: usize) {
        let (old, new) = (&self.old.slots[number], &self.new.slots[number]);
        let name = |slot: &'a SlotShape| slot.function.as_deref().and_then(|function| function.split('(').next());
        let described = old.result.as_deref().zip(new.result.as_deref());
        let types = described.map(|(was, is)| {
            let each =
                [self.sides.result_retyped(was, is), self.sides.parameters_retyped(&old.parameters, &new.parameters)];
            each.into_iter().flatten().map(|harm| harm.severity).max()
        });
        let harm = match types {
            Some(None) if name(old) != name(new) => {
                Harm::risky("calls still fit, which is harmless if it was only renamed")
            }
            Some(worst) if worst < Some(Breaking) => Harm::risky("calls still fit, but the types differ"),
            _ => Harm::breaking("old callers and overriders keep to the old function"),
        };
        let function = new.label(self.diff.name).unwrap_or_default();
        self.add(SlotReplaced, old, Change::SlotHolds { slot: self.slot(number), function }, harm);
    }

    fn added(&mut self, number: usize) {
        let harm = self.harm_to_subclasses(match self.may_clients_derive() {
            true => "the vtables of old clients' subclasses end before it, so a call may jump astray",
            false => "clients cannot derive from the class, unless as its friends",
        });
        let harm = if number < self.old.slots.len() {
            Harm::breaking("old clients have another function there")
        } else {
            harm
        };
        self.add(SlotAdded, &self.new.slots[number], Change::Added(Some(self.slot(number))), harm);
    }

    fn may_clients_derive(&self) -> bool {
        self.diff.old.made_by == Makers::Anyone && !self.sides.old.inlined.final_classes.contains(self.diff.name)
    }

    fn harm_to_subclasses(&self, effect: &'static str) -> Harm {
        match self.may_clients_derive() {
            true => Harm::breaking(effect),
            false => Harm::risky(effect).by(Leniency::MadeByLibrary),
        }
    }
}

/// A destructor takes two slots, and is one finding.
fn is_second_half(slots: &[SlotShape], number: usize) -> bool {
    let is = |number: usize, name| slots.get(number).is_some_and(|slot| slot.function.as_deref() == Some(name));
    is(number, SlotShape::DELETING_DESTRUCTOR) && is(number.wrapping_sub(1), SlotShape::DESTRUCTOR)
}

fn is_inherited(surface: &Surface, class: &ClassShape, slot: &SlotShape) -> bool {
    let primary = class.bases.iter().filter(|base| base.offset == Some(0));
    let tables = primary.filter_map(|base| surface.classes.get(&base.name)?.tables.first());
    tables.flat_map(|table| &table.slots).any(|other| other.function == slot.function || other.function.is_none())
}

/// For each old slot, the new one with the same function.
fn match_slots(old: &[SlotShape], new: &[SlotShape]) -> Vec<Option<usize>> {
    let mut places = match_by_function(old, new);
    let mut taken = vec![false; new.len()];
    places.iter().flatten().for_each(|&to| taken[to] = true);

    // A slot whose function is unknown on either side most likely moved with the one before it, or else stayed.
    let mut after_previous = 0;
    for (number, was) in old.iter().enumerate() {
        let fits = |to: &usize| {
            new.get(*to).is_some_and(|is| !taken[*to] && (was.function.is_none() || is.function.is_none()))
        };
        places[number] = places[number].or_else(|| [after_previous, number].into_iter().find(fits));
        if let Some(to) = places[number] {
            (taken[to], after_previous) = (true, to + 1);
        }
    }
    places
}

fn match_by_function(old: &[SlotShape], new: &[SlotShape]) -> Vec<Option<usize>> {
    let stays = |number: usize| {
        old.get(number)
            .zip(new.get(number))
            .is_some_and(|(was, is)| was.function.is_some() && was.function == is.function)
    };
    // A covariant override owns two slots.
    let mut by_function = BTreeMap::<_, VecDeque<_>>::new();
    for (number, slot) in new.iter().enumerate().filter(|(number, slot)| slot.function.is_some() && !stays(*number)) {
        by_function.entry(&slot.function).or_default().push_back(number);
    }
    let find = |(number, slot): (usize, &SlotShape)| match stays(number) {
        true => Some(number),
        false => by_function.get_mut(&slot.function)?.pop_front(),
    };
    old.iter().enumerate().map(find).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter for each function, and `?` for one that is unknown.
    fn places(old: &str, new: &str) -> Vec<Option<usize>> {
        let slot = |name: char| SlotShape { function: (name != '?').then(|| name.into()), ..SlotShape::default() };
        let [old, new] = [old, new].map(|table| table.chars().map(slot).collect::<Vec<_>>());
        match_slots(&old, &new)
    }

    #[test]
    fn unnamed_slots_move_with_their_neighbours() {
        assert_eq!(places("ab?d?f", "a?b?d?f"), [0, 2, 3, 4, 5, 6].map(Some));
        assert_eq!(places("a?b?c", "ab?c"), [Some(0), None, Some(1), Some(2), Some(3)]);
        assert_eq!(places("a?b", "b?a"), [2, 1, 0].map(Some));
        assert_eq!(places("abc", "a?c"), [0, 1, 2].map(Some));
    }
}
