//! What each slot of a vftable is for, by the definitions.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ClassByName;
use super::thunks::result_adjustment;
use crate::abi::graph::{DESTRUCTOR, Object};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::model::Adjustment;
use crate::names;

/// A virtual function as one subobject declares it.
#[derive(Clone, Copy)]
pub struct DeclaredSlot<'a> {
    pub subobject: usize,
    /// The index among its class's methods.
    pub method: usize,
    /// What it shares with the functions that it overrides.
    pub key: &'a str,
    pub result_class: Option<&'a str>,
}

/// The slot that a call of some function goes through.
#[derive(Clone, Copy)]
struct Current<'a> {
    /// That of the last overrider so far.
    result_class: Option<&'a str>,
    /// It was added for a covariant result, and so every further overrider adds one too.
    is_extra: bool,
}

/// A table as far as one subobject has built it.
#[derive(Clone, Default)]
pub struct SlotPlan<'a> {
    /// The function that each slot was made for. `None` where the file skips a number.
    pub slots: Vec<Option<DeclaredSlot<'a>>>,
    current: FxHashMap<&'a str, Current<'a>>,
}

pub struct Planner<'a> {
    object: &'a Object,
    classes: ClassByName<'a>,
    /// For each subobject.
    declared: Vec<Vec<DeclaredSlot<'a>>>,
    by_key: FxHashMap<&'a str, Vec<DeclaredSlot<'a>>>,
    bases_first: Vec<usize>,
}

impl<'a> Planner<'a> {
    pub fn new(object: &'a Object, classes: ClassByName<'a>) -> Parsed<Self> {
        let (mut declared, mut by_key, mut count) = (Vec::new(), FxHashMap::<_, Vec<_>>::default(), 0);
        for (subobject, part) in object.subobjects.iter().enumerate() {
            let details = if part.class.methods.is_empty() { &[][..] } else { part.class.method_details()? };
            let mut own = Vec::new();
            for (method, (stated, details)) in part.class.methods.iter().zip(details).enumerate() {
                let key = if stated.is_destructor { DESTRUCTOR } else { &details.signature };
                own.push(DeclaredSlot { subobject, method, key, result_class: details.result_class.as_deref() });
            }
            own.iter().for_each(|function| by_key.entry(function.key).or_default().push(*function));
            count += own.len();
            if count > limits::MEMBERS {
                return Err(Damage::past_limit("virtual functions", count, limits::MEMBERS));
            }
            // The overloads of one name take their slots in reverse.
            own.chunk_by_mut(|a, b| names::function_identifier(a.key) == names::function_identifier(b.key))
                .for_each(<[_]>::reverse);
            declared.push(own);
        }
        let mut bases_first: Vec<_> = (0..object.subobjects.len()).collect();
        bases_first.sort_by_key(|index| object.subobjects[*index].class.height);
        Ok(Self { object, classes, declared, by_key, bases_first })
    }

    /// It dominates all others, and so is the highest of them. `None` for a destructor that the class does not list.
    pub fn final_overrider(&self, function: DeclaredSlot) -> Option<DeclaredSlot<'a>> {
        let all = self.by_key.get(function.key)?.iter().copied();
        let mut overriders = all.filter(|outer| self.object.contains(outer.subobject, function.subobject));
        match function.key {
            DESTRUCTOR => overriders.find(|overrider| overrider.subobject == 0),
            _ => overriders.max_by_key(|overrider| self.object.subobjects[overrider.subobject].class.height),
        }
    }

    /// The table of the vfptr that a subobject introduced. Each class on the way from that to the object may extend it.
    pub fn plan(&self, introducer: usize) -> Parsed<Rc<SlotPlan<'a>>> {
        let (mut plans, mut steps) = (FxHashMap::<usize, Rc<SlotPlan>>::default(), 0);
        for &index in &self.bases_first {
            let part = &self.object.subobjects[index];
            // Of several ways to a virtual base, that with the most covariant overriders counts.
            let inherited =
                part.direct_bases.iter().rev().filter_map(|base| plans.get(base)).max_by_key(|plan| plan.slots.len());
            let Some(mut plan) = inherited.cloned().or((index == introducer).then(Rc::default)) else { continue };
            if !self.declared[index].is_empty() {
                let extends = self.object.primary_chain(index).any(|link| link == introducer);
                self.extend(Rc::make_mut(&mut plan), index, extends);
                steps += plan.slots.len();
            }
            if steps > limits::SLOT_STEPS {
                return Err(Damage::past_limit("slots in the tables of its bases", steps, limits::SLOT_STEPS));
            }
            plans.insert(index, plan);
        }
        Ok(plans.remove(&0).unwrap_or_default())
    }

    /// A class's new functions go to the table of the vfptr that it starts with, at the numbers that the file states.
    /// A covariant overrider gets a further slot in each table that has the function, which clang does not state.
    fn extend(&self, plan: &mut SlotPlan<'a>, subobject: usize, takes_new_functions: bool) {
        let (methods, mut extras) = (&self.object.subobjects[subobject].class.methods, Vec::new());
        let mut free = plan.slots.len();
        for &function in &self.declared[subobject] {
            let stated = methods[function.method].slot.filter(|slot| takes_new_functions && *slot >= free);
            let is_extra = match plan.current.get(function.key) {
                Some(current) => stated.is_some() || current.is_extra || self.moves_result(function, current),
                None if stated.is_some() => false,
                None => continue,
            };
            plan.current.insert(function.key, Current { result_class: function.result_class, is_extra });
            match stated {
                Some(slot) => put(&mut plan.slots, slot, function),
                None => extras.extend(is_extra.then_some(function)),
            }
        }
        for function in extras {
            free += plan.slots.iter().skip(free).take_while(|slot| slot.is_some()).count();
            put(&mut plan.slots, free, function);
        }
    }

    fn moves_result(&self, function: DeclaredSlot, overridden: &Current) -> bool {
        let classes = function.result_class.zip(overridden.result_class);
        classes
            .and_then(|(own, expected)| self.result_adjustment(own, expected))
            .is_some_and(|it| it != Adjustment::default())
    }

    /// What turns a pointer to one class into one to its base. `None` if the bases are not known well enough.
    pub fn result_adjustment(&self, own: &str, expected: &str) -> Option<Adjustment> {
        if own == expected {
            return Some(Adjustment::default());
        }
        let related =
            self.object.subobjects.iter().find(|part| *part.class.name == *own).map(|part| part.class.clone());
        result_adjustment(&related.or_else(|| (self.classes)(own).ok())?, expected)
    }
}

fn put<'a>(slots: &mut Vec<Option<DeclaredSlot<'a>>>, slot: usize, function: DeclaredSlot<'a>) {
    slots.resize(slots.len().max(slot + 1), None);
    slots[slot] = Some(function);
}
