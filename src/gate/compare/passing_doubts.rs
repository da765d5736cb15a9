//! Why it can stay open whether calls still hand a class over in the same way.

use std::collections::BTreeSet;

use super::bytes::{ALL_BITS, runs_in};
use super::calls::{Direction, is_trivial, passing};
use super::machine::{Psabi, is_microsofts};
use super::types::Sides;
use crate::model::surface::{Surface, Type};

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
    match (is_trivial(old, name), is_trivial(new, name)) {
        (Some(true), Some(true)) => doubt_about_registers(sides, name, directions),
        // A side that is not trivial uses a hidden pointer on any machine.
        (Some(_), Some(_)) => None,
        // Whatever the answer is, it is the same on both sides.
        (None, None) if is_declared_alike(sides, name) && has_same_scalars(sides, name) => None,
        (None, _) if is_microsofts(&old.machine) => Some(PassingDoubt::Rules),
        (None, _) | (_, None) => Some(PassingDoubt::Triviality),
    }
}

fn doubt_about_registers(sides: Sides, name: &str, directions: &BTreeSet<Direction>) -> Option<PassingDoubt> {
    let is_known = |surface| directions.iter().all(|direction| passing(surface, name, *direction).is_some());
    // The same scalars at the same places travel alike on any machine.
    if is_known(sides.old) && is_known(sides.new) || has_same_scalars(sides, name) {
        return None;
    }
    Some(if Psabi::of(&sides.old.machine).is_some() { PassingDoubt::Contents } else { PassingDoubt::Rules })
}

fn is_aggregate(surface: &Surface, name: &str) -> bool {
    surface.classes.contains_key(name) || matches!(surface.types.get(name), Some(Type::Standard { .. }))
}

fn has_same_scalars(Sides { old, new }: Sides, name: &str) -> bool {
    runs_in(old, name, ALL_BITS) == runs_in(new, name, ALL_BITS)
}

/// Under Microsoft's ABI, a base or private data also has a class returned by a hidden pointer.
fn is_declared_alike(Sides { old, new }: Sides, name: &str) -> bool {
    let special_members = |surface: &Surface| surface.classes.get(name).map(|class| class.special_members);
    let has_base = |surface: &Surface| surface.classes.get(name).map(|class| !class.bases.is_empty());
    let hides_data = |surface: &Surface| Some(surface.classes.get(name)?.members.iter().any(|member| member.private));
    let is_alike_for_microsoft = has_base(old) == has_base(new) && hides_data(old) == hides_data(new);
    special_members(old) == special_members(new) && (is_alike_for_microsoft || !is_microsofts(&old.machine))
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
