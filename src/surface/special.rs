//! What a class's constructors, destructor and assignments mean for its clients.

use crate::definitions::{SpecialKind, SpecialMember};
use crate::model::surface::Makers;

fn of_kind(members: &[SpecialMember], kind: SpecialKind) -> impl Iterator<Item = &SpecialMember> {
    members.iter().filter(move |member| member.kind == kind)
}

/// Declaring any copy or move constructor, or a move assignment, ends the implicit copy constructor.
fn can_be_copied(members: &[SpecialMember], counts: impl Fn(&SpecialMember) -> bool) -> bool {
    let ends_implicit = |kind| matches!(kind, SpecialKind::CopyOrMove | SpecialKind::MoveAssignment);
    !members.iter().any(|member| ends_implicit(member.kind)) || of_kind(members, SpecialKind::CopyOrMove).any(counts)
}

pub fn makers(members: &[SpecialMember]) -> Makers {
    let is_usable = |member: &SpecialMember| !member.is_private && !member.is_deleted;
    let constructors = || of_kind(members, SpecialKind::Constructor);
    // Where the only constructors copy, a constructor template or an aggregate's braces may make the first object.
    let is_closed = constructors().next().is_some() && !constructors().any(is_usable);
    match (is_closed, can_be_copied(members, is_usable)) {
        (false, _) => Makers::Anyone,
        (true, true) => Makers::LibraryAndCopies,
        (true, false) => Makers::Library,
    }
}

/// Whether they leave the class trivial for the purpose of calls, if its bases and members are (Itanium ABI 1.1).
pub fn are_trivial_for_calls(members: &[SpecialMember]) -> bool {
    let mut deciding = of_kind(members, SpecialKind::CopyOrMove).chain(of_kind(members, SpecialKind::Destructor));
    !deciding.any(|member| member.is_user_provided) && can_be_copied(members, |member| !member.is_deleted)
}

#[cfg(test)]
mod tests {
    use super::SpecialKind::*;
    use super::*;

    fn provided(kind: SpecialKind) -> SpecialMember {
        SpecialMember { kind, is_private: false, is_deleted: false, is_user_provided: true }
    }

    fn deleted(kind: SpecialKind) -> SpecialMember {
        SpecialMember { is_deleted: true, is_user_provided: false, ..provided(kind) }
    }

    #[test]
    fn only_copies_moves_and_the_destructor_decide_how_a_class_is_passed() {
        assert!(are_trivial_for_calls(&[provided(Constructor), provided(CopyAssignment)]));
        assert!(!are_trivial_for_calls(&[provided(Destructor)]));
        assert!(!are_trivial_for_calls(&[provided(CopyOrMove)]));
    }

    #[test]
    fn a_class_that_cannot_be_copied_or_moved_is_not_trivial_for_calls() {
        assert!(!are_trivial_for_calls(&[deleted(CopyOrMove)]));
        assert!(!are_trivial_for_calls(&[provided(MoveAssignment)]));
    }

    #[test]
    fn private_constructors_leave_clients_only_the_implicit_copy() {
        let hidden = || SpecialMember { is_private: true, ..provided(Constructor) };
        assert_eq!(makers(&[hidden()]), Makers::LibraryAndCopies);
        assert_eq!(makers(&[hidden(), deleted(CopyOrMove)]), Makers::Library);
        assert_eq!(makers(&[hidden(), provided(Constructor)]), Makers::Anyone);
    }
}
