//! Closes the classes that a project declares opaque, as if no header defined them.

use std::collections::BTreeSet;

use super::exposure::{Exposure, parts};
use super::passing::passed_by_value;
use crate::model::rules::OpaqueType;
use crate::model::surface::{Makers, Surface, Type};
use crate::model::{Change, Finding, FindingId, Severity};
use crate::symbols::query::Query;

/// The classes of the old surface that an entry names, and that clients can hold by pointer alone.
pub fn opaque_classes(old: &Surface, entries: &[OpaqueType]) -> BTreeSet<String> {
    let queries: Vec<_> = entries.iter().map(|entry| Query::parse(&entry.name)).collect();
    let is_named = |name: &&String| queries.iter().any(|query| query.fit(name).is_some());
    let mut named: BTreeSet<_> = old.classes.keys().filter(is_named).cloned().collect();

    // Whoever holds a class by value has its layout compiled in, and that of its parts.
    let variables = old.promised_symbols().filter_map(|(_, export)| export.type_name.as_deref());
    let open = old.classes.keys().filter(|name| !named.contains(*name)).flat_map(|name| members_and_bases(old, name));
    let mut held: Vec<_> =
        passed_by_value(&[old]).into_keys().chain(variables.map(|name| old.element(name))).chain(open).collect();
    while let Some(name) = held.pop() {
        if named.remove(name) {
            held.extend(members_and_bases(old, name));
        }
    }
    named
}

/// A class of the standard library may hold its arguments by pointer, so it does not count.
fn members_and_bases<'a>(surface: &'a Surface, name: &str) -> Vec<&'a str> {
    if surface.classes.contains_key(name) { parts(surface, name) } else { Vec::new() }
}

/// The findings for the entries that closed no class, and name none that is private anyway.
pub fn unused_opaque(entries: &[OpaqueType], private: &[String]) -> Vec<Finding> {
    let is_unused = |entry: &&OpaqueType| {
        let query = Query::parse(&entry.name);
        !private.iter().any(|name| query.fit(name).is_some())
    };
    let finding = |entry: &OpaqueType| {
        Finding::new(
            FindingId::AllowUnused,
            Severity::Compatible,
            format!("opaque {}", entry.name),
            Change::OpaqueUnused,
        )
        .at(entry.source.as_ref())
    };
    entries.iter().filter(is_unused).map(finding).collect()
}

pub fn close(surface: &mut Surface, opaque: &BTreeSet<String>) {
    if opaque.is_empty() {
        return;
    }
    let before = reached(surface);
    opaque.iter().for_each(|name| close_class(surface, name));

    // The types of installed headers are public whether anything leads to them or not.
    if surface.headers.is_none() {
        for name in before.difference(&reached(surface)) {
            surface.classes.remove(name);
            surface.enums.remove(name);
            surface.types.remove(name);
        }
    }
}

fn close_class(surface: &mut Surface, name: &str) {
    surface.code_sizes.remove(name);
    match surface.classes.get_mut(name) {
        // Clients still call its virtual functions, and convert it to its bases.
        Some(class) if class.dynamic => {
            (class.size, class.align, class.base_size, class.made_by) = (None, None, None, Makers::Library);
            class.members.clear();
        }
        Some(_) => {
            surface.classes.remove(name);
            surface.types.insert(name.to_owned(), Type::Private);
        }
        None => {}
    }
}

fn reached(surface: &Surface) -> BTreeSet<String> {
    Exposure::of(surface).types().map(str::to_owned).collect()
}
