//! Compares the ways in which calls hand over a type that keeps its name.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::{Direction, is_aggregate, is_trivial, passing};
use super::machine::is_microsofts;
use super::types::Sides;
use crate::model::surface::{Surface, Type};
use crate::model::{Change, Harm, Property};

/// The types that a function, a virtual function or a callback takes or returns by value.
pub type ByValue<'a> = BTreeMap<&'a str, BTreeSet<Direction>>;

fn elsewhere() -> Harm {
    Harm::breaking("old callers and the library look for the value in different places")
}

pub fn passed_by_value<'a>(surfaces: &[&'a Surface]) -> ByValue<'a> {
    let mut passed = ByValue::new();
    for surface in surfaces {
        // Under Microsoft's ABI a member function returns every class by a hidden pointer.
        let may_vary = |result: &&String| !(is_microsofts(&surface.machine) && is_aggregate(surface, result));
        let functions = surface.promised_symbols().map(|(_, export)| {
            (export.result.as_ref().filter(|result| !export.this || may_vary(result)), &export.parameters)
        });
        let slots = surface.classes.values().flat_map(|class| class.slots());
        let slots = slots.map(|slot| (slot.result.as_ref().filter(may_vary), &slot.parameters));
        let callbacks = surface.types.values().filter_map(|ty| match ty {
            Type::Function { result, parameters, .. } => Some((Some(result), parameters)),
            _ => None,
        });
        for (result, parameters) in functions.chain(slots).chain(callbacks) {
            let uses = parameters.iter().map(|name| (name, Direction::Parameter));
            for (name, direction) in uses.chain(result.map(|name| (name, Direction::Result))) {
                passed.entry(name).or_default().insert(direction);
            }
        }
    }
    passed
}

/// The change and its harm, if the type became trivial for calls or stopped being so.
pub fn triviality_change(sides: Sides, name: &str, directions: &BTreeSet<Direction>) -> Option<(Change, Harm)> {
    let change = match (is_trivial(sides.old, name)?, is_trivial(sides.new, name)?) {
        (false, true) => Change::MadeTrivial,
        (true, false) => Change::MadeNonTrivial,
        _ => return None,
    };
    // A large class may have gone by a hidden pointer all along.
    let stays = |direction: &Direction| {
        passing(sides.old, name, *direction).is_some_and(|was| Some(was) == passing(sides.new, name, *direction))
    };
    let harm = match () {
        () if directions.is_empty() => {
            Harm::risky("no exported function takes it by value, but old clients copy and destroy it in the old way")
        }
        () if directions.iter().all(stays) => {
            Harm::risky("calls hand it over as before, but old clients copy and destroy it in the old way")
        }
        () => elsewhere(),
    };
    Some((change, harm))
}

/// The change and its harm, if the type travels in other registers, or between registers and memory.
pub fn register_change(sides: Sides, name: &str, directions: &BTreeSet<Direction>) -> Option<(Change, Harm)> {
    directions.iter().find_map(|&direction| {
        let (was, is) = (passing(sides.old, name, direction)?, passing(sides.new, name, direction)?);
        let as_result = direction == Direction::Result;
        (was != is).then(|| (Change::Travel { as_result, from: was.to_string(), to: is.to_string() }, elsewhere()))
    })
}

/// The change and its harm, if the two conventions are known to differ.
pub fn convention_change(sides: Sides, old: &Option<String>, new: &Option<String>) -> Option<(Change, Harm)> {
    let name = |convention: &Option<String>| convention.clone().unwrap_or_else(|| "the usual one".to_owned());
    let change = || Change::altered(Property::Convention, name(old), name(new));
    (old != new && are_conventions_known(sides, old, new))
        .then(|| (change(), Harm::breaking("callers put the arguments where the function does not look")))
}

/// That none is stated means the usual one only where the surface states the others.
pub fn are_conventions_known(sides: Sides, old: &Option<String>, new: &Option<String>) -> bool {
    let is_known =
        |surface: &Surface, convention: &Option<String>| convention.is_some() || !surface.build.hides_conventions;
    is_known(sides.old, old) && is_known(sides.new, new)
}
