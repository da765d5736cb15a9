//! Changes to a record, or to any aggregate within it.

use super::SharedRecord;
use super::model::{Aggregate, Component, Dimension, Keyword, Payload, Usage};
use super::random::SPECIAL_MEMBERS;
use crate::verdicts::dice::Dice;
use crate::verdicts::mutation::{Edit, Mutator, Promise, require};
use crate::verdicts::platform::Target;
use crate::verdicts::scalar::{self, Builtin, Datum};

/// They leave a class trivial and a POD.
const INERT_MEMBERS: &[&str] =
    &["~@() = default;", "int answer() const { return 42; }", "static const int limit = 3; typedef int index;"];

pub const MUTATORS: &[Mutator<SharedRecord>] = &[
    ("record: member inserted", insert_member),
    ("record: member appended", append_member),
    ("record: member removed", |record, dice| {
        let aggregate = any_of(Keyword::Struct, record, dice)?;
        dice.remove(&mut aggregate.fields).map(|_| Promise::Open)
    }),
    ("record: members swapped", |record, dice| {
        let aggregate = any(record, dice);
        dice.swap(&mut aggregate.fields).map(|()| Promise::Open)
    }),
    ("record: member retyped", retype_member),
    ("record: array resized", resize_array),
    ("record: array becomes a vector", array_to_vector),
    ("record: bitfield resized", resize_bitfield),
    ("record: alignment raised", |record, dice| {
        set_attribute(record, dice.pick(&["aligned(16)", "aligned(32)"]), dice)
    }),
    ("record: packed", pack),
    ("record: union gains an alternative", add_alternative),
    ("record: union loses an alternative", remove_alternative),
    ("record: union gains a like alternative", add_like_alternative),
    ("record: reserve becomes a float", reserve_to_float),
    ("record: reserve becomes an integer", reserve_to_integer),
    ("record: special members changed", change_special_members),
    ("record: inert members added", add_inert_members),
    ("record: member renamed", rename_member),
    ("record: inner type renamed", rename_inner_type),
    ("record: member gets a typedef", add_typedef),
    ("record: member changes sign", change_sign),
    ("record: array becomes a struct", array_to_struct),
    ("record: member wrapped", wrap_member),
];

/// Changes that keep the size, and so may alter nothing but the way that a value is passed.
pub const PASSING_MUTATORS: &[Mutator<SharedRecord>] = &[
    ("same size: padding gains a member", |record, dice| keeping_size(record, append_member, dice)),
    ("same size: member retyped", |record, dice| keeping_size(record, retype_member, dice)),
    ("same size: union gains an alternative", |record, dice| keeping_size(record, add_alternative, dice)),
    ("same size: union loses an alternative", |record, dice| keeping_size(record, remove_alternative, dice)),
    ("same size: member joins a union", |record, dice| keeping_size(record, put_in_union, dice)),
    ("record: array becomes a vector", array_to_vector),
    ("record: reserve becomes a float", reserve_to_float),
    ("record: special members changed", change_special_members),
];

fn keeping_size(record: &mut SharedRecord, mutate: Edit<SharedRecord>, dice: &mut Dice) -> Option<Promise> {
    let before = record.root.rough_size();
    mutate(record, dice).filter(|_| record.root.rough_size() == before)
}

fn any<'a>(record: &'a mut SharedRecord, dice: &mut Dice) -> &'a mut Aggregate {
    let path = dice.one_of(record.root.paths()).unwrap();
    record.root.at(&path)
}

fn any_of<'a>(keyword: Keyword, record: &'a mut SharedRecord, dice: &mut Dice) -> Option<&'a mut Aggregate> {
    let paths = record.root.paths().into_iter().filter(|path| record.root.at(path).keyword == keyword);
    let path = dice.one_of(paths)?;
    Some(record.root.at(&path))
}

/// Any field but a reserve.
fn any_field<'a>(record: &'a mut SharedRecord, dice: &mut Dice) -> Option<&'a mut Component> {
    let fields = &mut any(record, dice).fields;
    dice.one_of(fields.iter_mut().filter(|field| field.usage != Usage::Reserved))
}

