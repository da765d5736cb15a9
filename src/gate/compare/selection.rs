//! Narrows a surface to the classes that were asked for.

use std::collections::BTreeSet;

use super::exposure::{closure, parts, uses};
use crate::model::surface::{Inlined, Selection, Surface};
use crate::symbols::query::Query;

/// What each query names among the classes and enums of a snapshot.
pub fn select(surface: &Surface, queries: &[String]) -> Vec<Selection> {
    let select = |typed: &String| {
        // Only the binary could tell what a typedef stands for.
        if let Some(stored) = surface.selection.iter().find(|stored| stored.query == *typed) {
            return stored.clone();
        }
        let classes = Query::parse(typed).best(surface.classes.keys().chain(surface.enums.keys()), |name| name);
        Selection { query: typed.clone(), classes: classes.into_iter().cloned().collect() }
    };
    queries.iter().map(select).collect()
}

/// Keeps the selected classes, what they hold in place, and the symbols that belong to them or pass them by value.
pub fn narrowed(mut surface: Surface, selection: Vec<Selection>) -> Surface {
    let named: BTreeSet<_> = selection.iter().flat_map(|selected| &selected.classes).collect();
    surface.symbols.retain(|_, export| export.types().any(|name| named.contains(name)));
    let held = closure(named.iter().map(|name| name.as_str()), |name| parts(&surface, name));
    surface.classes.retain(|name, _| held.contains(name));
    surface.code_sizes.retain(|name, _| held.contains(name));
    surface.enums.retain(|name, _| held.contains(name));
    let roots = surface.symbols.values().flat_map(|export| export.types()).chain(&held).map(String::as_str);
    let mentioned = closure(roots, |name| uses(&surface, name).into_iter().map(|(used, _)| used).collect());
    surface.types.retain(|name, ty| held.contains(name) || mentioned.contains(name) && !ty.is_opaque());
    let mut built_constants = surface.inlined.built_constants;
    built_constants.retain(|name, _| name.rsplit_once("::").is_some_and(|(class, _)| held.contains(class)));
    Surface { selection, needs: None, inlined: Inlined { built_constants, ..Inlined::default() }, ..surface }
}
