//! What a class's constructors, destructor and assignments mean for its clients.

use crate::debug::definitions::SpecialKind::{self, *};
use crate::debug::definitions::SpecialMember;
use crate::model::surface::Makers;

fn of_kinds<'a>(members: &'a [SpecialMember], kinds: &'a [SpecialKind]) -> impl Iterator<Item = &'a SpecialMember> {
    members.iter().filter(|member| kinds.contains(&member.kind))
}

fn declares(members: &[SpecialMember], kinds: &[SpecialKind]) -> bool {
    of_kinds(members, kinds).next().is_some()
}

pub fn makers(members: &[SpecialMember]) -> Makers {
    let is_usable = |member: &SpecialMember| !member.is_private && !member.is_deleted;
    let can_be_copied =
        !declares(members, &[Copy, Move, MoveAssignment]) || of_kinds(members, &[Copy, Move]).any(is_usable);
    // Where the only constructors copy, a constructor template or an aggregate's braces may make the first object.
    let others = [DefaultConstructor, Constructor, MaybeCopy, MaybeMove];
    match declares(members, &others) && !of_kinds(members, &others).any(is_usable) {
        false => Makers::Anyone,
        true if can_be_copied => Makers::LibraryAndCopies,
        true => Makers::Library,
    }
}

pub fn has_defaulted_or_deleted_constructor(members: &[SpecialMember]) -> bool {
    of_kinds(members, &[DefaultConstructor, Constructor, Copy, Move]).any(|member| !member.is_user_provided)
}

/// What one special member is like. A defaulted one is like the greatest of those of the class's parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nature {
    Trivial,
    Unknown,
    NonTrivial,
    Deleted,
}

/// The members that decide how a class is passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Natures {
    copy: Nature,
    /// `None` where an rvalue is copied, since there is no move constructor or only a defaulted one that is deleted.
    moving: Option<Nature>,
    destructor: Nature,
}

impl Natures {
    pub const fn all(nature: Nature) -> Self {
        Self { copy: nature, moving: Some(nature), destructor: nature }
    }

    /// What defaulted members do in a class of these parts and one more.
    pub fn with_part(self, part: Self) -> Self {
        Self {
            copy: self.copy.max(part.copy),
            moving: self.moving.max(part.moving.or(Some(part.copy))),
            destructor: self.destructor.max(part.destructor),
        }
    }

    /// Those of a class with these declarations, by [class.copy.ctor]. `provided` is what one with a body counts as.
    pub fn declared(members: &[SpecialMember], defaulted: Self, provided: Nature) -> Self {
        let defaulted_move = defaulted.moving.filter(|nature| *nature != Nature::Deleted);
        let one = |kind, defaulted| nature_of(members, kind, defaulted, provided);
        let may_be = |kind| of_kinds(members, &[kind]).any(|member| member.is_user_provided).then_some(Nature::Unknown);

        let implicit_copy = if declares(members, &[Move, MoveAssignment]) { Nature::Deleted } else { defaulted.copy };
        let moving = match () {
            () if declares(members, &[Move]) => one(Move, defaulted_move),
            () if declares(members, &[Copy, CopyAssignment, MoveAssignment, Destructor]) => may_be(MaybeMove),
            () => may_be(MaybeMove).max(defaulted_move),
        };
        Self {
            copy: one(Copy, Some(defaulted.copy)).unwrap_or(match may_be(MaybeCopy) {
                Some(unknown) if implicit_copy != Nature::NonTrivial => unknown,
                _ => implicit_copy,
            }),
            moving,
            destructor: one(Destructor, Some(defaulted.destructor)).unwrap_or(defaulted.destructor),
        }
    }

    /// The Itanium ABI, 1.1: none of them is non-trivial, and some copy or move is not deleted.
    pub fn are_trivial_for_calls(self) -> Option<bool> {
        let moving = self.moving.unwrap_or(Nature::Deleted);
        let all = [self.copy, moving, self.destructor];
        match () {
            () if all.contains(&Nature::NonTrivial) || (self.copy, moving) == (Nature::Deleted, Nature::Deleted) => {
                Some(false)
            }
            () if all.contains(&Nature::Unknown) => None,
            () => Some(true),
        }
    }
}