fn new_scalar(builtin: Builtin, usage: Usage, dice: &mut Dice) -> Component {
    Component::new(dice.name("added"), Payload::Scalar(Datum::new(builtin, dice)), usage)
}

fn insert_member(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let fields = &mut any_of(Keyword::Struct, record, dice)?.fields;
    let position = dice.index(fields)?;
    fields.insert(position, new_scalar(dice.pick(scalar::COMMON), Usage::Added, dice));
    Some(Promise::Open)
}

fn append_member(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    any_of(Keyword::Struct, record, dice)?.fields.push(new_scalar(dice.pick(scalar::COMMON), Usage::Added, dice));
    Some(Promise::Open)
}

fn retype_member(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let datum = any_field(record, dice)?.scalar()?;
    let choices = dice.pick(&[scalar::COMMON, scalar::COMMON, scalar::PLAIN, scalar::EXOTIC]);
    datum.builtin = dice.pick_other(choices, datum.builtin);
    Some(Promise::Open)
}

fn resize_array(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let dimension = any_field(record, dice)?.dimension.as_mut()?;
    dimension.length = dice.pick_other(&[1, 2, 3, 4, 5], dimension.length);
    Some(Promise::Open)
}

fn array_to_vector(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let field = any_field(record, dice)?;
    let length = field.dimension.take()?.length;
    let datum = field.scalar()?;
    datum.builtin = match (datum.builtin, length) {
        (Builtin::Float, 2) => dice.pick(&[Builtin::TwoFloats, Builtin::ComplexFloat]),
        (Builtin::Float, 4) => Builtin::FourFloats,
        (Builtin::Double, 2) => dice.pick(&[Builtin::TwoDoubles, Builtin::ComplexDouble]),
        _ => return None,
    };
    Some(Promise::Open)
}

fn resize_bitfield(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let Payload::Bits { width, .. } = &mut any_field(record, dice)?.content else { return None };
    *width = dice.pick(&[*width - 1, *width + 1]);
    Some(Promise::Open)
}

fn set_attribute(record: &mut SharedRecord, attribute: &'static str, dice: &mut Dice) -> Option<Promise> {
    any(record, dice).attribute = Some(attribute);
    Some(Promise::Open)
}

/// DWARF has no word for `packed`. Where it lowers only an alignment of 16, a value moves
/// on the stack and no binary shows it.
fn pack(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    require(record.root.scalars().iter().all(|inner| !scalar::EXOTIC.contains(&inner.datum.builtin)))?;
    set_attribute(record, "packed", dice)
}

fn add_alternative(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let choices = if dice.percent(85) { scalar::COMMON } else { scalar::EXOTIC };
    let mut alternative = new_scalar(dice.pick(choices), Usage::Inactive, dice);
    alternative.dimension = dice.percent(25).then(|| Dimension::of(dice.between(2..=4)));
    any_of(Keyword::Union, record, dice)?.fields.push(alternative);
    Some(Promise::Open)
}

fn put_in_union(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let field = any_field(record, dice)?;
    let inner = Component::new(dice.name("inner"), Payload::Scalar(*field.scalar()?), Usage::Agreed);
    let alternative = new_scalar(dice.pick(scalar::COMMON), Usage::Inactive, dice);
    field.content = Payload::Nested(Aggregate::new(Keyword::Union, dice.name("Either"), vec![inner, alternative]));
    Some(Promise::Open)
}

fn remove_alternative(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let removed = any_of(Keyword::Union, record, dice)?.fields.pop()?;
    require(removed.usage == Usage::Inactive).map(|()| Promise::Open)
}

/// A second alternative of the same type changes neither size, alignment nor registers.
fn add_like_alternative(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let fields = &mut any_of(Keyword::Union, record, dice)?.fields;
    let mut twin = dice.one_of(fields.iter())?.clone();
    twin.scalar()?;
    fields.push(Component { name: dice.name("added"), usage: Usage::Inactive, ..twin });
    Some(Promise::Harmless)
}

