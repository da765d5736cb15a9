//! Compares a class's own data members.

use std::collections::BTreeMap;

use super::change::{Cause, ClassDiff, runs};
use super::sizes::made_by_library;
use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::Severity::Breaking;
use crate::model::surface::{ClassShape, Makers, MemberShape, Surface, Type};
use crate::model::{Change, ClassKind, Harm, Leniency, PartPlace, Property};
use crate::names::conventions::{is_reserved, is_reserved_array, may_be_margin};

type Pair<'a> = (&'a MemberShape, &'a MemberShape);

fn same_bytes() -> Harm {
    Harm::risky("its bytes keep their place and kind, which is harmless if they keep their meaning")
}

fn only_reserved() -> Harm {
    Harm::risky("its name says that it only keeps room, so old clients should not use it").by(Leniency::ReservedName)
}

pub fn compare_members<'a>(diff: &mut ClassDiff<'a>, sides: Sides<'a>) {
    let (old, new) = (diff.old, diff.new);
    if !(old.evidence.has_members() && new.evidence.has_members()) {
        return;
    }
    let by_name = |class: &'a ClassShape| -> BTreeMap<_, _> { class.members.iter().map(|m| (&m.name, m)).collect() };
    let (old_names, new_names) = (by_name(old), by_name(new));
    let mut added: Vec<_> = new.members.iter().filter(|member| !old_names.contains_key(&member.name)).collect();
    let mut kept = Vec::new();
    for member in &old.members {
        if let Some(other) = new_names.get(&member.name) {
            kept.push((member, *other));
        } else if let Some(other) = take_renamed(sides, &mut added, member) {
            let change = Change::Renamed { to: other.name.clone() };
            let harm = Harm::compatible("only source code has to follow");
            diff.add(MemberRenamed, Cause::Own, Some(&member.name), change, harm);
            kept.push((member, other));
        } else {
            let harm = removal_harm(diff, sides, member);
            diff.add(MemberRemoved, Cause::Own, Some(&member.name), Change::Removed(Some(place(member))), harm);
        }
    }

    for &(member, other) in &kept {
        compare_type(diff, sides, member, other);
    }
    kept.retain(|&(member, other)| !is_reserve(sides, member) || !compare_reserve(diff, member, other));
    let displaces = kept.iter().any(|(member, other)| member.start() != other.start());
    compare_places(diff, &kept);

    for member in added {
        let harm = if displaces {
            Harm::breaking("old clients may have other data there")
        } else {
            addition_harm(diff, member)
        };
        let harm = if base_holds(sides.old, old, member) {
            Harm::compatible("a base held it at the same place")
        } else {
            harm
        };
        diff.add(MemberAdded, Cause::Own, Some(&member.name), Change::Added(Some(place(member))), harm);
    }
}

fn is_reserve(sides: Sides, member: &MemberShape) -> bool {
    let is_array = matches!(sides.old.types.get(&member.type_name), Some(Type::Array { .. }));
    if is_array { is_reserved_array(&member.name) } else { is_reserved(&member.name) && !may_be_margin(&member.name) }
}

/// The new member in exactly the old one's place. A reserve that is taken into use is not renamed.
fn take_renamed<'a>(sides: Sides, added: &mut Vec<&'a MemberShape>, old: &MemberShape) -> Option<&'a MemberShape> {
    let is_there = |other: &&MemberShape| (other.start(), other.end()) == (old.start(), old.end());
    added.iter().position(is_there).filter(|_| !is_reserve(sides, old)).map(|index| added.remove(index))
}

fn place(member: &MemberShape) -> PartPlace {
    member.bit_offset.map_or(PartPlace::Offset(member.offset), PartPlace::Bit)
}

/// Whether a base of the class has this member at the same place.
fn base_holds(surface: &Surface, class: &ClassShape, member: &MemberShape) -> bool {
    class.bases.iter().filter(|base| !base.is_virtual).any(|base| {
        let (Some(shape), Some(offset)) = (surface.classes.get(&base.name), base.offset) else { return false };
        shape.members.iter().any(|other| {
            let start = other.start().saturating_add(offset.saturating_mul(8));
            (&other.name, &other.type_name, start) == (&member.name, &member.type_name, member.start())
        })
    })
}

fn keeps_its_bits<'a>(diff: &ClassDiff<'a>, sides: Sides<'a>, member: &MemberShape) -> bool {
    member.start() < member.end() && sides.keeps_bits(diff.name, member.start()..member.end())
}

fn removal_harm<'a>(diff: &ClassDiff<'a>, sides: Sides<'a>, member: &MemberShape) -> Harm {
    match () {
        () if base_holds(sides.new, diff.new, member) => Harm::compatible("a base now holds it at the same place"),
        () if is_reserve(sides, member) => {
            Harm::compatible("its name says that it was only reserved").by(Leniency::ReservedName)
        }
        () if diff.old.kind == Some(ClassKind::Union) => Harm::risky("old clients may still store that alternative"),
        () if member.private => {
            Harm::risky("inline functions in old clients may still use it").by(Leniency::PrivateMember)
        }
        () if keeps_its_bits(diff, sides, member) => same_bytes(),
        () => Harm::breaking("old clients may still read and write it there"),
    }
}