/// `None` if the class declares none of that kind.
fn nature_of(
    members: &[SpecialMember],
    kind: SpecialKind,
    defaulted: Option<Nature>,
    provided: Nature,
) -> Option<Nature> {
    let each = |member: &SpecialMember| match () {
        () if member.is_deleted => Some(Nature::Deleted),
        () if member.is_user_provided => Some(provided),
        () => defaulted,
    };
    // Several that differ have constraints, as a rule, and nothing tells which is eligible.
    let overload = |takes_const: bool| {
        let alike = members.iter().filter(|member| member.kind == kind && member.takes_const == takes_const);
        alike.filter_map(each).reduce(|first, other| if first == other { first } else { Nature::Unknown })
    };
    // The worse of two overloads decides, unless it is deleted.
    [true, false].into_iter().filter_map(overload).max_by_key(|nature| (*nature != Nature::Deleted, *nature))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn provided(kind: SpecialKind) -> SpecialMember {
        SpecialMember { kind, takes_const: true, is_private: false, is_deleted: false, is_user_provided: true }
    }

    fn defaulted(kind: SpecialKind) -> SpecialMember {
        SpecialMember { is_user_provided: false, ..provided(kind) }
    }

    fn deleted(kind: SpecialKind) -> SpecialMember {
        SpecialMember { is_deleted: true, ..defaulted(kind) }
    }

    fn class(members: &[SpecialMember], parts: &[Natures]) -> Natures {
        let defaulted = parts.iter().copied().fold(Natures::all(Nature::Trivial), Natures::with_part);
        Natures::declared(members, defaulted, Nature::NonTrivial)
    }

    fn is_trivial(members: &[SpecialMember]) -> Option<bool> {
        class(members, &[]).are_trivial_for_calls()
    }

    #[test]
    fn only_copies_moves_and_the_destructor_decide_how_a_class_is_passed() {
        assert_eq!(is_trivial(&[provided(Constructor), provided(CopyAssignment)]), Some(true));
        assert_eq!(is_trivial(&[provided(Destructor)]), Some(false));
        assert_eq!(is_trivial(&[defaulted(Copy), provided(Move)]), Some(false));
    }

    #[test]
    fn a_class_needs_one_copy_or_move_that_is_not_deleted() {
        assert_eq!(is_trivial(&[deleted(Copy)]), Some(false));
        assert_eq!(is_trivial(&[provided(MoveAssignment)]), Some(false));
        assert_eq!(is_trivial(&[deleted(Copy), defaulted(Move)]), Some(true));
    }

    #[test]
    fn a_deleted_copy_hides_that_of_a_member() {
        let member = class(&[provided(Copy), defaulted(Move)], &[]);
        assert_eq!(class(&[], &[member]).are_trivial_for_calls(), Some(false));
        assert_eq!(class(&[defaulted(Move)], &[member]).are_trivial_for_calls(), Some(true));
    }

    #[test]
    fn default_arguments_and_constraints_leave_it_open() {
        assert_eq!(is_trivial(&[provided(MaybeCopy)]), None);
        assert_eq!(is_trivial(&[provided(MaybeCopy), defaulted(Copy)]), Some(true));
        assert_eq!(is_trivial(&[provided(Copy), defaulted(Copy)]), None);
    }

    #[test]
    fn a_copy_from_a_mutable_object_counts_beside_the_usual_one() {
        assert_eq!(is_trivial(&[defaulted(Copy), SpecialMember { takes_const: false, ..provided(Copy) }]), Some(false));
    }

    #[test]
    fn private_constructors_leave_clients_only_the_implicit_copy() {
        let hidden = || SpecialMember { is_private: true, ..provided(Constructor) };
        assert_eq!(makers(&[hidden()]), Makers::LibraryAndCopies);
        assert_eq!(makers(&[hidden(), deleted(Copy)]), Makers::Library);
        assert_eq!(makers(&[hidden(), provided(Constructor)]), Makers::Anyone);
    }
}
