//! The classes on a page, and how they refer to each other.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::model::{Class, EntryKind, Inspection};
use crate::report::words::number;

/// A class's place on the page. It is written as the `id` of its article.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ArticleId(usize);

impl fmt::Display for ArticleId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "c{}", self.0)
    }
}

pub struct Catalogue<'a> {
    classes: &'a [Inspection],
    /// `None` for a name that several classes have, since a link might lead to the wrong one.
    by_name: FxHashMap<&'a str, Option<ArticleId>>,
    directly_derived: FxHashMap<&'a str, Vec<ArticleId>>,
}

impl<'a> Catalogue<'a> {
    pub fn of(classes: &'a [Inspection]) -> Self {
        let mut catalogue = Self { classes, by_name: FxHashMap::default(), directly_derived: FxHashMap::default() };
        for (index, Inspection { class, .. }) in classes.iter().enumerate() {
            catalogue.by_name.entry(&class.name).and_modify(|id| *id = None).or_insert(Some(ArticleId(index)));
            for &base in &class.direct_bases {
                catalogue.directly_derived.entry(class.name_of(Some(base))).or_default().push(ArticleId(index));
            }
        }
        catalogue
    }

    pub fn ids(&self) -> impl Iterator<Item = ArticleId> + use<> {
        (0..self.classes.len()).map(ArticleId)
    }

    pub fn get(&self, id: ArticleId) -> &'a Inspection {
        &self.classes[id.0]
    }

    pub fn find(&self, name: &str) -> Option<ArticleId> {
        *self.by_name.get(name)?
    }

    /// The class that a type is, points to or is an array of.
    pub fn find_in_type(&self, type_name: &str) -> Option<ArticleId> {
        let mut name = type_name.trim_start_matches("const ").trim_start_matches("volatile ");
        while let Some(shorter) = without_suffix(name) {
            name = shorter;
        }
        self.find(name)
    }

    pub fn directly_derived(&self, name: &str) -> &[ArticleId] {
        self.find(name).and(self.directly_derived.get(name)).map_or(&[], Vec::as_slice)
    }

    /// A line of tab-separated fields for each class. Names hold no control characters.
    pub fn index_rows(&self) -> String {
        self.classes
            .iter()
            .map(|Inspection { class, .. }| format!("{}\t{}\n", class.name, figures(class).join("\t")))
            .collect()
    }
}

fn without_suffix(type_name: &str) -> Option<&str> {
    let element = type_name.strip_suffix(']').and_then(|open| Some(open.rsplit_once('[')?.0));
    element.or_else(|| ["*", "&", " ", " const", " volatile"].iter().find_map(|suffix| type_name.strip_suffix(suffix)))
}

fn figures(class: &Class) -> [String; 5] {
    let vtable = class.any_vtable();
    let is_plain = class.vptrs.is_empty() && class.padding_bytes().is_some();
    let slots =
        vtable.map(|vtable| vtable.entries_of(0).iter().filter(|entry| entry.kind == EntryKind::Function).count());
    [
        number(class.size),
        number(class.align),
        number(class.padding_bytes()),
        number((vtable.is_some() || is_plain).then_some(class.vptrs.len())),
        number(slots.or(is_plain.then_some(0))),
    ]
}
