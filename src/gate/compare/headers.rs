//! What the installed headers of two sides leave unchecked, and the types that have left them.

use std::collections::{BTreeMap, BTreeSet};

use super::enums::counterpart;
use super::exposure::{Exposure, closure, uses};
use super::types::Sides;
use crate::base::prose::{counted, some_of};
use crate::model::FindingId::ClassRemoved;
use crate::model::Severity::Risky;
use crate::model::surface::{ClassShape, HeaderRecord, Surface};
use crate::model::{Change, Finding, Gap, Leniency};
use crate::names::conventions::is_detail_namespace;
use crate::names::scopes;

fn records<'a>(Sides { old, new }: Sides<'a>) -> impl Iterator<Item = &'a HeaderRecord> {
    old.headers.iter().chain(&new.headers)
}

/// A gap for each reason why headers do not compile.
pub fn unchecked_headers(sides: Sides) -> Vec<Gap> {
    let mut by_reason = BTreeMap::<_, BTreeSet<_>>::new();
    for header in records(sides).flat_map(|record| &record.not_checked) {
        by_reason.entry(&header.reason).or_default().insert(&header.file);
    }
    let cure = "give the macros and include folders that they need with --cflags";
    let gap = |(reason, files): (&String, BTreeSet<&String>)| {
        Gap::new(counted(files.len(), "header"), format!("not compiled: {reason}"), cure).about(files)
    };
    by_reason.into_iter().map(gap).collect()
}

/// The classes whose definition in the headers a binary contradicts, with the gap to note for them.
pub fn misfits<'a>(sides: Sides<'a>) -> (Vec<&'a str>, Gap) {
    let classes: BTreeSet<_> = records(sides).flat_map(|record| &record.undescribed).map(String::as_str).collect();
    let reasons: BTreeSet<_> = records(sides).flat_map(|record| &record.misfits).collect();
    let cure = "give the macros of the library's build with --cflags";
    (Vec::from_iter(classes), Gap::new("the layout", some_of(&Vec::from_iter(reasons)), cure))
}

/// The public types that no export leads to, and that the new side says nothing about.
pub fn lost_types<'a>(sides: Sides<'a>) -> Vec<&'a str> {
    let Sides { old, new } = sides;
    let (Some(_), Some(after)) = (&old.headers, &new.headers) else { return Vec::new() };
    let is_lost = |name: &&String| {
        let is_known =
            new.classes.contains_key(*name) || new.types.contains_key(*name) || after.undescribed.contains(name);
        !is_known && counterpart(sides, name).is_none()
    };
    // Which instances of a template are described is chance, and a type that an export names is judged there.
    let lost = old.classes.keys().chain(old.enums.keys()).filter(is_lost).filter(|name| !name.contains('<'));
    let (lost, mut reached) = (lost.collect::<Vec<_>>(), None);
    lost.into_iter()
        .filter(|name| !reached.get_or_insert_with(|| Exposure::of(old)).reaches(name))
        .map(String::as_str)
        .collect()
}

/// Whether a type that this side lacks is gone from its headers, and not only unused.
pub fn are_complete(surface: &Surface) -> bool {
    surface.headers.as_ref().is_some_and(HeaderRecord::is_complete)
}

/// Old clients may still hand such a type over as a number, or behind a `void*`.
pub fn removed_types(sides: Sides) -> Vec<Finding> {
    let lost = if are_complete(sides.new) { lost_types(sides) } else { Vec::new() };
    // The type of a member is gone with its class, and a class that was only doubtfully public is no loss.
    let is_own = |name: &&str| {
        let doubts = sides.old.classes.get(*name).map(|class| class.maybe_private);
        !name.contains("{type of")
            && doubts.or(sides.old.enums.get(*name).map(|shape| shape.maybe_private)) == Some(false)
    };
    let finding = |name| Finding::new(ClassRemoved, Risky, name, Change::DefinitionGone).of_type(name);
    lost.into_iter().filter(is_own).map(finding).collect()
}

/// A class that only inline code uses never meets the library, and each old client has all of it.
///
/// A plain struct may cross behind a `void*`, and a class with a vtable as a plugin. So those count, with all that they use.
pub fn doubt_inline_classes(old: &Surface, findings: &mut [Finding]) {
    if old.headers.is_none() || findings.iter().all(|finding| finding.type_name.is_none()) {
        return;
    }
    let is_inline = |name: &str, class: &ClassShape| {
        let is_detail = || scopes(name).into_iter().rev().skip(1).any(is_detail_namespace);
        class.tables.is_empty() && (class.special_members > 0 || name.contains('<') || is_detail())
    };
    let crossing = old.classes.iter().filter(|(name, class)| !is_inline(name, class)).map(|(name, _)| name);
    let roots = old.symbols.values().flat_map(|export| export.types()).chain(crossing).map(String::as_str);
    let reached = closure(roots, |name| uses(old, name).into_iter().map(|(used, _)| used).collect());

    let is_apart = |name: &String| old.classes.contains_key(name) && !reached.contains(name);
    for finding in findings.iter_mut().filter(|finding| finding.type_name.as_ref().is_some_and(is_apart)) {
        finding.lower_to(Risky, Leniency::InlineOnly);
    }
}
