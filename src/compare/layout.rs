//! Compares a class's size, bases and way of being passed.

use super::change::{Cause, ClassDiff};
use super::exposure::ByValue;
use super::types::Sides;
use crate::model::FindingId::{self, *};
use crate::model::Knowledge;
use crate::model::Severity::{Breaking, Compatible, Risky};
use crate::model::surface::{BaseShape, ClassShape, Makers};

/// The findings after which no table of the old class answers to one of the new.
pub const RESHAPING: [FindingId; 3] = [VptrAdded, VptrRemoved, BaseVirtualityChanged];

pub fn compare_vptr(diff: &mut ClassDiff) {
    if diff.old.evidence.min(diff.new.evidence) < Knowledge::Dwarf || diff.old.dynamic == diff.new.dynamic {
        return;
    }
    let (id, message) = match diff.new.dynamic {
        true => (VptrAdded, "gained a vptr: objects that old clients make have none, and their members lie elsewhere"),
        false => (VptrRemoved, "lost its vptr: old clients take the first bytes of the object for one"),
    };
    diff.add(id, Breaking, Cause::Layout, None, message.to_owned());
}

pub fn compare_bases<'a>(diff: &mut ClassDiff<'a>, sides: Sides<'a>) {
    let (old, new) = (diff.old, diff.new);
    if old.evidence.min(new.evidence) < Knowledge::Rtti {
        return;
    }
    // A class can have one base both virtually and not.
    let mut unmatched: Vec<_> = new.bases.iter().collect();
    let mut take = |fits: &dyn Fn(&BaseShape) -> bool| {
        unmatched.iter().position(|other| fits(other)).map(|index| unmatched.remove(index))
    };
    let exact = |base: &BaseShape| take(&|other| other.name == base.name && other.is_virtual == base.is_virtual);
    let exact: Vec<_> = old.bases.iter().map(exact).collect();
    for (base, exact) in old.bases.iter().zip(exact) {
        let renamed = |other: &BaseShape| {
            let alike = sides.retyped(&base.name, &other.name) == Some(Compatible);
            alike && other.offset == base.offset && !old.bases.iter().any(|kept| kept.name == other.name)
        };
        match exact.or_else(|| take(&|other| other.name == base.name)).or_else(|| take(&renamed)) {
            Some(other) => compare_base(diff, base, other),
            None if base.indirect || inherits_at(sides.new, new, base) => {}
            None => {
                let (severity, harm) = match base.empty {
                    true => (Risky, "it took no room, but casts and handlers for it no longer match"),
                    false => (Breaking, "old clients still convert to it and use its members"),
                };
                diff.add(BaseRemoved, severity, Cause::Own, None, format!("lost the base {}: {harm}", base.name));
            }
        }
    }
    for base in unmatched.into_iter().filter(|base| !base.indirect && !inherits_at(sides.old, old, base)) {
        // Whatever it displaces is a finding of its own.
        let lies_inside = base.offset.zip(old.size).is_some_and(|(offset, size)| offset < size);
        let wraps_old_base = sides.new.classes.get(&base.name).is_some_and(|added| {
            base.offset == Some(0) && old.bases.iter().any(|kept| inherits_at(sides.new, added, kept))
        });
        let (severity, harm) = match base.is_virtual {
            false if base.empty => (Compatible, "it takes no room"),
            false
                if wraps_old_base
                    || lies_inside && old.size == new.size
                    || base.offset == Some(0) && old.size.is_none() =>
            {
                (Risky, "constructors that are compiled into old clients do not set it up")
            }
            _ => (Breaking, "objects that old clients make or derive have no room for it"),
        };
        diff.add(BaseAdded, severity, Cause::Own, None, format!("gained the base {}: {harm}", base.name));
    }
}

/// Whether the class has that base at that offset through one of its direct bases.
fn inherits_at(surface: &crate::model::surface::Surface, class: &ClassShape, wanted: &BaseShape) -> bool {
    let mut pending = vec![(class, 0u64)];
    for _ in 0..crate::limits::SUBOBJECTS {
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
        let message = match new.is_virtual {
            true => format!("its base {name} became virtual: old clients look for it at a fixed offset"),
            false => format!("its base {name} is no longer virtual: old clients look for its offset in the vtable"),
        };
        return diff.add(BaseVirtualityChanged, Breaking, Cause::Own, None, message);
    }
    let Some((from, to)) = old.offset.zip(new.offset).filter(|(from, to)| from != to) else { return };
    let rank = |class: &ClassShape, others: &ClassShape| {
        let kept = class.bases.iter().filter(|base| !base.indirect && others.bases.iter().any(|b| b.name == base.name));
        kept.take_while(|base| base.name != *name).count()
    };
    let reordered = !old.indirect && rank(diff.old, diff.new) != rank(diff.new, diff.old);
    let message =
        format!("its base {name} moved from offset {from} to {to}: old clients convert to it with the old offset");
    diff.add(BaseMoved, Breaking, if reordered { Cause::Own } else { Cause::Layout }, None, message);
}

