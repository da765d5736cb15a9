//! Compares an enum's width and values.

use std::collections::BTreeMap;

use super::change::{runs, with_followers};
use super::reserved::is_sentinel;
use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::Severity::{Breaking, Compatible, Risky};
use crate::model::surface::{EnumShape, Enumerator};
use crate::model::{Finding, Harm};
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
    let mut add = |id, part: Option<&str>, change: String, harm: Harm| {
        let subject = part.map_or(name.to_owned(), |part| format!("{name}::{part}"));
        let source = new.source.as_ref().or(old.source.as_ref());
        findings.push(Finding::judged(id, subject, change, harm).of_type(name).at(source));
    };
    if old.size != new.size && !old.unnamed {
        let change = format!("size changed from {} to {}", old.size, new.size);
        add(EnumSizeChanged, None, change, (Breaking, "old clients store and pass the old width"));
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
                    let harm = (Compatible, "only source code has to follow");
                    add(EnumeratorRenamed, Some(name), format!("renamed to {}", other.name), harm);
                }
                None => {
                    let harm = format!("old clients may still pass {value}");
                    add(EnumeratorRemoved, Some(name), "removed".to_owned(), (Risky, &harm));
                }
            },
        }
    }
    let markers = || old.enumerators.iter().rev().take_while(|enumerator| is_sentinel(&enumerator.name));
    let shift = |(enumerator, now): &(&Enumerator, i128)| now.wrapping_sub(enumerator.value);
    for ((enumerator, now), followers) in runs(&changed, |a, b| shift(a) == shift(b)) {
        let is_count = followers == 0 && markers().any(|marker| marker == *enumerator);
        let meaning = new.enumerators.iter().find(|other| other.value == enumerator.value);
        let (severity, harm) = match meaning {
            _ if is_count => (Risky, "it looks like a count, so old clients' tables lack the new values".to_owned()),
            Some(other) => (Breaking, format!("the number in old clients now means {}", other.name)),
            None => (Breaking, "old clients have the old number compiled in".to_owned()),
        };
        let change = format!("changed from {} to {now}{}", enumerator.value, with_followers(followers, "enumerator"));
        add(EnumeratorChanged, Some(&enumerator.name), change, (severity, &harm));
    }

    for Enumerator { name, value } in added {
        add(EnumeratorAdded, Some(name), format!("added as {value}"), (Compatible, "old clients never pass it"));
    }
    findings
}

fn values(shape: &EnumShape) -> BTreeMap<&str, i128> {
    shape.enumerators.iter().map(|enumerator| (enumerator.name.as_str(), enumerator.value)).collect()
}
