//! Finds the library's own types that only the name of a standard class tells of.
//!
//! clang may only declare `std::vector<Item>`. It then gives no template arguments, and drops `Item` altogether.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::model::surface::{Surface, Type};
use crate::names::{ANONYMOUS_NAMESPACE, is_standard_library};

/// The words of a type's name that are no names of classes or enums.
const KEYWORDS: [&str; 25] = [
    "bool", "char", "char16_t", "char32_t", "char8_t", "complex", "const", "decltype", "double", "false", "float",
    "int", "long", "noexcept", "nullptr", "restrict", "short", "signed", "true", "unsigned", "void", "volatile",
    "wchar_t", "_Complex", "_Float16",
];

/// Whether this is a standard class over a type that the surface says nothing about.
pub fn hides_an_element(surface: &Surface, name: &str) -> bool {
    let Some(Type::Standard { arguments, .. }) = surface.types.get(name) else { return false };
    // No client can spell such a class.
    if name.contains(ANONYMOUS_NAMESPACE) || name.contains('{') {
        return false;
    }
    let is_known = |own: &str| {
        arguments.iter().any(|argument| qualified_names(argument).any(|part| part == own))
            || has_class_or_instance(&surface.classes, own)
            || has_class_or_instance(&surface.enums, own)
            || has_class_or_instance(&surface.types, own)
    };
    own_names(name).any(|own| !is_known(own))
}

fn has_class_or_instance<T>(types: &BTreeMap<String, T>, name: &str) -> bool {
    let template = format!("{name}<");
    let mut from_there = types.range::<str, _>((Bound::Included(&*template), Bound::Unbounded));
    types.contains_key(name) || from_there.next().is_some_and(|(key, _)| key.starts_with(&template))
}

fn own_names(name: &str) -> impl Iterator<Item = &str> {
    // What follows a closing bracket, as `::iterator` does, belongs to the name before it.
    let starts_a_name = |word: &&str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
    // `std::ratio<'a'>` has a letter that names nothing.
    let outside_quotes = name.split('\'').step_by(2).flat_map(qualified_names);
    outside_quotes.filter(starts_a_name).filter(|word| !KEYWORDS.contains(word) && !is_standard_library(word))
}

/// Each without its template arguments, which follow it.
fn qualified_names(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':')).map(|word| word.trim_end_matches(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn own_names_are_found_at_any_depth() {
        let own = |name| own_names(name).collect::<Vec<_>>();
        assert_eq!(own("std::map<unsigned long, std::vector<geo::Box<Item const*>>>::iterator"), ["geo::Box", "Item"]);
        assert_eq!(own("std::function<void(Event&, int Pane::*)>"), ["Event", "Pane"]);
        assert_eq!(own("std::array<std::basic_string<char>, 4>"), [""; 0]);
    }
}
