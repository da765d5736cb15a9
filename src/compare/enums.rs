//! Compares an enum's width and values.

use std::collections::BTreeMap;

use super::change::runs;
use crate::model::Finding;
use crate::model::FindingId::*;
use crate::model::Severity::{Breaking, Compatible, Risky};
use crate::model::surface::{EnumShape, Enumerator};
use crate::prose::counted;

pub fn compare_enum(name: &str, old: &EnumShape, new: &EnumShape) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |id, severity, part: Option<&str>, message: String| {
        let subject = part.map_or(name.to_owned(), |part| format!("{name}::{part}"));
        let source = new.source.as_ref().or(old.source.as_ref());
        findings.push(Finding::new(id, severity, subject, message).of_type(name).at(source));
    };
    if old.size != new.size {
        let message =
            format!("size changed from {} to {}: old clients store and pass the old width", old.size, new.size);
        add(EnumSizeChanged, Breaking, None, message);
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
                    let message = format!("renamed to {}: only source code has to follow", other.name);
                    add(EnumeratorRenamed, Compatible, Some(name), message);
                }
                None => {
                    add(EnumeratorRemoved, Risky, Some(name), format!("removed: old clients may still pass {value}"))
                }
            },
        }
    }
    let shift = |(enumerator, now): &(&Enumerator, i128)| now.wrapping_sub(enumerator.value);
    for ((enumerator, now), followers) in runs(&changed, |a, b| shift(a) == shift(b)) {
        let is_count = followers == 0 && old.enumerators.last() == Some(enumerator) && is_sentinel(&enumerator.name);
        let meaning = new.enumerators.iter().find(|other| other.value == enumerator.value);
        let (severity, harm) = match meaning {
            _ if is_count => (Risky, "it looks like a count, so old clients' tables lack the new values".to_owned()),
            Some(other) => (Breaking, format!("the number in old clients now means {}", other.name)),
            None => (Breaking, "old clients have the old number compiled in".to_owned()),
        };
        let company = match followers {
            0 => String::new(),
            _ => format!(", and the next {} with it", counted(followers, "enumerator")),
        };
        let message = format!("changed from {} to {now}{company}: {harm}", enumerator.value);
        add(EnumeratorChanged, severity, Some(&enumerator.name), message);
    }
    for Enumerator { name, value } in added {
        add(EnumeratorAdded, Compatible, Some(name), format!("added as {value}: old clients never pass it"));
    }
    findings
}

fn values(shape: &EnumShape) -> BTreeMap<&str, i128> {
    shape.enumerators.iter().map(|enumerator| (enumerator.name.as_str(), enumerator.value)).collect()
}

/// Whether the name is one that people give to the end marker of an enum.
fn is_sentinel(name: &str) -> bool {
    let name = name.to_lowercase();
    let name = name.trim_matches('_');
    name.starts_with("num_") || ["count", "last", "_max", "_end"].iter().any(|end| name.ends_with(end))
}