fn addition_harm(diff: &ClassDiff, member: &MemberShape) -> Harm {
    let old = diff.old;
    let ends_within = |size: Option<u64>| size.is_some_and(|size| member.end() <= size.saturating_mul(8));
    let fits = old.size == diff.new.size && ends_within(old.size);
    let fills_room =
        Harm::risky("it fills unused room, but code that is compiled into old clients neither sets nor copies it");
    match () {
        () if fits && old.kind == Some(ClassKind::Union) => Harm::compatible("the union has room for it"),
        () if fits && ends_within(old.base_size) => fills_room,
        () if fits && old.made_by != Makers::Anyone => fills_room.by(Leniency::MadeByLibrary),
        () if old.made_by == Makers::Library => made_by_library(),
        () if fits => Harm::breaking("old clients' subclasses may keep their own members in that tail padding"),
        () => Harm::breaking("old clients may allocate objects that have no room for it"),
    }
}

fn compare_type<'a>(diff: &mut ClassDiff<'a>, sides: Sides<'a>, old: &'a MemberShape, new: &'a MemberShape) {
    if old.bit_size != new.bit_size {
        let [from, to] = [old, new].map(|member| member.end() - member.start());
        let harm = match () {
            () if from == to => Harm::compatible("it takes the same bits"),
            () if is_reserve(sides, old) => only_reserved(),
            () if old.private && from < to && old.start() == new.start() => {
                Harm::risky("inline functions in old clients may mask it by the old width").by(Leniency::PrivateMember)
            }
            () => Harm::breaking("old clients mask its value by the old width"),
        };
        return diff.add(
            BitfieldChanged,
            Cause::Own,
            Some(&old.name),
            Change::altered(Property::BitWidth, from, to),
            harm,
        );
    }

    let Some(retyping) = sides.retyped(&old.type_name, &new.type_name) else { return };
    // An array that is cut in two, or a bitfield of another type, shows only in the class as a whole.
    let may_be_regrouped = diff.old.size == diff.new.size && (old.size != new.size || old.bit_size.is_some());
    let harm = match retyping.severity {
        Breaking if is_reserve(sides, old) => only_reserved(),
        Breaking if only_sizes_a_union(diff.old, sides, old, new) => {
            Harm::risky("it looks like an array that only gives a union its size, which stays")
                .by(Leniency::UnionFiller)
        }
        Breaking if may_be_regrouped && keeps_its_bits(diff, sides, old) && !outgrows(diff, sides, old, new) => {
            same_bytes()
        }
        _ => retyping,
    };
    let change = Change::altered(Property::Type, &old.type_name, &new.type_name);
    diff.add(MemberTypeChanged, Cause::Own, Some(&old.name), change, harm);
}

/// Whether a member now reaches into padding or into its union's spare room, which old clients leave unset.
fn outgrows<'a>(diff: &ClassDiff<'a>, sides: Sides<'a>, old: &MemberShape, new: &MemberShape) -> bool {
    let takes_in_neighbour = diff.old.members.iter().any(|other| (old.end()..new.end()).contains(&other.start()));
    let backwards = Sides { old: sides.new, new: sides.old };
    new.end() > old.end() && !(takes_in_neighbour && backwards.keeps_bits(diff.name, new.start()..new.end()))
}

/// `union { void* table[32]; struct state inner; }` becomes `union { char storage[256]; struct state inner; }`.
fn only_sizes_a_union(class: &ClassShape, sides: Sides, old: &MemberShape, new: &MemberShape) -> bool {
    let element = |surface: &'_ Surface, member: &MemberShape| match surface.types.get(&member.type_name) {
        Some(Type::Array { of, .. }) => surface.types.get(of).cloned(),
        _ => None,
    };
    let is_untyped = |ty: &Type| matches!(ty, Type::Pointer { to } if to == "void");
    let (Some(was), Some(is)) = (element(sides.old, old), element(sides.new, new)) else { return false };
    let are_plain_words = [&was, &is].iter().all(|ty| is_untyped(ty) || matches!(ty, Type::Integer { .. }));
    let is_alternative = class.members.iter().any(|other| other.name != old.name && other.start() == old.start());
    let has_no_meaning_left = old.name != new.name || is_untyped(&was) || is_untyped(&is);
    are_plain_words && is_alternative && has_no_meaning_left && old.size == new.size
}

/// A reserve moves when its start is taken into use. Says whether it moved.
fn compare_reserve(diff: &mut ClassDiff, old: &MemberShape, new: &MemberShape) -> bool {
    let has_moved = old.start() != new.start();
    if has_moved && old.end() != new.end() {
        let change = Change::Moved { from: place(old), to: place(new), followers: 0 };
        diff.add(MemberMoved, Cause::Layout, Some(&old.name), change, only_reserved());
    }
    has_moved
}

fn compare_places(diff: &mut ClassDiff, kept: &[Pair]) {
    let cause = if kept.is_sorted_by_key(|(_, new)| new.start()) { Cause::Layout } else { Cause::Own };
    let moved: Vec<_> = kept.iter().filter(|(old, new)| old.start() != new.start()).collect();
    let shift = |(old, new): &Pair| new.start().wrapping_sub(old.start());
    for ((old, new), followers) in runs(&moved, |a, b| shift(a) == shift(b)) {
        let there = diff.new.members.iter().find(|other| (other.start()..other.end()).contains(&old.start()));
        let harm = match there {
            Some(other) if other.name != new.name => format!("old clients may now reach {}", other.name),
            _ => "old clients may use the old place".to_owned(),
        };
        let change = Change::Moved { from: place(old), to: place(new), followers };
        diff.add(MemberMoved, cause, Some(&old.name), change, Harm::breaking(harm));
    }
}
