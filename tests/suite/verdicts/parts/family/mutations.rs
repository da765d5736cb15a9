//! Changes to members, vtables and bases.

use super::{ClassFamily, Dispatch, Operation, Parent, Property, Relative};
use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::Promise::{Harmless, Open};
use crate::verdicts::mutation::{Mutator, Promise, require};
use crate::verdicts::scalar;

pub const MUTATORS: &[Mutator<ClassFamily>] = &[
    ("class: member added", add_field),
    ("class: member removed", |family, dice| {
        let class = any(family, dice);
        dice.remove(&mut class.fields).map(|_| Open)
    }),
    ("class: members swapped", |family, dice| {
        let class = any(family, dice);
        dice.swap(&mut class.fields).map(|()| Open)
    }),
    ("class: member retyped", |family, dice| {
        let class = any(family, dice);
        let datum = &mut dice.one_of(&mut class.fields)?.datum;
        datum.builtin = dice.pick_other(scalar::COMMON, datum.builtin);
        Some(Open)
    }),
    ("class: virtual inserted", |family, dice| {
        let function = new_virtual(family, dice);
        let functions = &mut any(family, dice).functions;
        functions.insert(dice.index(functions)?, function);
        Some(Open)
    }),
    ("class: virtual appended", |family, dice| {
        let function = new_virtual(family, dice);
        any(family, dice).functions.push(function);
        Some(Open)
    }),
    ("class: function removed", |family, dice| {
        let class = any(family, dice);
        dice.remove(&mut class.functions).map(|_| Open)
    }),
    ("class: functions swapped", |family, dice| {
        let class = any(family, dice);
        dice.swap(&mut class.functions).map(|()| Open)
    }),
    ("class: result retyped", |family, dice| {
        let result = &mut any_function(family, dice)?.result;
        result.builtin = dice.pick_other(scalar::COMMON, result.builtin);
        Some(Open)
    }),
    ("class: parameter retyped", |family, dice| {
        let parameter = &mut any_function(family, dice)?.parameter;
        parameter.builtin = dice.pick_other(scalar::COMMON, parameter.builtin);
        Some(Open)
    }),
    ("class: function made virtual", |family, dice| redispatch(family, Dispatch::Direct, Dispatch::Virtual, dice)),
    ("class: function made non-virtual", |family, dice| redispatch(family, Dispatch::Virtual, Dispatch::Direct, dice)),
    ("class: function made pure", |family, dice| redispatch(family, Dispatch::Virtual, Dispatch::Pure, dice)),
    ("class: destructor's virtuality", |family, dice| {
        require(!family.is_interface)?;
        any(family, dice).has_virtual_destructor ^= true;
        Some(Open)
    }),
    ("class: override removed", |family, _| family.last_mut().overrides.pop().map(|_| Open)),
    ("class: override added", add_override),
    ("class: base added", add_base),
    ("class: base removed", |family, _| family.last_mut().parents.pop().map(|_| Open)),
    ("class: bases swapped", |family, dice| dice.swap(&mut family.last_mut().parents).map(|()| Open)),
    ("class: base's virtuality", |family, dice| {
        require(!family.is_diamond)?;
        dice.one_of(&mut family.last_mut().parents)?.is_virtual ^= true;
        Some(Open)
    }),
    ("class: non-virtual function added", |family, dice| {
        let function = Operation::random(Dispatch::Direct, dice);
        let class = any(family, dice);
        dice.insert(&mut class.functions, function);
        Some(Harmless)
    }),
    ("class: member renamed", |family, dice| {
        let class = any(family, dice);
        dice.one_of(&mut class.fields)?.name = dice.name("renamed");
        Some(Harmless)
    }),
    ("class: new subclass added", add_subclass),
];

fn any<'a>(family: &'a mut ClassFamily, dice: &mut Dice) -> &'a mut Relative {
    dice.one_of(&mut family.classes).unwrap()
}

fn any_function<'a>(family: &'a mut ClassFamily, dice: &mut Dice) -> Option<&'a mut Operation> {
    dice.one_of(family.classes.iter_mut().flat_map(|class| &mut class.functions))
}

fn new_virtual(family: &ClassFamily, dice: &mut Dice) -> Operation {
    Operation::random(if family.is_interface { Dispatch::Pure } else { Dispatch::Virtual }, dice)
}

fn add_field(family: &mut ClassFamily, dice: &mut Dice) -> Option<Promise> {
    require(!family.is_interface)?;
    let field = Property::added(dice);
    let class = any(family, dice);
    dice.insert(&mut class.fields, field);
    Some(Open)
}

fn redispatch(family: &mut ClassFamily, from: Dispatch, to: Dispatch, dice: &mut Dice) -> Option<Promise> {
    let function = any_function(family, dice)?;
    require(function.dispatch == from)?;
    function.dispatch = to;
    Some(Open)
}

/// Overriding a function of the primary base takes no new slot.
fn add_override(family: &mut ClassFamily, dice: &mut Dice) -> Option<Promise> {
    let class = family.last();
    let name = dice.one_of(family.inherited_virtuals())?.name.clone();
    require(!class.overrides.contains(&name))?;

    let first = &class.parents[0];
    let is_of_primary_base = !first.is_virtual && family.named(&first.name).functions.iter().any(|it| it.name == name);
    family.last_mut().overrides.push(name);
    Some(Promise::harmless_if(is_of_primary_base))
}

fn add_base(family: &mut ClassFamily, dice: &mut Dice) -> Option<Promise> {
    require(!family.is_interface)?;
    let mut base = Relative::empty(dice);
    match dice.between(0..=2) {
        0 => base.fields.push(Property::added(dice)),
        1 => base.functions.push(Operation::random(Dispatch::Virtual, dice)),
        _ => {}
    }
    let parent = Parent { name: base.name.clone(), is_virtual: dice.percent(20) };
    let class = any(family, dice);
    dice.insert(&mut class.parents, parent);
    family.classes.insert(0, base);
    Some(Open)
}

/// A sibling of the last class.
fn add_subclass(family: &mut ClassFamily, dice: &mut Dice) -> Option<Promise> {
    let parents = vec![family.last().parents.first()?.clone()];
    let sibling = Relative { parents, ..Relative::random(dice) };
    family.classes.insert(family.classes.len() - 1, sibling);
    Some(Harmless)
}
