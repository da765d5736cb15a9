//! Compares a class's size, alignment and data size.

use super::change::{Cause, ClassDiff};
use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::Severity::{self, Breaking, Compatible, Risky};
use crate::model::surface::{ClassShape, Makers};
use crate::model::{ClassKind, Harm};

const MADE_BY_LIBRARY: Harm = (Risky, "only its friends and inline functions can make one for a client");

pub fn differing(old: Option<u64>, new: Option<u64>) -> Option<(u64, u64)> {
    old.zip(new).filter(|(old, new)| old != new)
}

pub fn resizing_harm(from: u64, to: u64) -> Harm<'static> {
    match to > from {
        true => (Breaking, "the library overruns the objects that old clients allocate"),
        false => (Breaking, "old clients copy too much, and step through arrays by the old size"),
    }
}

/// Call after bases and members, whose findings tell a real change from two guesses that differ.
pub fn compare_sizes(diff: &mut ClassDiff, sides: Sides) {
    let (old, new) = (diff.old, diff.new);
    let hides_data = |class: &ClassShape| class.members.iter().any(|member| member.private);
    let has_other_source =
        !diff.changes.is_empty() || old.special_members != new.special_members || hides_data(old) != hides_data(new);
    let has_other_rules =
        old.pod_ended_by_dialect != new.pod_ended_by_dialect && !sides.old.is_format_1() && !sides.new.is_format_1();

    let resized = differing(old.size, new.size);
    if let Some((from, to)) = resized {
        let harm = if old.made_by == Makers::Library { MADE_BY_LIBRARY } else { resizing_harm(from, to) };
        diff.add(SizeChanged, Cause::Layout, None, format!("size changed from {from} to {to}"), harm);
    }
    if has_other_source || !(old.align_inferred || new.align_inferred) {
        compare_alignment(diff);
    }
    if resized.is_some() {
        return;
    }

    // A member's initialiser ends POD-ness too, but shows only where the file happens to run it.
    let may_be_initialiser = old.base_size_inferred && old.base_size == old.size && !new.base_size_inferred;
    if has_other_source
        || !(old.base_size_inferred || new.base_size_inferred)
        || has_other_rules && new.base_size > old.base_size
    {
        compare_data_size(diff, Breaking);
    } else if may_be_initialiser || has_other_rules {
        compare_data_size(diff, Risky);
    }
}

fn compare_alignment(diff: &mut ClassDiff) {
    let Some((from, to)) = differing(diff.old.align, diff.new.align) else { return };
    let harm = match diff.old.made_by {
        Makers::Library if to > from => MADE_BY_LIBRARY,
        _ if to > from => (Breaking, "old clients pass objects that are not aligned enough"),
        _ => (Breaking, "old clients count on the old alignment, and embed it at other offsets"),
    };
    diff.add(AlignmentChanged, Cause::Layout, None, format!("alignment changed from {from} to {to}"), harm);
}

fn compare_data_size(diff: &mut ClassDiff, to_subclasses: Severity) {
    let Some((from, to)) = differing(diff.old.base_size, diff.new.base_size) else { return };
    let reason = match diff.changes.is_empty() {
        true if to < from => "it is no longer a POD, so its",
        true => "it became a POD, so its",
        false => "its",
    };
    let harm = match to > from {
        true => "the library overwrites members that old clients' subclasses keep in its tail padding",
        false => "old and new code put a subclass's members at different offsets",
    };
    let is_derivable = diff.old.made_by == Makers::Anyone && diff.old.kind != Some(ClassKind::Union);
    let change = format!("{reason} data size changed from {from} to {to}");
    diff.add(
        DataSizeChanged,
        Cause::Layout,
        None,
        change,
        (if is_derivable { to_subclasses } else { Compatible }, harm),
    );
}
