//! One class with two typeinfo objects in a process.
//!
//! libstdc++ compares types by their names, so there it does no harm. libc++ compares them by address.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::linkage::{Linkage, OwnRtti};
use crate::model::{Conflict, Finding, FindingId, Harm};
use crate::names;
use crate::symbols::{class_of_table, is_typeinfo};

/// A file with the classes whose typeinfo it holds itself.
#[derive(Clone, Copy)]
pub struct RttiHolder<'a> {
    pub linkage: &'a Linkage,
    pub classes: &'a BTreeMap<String, OwnRtti>,
}

/// `crosses` tells whether the client's imports lead to a class.
pub fn duplicate_typeinfos<'a>([client, library]: [RttiHolder<'a>; 2], crosses: impl Fn(&str) -> bool) -> Vec<Finding> {
    let merged = merged_classes(client.linkage, library.linkage);
    let either_casts = client.calls("__dynamic_cast") || library.calls("__dynamic_cast");
    let is_apart = |class: &&String| {
        let is_shareable = !names::is_internal(class) && !names::is_standard_library(class);
        is_shareable && library.classes.contains_key(*class) && !merged.contains(*class)
    };

    let judge = |class: &'a String| {
        let ancestors = client.ancestors(class);
        let is_caught = |thrower, catcher: RttiHolder| catcher.may_catch(class, &ancestors, thrower);
        let is_cast_to = !ancestors.is_empty() && (crosses(class) || ancestors.iter().any(|base| crosses(base)));
        let harm = match () {
            () if either_casts && is_cast_to => {
                "a dynamic_cast of the other's object fails; export the class from both"
            }
            () if is_caught(library, client) || is_caught(client, library) => {
                "a catch misses what the other throws; export the class from both"
            }
            () => return None,
        };
        let [client, library] = [client, library].map(|holder| holder.linkage.file.clone());
        let conflict = Conflict::TwoTypeinfos { client, library };
        Some(Finding::judged(FindingId::TypeinfoDuplicated, class, conflict, Harm::risky(harm)).of_type(class))
    };
    client.classes.keys().filter(is_apart).filter_map(judge).collect()
}

/// The classes whose typeinfo the dynamic linker makes one, since both files show it.
fn merged_classes(client: &Linkage, library: &Linkage) -> BTreeSet<String> {
    let shown = client.exports.keys().chain(client.imports.iter().map(|import| &import.name));
    let is_shared = |name: &str| library.exports.get(name).is_some_and(|all| all.iter().any(|it| !it.is_bound_inside));
    shown.filter(|name| is_typeinfo(name) && is_shared(name)).filter_map(|name| class_of_table(name)).collect()
}

impl<'a> RttiHolder<'a> {
    fn ancestors(&self, class: &'a str) -> BTreeSet<&'a str> {
        let (mut pending, mut found) = (vec![class], BTreeSet::new());
        while let Some(class) = pending.pop() {
            let bases = self.classes.get(class).into_iter().flat_map(|rtti| &rtti.bases);
            pending.extend(bases.map(String::as_str).filter(|base| found.insert(*base)));
        }
        found
    }

    fn calls(&self, function: &str) -> bool {
        self.linkage.imports_symbol(function)
    }

    /// Typeinfo without a vtable or a subclass is there for a `throw` or a `catch`.
    fn may_catch(&self, class: &str, ancestors: &BTreeSet<&str>, thrower: RttiHolder) -> bool {
        let is_base = || self.classes.values().flat_map(|rtti| &rtti.bases).any(|base| base == class);
        let is_exception = ancestors.iter().any(|base| is_standard_exception(base))
            || self.classes.get(class).is_some_and(|rtti| !rtti.has_vtable) && !is_base();
        is_exception && self.calls("__cxa_begin_catch") && thrower.calls("__cxa_throw")
    }
}

/// The library holds the typeinfo of `std::runtime_error`, so a file does not show its base.
fn is_standard_exception(class: &str) -> bool {
    let stem = names::stem(class);
    names::is_standard_library(class) && (stem == "exception" || stem.ends_with("_error") || stem.starts_with("bad_"))
}
