//! The classes on a page, and how they refer to each other.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;

use crate::model::{Class, EntryKind, Inspection};
use crate::names;
use crate::report::Radix;
use crate::report::words::{listed_size, number};

/// A class's place on the page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ArticleId(pub usize);

/// What JavaScript's `encodeURIComponent` escapes, less the colon.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b':')
    .remove(b'_')
    .remove(b'-')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

pub struct Catalogue<'a> {
    classes: &'a [Inspection],
    /// `None` for a name that several classes have, since a link might lead to the wrong one.
    by_name: FxHashMap<&'a str, Option<ArticleId>>,
    directly_derived: FxHashMap<&'a str, Vec<ArticleId>>,
    /// For each class, how many before it have its name.
    namesakes: Vec<usize>,
}

impl<'a> Catalogue<'a> {
    pub fn of(classes: &'a [Inspection]) -> Self {
        let mut catalogue = Self {
            classes,
            by_name: FxHashMap::default(),
            directly_derived: FxHashMap::default(),
            namesakes: Vec::new(),
        };
        let mut counts = FxHashMap::<&str, usize>::default();
        for (index, Inspection { class, .. }) in classes.iter().enumerate() {
            catalogue.by_name.entry(&class.name).and_modify(|id| *id = None).or_insert(Some(ArticleId(index)));
            catalogue.namesakes.push(*counts.entry(&class.name).and_modify(|count| *count += 1).or_default());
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

    /// The `id` of its article: its name, so that a link outlasts the build.
    pub fn anchor(&self, id: ArticleId) -> String {
        let name = utf8_percent_encode(&self.get(id).class.name, ESCAPED);
        match self.namesakes[id.0] {
            0 => format!("class:{name}"),
            earlier => format!("class:{name}/{}", earlier + 1),
        }
    }

    pub fn href(&self, id: ArticleId) -> String {
        format!("#{}", self.anchor(id))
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

    /// Whether the classes were asked for a smaller order, so that the index has a column for what that saves.
    pub fn has_savings(&self) -> bool {
        self.classes.iter().any(|class| class.reorder.is_some())
    }

    /// A line of tab-separated fields for each class: its name, its other names, its answer to `--at` or `--call`,
    /// and its figures. Names hold no control characters.
    pub fn index_rows(&self, typedefs: &[(String, String)], radix: Radix) -> String {
        let mut aliases = FxHashMap::<String, Vec<&str>>::default();
        for (typedef, class) in typedefs {
            aliases.entry(names::without_inline_namespaces(class, &[])).or_default().push(typedef);
        }
        let has_savings = self.has_savings();
        let row = |inspection: &Inspection| {
            let class = &inspection.class;
            let typedefs =
                aliases.get(&names::without_inline_namespaces(&class.name, &[])).into_iter().flatten().copied();
            let others: Vec<_> =
                typedefs.chain(class.vtable.as_ref().and_then(|vtable| vtable.symbol.as_deref())).collect();
            let saving = has_savings.then(|| saving(inspection, radix));
            let figures: Vec<_> = saving.into_iter().chain(figures(class, radix)).collect();
            format!("{}\t{}\t{}\t{}\n", class.name, others.join(";"), answer(inspection), figures.join("\t"))
        };
        self.classes.iter().map(row).collect()
    }
}

fn without_suffix(type_name: &str) -> Option<&str> {
    let element = type_name.strip_suffix(']').and_then(|open| Some(open.rsplit_once('[')?.0));
    element.or_else(|| ["*", "&", " ", " const", " volatile"].iter().find_map(|suffix| type_name.strip_suffix(suffix)))
}

fn saving(inspection: &Inspection, radix: Radix) -> String {
    match inspection.reorder.as_ref().and_then(Option::as_ref).zip(inspection.class.size) {
        Some((smaller, size)) => listed_size(size.checked_sub(smaller.size), smaller.inferred, radix),
        None => radix.maybe((!inspection.is_saving_unknown).then_some(0u64)),
    }
}

fn answer(inspection: &Inspection) -> String {
    let places = inspection.at.iter().flat_map(|at| &at.found).map(|found| found.path.clone());
    let calls = inspection.call.iter().flat_map(|call| &call.found);
    let functions = calls.map(|call| call.name.clone().unwrap_or_else(|| format!("slot {}", call.slot)));
    places.chain(functions).collect::<Vec<_>>().join(", ")
}

fn figures(class: &Class, radix: Radix) -> [String; 5] {
    let vtable = class.any_vtable();
    let is_plain = class.vptrs.is_empty() && class.padding_bytes().is_some();
    let slots =
        vtable.map(|vtable| vtable.entries_of(0).iter().filter(|entry| entry.kind == EntryKind::Function).count());
    [
        listed_size(class.size, class.is_size_inferred(), radix),
        radix.maybe(class.align),
        radix.maybe(class.padding_bytes()),
        number((vtable.is_some() || is_plain).then_some(class.vptrs.len())),
        number(slots.or(is_plain.then_some(0))),
    ]
}
