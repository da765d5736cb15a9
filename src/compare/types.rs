//! Whether a value of an old type can stand where a new type is expected.

use std::collections::BTreeSet;

use crate::model::Severity::{self, Breaking, Compatible, Risky};
use crate::model::surface::{ClassShape, Surface, Type};
use crate::{limits, names};

/// The two surfaces under comparison.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub old: &'a Surface,
    pub new: &'a Surface,
}

impl<'a> Sides<'a> {
    /// How bad it is that `old` became `new`. A type that keeps its name is judged under that name.
    pub fn retyped(self, old: &'a str, new: &'a str) -> Option<Severity> {
        (old != new).then(|| Likeness { sides: self, assumed: BTreeSet::new() }.of(old, new, 0))
    }

    /// As [`Self::retyped`], for a member or a variable, whose bytes stay the same inside a wrapper.
    pub fn stored_retyped(self, old: &'a str, new: &'a str) -> Option<Severity> {
        let severity = self.retyped(old, new)?;
        Some(if wraps(self.new, new, old) || wraps(self.old, old, new) { severity.min(Risky) } else { severity })
    }

    /// As [`Self::retyped`], for a result, which a caller is free to ignore.
    pub fn result_retyped(self, old: &'a str, new: &'a str) -> Option<Severity> {
        let in_a_register = matches!(Form::of(self.new, new), Form::Integer(..) | Form::Pointer(_));
        if old == "void" && in_a_register { Some(Risky) } else { self.retyped(old, new) }
    }

    pub fn parameters_retyped(self, old: &'a [String], new: &'a [String]) -> Option<Severity> {
        if old.len() != new.len() {
            return Some(Breaking);
        }
        old.iter().zip(new).filter_map(|(old, new)| self.retyped(old, new)).max()
    }
}

/// Whether `outer` holds one `inner` and nothing else.
fn wraps(surface: &Surface, outer: &str, inner: &str) -> bool {
    if let Some(class) = surface.classes.get(outer) {
        return matches!(&class.members[..], [only] if only.type_name == inner && only.size == class.size && only.bit_size.is_none());
    }
    let is_standard = matches!(surface.types.get(outer), Some(Type::Standard { .. }));
    let arguments = outer.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>')).filter(|_| is_standard);
    arguments.is_some_and(|arguments| match names::stem(outer) {
        "atomic" => arguments == inner,
        "array" => arguments.rsplit_once(", ").is_some_and(|(element, count)| inner == format!("{element}[{count}]")),
        "unique_ptr" => inner
            .strip_suffix('*')
            .and_then(|pointee| arguments.strip_prefix(pointee))
            .is_some_and(|deleter| deleter.starts_with(", std::") && names::stem(&deleter[2..]) == "default_delete"),
        _ => false,
    })
}

/// The bounds of an array's rows: `3]` for `int[2][3]`.
fn row_bounds(array: &str) -> Option<&str> {
    array.split_once("][").map(|(_, bounds)| bounds).filter(|_| array.ends_with(']'))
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
}

struct Likeness<'a> {
    sides: Sides<'a>,
    /// Pairs already under comparison, which ends cycles.
    assumed: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Likeness<'a> {
    fn of(&mut self, old: &'a str, new: &'a str, depth: usize) -> Severity {
        if old == new || !self.assumed.insert((old, new)) {
            return Compatible;
        }
        if depth > limits::TYPE_DEPTH || self.assumed.len() > limits::TYPE_STEPS {
            return Breaking;
        }
        let depth = depth + 1;
        match (Form::of(self.sides.old, old), Form::of(self.sides.new, new)) {
            (Form::Integer(a, _), Form::Integer(b, _)) if a != b => Breaking,
            (Form::Integer(_, Some(a)), Form::Integer(_, Some(b))) if a == b => Compatible,
            (Form::Integer(..), Form::Integer(..)) => self.enums(old, new),
            (Form::Pointer("void"), Form::Pointer(_)) | (Form::Pointer(_), Form::Pointer("void")) => Risky,
            (Form::Pointer(a), Form::Pointer(b)) => self.pointees(a, b, depth),
            (Form::Class(a), Form::Class(b)) => self.classes(a, b, depth),
            _ if row_bounds(old).zip(row_bounds(new)).is_some_and(|(a, b)| a != b) => Breaking,
            (Form::Other(a), Form::Other(b)) => self.others(a, b, depth),
            _ => Breaking,
        }
    }

    fn enums(&self, old: &str, new: &str) -> Severity {
        let (Some(old), Some(new)) = (self.sides.old.enums.get(old), self.sides.new.enums.get(new)) else {
            return Risky;
        };
        let value = |name: &str| new.enumerators.iter().find(|e| e.name == name).map(|e| e.value);
        let judge = |e: &crate::model::surface::Enumerator| match value(&e.name) {
            Some(value) if value == e.value => Compatible,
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
                self.of(old, new, depth).min(Risky)
            }
            _ if self.sides.new.classes.get(new).is_some_and(starts_with_old) => Risky,
            _ => self.of(old, new, depth),
        }
    }

    /// Classes of different names are alike if only names differ.
    fn classes(&mut self, old: &'a ClassShape, new: &'a ClassShape, depth: usize) -> Severity {
        let outline = |class: &'a ClassShape| {
            let members: Vec<_> = class.members.iter().map(|member| (member.start(), member.end())).collect();
            let bases: Vec<_> = class.bases.iter().map(|base| (base.offset, base.is_virtual)).collect();
            let slots = class.tables.iter().flat_map(|table| &table.slots);
            let slots: Vec<_> = slots.map(|slot| &slot.function).collect();
            (class.size, class.align, class.trivial_for_calls, members, bases, slots)
        };
        let moved = |member: &crate::model::surface::MemberShape| {
            new.members.iter().any(|other| other.name == member.name && other.start() != member.start())
        };
        if outline(old) != outline(new) || old.members.iter().any(moved) {
            return Breaking;
        }
        let members = old.members.iter().zip(&new.members).map(|(a, b)| (&a.type_name, &b.type_name));
        let bases = old.bases.iter().zip(&new.bases).map(|(a, b)| (&a.name, &b.name));
        self.worst(members.chain(bases), depth)
    }

    fn others(&mut self, old: &'a Type, new: &'a Type, depth: usize) -> Severity {
        match (old, new) {
            (Type::MemberPointer { to: a }, Type::MemberPointer { to: b }) => self.of(a, b, depth),
            (Type::Array { of: a, count: m }, Type::Array { of: b, count: n })
            | (Type::Vector { of: a, count: m }, Type::Vector { of: b, count: n })
                if m == n || m.is_none() || n.is_none() =>
            {
                self.of(a, b, depth)
            }
            (Type::Function { result: a, parameters: p }, Type::Function { result: b, parameters: q })
                if p.len() == q.len() =>
            {
                self.worst(p.iter().zip(q).chain([(a, b)]), depth)
            }
            _ => Breaking,
        }
    }

    fn worst(&mut self, pairs: impl Iterator<Item = (&'a String, &'a String)>, depth: usize) -> Severity {
        pairs.map(|(old, new)| self.of(old, new, depth)).max().unwrap_or(Compatible)
    }
}
