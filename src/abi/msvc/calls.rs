//! Which classes calls hand over as plain bytes. The size and the machine then decide on the registers.
//!
//! A PDB marks neither `= default` nor `= delete`, so a declared member leaves open whatever turns on its body.

use crate::abi::seam::{ClassForCalls, PlainBytes};
use crate::debug::definitions::SpecialKind::{self, *};

const COPIES: &[SpecialKind] = &[Copy, Move, MaybeCopy, MaybeMove, MoveAssignment];
const ASSIGNMENTS: &[SpecialKind] = &[CopyAssignment, Move, MoveAssignment];

pub fn plain_bytes(class: &ClassForCalls) -> PlainBytes {
    PlainBytes { as_parameter: as_parameter(class), as_result: as_result(class) }
}

/// A parameter needs only a trivial copy constructor. The function that it is passed to runs any destructor.
fn as_parameter(class: &ClassForCalls) -> Option<bool> {
    if class.holds_vptr {
        return Some(false);
    }
    (!declares_within(class, COPIES)).then_some(true)
}

/// A result must be an aggregate of C++14 with a trivial assignment and a trivial destructor.
fn as_result(class: &ClassForCalls) -> Option<bool> {
    let own = &class.own;
    if class.holds_vptr || !own.bases.is_empty() || own.members.iter().any(|member| !member.is_public) {
        return Some(false);
    }
    if declares_within(class, ASSIGNMENTS) {
        return None;
    }
    // `struct S { const int n; };` cannot be assigned.
    if class.all().flat_map(|part| &part.members).any(|member| member.is_fixed) {
        return Some(false);
    }
    let declares_constructor = own.special_members.iter().any(|member| member.kind.is_constructor());
    (own.stated_to_run_code == Some(false) && !declares_constructor).then_some(true)
}

fn declares_within(class: &ClassForCalls, kinds: &[SpecialKind]) -> bool {
    class.all().flat_map(|part| &part.special_members).any(|member| kinds.contains(&member.kind))
}
