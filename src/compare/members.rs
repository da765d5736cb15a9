//! Compares a class's own data members.

use std::collections::BTreeMap;

use super::change::{Cause, ClassDiff, runs};
use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::Severity::{self, Breaking, Compatible, Risky};
use crate::model::surface::{ClassShape, Makers, MemberShape, Surface, Type};
use crate::model::{ClassKind, Knowledge};
use crate::prose::counted;

type Pair<'a> = (&'a MemberShape, &'a MemberShape);

/// `in_registers`: whether some call passes the class by value, as plain bytes.
pub fn compare_members<'a>(diff: &mut ClassDiff<'a>, sides: Sides<'a>, in_registers: bool) {
    let (old, new) = (diff.old, diff.new);
    if old.evidence.min(new.evidence) < Knowledge::Dwarf {
        return;
    }
    let by_name = |class: &'a ClassShape| -> BTreeMap<_, _> { class.members.iter().map(|m| (&m.name, m)).collect() };
    let (old_names, new_names) = (by_name(old), by_name(new));
    let mut added: Vec<_> = new.members.iter().filter(|member| !old_names.contains_key(&member.name)).collect();
    let mut kept = Vec::new();
    for member in &old.members {
        if let Some(other) = new_names.get(&member.name) {
            kept.push((member, *other));
            continue;
        }
        let same_place = |other: &&MemberShape| (other.start(), other.end()) == (member.start(), member.end());
        match added.iter().position(same_place).filter(|_| !is_reserved(member)).map(|index| added.remove(index)) {
            Some(other) => {
                let message = format!("renamed to {}: only source code has to follow", other.name);
                diff.add(MemberRenamed, Compatible, Cause::Own, Some(&member.name), message);
                kept.push((member, other));
            }
            None => removed(diff, sides, member),
        }
    }
    // Reserved room is there to be given up.
    kept.retain(|(member, other)| !(is_reserved(member) && member.end() == other.end()));
    for &(member, other) in &kept {
        compare_type(diff, sides, member, other);
    }
    compare_places(diff, &kept);
    for member in added {
        let changes_register = in_registers && turns_register_to_integer(sides, old, member);
        self::added(diff, sides, member, changes_register);
    }
}

fn is_reserved(member: &MemberShape) -> bool {
    let name = member.name.to_lowercase();
    let word = name.trim_start_matches("m_").trim_matches(|c: char| c == '_' || c.is_ascii_digit());
    ["reserved", "unused", "spare", "pad"].contains(&word) || word == "padding" && member.type_name.ends_with(']')
}

