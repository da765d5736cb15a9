//! Whether a value of an old type can stand where a new type is expected.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::bytes::{ALL_BITS, Run, is_covered, runs_in, size_of};
use super::calls::{Direction, is_trivial, passing};
use crate::base::limits;
use crate::model::Severity::{self, Breaking, Compatible, Risky};
use crate::model::surface::{ClassShape, Enumerator, MemberShape, ScalarKind, Surface, SurfaceFact, Type};
use crate::model::{Harm, Leniency};
use crate::names::conventions::is_reserved;

/// The two surfaces under comparison.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub old: &'a Surface,
    pub new: &'a Surface,
}

impl<'a> Sides<'a> {
    /// What it does to clients that `old` became `new` in memory. A type that keeps its name is judged under that name.
    pub fn retyped(self, old: &'a str, new: &'a str) -> Option<Harm> {
        (old != new).then(|| self.harm(|likeness| likeness.of(old, new, 0)))
    }

    /// As [`Self::retyped`], for a result.
    pub fn result_retyped(self, old: &'a str, new: &'a str) -> Option<Harm> {
        (old != new).then(|| self.harm(|likeness| likeness.passed(old, new, Direction::Result, 0)))
    }

    /// As [`Self::result_retyped`], for a function that clients only call, and so are free to ignore.
    pub fn ignorable_result_retyped(self, old: &'a str, new: &'a str) -> Option<Harm> {
        let in_a_register = matches!(Form::of(self.new, new), Form::Integer(..) | Form::Pointer(_));
        if old == "void" && in_a_register {
            Some(Harm::risky("old callers ignore it"))
        } else {
            self.result_retyped(old, new)
        }
    }

    pub fn parameters_retyped(self, old: &'a [String], new: &'a [String]) -> Option<Harm> {
        (old != new).then(|| self.harm(|likeness| likeness.parameters(old, new, 0)))
    }

    pub fn both_know(self, fact: SurfaceFact) -> bool {
        self.old.knows(fact) && self.new.knows(fact)
    }

    /// Whether every scalar in these bits of a class keeps its place and kind, whichever member or base holds it now.
    pub fn keeps_bits(self, class: &'a str, bits: Range<u64>) -> bool {
        self.likeness().keeps(class, class, bits, 0)
    }

    fn likeness(self) -> Likeness<'a> {
        Likeness { sides: self, assumed: BTreeSet::new(), judged: BTreeMap::new(), lowered_by: None }
    }

    fn harm(self, judge: impl FnOnce(&mut Likeness<'a>) -> Severity) -> Harm {
        let mut likeness = self.likeness();
        let harm = match judge(&mut likeness) {
            Compatible => Harm::compatible("the bytes mean the same"),
            Risky => Harm::risky("it takes the same room, but old clients may read some values differently"),
            Breaking => return Harm::breaking("old clients take its bytes for the old type"),
        };
        Harm { lowered_by: likeness.lowered_by, ..harm }
    }
}