/// Turns the first or last element of the reserve into a member of the type that `choose` gives.
fn spend_reserve(record: &mut SharedRecord, choose: fn(Builtin) -> Option<Builtin>, dice: &mut Dice) -> Option<()> {
    let fields = &mut record.root.fields;
    let index = fields.iter().position(|field| field.usage == Usage::Reserved)?;
    let member = new_scalar(choose(fields[index].scalar()?.builtin)?, Usage::Added, dice);
    match &mut fields[index].dimension {
        Some(dimension) => {
            dimension.length -= 1;
            fields.insert(index + dice.between(0..=1), member);
        }
        None => fields[index] = member,
    }
    Some(())
}

fn reserve_to_float(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    spend_reserve(record, |builtin| (builtin == Builtin::Int).then_some(Builtin::Float), dice)?;
    Some(Promise::harmless_if(
        !record.is_passed_by_value() || matches!(dice.platform.target, Target::I386 | Target::WindowsX64),
    ))
}

fn reserve_to_integer(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let to_pointer =
        |builtin: Builtin| if builtin == Builtin::Long { Some(Builtin::Pointer) } else { builtin.with_other_sign() };
    let target = dice.platform.target;
    let choose = if target.long_size() == target.word_size() { to_pointer } else { Builtin::with_other_sign };
    spend_reserve(record, choose, dice).map(|()| Promise::Harmless)
}

/// Changes the record itself or a struct's member struct. Unions and such members do not compile together.
fn change_special_members(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    require(dice.platform.is_cxx())?;
    let class = if record.root.is_union() || dice.percent(70) {
        &mut record.root
    } else {
        dice.one_of(&mut record.root.fields)?.nested().filter(|inner| !inner.is_union())?
    };
    class.special_members = match class.special_members {
        Some(_) if dice.percent(60) => None,
        current => Some(dice.pick_other(SPECIAL_MEMBERS, current.unwrap_or_default())),
    };
    Some(Promise::Open)
}

fn add_inert_members(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let class = any(record, dice);
    require(dice.platform.is_cxx() && class.special_members.is_none())?;
    class.special_members = Some(dice.pick(INERT_MEMBERS));
    Some(Promise::Harmless)
}

fn rename_member(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    any_field(record, dice)?.name = dice.name("renamed");
    Some(Promise::Harmless)
}

fn rename_inner_type(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    any_field(record, dice)?.nested()?.name = dice.name("Renamed");
    Some(Promise::Harmless)
}

fn add_typedef(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    any_field(record, dice)?.has_typedef = true;
    Some(Promise::Harmless)
}

fn change_sign(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let datum = any_field(record, dice)?.scalar()?;
    datum.builtin = datum.builtin.with_other_sign()?;
    Some(Promise::Harmless)
}

fn array_to_struct(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let field = any_field(record, dice)?;
    let length = field.dimension.take()?.length;
    let datum = *field.scalar()?;
    let word = |index| Component::new(dice.name("word"), Payload::Scalar(datum.advanced(index)), Usage::Agreed);
    let words = (0..length).map(word).collect();
    field.content = Payload::Nested(Aggregate::new(Keyword::Struct, dice.name("Words"), words));
    Some(Promise::Harmless)
}

fn wrap_member(record: &mut SharedRecord, dice: &mut Dice) -> Option<Promise> {
    let field = any_field(record, dice)?;
    let inner = Component::new(dice.name("inner"), Payload::Scalar(*field.scalar()?), Usage::Agreed);
    let mut wrapper = Aggregate::new(Keyword::Struct, dice.name("Wrapper"), vec![inner]);
    wrapper.inherits_first_field = dice.platform.is_cxx() && dice.percent(30);
    // A wrapper with a base is no POD, nor is what holds it, and a subclass would notice that.
    let promise = if wrapper.inherits_first_field { Promise::Open } else { Promise::Harmless };
    field.content = Payload::Nested(wrapper);
    Some(promise)
}
