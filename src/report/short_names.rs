//! Shortens the long template names that one class's report mentions again and again.

use rustc_hash::FxHashMap;

use super::phrase::{Phrase, Role};
use crate::model::Class;
use crate::names;

/// A name up to this length is always spelled out.
const SHORT_ENOUGH: usize = 28;

/// `std::basic_ios<…>` for each of a class and its bases, unless two of them would then read alike.
#[derive(Default)]
pub struct ShortNames<'a>(FxHashMap<&'a str, String>);

impl<'a> ShortNames<'a> {
    pub fn of(class: &'a Class) -> Self {
        let mut owners = FxHashMap::<String, Option<&str>>::default();
        let all = class.bases.iter().map(|base| base.name.as_str()).chain([class.name.as_str()]);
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
        for (_, text) in phrase.pieces.iter_mut().filter(|(role, _)| *role == Role::Mention) {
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
