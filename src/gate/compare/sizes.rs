//! Compares a class's size, alignment and data size.

use super::change::{Cause, ClassDiff};
use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::surface::{ClassShape, Makers, SurfaceFact};
use crate::model::{Change, ClassKind, Harm, Leniency, Property};

pub fn differing(old: Option<u64>, new: Option<u64>) -> Option<(u64, u64)> {
    old.zip(new).filter(|(old, new)| old != new)
}

pub fn resizing_harm(from: u64, to: u64) -> Harm {
    match to > from {
        true => Harm::breaking("the library may overrun the objects that old clients allocate"),
        false => Harm::breaking("old clients may copy too much, and step through arrays by the old size"),
    }
}

pub fn made_by_library() -> Harm {
    Harm::risky("only its friends and inline functions can make one for a client").by(Leniency::MadeByLibrary)
}

/// Call after bases and members, whose findings tell a real change from two guesses that differ.
pub fn compare_sizes(diff: &mut ClassDiff, sides: Sides) {
    let (old, new) = (diff.old, diff.new);
    let was_edited = !diff.changes.is_empty() || differ_in_what_makes_a_pod(old, new);
    let resized = differing(old.size, new.size);

    if let Some((from, to)) = resized {
        let harm = if old.made_by == Makers::Library { made_by_library() } else { resizing_harm(from, to) };
        diff.add(SizeChanged, Cause::Layout, None, Change::altered(Property::Size, from, to), harm);
    }
    if was_edited || !(old.align_inferred || new.align_inferred) {
        compare_alignment(diff);
    }
    // Another size says all that another data size would.
    if resized.is_none() {
        let changed_dialect =
            sides.both_know(SurfaceFact::PodDialect) && old.pod_ended_by_dialect != new.pod_ended_by_dialect;
        let certainty = if was_edited { Certainty::Sure } else { data_size_certainty(old, new, changed_dialect) };
        compare_data_size(diff, certainty);
    }
}

/// A declared constructor, destructor or assignment ends POD-ness, and so does private data.
fn differ_in_what_makes_a_pod(old: &ClassShape, new: &ClassShape) -> bool {
    let hides_data = |class: &ClassShape| class.members.iter().any(|member| member.private);
    old.special_members != new.special_members || hides_data(old) != hides_data(new)
}

/// How far two data sizes that differ can be believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Certainty {
    Sure,
    Possible,
    /// One is a guess, and nothing suggests that the class changed.
    TwoGuesses,
}

/// For a class whose source shows no edit.
fn data_size_certainty(old: &ClassShape, new: &ClassShape, changed_dialect: bool) -> Certainty {
    let are_stated = !old.base_size_inferred && !new.base_size_inferred;
    // The side that the dialect made no POD uses its tail padding. If that is the old one, subclasses have data there.
    let lost_tail_padding = changed_dialect && new.base_size > old.base_size;
    // `int x = 0;` ends POD-ness too, but shows only where the file happens to run that initialiser.
    let was_taken_for_pod = old.base_size_inferred && old.base_size == old.size;
    let may_have_gained_initialiser = was_taken_for_pod && !new.base_size_inferred;

    if are_stated || lost_tail_padding {
        Certainty::Sure
    } else if changed_dialect || may_have_gained_initialiser {
        Certainty::Possible
    } else {
        Certainty::TwoGuesses
    }
}

fn compare_alignment(diff: &mut ClassDiff) {
    let Some((from, to)) = differing(diff.old.align, diff.new.align) else { return };
    let harm = match diff.old.made_by {
        Makers::Library if to > from => made_by_library(),
        _ if to > from => Harm::breaking("old clients may pass objects that are not aligned enough"),
        _ => Harm::breaking("old clients may count on the old alignment, and embed it at other offsets"),
    };
    diff.add(AlignmentChanged, Cause::Layout, None, Change::altered(Property::Alignment, from, to), harm);
}

/// Only subclasses notice a data size.
fn compare_data_size(diff: &mut ClassDiff, certainty: Certainty) {
    let Some((from, to)) = differing(diff.old.base_size, diff.new.base_size) else { return };
    let effect = match to > from {
        true => "the library may overwrite members that old clients' subclasses keep in its tail padding",
        false => "old and new code put a subclass's members at different offsets",
    };
    let harm = match certainty {
        Certainty::TwoGuesses => return,
        _ if diff.old.kind == Some(ClassKind::Union) => Harm::compatible(effect),
        _ if diff.old.made_by != Makers::Anyone => Harm::compatible(effect).by(Leniency::MadeByLibrary),
        Certainty::Possible => Harm::risky(effect).by(Leniency::InferredDataSize),
        Certainty::Sure => Harm::breaking(effect),
    };
    let change = if diff.changes.is_empty() {
        Change::Podness { from, to }
    } else {
        Change::altered(Property::DataSize, from, to)
    };
    diff.add(DataSizeChanged, Cause::Layout, None, change, harm);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::FindingId;
    use crate::model::Severity::{self, Breaking, Compatible, Risky};
    use crate::model::surface::Surface;

    /// `struct { long a; char b; }`, with some facts replaced.
    fn class(facts: Value) -> ClassShape {
        let mut all = json!({"evidence": "dwarf", "size": 16, "align": 8, "base_size": 16});
        all.as_object_mut().unwrap().extend(facts.as_object().unwrap().clone());
        serde_json::from_value(all).unwrap()
    }

    fn found(old: Value, new: Value) -> Vec<(FindingId, Severity)> {
        let (old, new, surface) = (class(old), class(new), Surface::default());
        let mut diff = ClassDiff { name: "A", old: &old, new: &new, changes: Vec::new() };
        compare_sizes(&mut diff, Sides { old: &surface, new: &surface });
        diff.changes.iter().map(|change| (change.finding.id, change.finding.severity)).collect()
    }

    #[test]
    fn another_size_stands_for_another_data_size() {
        assert_eq!(found(json!({}), json!({"size": 24, "base_size": 24})), [(SizeChanged, Breaking)]);
        assert_eq!(found(json!({"made_by": "library"}), json!({"size": 24})), [(SizeChanged, Risky)]);
    }

    #[test]
    fn a_guess_counts_only_where_the_source_was_edited() {
        let guessed = json!({"align": 1, "align_inferred": true, "base_size": 9, "base_size_inferred": true});
        assert_eq!(found(json!({}), guessed.clone()), []);
        let edited = found(json!({"special_members": 1}), guessed);
        assert_eq!(edited, [(AlignmentChanged, Breaking), (DataSizeChanged, Breaking)]);
    }

    #[test]
    fn a_pod_that_was_only_assumed_may_have_gained_an_initialiser() {
        assert_eq!(found(json!({"base_size_inferred": true}), json!({"base_size": 9})), [(DataSizeChanged, Risky)]);
        assert_eq!(found(json!({}), json!({"base_size": 9})), [(DataSizeChanged, Breaking)]);
        assert_eq!(found(json!({"made_by": "library"}), json!({"base_size": 9})), [(DataSizeChanged, Compatible)]);
    }

    #[test]
    fn a_dialect_breaks_for_certain_where_it_takes_tail_padding_back() {
        let (pod, no_pod) =
            (json!({"base_size_inferred": true}), json!({"base_size": 9, "pod_ended_by_dialect": true}));
        assert_eq!(found(no_pod.clone(), pod.clone()), [(DataSizeChanged, Breaking)]);
        assert_eq!(found(pod, no_pod), [(DataSizeChanged, Risky)]);
    }
}