/// A type by what the machine does with it.
#[derive(Clone, Copy)]
enum Form<'a> {
    /// With its size, and its sign unless it is an enum or a `bool`.
    Integer(u64, Option<bool>),
    Pointer(&'a str),
    Class(&'a ClassShape),
    Other(&'a Type),
    Unknown,
}

impl<'a> Form<'a> {
    fn of(surface: &'a Surface, name: &str) -> Self {
        if let Some(class) = surface.classes.get(name) {
            return if class.size.is_some() { Self::Class(class) } else { Self::Unknown };
        }
        if let Some(shape) = surface.enums.get(name) {
            return Self::Integer(shape.size, None);
        }
        match surface.types.get(name) {
            Some(Type::Bool) => Self::Integer(1, None),
            Some(Type::Integer { size, signed }) => Self::Integer(*size, Some(*signed)),
            Some(Type::Pointer { to }) => Self::Pointer(to),
            Some(Type::Private | Type::Undefined) | None => Self::Unknown,
            Some(other) => Self::Other(other),
        }
    }

    fn is_dynamic(self) -> bool {
        matches!(self, Self::Class(class) if class.dynamic)
    }
}

struct Likeness<'a> {
    sides: Sides<'a>,
    /// Pairs under comparison, which ends cycles.
    assumed: BTreeSet<(&'a str, &'a str)>,
    judged: BTreeMap<(&'a str, &'a str), Severity>,
    /// A rule that excused a difference on the way.
    lowered_by: Option<Leniency>,
}

impl<'a> Likeness<'a> {
    fn of(&mut self, old: &'a str, new: &'a str, depth: usize) -> Severity {
        if let Some(known) = self.judged.get(&(old, new)) {
            return *known;
        }
        if old == new || !self.assumed.insert((old, new)) {
            return Compatible;
        }
        if depth > limits::TYPE_DEPTH || self.assumed.len() > limits::TYPE_STEPS {
            return Breaking;
        }
        let severity = self.by_form(old, new, depth + 1).unwrap_or_else(|| self.by_bytes(old, new, depth + 1));
        self.judged.insert((old, new), severity);
        severity
    }

    /// `None` where the two are built differently.
    fn by_form(&mut self, old: &'a str, new: &'a str, depth: usize) -> Option<Severity> {
        Some(match (Form::of(self.sides.old, old), Form::of(self.sides.new, new)) {
            (Form::Integer(a, _), Form::Integer(b, _)) if a != b => Breaking,
            (Form::Integer(..), Form::Integer(..)) if self.becomes_bool(old, new) => Breaking,
            (Form::Integer(_, Some(a)), Form::Integer(_, Some(b))) if a == b => Compatible,
            (Form::Integer(..), Form::Integer(..)) => self.enums(old, new),
            (Form::Pointer("void"), Form::Pointer(_)) | (Form::Pointer(_), Form::Pointer("void")) => Risky,
            (Form::Pointer(a), Form::Pointer(b)) => self.pointees(a, b, depth),
            (Form::Class(a), Form::Class(b)) => self.classes(a, b, depth)?,
            (Form::Other(a), Form::Other(b)) => self.others(a, b, depth)?,
            _ => return None,
        })
    }

    fn by_bytes(&mut self, old: &'a str, new: &'a str, depth: usize) -> Severity {
        let Sides { old: before, new: after } = self.sides;
        let (was, is) = (Form::of(before, old), Form::of(after, new));
        let is_as_large = size_of(before, old).is_some_and(|size| Some(size) == size_of(after, new));
        let asks_more_alignment = matches!((was, is), (Form::Class(a), Form::Class(b)) if a.align < b.align);
        if !is_as_large || asks_more_alignment || was.is_dynamic() || is.is_dynamic() {
            return Breaking;
        }
        let is_unrecorded = |surface: &Surface, form| {
            !surface.knows(SurfaceFact::StandardContents) && matches!(form, Form::Other(Type::Standard { .. }))
        };
        let may_be_alike = is_unrecorded(before, was) || is_unrecorded(after, is);
        if may_be_alike || self.keeps(old, new, ALL_BITS, depth) { Risky } else { Breaking }
    }

    /// Whether the new type has each scalar that the old one has in these bits.
    fn keeps(&mut self, old: &'a str, new: &'a str, bits: Range<u64>, depth: usize) -> bool {
        let runs = runs_in(self.sides.old, old, bits.clone()).zip(runs_in(self.sides.new, new, bits));
        let Some((before, after)) = runs else { return false };
        let own_members = self.sides.old.classes.get(old).into_iter().flat_map(|class| &class.members);
        let mut old_names: BTreeSet<_> = before.iter().filter_map(|run| run.member).collect();
        old_names.extend(own_members.map(|member| member.name.as_str()));
        let new_names: BTreeSet<_> = after.iter().filter_map(|run| run.member).collect();

        before.iter().all(|was| {
            let is_kept = is_covered(was, &after, |is| {
                // Two members that trade places are not renamed.
                let is_swap = was.member != is.member
                    && is.member.is_some_and(|name| old_names.contains(name))
                    && was.member.is_some_and(|name| new_names.contains(name) || self.has_member(new, name));
                !is_swap && self.scalars(was, is, depth) < Breaking
            });
            let is_excused = !is_kept && was.member.is_some_and(is_reserved);
            if is_excused {
                self.lowered_by = Some(Leniency::ReservedName);
            }
            is_kept || is_excused
        })
    }

    /// Whether a class of the new side has a member of this name, at any depth.
    fn has_member(&self, class: &'a str, name: &str) -> bool {
        runs_in(self.sides.new, class, ALL_BITS).is_none_or(|runs| runs.iter().any(|run| run.member == Some(name)))
    }

    /// Two scalars of one kind and width.
    fn scalars(&mut self, old: &Run<'a>, new: &Run<'a>, depth: usize) -> Severity {
        let (Some(was), Some(is)) = (old.type_name, new.type_name) else { return Compatible };
        let are_enums = self.sides.old.enums.contains_key(was) && self.sides.new.enums.contains_key(is);
        match old.kind {
            _ if was == is => Compatible,
            ScalarKind::Integer if self.becomes_bool(was, is) => Breaking,
            ScalarKind::Integer if are_enums => self.enums(was, is),
            ScalarKind::Pointer if was == "void*" || is == "void*" => Risky,
            ScalarKind::Pointer | ScalarKind::Vector => self.by_form(was, is, depth).unwrap_or(Breaking),
            _ => Risky,
        }
    }

    /// The compiler takes a `bool` for 0 or 1, so any other value from an old client goes wrong.
    fn becomes_bool(&self, old: &str, new: &str) -> bool {
        let is_any_number = matches!(self.sides.old.types.get(old), Some(Type::Integer { .. }));
        is_any_number && self.sides.new.types.get(new) == Some(&Type::Bool)
    }

    /// As [`Self::of`], for a value that a call hands over, where the same bytes may travel in another way.
    fn passed(&mut self, old: &'a str, new: &'a str, direction: Direction, depth: usize) -> Severity {
        let Sides { old: before, new: after } = self.sides;
        if old == new {
            return Compatible;
        }
        let is_class = |surface: &Surface, name| {
            matches!(Form::of(surface, name), Form::Class(_) | Form::Other(Type::Standard { .. }))
        };
        let travels_alike = match passing(before, old, direction).zip(passing(after, new, direction)) {
            Some((was, is)) => was == is,
            None => is_class(before, old) == is_class(after, new) && is_trivial(before, old) == is_trivial(after, new),
        };
        if travels_alike { self.of(old, new, depth) } else { Breaking }
    }

    fn parameters(&mut self, old: &'a [String], new: &'a [String], depth: usize) -> Severity {
        if old.len() != new.len() {
            return Breaking;
        }
        let each = old.iter().zip(new).map(|(old, new)| self.passed(old, new, Direction::Parameter, depth));
        each.max().unwrap_or(Compatible)
    }

    fn enums(&self, old: &str, new: &str) -> Severity {
        let (Some(old), Some(new)) = (self.sides.old.enums.get(old), self.sides.new.enums.get(new)) else {
            return Risky;
        };
        let judge = |was: &Enumerator| match new.enumerators.iter().find(|is| is.name == was.name) {
            Some(is) if is.value == was.value => Compatible,
            Some(_) => Breaking,
            None => Risky,
        };
        old.enumerators.iter().map(judge).max().unwrap_or(Compatible)
    }

    fn pointees(&mut self, old: &'a str, new: &'a str, depth: usize) -> Severity {
        let starts_with_old = |class: &ClassShape| class.bases.iter().any(|b| b.name == old && b.offset == Some(0));
        let is_described = |surface: &Surface, name| !matches!(Form::of(surface, name), Form::Unknown);
        match (self.sides.old.types.get(old), self.sides.new.types.get(new)) {
            (_, Some(Type::Pointer { to })) if to == old => Breaking,
            (Some(Type::Pointer { to }), _) if to == new => Breaking,
            // Clients could only hand the pointer back.
            (Some(Type::Private), _) => Compatible,
            _ if !is_described(self.sides.old, old) || !is_described(self.sides.new, new) => Risky,
            _ if self.sides.old.classes.get(old).is_some_and(|class| class.maybe_private) => {
                let severity = self.of(old, new, depth);
                if severity == Breaking {
                    self.lowered_by = Some(Leniency::MaybePrivate);
                }
                severity.min(Risky)
            }
            _ if self.sides.new.classes.get(new).is_some_and(starts_with_old) => Risky,
            _ => self.of(old, new, depth),
        }
    }

    /// Classes of different names whose parts lie alike are as alike as those parts.
    fn classes(&mut self, old: &'a ClassShape, new: &'a ClassShape, depth: usize) -> Option<Severity> {
        let outline = |class: &'a ClassShape| {
            let members: Vec<_> = class.members.iter().map(|member| (member.start(), member.end())).collect();
            let bases: Vec<_> = class.bases.iter().map(|base| (base.offset, base.is_virtual)).collect();
            let slots = class.slots();
            let slots: Vec<_> = slots.map(|slot| &slot.function).collect();
            (class.size, class.align, members, bases, slots)
        };
        if outline(old) != outline(new) {
            return None;
        }
        let moved = |was: &MemberShape| new.members.iter().any(|is| is.name == was.name && is.start() != was.start());
        if old.members.iter().any(moved) {
            return Some(Breaking);
        }
        let members = old.members.iter().zip(&new.members).map(|(a, b)| (&a.type_name, &b.type_name));
        let bases = old.bases.iter().zip(&new.bases).map(|(a, b)| (&a.name, &b.name));
        let worst = members.chain(bases).map(|(old, new)| self.of(old, new, depth)).max().unwrap_or(Compatible);
        Some(if old.trivial_for_calls == new.trivial_for_calls { worst } else { worst.max(Risky) })
    }

    fn others(&mut self, old: &'a Type, new: &'a Type, depth: usize) -> Option<Severity> {
        use Type::*;
        Some(match (old, new) {
            (MemberPointer { to: a }, MemberPointer { to: b }) => self.of(a, b, depth),
            (Array { rows: a, .. }, Array { rows: b, .. }) if a != b && !a.is_empty() && !b.is_empty() => Breaking,
            (Array { of: a, count: m, .. }, Array { of: b, count: n, .. }) if m == n || m.is_none() || n.is_none() => {
                self.of(a, b, depth)
            }
            (Vector { of: a, count: m }, Vector { of: b, count: n }) if m == n => self.of(a, b, depth),
            (Vector { .. }, Vector { .. }) => Breaking,
            (Function { result: a, parameters: p, .. }, Function { result: b, parameters: q, .. }) => {
                self.passed(a, b, Direction::Result, depth).max(self.parameters(p, q, depth))
            }
            // `set<int>` and `set<float>` differ only in what they keep on the heap.
            (Standard { scalars, .. }, Standard { .. })
                if scalars.as_ref().is_none_or(|all| all.iter().any(|scalar| scalar.kind == ScalarKind::Pointer)) =>
            {
                Breaking
            }
            _ => return None,
        })
    }
}
