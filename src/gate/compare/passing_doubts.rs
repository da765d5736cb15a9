//! Why it can stay open whether calls still hand a class over in the same way.

use std::collections::BTreeSet;

use super::bytes::{ALL_BITS, runs_in};
use super::calls::{Direction, is_aggregate, is_trivial, passing};
use super::machine::{Psabi, is_microsofts};
use super::types::Sides;
use crate::model::surface::{ClassShape, Surface};

/// What is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PassingDoubt {
    /// The machine's rules for calls.
    Rules,
    /// Whether the class is trivial for calls.
    Triviality,
    /// What its bytes hold.
    Contents,
}

/// `None` if comparison can decide, for a type that calls hand over in these directions.
pub fn passing_doubt(sides: Sides, name: &str, directions: &BTreeSet<Direction>) -> Option<PassingDoubt> {
    let Sides { old, new } = sides;
    if !is_aggregate(old, name) || !is_aggregate(new, name) {
        return None;
    }
    if is_microsofts(&old.machine) {
        return doubt_under_microsofts_abi(sides, name, directions);
    }
    match (is_trivial(old, name), is_trivial(new, name)) {
        (Some(true), Some(true)) => doubt_about_registers(sides, name, directions),
        // A side that is not trivial uses a hidden pointer on any machine.
        (Some(_), Some(_)) => None,
        // Whatever the answer is, it is the same on both sides.
        (None, None) if is_declared_alike(sides, name) && has_same_scalars(sides, name) => None,
        (None, _) | (_, None) => Some(PassingDoubt::Triviality),
    }
}

fn doubt_about_registers(sides: Sides, name: &str, directions: &BTreeSet<Direction>) -> Option<PassingDoubt> {
    // The same scalars at the same places travel alike on any machine.
    if is_known(sides, name, directions) || has_same_scalars(sides, name) {
        return None;
    }
    Some(if Psabi::of(&sides.old.machine).is_some() { PassingDoubt::Contents } else { PassingDoubt::Rules })
}

fn doubt_under_microsofts_abi(sides: Sides, name: &str, directions: &BTreeSet<Direction>) -> Option<PassingDoubt> {
    // On x64 it does not matter what the bytes of a class hold.
    let are_bytes_alike = Psabi::of(&sides.old.machine) == Some(Psabi::Microsoft64) || has_same_scalars(sides, name);
    let is_alike = are_bytes_alike && is_declared_alike(sides, name) && is_as_plain(sides, name);
    (!is_alike && !is_known(sides, name, directions)).then_some(PassingDoubt::Rules)
}

fn is_known(Sides { old, new }: Sides, name: &str, directions: &BTreeSet<Direction>) -> bool {
    directions.iter().all(|direction| [old, new].iter().all(|surface| passing(surface, name, *direction).is_some()))
}

fn has_same_scalars(Sides { old, new }: Sides, name: &str) -> bool {
    runs_in(old, name, ALL_BITS) == runs_in(new, name, ALL_BITS)
}

fn is_declared_alike(Sides { old, new }: Sides, name: &str) -> bool {
    let special_members = |surface: &Surface| surface.classes.get(name).map(|class| class.special_members);
    special_members(old) == special_members(new)
}

/// Whether all else agrees that Microsoft's rules go by. A large class has no traits, nor has an older snapshot's.
fn is_as_plain(Sides { old, new }: Sides, name: &str) -> bool {
    let (Some(was), Some(is)) = (old.classes.get(name), new.classes.get(name)) else { return true };
    if was.calls.runs_code.is_some() && is.calls.runs_code.is_some() {
        return was.calls == is.calls && was.trivial_for_calls == is.trivial_for_calls;
    }
    let signs = |class: &ClassShape| (class.bases.is_empty(), class.members.iter().any(|member| member.private));
    signs(was) == signs(is)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `struct A { MEMBER x; }`. The type `lost` is not described.
    fn surface(machine: &str, member: &str, trivial: Option<bool>) -> Surface {
        let class = json!({"evidence": "dwarf", "size": 4, "trivial_for_calls": trivial,
            "members": [{"name": "x", "type": member, "offset": 0, "size": 4}]});
        let types =
            json!({"int": {"kind": "integer", "size": 4, "signed": true}, "float": {"kind": "float", "size": 4}});
        let whole = json!({"schema_version": Surface::FORMAT, "machine": machine, "evidence": {"dwarf": true, "code": true},
            "symbols": {}, "classes": {"A": class}, "enums": {}, "types": types});
        serde_json::from_value(whole).unwrap()
    }

    /// For a member that was an `int`.
    fn doubt(machine: &str, member: &str, trivial: [Option<bool>; 2]) -> Option<PassingDoubt> {
        let (old, new) = (surface(machine, "int", trivial[0]), surface(machine, member, trivial[1]));
        passing_doubt(Sides { old: &old, new: &new }, "A", &BTreeSet::from([Direction::Parameter]))
    }

    #[test]
    fn other_scalars_need_the_machines_rules_and_all_the_contents() {
        let trivial = [Some(true); 2];
        assert_eq!(doubt("x86-64", "float", trivial), None);
        assert_eq!(doubt("x86-64", "lost", trivial), Some(PassingDoubt::Contents));
        assert_eq!(doubt("s390x", "float", trivial), Some(PassingDoubt::Rules));
        assert_eq!(doubt("s390x", "int", trivial), None);
        assert_eq!(doubt("s390x", "float", [Some(false); 2]), None);
    }

    #[test]
    fn unknown_triviality_matters_only_if_something_differs() {
        assert_eq!(doubt("x86-64", "int", [None, None]), None);
        assert_eq!(doubt("x86-64", "float", [None, None]), Some(PassingDoubt::Triviality));
        assert_eq!(doubt("x86-64", "int", [Some(true), None]), Some(PassingDoubt::Triviality));
    }
}
