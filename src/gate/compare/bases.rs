//! Compares a class's vptr and bases.

use super::change::{Cause, ClassDiff};
use super::sizes::differing;
use super::types::Sides;
use crate::model::FindingId::{self, *};
use crate::model::Severity::Compatible;
use crate::model::machine::Platform;
use crate::model::surface::{BaseShape, ClassShape, Export, Role, Surface};
use crate::model::{Change, Harm};
use crate::symbols::is_typeinfo;

/// The findings after which no table of the old class answers to one of the new.
pub const RESHAPING: [FindingId; 3] = [VptrAdded, VptrRemoved, BaseVirtualityChanged];

pub fn compare_vptr(diff: &mut ClassDiff) {
    if !(diff.old.evidence.has_members() && diff.new.evidence.has_members()) || diff.old.dynamic == diff.new.dynamic {
        return;
    }
    let (id, change, harm) = match diff.new.dynamic {
        true => {
            (VptrAdded, Change::VptrGained, "objects that old clients make have none, and their members lie elsewhere")
        }
        false => (VptrRemoved, Change::VptrLost, "old clients take the first bytes of the object for one"),
    };
    diff.add(id, Cause::Layout, None, change, Harm::breaking(harm));
}

/// What Microsoft's ABI has for virtual bases can change while every offset stays.
pub fn compare_vbptr(diff: &mut ClassDiff) {
    let (old, new) = (diff.old, diff.new);
    if diff.has_breaking() {
        return;
    }
    if differing(old.vbptr, new.vbptr).is_some() || !new.vbtable.is_empty() && !new.vbtable.starts_with(&old.vbtable) {
        let harm = Harm::breaking("old clients look for its virtual bases in the old way");
        diff.add(VbaseOffsetMoved, Cause::Layout, None, Change::Vbtable, harm);
    }
    if old.vtordisps.as_ref().zip(new.vtordisps.as_ref()).is_some_and(|(was, is)| was != is) {
        let harm = Harm::breaking("thunks read bytes that old or new constructors do not set");
        diff.add(VbaseOffsetMoved, Cause::Layout, None, Change::Vtordisps, harm);
    }
}

pub fn compare_bases<'a>(diff: &mut ClassDiff<'a>, sides: Sides<'a>) {
    let (old, new) = (diff.old, diff.new);
    if !(old.evidence.has_bases() && new.evidence.has_bases()) {
        return;
    }
    let mut unmatched: Vec<_> = new.bases.iter().collect();
    let mut take = |fits: &dyn Fn(&'a BaseShape) -> bool| {
        unmatched.iter().position(|other| fits(other)).map(|index| unmatched.remove(index))
    };
    // A class can have one base both virtually and not, so exact matches go first.
    let exact = |base: &BaseShape| take(&|other| other.name == base.name && other.is_virtual == base.is_virtual);
    let exact: Vec<_> = old.bases.iter().map(exact).collect();
    for (base, exact) in old.bases.iter().zip(exact) {
        let is_renamed = |other: &'a BaseShape| {
            let alike = sides.retyped(&base.name, &other.name).is_some_and(|harm| harm.severity == Compatible);
            alike && other.offset == base.offset && !old.bases.iter().any(|kept| kept.name == other.name)
        };
        match exact.or_else(|| take(&|other| other.name == base.name)).or_else(|| take(&is_renamed)) {
            Some(other) => compare_base(diff, base, other),
            None if base.indirect || inherits_at(sides.new, new, base) => {}
            None => {
                let harm = removal_harm(diff, sides, base);
                diff.add(BaseRemoved, Cause::Own, None, Change::BaseLost(base.name.clone()), harm);
            }
        }
    }
    for base in unmatched.into_iter().filter(|base| !base.indirect && !inherits_at(sides.old, old, base)) {
        let harm = addition_harm(diff, sides, base);
        diff.add(BaseAdded, Cause::Own, None, Change::BaseGained(base.name.clone()), harm);
    }
}

