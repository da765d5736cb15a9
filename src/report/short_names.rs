//! Shortens the long template names that one class's report mentions again and again.

use rustc_hash::FxHashMap;

use super::phrase::{Phrase, Tone};
use crate::model::Class;
use crate::names;

/// A name up to this length is always spelled out.
const SHORT_ENOUGH: usize = 28;

/// `std::basic_ios<…>` for each of a class and its bases, unless two of them would then read alike.
#[derive(Default)]
pub struct ShortNames<'a>(FxHashMap<&'a str, String>);

impl<'a> ShortNames<'a> {
    pub fn of(class: &'a Class) -> Self {
        Self::among(class.bases.iter().map(|base| base.name.as_str()).chain([class.name.as_str()]))
    }

    fn among(all: impl Iterator<Item = &'a str>) -> Self {
        // `None` for a short name that two classes would share.
        let mut owners = FxHashMap::<String, Option<&str>>::default();
        for name in all.filter(|name| name.contains('<')) {
            owners.entry(elide(name)).or_insert(Some(name)).take_if(|owner| *owner != name);
        }
        let unique = owners.into_iter().filter_map(|(short, owner)| Some((owner?, short)));
        Self(unique.filter(|(name, _)| name.len() > SHORT_ENOUGH).collect())
    }

    pub fn get<'n>(&'n self, name: &'n str) -> &'n str {
        self.0.get(name).map_or(name, String::as_str)
    }

    pub fn apply(&self, phrase: &mut Phrase) {
        for (_, text) in phrase.pieces.iter_mut().filter(|(tone, _)| *tone == Tone::Mention) {
            if let Some(short) = self.0.get(text.as_ref()) {
                *text = short.clone().into();
            }
        }
    }
}

/// The name with `…` for each list of template arguments.
pub fn elide(name: &str) -> String {
    let scopes = names::scopes(name).into_iter().map(|scope| match scope.split_once('<') {
        Some((stem, _)) if scope.ends_with('>') => format!("{stem}<…>"),
        _ => scope.to_owned(),
    });
    scopes.collect::<Vec<_>>().join("::")
}

#[cfg(test)]
mod tests {
    use super::*;

    const NARROW: &str = "std::basic_ios<char, std::char_traits<char>>";
    const WIDE: &str = "std::basic_ios<wchar_t, std::char_traits<wchar_t>>";

    #[test]
    fn each_scope_loses_its_own_arguments() {
        assert_eq!(elide("a::Map<b::Key<int>, c::V>::Node<1>::Leaf"), "a::Map<…>::Node<…>::Leaf");
    }

    #[test]
    fn only_a_long_name_that_stays_distinct_is_shortened() {
        let names = ShortNames::among([NARROW, NARROW, "Box<int>"].into_iter());
        assert_eq!([names.get(NARROW), names.get("Box<int>")], ["std::basic_ios<…>", "Box<int>"]);
        let rivals = ShortNames::among([NARROW, WIDE, NARROW].into_iter());
        assert_eq!([rivals.get(NARROW), rivals.get(WIDE)], [NARROW, WIDE]);
    }
}
