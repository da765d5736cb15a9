//! Counts the exports of a needed library as those of the library that gave them up.

use super::exposure::{closure, uses};
use crate::gate::linker::binding::bind;
use crate::model::surface::{Surface, split_version};

/// The keys of what `old` promises, and `new` does not define. A client that asks for a version which `new` lacks
/// fails to load wherever the symbol is, so those are left out.
pub fn unbound_exports<'a>(old: &'a Surface, new: &Surface) -> Vec<&'a str> {
    let loads = |key: &str| split_version(key).1.is_none_or(|version| new.versions.iter().any(|own| own == version));
    old.promised_symbols().map(|(key, _)| key.as_str()).filter(|key| bind(new, key).is_none() && loads(key)).collect()
}

/// Copies those of the keys that `provider` defines, and all types that they lead to. Says how many it has.
pub fn adopt_moved(new: &mut Surface, provider: &Surface, keys: &[&str]) -> usize {
    let moved: Vec<_> = keys.iter().filter_map(|key| Some((*key, bind(provider, key)?.1))).collect();
    let named = moved.iter().flat_map(|(_, export)| export.types()).map(String::as_str);
    for name in closure(named, |name| uses(provider, name).into_iter().map(|(used, _)| used).collect()) {
        let is_defined = new.classes.contains_key(&name) || new.enums.contains_key(&name);
        if is_defined || new.types.get(&name).is_some_and(|ty| !ty.is_opaque()) {
            continue;
        }
        new.types.remove(&name);
        new.classes.extend(provider.classes.get(&name).map(|class| (name.clone(), class.clone())));
        new.enums.extend(provider.enums.get(&name).map(|shape| (name.clone(), shape.clone())));
        new.types.extend(provider.types.get(&name).map(|ty| (name.clone(), ty.clone())));
    }
    new.symbols.extend(moved.iter().map(|(key, export)| ((*key).to_owned(), (*export).clone())));
    moved.len()
}
