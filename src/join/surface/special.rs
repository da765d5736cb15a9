//! What a class's constructors, destructor and assignments mean for its clients.

use crate::dwarf::{Die, way_of_taking};
use crate::error::Parsed;
use crate::model::surface::Makers;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Constructor,
    CopyOrMove,
    Destructor,
    MoveAssignment,
    CopyAssignment,
}

struct Special {
    kind: Kind,
    is_private: bool,
    is_deleted: bool,
    /// Only g++ tells: clang does not mark `= default`.
    is_user_provided: bool,
}

/// Those that the source declares. Templates and implicit ones have entries only where they are used.
pub struct SpecialMembers(Vec<Special>);

impl SpecialMembers {
    pub fn of(class: Die) -> Parsed<Self> {
        let own_name = class.name()?.unwrap_or_default();
        let mut members = Vec::new();
        for function in class.children()? {
            if function.tag() != gimli::DW_TAG_subprogram || function.flag(gimli::DW_AT_artificial) {
                continue;
            }
            let name = function.name()?.unwrap_or_default();
            let is_constructor = !name.is_empty() && name == crate::names::without_arguments(&own_name);
            if !is_constructor && !name.starts_with('~') && name != "operator=" {
                continue;
            }
            let copied = match parameters(function)?[..] {
                [only] => way_of_taking(only, class)?,
                _ => None,
            };
            let kind = match copied {
                None if is_constructor => Kind::Constructor,
                Some(_) if is_constructor => Kind::CopyOrMove,
                None if name.starts_with('~') => Kind::Destructor,
                None => continue,
                Some(gimli::DW_TAG_rvalue_reference_type) => Kind::MoveAssignment,
                Some(_) => Kind::CopyAssignment,
            };
            let is_deleted = function.flag(gimli::DW_AT_deleted);
            let is_defaulted = function.number(gimli::DW_AT_defaulted) == Some(gimli::DW_DEFAULTED_in_class.0.into());
            members.push(Special {
                kind,
                is_private: function.access_in(class) == gimli::DW_ACCESS_private,
                is_deleted,
                is_user_provided: !is_deleted && !is_defaulted,
            });
        }
        Ok(Self(members))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Special> {
        self.0.iter().filter(move |member| member.kind == kind)
    }

    fn can_be_copied(&self, counts: impl Fn(&Special) -> bool) -> bool {
        let is_implicit = self.of_kind(Kind::CopyOrMove).chain(self.of_kind(Kind::MoveAssignment)).next().is_none();
        is_implicit || self.of_kind(Kind::CopyOrMove).any(counts)
    }

    pub fn makers(&self) -> Makers {
        let is_usable = |member: &Special| !member.is_private && !member.is_deleted;
        // Where the only constructors copy, a constructor template or an aggregate's braces may make the first object.
        let is_closed =
            self.of_kind(Kind::Constructor).next().is_some() && !self.of_kind(Kind::Constructor).any(is_usable);
        match (is_closed, self.can_be_copied(is_usable)) {
            (false, _) => Makers::Anyone,
            (true, true) => Makers::LibraryAndCopies,
            (true, false) => Makers::Library,
        }
    }

    /// Whether they leave the class trivial for the purpose of calls, if its bases and members are.
    pub fn are_trivial_for_calls(&self) -> bool {
        let mut deciding = self.of_kind(Kind::CopyOrMove).chain(self.of_kind(Kind::Destructor));
        !deciding.any(|member| member.is_user_provided) && self.can_be_copied(|member| !member.is_deleted)
    }
}

/// The parameters that the source declares, with those of a pack.
pub fn parameters(function: Die) -> Parsed<Vec<Die>> {
    let mut all = Vec::new();
    for child in function.children()? {
        all.extend(if child.tag() == gimli::DW_TAG_GNU_formal_parameter_pack {
            child.children()?
        } else {
            vec![child]
        });
    }
    all.retain(|child| child.tag() == gimli::DW_TAG_formal_parameter && !child.flag(gimli::DW_AT_artificial));
    Ok(all)
}