fn removal_harm<'a>(diff: &ClassDiff<'a>, sides: Sides<'a>, base: &BaseShape) -> Harm {
    let keeps_its_bits = || {
        let shape = sides.old.classes.get(&base.name).filter(|shape| !shape.dynamic && !base.is_virtual)?;
        let start = base.offset?.checked_mul(8)?;
        Some(sides.keeps_bits(diff.name, start..start.checked_add(shape.base_size?.checked_mul(8)?)?))
    };
    match () {
        () if base.empty => Harm::risky("it took no room, but casts and handlers for it no longer match"),
        () if keeps_its_bits() == Some(true) => {
            Harm::risky("its bytes stay, but casts and handlers for it no longer match")
        }
        () => Harm::breaking("old clients may still convert to it and use its members"),
    }
}

/// Whatever the base displaces is a finding of its own.
fn addition_harm(diff: &ClassDiff, sides: Sides, base: &BaseShape) -> Harm {
    let (old, is_first) = (diff.old, base.offset == Some(0));
    let takes_old_room = match old.size {
        Some(size) => old.size == diff.new.size && base.offset.is_some_and(|offset| offset < size),
        None => is_first,
    };
    let holds_old_base = |added: &ClassShape| old.bases.iter().any(|kept| inherits_at(sides.new, added, kept));
    let wraps_old_base = is_first && sides.new.classes.get(&base.name).is_some_and(holds_old_base);
    match base.is_virtual {
        false if base.empty && may_copy_typeinfo(sides.old, diff.name) => {
            Harm::breaking("the class's typeinfo grows, and a program that has a copy of that gets only a part")
        }
        false if base.empty => Harm::compatible("it takes no room"),
        false if wraps_old_base || takes_old_room => {
            Harm::risky("constructors that are compiled into old clients do not set it up")
        }
        _ => Harm::breaking("old clients may make or derive objects that have no room for it"),
    }
}

/// On ELF, a program that names a library's class in `dynamic_cast` or `catch` may get a copy relocation for its typeinfo.
fn may_copy_typeinfo(old: &Surface, class: &str) -> bool {
    let is_it = |(key, export): (&String, &Export)| {
        export.role == Role::Required && export.class.as_deref() == Some(class) && is_typeinfo(key)
    };
    old.machine.platform == Platform::SystemV && old.symbols.iter().any(is_it)
}

/// Whether the class has that base at that offset through one of its direct bases.
fn inherits_at(surface: &Surface, class: &ClassShape, wanted: &BaseShape) -> bool {
    let mut pending = vec![(class, 0u64)];
    for _ in 0..crate::base::limits::SUBOBJECTS {
        let Some((class, start)) = pending.pop() else { break };
        for base in class.bases.iter().filter(|base| !base.is_virtual) {
            let Some(offset) = base.offset.map(|offset| offset.saturating_add(start)) else { continue };
            if base.name == wanted.name && Some(offset) == wanted.offset && !wanted.is_virtual {
                return true;
            }
            pending.extend(surface.classes.get(&base.name).map(|inner| (inner, offset)));
        }
    }
    false
}

fn compare_base(diff: &mut ClassDiff, old: &BaseShape, new: &BaseShape) {
    let name = &old.name;
    if old.is_virtual != new.is_virtual {
        let (change, harm) = match new.is_virtual {
            true => (Change::BaseMadeVirtual(name.clone()), "old clients look for it at a fixed offset"),
            false => (Change::BaseMadePlain(name.clone()), "old clients look for its offset in the vtable"),
        };
        return diff.add(BaseVirtualityChanged, Cause::Own, None, change, Harm::breaking(harm));
    }
    let Some((from, to)) = differing(old.offset, new.offset) else { return };
    let rank = |class: &ClassShape, others: &ClassShape| {
        let kept = class.bases.iter().filter(|base| !base.indirect && others.bases.iter().any(|b| b.name == base.name));
        kept.take_while(|base| base.name != *name).count()
    };
    let is_reordered = !old.indirect && rank(diff.old, diff.new) != rank(diff.new, diff.old);
    let cause = if is_reordered { Cause::Own } else { Cause::Layout };
    let change = Change::BaseOffset { base: name.clone(), from, to };
    diff.add(BaseMoved, cause, None, change, Harm::breaking("old clients convert to it with the old offset"));
}
