//! Classes whose changes a convention may cover: those that may grow at their end, and the C library's own.

use super::change::ClassDiff;
use super::types::Sides;
use crate::model::FindingId::*;
use crate::model::Severity::Risky;
use crate::model::rules::ExtensibleType;
use crate::model::surface::{ClassShape, MemberShape, Type};
use crate::model::{Finding, Leniency};
use crate::names::conventions::{is_implementations, is_own_size};
use crate::symbols::query::Query;

/// Call after all of a class's layout is compared. A class that a call hands over by value cannot grow.
pub fn note_growth(diff: &mut ClassDiff, sides: Sides, is_passed_by_value: bool) {
    if is_passed_by_value || !only_grew_at_end(diff) {
        return;
    }
    let tells_its_size = starts_with_own_size(diff.old, sides);
    for change in &mut diff.changes {
        change.finding.context.is_growth_at_end = true;
        if tells_its_size {
            change.finding.lower_to(Risky, Leniency::SizeField);
        }
    }
}

fn only_grew_at_end(diff: &ClassDiff) -> bool {
    let (old, new) = (diff.old, diff.new);
    let end = old.members.iter().map(MemberShape::end).max().unwrap_or(0);
    let is_old = |member: &&MemberShape| old.members.iter().any(|other| other.name == member.name);
    let follows_from_growth = |id| [MemberAdded, SizeChanged, AlignmentChanged, DataSizeChanged].contains(&id);
    diff.has(&[MemberAdded])
        && diff.changes.iter().all(|change| follows_from_growth(change.finding.id))
        && new.members.iter().filter(|member| member.start() < end).all(|member| is_old(&member))
        && new.size >= old.size
}

fn starts_with_own_size(class: &ClassShape, sides: Sides) -> bool {
    class.members.first().is_some_and(|first| {
        let is_integer = matches!(sides.old.types.get(&first.type_name), Some(Type::Integer { .. }));
        first.start() == 0 && is_integer && is_own_size(&first.name)
    })
}

/// Lowers the growth of the classes that a config declares extensible.
pub fn allow_growth(findings: &mut [Finding], entries: &[ExtensibleType]) {
    let queries: Vec<_> = entries.iter().map(|entry| Query::parse(&entry.name)).collect();
    for finding in findings.iter_mut().filter(|finding| finding.context.is_growth_at_end) {
        if finding.type_name.as_ref().is_some_and(|name| queries.iter().any(|query| query.fit(name).is_some())) {
            finding.lower_to(Risky, Leniency::Extensible);
        }
    }
}

/// Clients only give room to a struct such as glibc's `__pthread_cond_s` or libuv's `uv__io_s`.
pub fn doubt_reserved_insides(diff: &mut ClassDiff) {
    let (old, new) = (diff.old, diff.new);
    let keeps_its_room = old.size.is_some() && (old.size, old.align) == (new.size, new.align);
    let is_reserved = is_implementations(crate::names::stem(diff.name), old.members.iter().map(|it| &*it.name));
    let is_inside = |id| [MemberAdded, MemberRemoved, MemberMoved, MemberTypeChanged, BitfieldChanged].contains(&id);
    for change in diff.changes.iter_mut().filter(|change| keeps_its_room && is_reserved && is_inside(change.finding.id))
    {
        change.finding.lower_to(Risky, Leniency::ImplementationName);
    }
}