fn place(member: &MemberShape) -> String {
    match member.bit_offset {
        Some(bit) => format!("bit {bit}"),
        None => format!("offset {}", member.offset),
    }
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

fn removed(diff: &mut ClassDiff, sides: Sides, member: &MemberShape) {
    let (severity, harm) = match () {
        () if base_holds(sides.new, diff.new, member) => (Compatible, "a base now holds it at the same place"),
        () if is_reserved(member) => (Compatible, "its name says that it was only reserved"),
        () if diff.old.kind == Some(ClassKind::Union) => (Risky, "old clients may still store that alternative"),
        () if member.private => (Risky, "inline functions in old clients may still use it"),
        () => (Breaking, "old clients still read and write it there"),
    };
    let message = format!("removed from {}: {harm}", place(member));
    diff.add(MemberRemoved, severity, Cause::Own, Some(&member.name), message);
}

fn added(diff: &mut ClassDiff, sides: Sides, member: &MemberShape, changes_register: bool) {
    let old = diff.old;
    let fits = old.size == diff.new.size && old.size.is_some_and(|size| member.end() <= size.saturating_mul(8));
    let in_own_bytes = fits && old.base_size.is_some_and(|size| member.end() <= size.saturating_mul(8));
    let displaces = diff.has(&[MemberMoved]);
    let (severity, harm) = match () {
        () if base_holds(sides.old, old, member) => (Compatible, "a base held it at the same place"),
        () if changes_register => (Breaking, "calls now pass that part of the class in another register"),
        () if displaces => (Breaking, "old clients have other data there"),
        () if fits && old.kind == Some(ClassKind::Union) => (Compatible, "the union has room for it"),
        () if in_own_bytes || fits && old.made_by != Makers::Anyone => {
            (Risky, "it fills unused room, but code that is compiled into old clients neither sets nor copies it")
        }
        () if old.made_by == Makers::Library => {
            (Risky, "only its friends and inline functions can make one for a client")
        }
        () if fits => (Breaking, "old clients' subclasses keep their own members in that tail padding"),
        () => (Breaking, "objects that old clients allocate have no room for it"),
    };
    let message = format!("added at {}: {harm}", place(member));
    diff.add(MemberAdded, severity, Cause::Own, Some(&member.name), message);
}

/// Eight bytes go in a floating-point register only while they hold nothing else.
fn turns_register_to_integer(sides: Sides, old: &ClassShape, added: &MemberShape) -> bool {
    let is_float = |surface: &Surface, member: &MemberShape| {
        matches!(surface.types.get(surface.element(&member.type_name)), Some(Type::Float { .. }))
    };
    let word = added.start() / 64;
    let mut neighbours = old.members.iter().filter(|m| m.start() / 64 <= word && word * 64 < m.end()).peekable();
    old.size.is_some_and(|size| size <= 16)
        && neighbours.peek().is_some()
        && neighbours.all(|member| is_float(sides.old, member))
        && !is_float(sides.new, added)
}

fn compare_type<'a>(diff: &mut ClassDiff<'a>, sides: Sides<'a>, old: &'a MemberShape, new: &'a MemberShape) {
    if old.bit_size != new.bit_size {
        let width = |member: &MemberShape| member.end() - member.start();
        let message = format!(
            "width changed from {} to {} bits: old clients mask its value by the old width",
            width(old),
            width(new)
        );
        let severity = if width(old) == width(new) { Compatible } else { Breaking };
        return diff.add(BitfieldChanged, severity, Cause::Own, Some(&old.name), message);
    }
    let Some(severity) = sides.stored_retyped(&old.type_name, &new.type_name) else { return };
    let is_integer = |surface: &Surface, name| matches!(surface.types.get(name), Some(Type::Integer { .. }));
    let same_bits =
        old.bit_size.is_some() && is_integer(sides.old, &old.type_name) && is_integer(sides.new, &new.type_name);
    let severity = if same_bits { severity.min(Risky) } else { severity };
    let message = format!("type changed from {} to {}: {}", old.type_name, new.type_name, retyping_harm(severity));
    diff.add(MemberTypeChanged, severity, Cause::Own, Some(&old.name), message);
}

pub fn retyping_harm(severity: Severity) -> &'static str {
    match severity {
        Compatible => "the bytes mean the same",
        Risky => "it takes the same room, but old clients may read some values differently",
        Breaking => "old clients take its bytes for the old type",
    }
}

fn compare_places(diff: &mut ClassDiff, kept: &[Pair]) {
    let reordered = !kept.is_sorted_by_key(|(_, new)| new.start());
    let moved: Vec<_> = kept.iter().filter(|(old, new)| old.start() != new.start()).collect();
    let shift = |(old, new): &Pair| new.start().wrapping_sub(old.start());
    for ((old, new), followers) in runs(&moved, |a, b| shift(a) == shift(b)) {
        let there = diff.new.members.iter().find(|other| (other.start()..other.end()).contains(&old.start()));
        let harm = match there {
            Some(other) if other.name != new.name => format!("old clients now reach {}", other.name),
            _ => "old clients use the old place".to_owned(),
        };
        let company = match followers {
            0 => String::new(),
            _ => format!(", and the next {} with it", counted(followers, "member")),
        };
        let message = format!("moved from {} to {}{company}: {harm}", place(old), place(new));
        diff.add(MemberMoved, Breaking, if reordered { Cause::Own } else { Cause::Layout }, Some(&old.name), message);
    }
}