/// Call after bases and members, whose findings tell a real change from two guesses that differ.
pub fn compare_sizes(diff: &mut ClassDiff) {
    let (old, new) = (diff.old, diff.new);
    let differing = |old: Option<u64>, new: Option<u64>| old.zip(new).filter(|(old, new)| old != new);
    let hides_data = |class: &ClassShape| class.members.iter().any(|member| member.private);
    let source_changed =
        !diff.changes.is_empty() || old.special_members != new.special_members || hides_data(old) != hides_data(new);
    let resized = differing(old.size, new.size);
    if let Some((from, to)) = resized {
        let (severity, harm) = match old.made_by {
            Makers::Library => (Risky, "only its friends and inline functions can make one for a client"),
            _ if to > from => (Breaking, "the library overruns the objects that old clients allocate"),
            _ => (Breaking, "old clients copy too much, and step through arrays by the old size"),
        };
        diff.add(SizeChanged, severity, Cause::Layout, None, format!("size changed from {from} to {to}: {harm}"));
    }
    let sure = source_changed || !(old.align_inferred || new.align_inferred);
    if let Some((from, to)) = differing(old.align, new.align).filter(|_| sure) {
        let (severity, harm) = match old.made_by {
            Makers::Library if to > from => (Risky, "only its friends and inline functions can make one for a client"),
            _ if to > from => (Breaking, "old clients pass objects that are not aligned enough"),
            _ => (Breaking, "old clients count on the old alignment, and embed it at other offsets"),
        };
        let message = format!("alignment changed from {from} to {to}: {harm}");
        diff.add(AlignmentChanged, severity, Cause::Layout, None, message);
    }
    let sure = source_changed || !(old.base_size_inferred || new.base_size_inferred);
    let derivable = old.made_by == Makers::Anyone && old.kind != Some(crate::model::ClassKind::Union);
    // A member's initialiser ends POD-ness too, but shows only where the file happens to run it.
    let may_be_initialiser = old.base_size_inferred && old.base_size == old.size && !new.base_size_inferred;
    let shows = (sure || may_be_initialiser) && resized.is_none();
    if let Some((from, to)) = differing(old.base_size, new.base_size).filter(|_| shows) {
        let cause = match diff.changes.is_empty() {
            true if to < from => "it is no longer a POD, so its",
            true => "it became a POD, so its",
            false => "its",
        };
        let harm = match to > from {
            true => "the library overwrites members that old clients' subclasses keep in its tail padding",
            false => "old and new code put a subclass's members at different offsets",
        };
        let message = format!("{cause} data size changed from {from} to {to}: {harm}");
        let severity = match (derivable, sure) {
            (true, true) => Breaking,
            (true, false) => Risky,
            (false, _) => Compatible,
        };
        diff.add(DataSizeChanged, severity, Cause::Layout, None, message);
    }
}

pub fn compare_passing(diff: &mut ClassDiff, by_value: Option<ByValue>, machine: &str) {
    let (Some(was_trivial), Some(is_trivial)) = (diff.old.trivial_for_calls, diff.new.trivial_for_calls) else {
        return;
    };
    if was_trivial == is_trivial || diff.has(&[VptrAdded, VptrRemoved]) {
        return;
    }
    let change = match is_trivial {
        true => "is now trivial for calls, and so passed as plain bytes in place of a hidden pointer",
        false => "has a non-trivial destructor, copy or move now, and so is passed by a hidden pointer",
    };
    // These machines return a large class through a hidden pointer whether it is trivial or not.
    let returned_in_memory = machine == "i386" || machine == "x86-64" && diff.old.size.is_some_and(|size| size > 16);
    let (severity, harm) = match by_value {
        Some(ByValue::Result) if returned_in_memory => {
            (Risky, "it is returned as before, but old clients copy and destroy it in the old way")
        }
        Some(_) => (Breaking, "old callers and the library look for the value in different places"),
        None => (Risky, "no exported function takes it by value, but old clients copy and destroy it in the old way"),
    };
    diff.add(PassingChanged, severity, Cause::Passing, None, format!("{change}: {harm}"));
}
