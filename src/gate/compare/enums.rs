//! Compares an enum's width and values.

use std::collections::{BTreeMap, BTreeSet};

use super::change::runs;
use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::surface::{EnumShape, Enumerator};
use crate::model::{Change, Finding, Harm, Leniency, PartPlace, Property};
use crate::names::conventions::{is_sentinel, may_fix_width};
use crate::names::unqualified;

/// What an old enum is on the new side. One without a name is known by any of its enumerators.
pub fn counterpart<'a>(Sides { old, new }: Sides<'a>, name: &str) -> Option<&'a EnumShape> {
    let was = old.enums.get(name)?;
    let scope = |name: &'_ str| name[..name.len() - unqualified(name).len()].to_owned();
    let by_enumerator = || {
        let names = values(was);
        let mut rivals = new.enums.iter().filter(|(other, shape)| shape.unnamed && !old.enums.contains_key(*other));
        let shares_one = |shape: &EnumShape| shape.enumerators.iter().any(|e| names.contains_key(e.name.as_str()));
        rivals.find(|(other, shape)| shares_one(shape) && scope(other) == scope(name)).map(|(_, shape)| shape)
    };
    new.enums.get(name).or_else(|| was.unnamed.then(by_enumerator).flatten())
}

pub fn compare_enum(name: &str, old: &EnumShape, new: &EnumShape) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |id, part: Option<&str>, change: Change, harm: Harm| {
        let subject = part.map_or(name.to_owned(), |part| format!("{name}::{part}"));
        let source = new.source.as_ref().or(old.source.as_ref());
        findings.push(Finding::judged(id, subject, change, harm).of_type(name).at(source));
    };
    if old.size != new.size && !old.unnamed {
        let change = Change::altered(Property::Size, old.size, new.size);
        add(EnumSizeChanged, None, change, Harm::breaking("old clients store and pass the old width"));
    }

    let (old_values, new_values) = (values(old), values(new));
    let mut added: Vec<_> = new.enumerators.iter().filter(|e| !old_values.contains_key(e.name.as_str())).collect();
    let mut changed = Vec::new();
    for enumerator @ Enumerator { name, value } in &old.enumerators {
        match new_values.get(name.as_str()) {
            Some(now) if now == value => {}
            Some(now) => changed.push((enumerator, *now)),
            None => match added.iter().position(|other| other.value == *value).map(|index| added.remove(index)) {
                Some(other) => {
                    let harm = Harm::compatible("only source code has to follow");
                    add(EnumeratorRenamed, Some(name), Change::Renamed { to: other.name.clone() }, harm);
                }
                None => {
                    let harm = format!("old clients may still pass {value}");
                    add(EnumeratorRemoved, Some(name), Change::Removed(None), Harm::risky(harm));
                }
            },
        }
    }
    let markers = end_markers(old);
    let shift = |(enumerator, now): &(&Enumerator, i128)| now.wrapping_sub(enumerator.value);
    for ((enumerator, now), followers) in runs(&changed, |a, b| shift(a) == shift(b)) {
        let is_count = markers.contains(enumerator);
        let keeps_width = followers == 0 && old.size == new.size && fixes_width(enumerator, *now);
        let meaning = new.enumerators.iter().find(|other| other.value == enumerator.value);
        let harm = match meaning {
            _ if keeps_width => {
                Harm::risky("it seems only to fix the enum's width, which stays").by(Leniency::WidthMarker)
            }
            _ if is_count => {
                Harm::risky("it looks like a count, so old clients' tables lack the new values").by(Leniency::EndMarker)
            }
            Some(other) => Harm::breaking(format!("the number in old clients now means {}", other.name)),
            None => Harm::breaking("old clients have the old number compiled in"),
        };
        let change = Change::Moved { from: PartPlace::Value(enumerator.value), to: PartPlace::Value(*now), followers };
        add(EnumeratorChanged, Some(&enumerator.name), change, harm);
    }

    for Enumerator { name, value } in added {
        let change = Change::Added(Some(PartPlace::Value(*value)));
        add(EnumeratorAdded, Some(name), change, Harm::compatible("old clients never pass it"));
    }
    findings
}

/// The enumerators that are named like a count, and that only their like and aliases follow, with their own aliases.
fn end_markers(shape: &EnumShape) -> Vec<&Enumerator> {
    let mut seen = BTreeSet::new();
    let is_ordinary = |enumerator: &Enumerator| seen.insert(enumerator.value) && !is_sentinel(&enumerator.name);
    let ordinary: Vec<_> = shape.enumerators.iter().map(is_ordinary).collect();
    let tail = ordinary.iter().rposition(|is| *is).map_or(0, |last| last + 1);
    let (before, tail) = shape.enumerators.split_at(tail);
    let ordinary_values: BTreeSet<_> = before.iter().map(|enumerator| enumerator.value).collect();
    tail.iter().filter(|last| is_sentinel(&last.name) || !ordinary_values.contains(&last.value)).collect()
}

/// As in `MODE_MAX_ENUM = 0x7fffffff`: both values are the limit of an integer type.
fn fixes_width(old: &Enumerator, now: i128) -> bool {
    let is_limit = |value: i128| [7, 8, 15, 16, 31, 32, 63, 64].iter().any(|bits| value == (1 << bits) - 1);
    may_fix_width(&old.name) && is_limit(old.value) && is_limit(now)
}

fn values(shape: &EnumShape) -> BTreeMap<&str, i128> {
    shape.enumerators.iter().map(|enumerator| (enumerator.name.as_str(), enumerator.value)).collect()
}
