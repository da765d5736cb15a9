//! How clients come to depend on a type: the path from a symbol, and the symbols that lead to it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::base::limits;
use crate::model::surface::{Export, Surface, Type, split_version};
use crate::symbols::readable;

/// One step from a type to a type that it uses.
#[derive(Clone, Copy)]
pub enum Link<'a> {
    Base,
    Member(&'a str),
    Virtual(&'a str),
    /// To what a pointer, array, callback or template is made of.
    Inner,
}

/// The shortest way to each type that is reached.
pub struct Exposure<'a> {
    reached_from: BTreeMap<&'a str, LastStep<'a>>,
}

#[derive(Clone, Copy)]
struct LastStep<'a> {
    /// The export at which the way starts.
    symbol: &'a str,
    /// The type before this one. There is none where the symbol names it.
    from: Option<(&'a str, Link<'a>)>,
}

impl<'a> Exposure<'a> {
    pub fn of(surface: &'a Surface) -> Self {
        Self::from_symbols(surface, surface.symbols.iter())
    }

    pub fn from_symbols(surface: &'a Surface, symbols: impl Iterator<Item = (&'a String, &'a Export)>) -> Self {
        Self::through(surface, symbols, |_| true)
    }

    /// Goes on only from the types that are open.
    pub fn through(
        surface: &'a Surface,
        symbols: impl Iterator<Item = (&'a String, &'a Export)>,
        is_open: impl Fn(&str) -> bool,
    ) -> Self {
        let mut queue = VecDeque::new();
        for (symbol, export) in symbols {
            queue.extend(export.types().map(|name| (name.as_str(), LastStep { symbol, from: None })));
        }
        let mut reached_from = BTreeMap::new();
        while let Some((name, step)) = queue.pop_front() {
            if !reached_from.contains_key(name) {
                reached_from.insert(name, step);
                let further = |(used, link)| (used, LastStep { from: Some((name, link)), ..step });
                queue.extend(uses(surface, name).into_iter().filter(|_| is_open(name)).map(further));
            }
        }
        Self { reached_from }
    }

    pub fn reaches(&self, name: &str) -> bool {
        self.reached_from.contains_key(name)
    }

    /// The export at which the shortest way to a type starts.
    pub fn origin(&self, name: &str) -> Option<&'a str> {
        self.reached_from.get(name).map(|step| step.symbol)
    }

    pub fn types(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.reached_from.keys().copied()
    }

    /// From the symbol to the type, less the middle of a long way; empty if no symbol leads there.
    pub fn path<'n>(&self, mut name: &'n str) -> Vec<String>
    where
        'a: 'n,
    {
        let Some(symbol) = self.origin(name) else { return Vec::new() };
        let mut path = Vec::new();
        while let Some((holder, link)) = self.reached_from.get(name).and_then(|step| step.from) {
            let step = match link {
                Link::Base => Some(format!("{holder}'s base {name}")),
                Link::Member(part) | Link::Virtual(part) => Some(format!("{holder}::{part}")),
                Link::Inner => None,
            };
            if step.is_some() && path.len() == limits::EXPOSURE_STEPS {
                path.push("…".to_owned());
                break;
            }
            path.extend(step);
            name = holder;
        }
        path.push(readable(split_version(symbol).0));
        path.reverse();
        path
    }
}

pub fn uses<'a>(surface: &'a Surface, name: &str) -> Vec<(&'a str, Link<'a>)> {
    let mut used = Vec::new();
    let mut inner = Vec::new();
    if let Some(class) = surface.classes.get(name) {
        used.extend(class.bases.iter().map(|base| (base.name.as_str(), Link::Base)));
        used.extend(class.members.iter().map(|member| (member.type_name.as_str(), Link::Member(&member.name))));
        for slot in class.slots() {
            let step = Link::Virtual(slot.function.as_deref().unwrap_or_default());
            used.extend(slot.parameters.iter().chain(&slot.result).map(|name| (name.as_str(), step)));
        }
        inner.extend(&class.arguments);
    }
    match surface.types.get(name) {
        Some(Type::Pointer { to } | Type::MemberPointer { to }) => inner.push(to),
        Some(Type::Array { of, .. } | Type::Vector { of, .. }) => inner.push(of),
        Some(Type::Function { result, parameters, .. }) => inner.extend(parameters.iter().chain([result])),
        Some(Type::Standard { arguments, .. }) => inner.extend(arguments),
        _ => {}
    }
    used.extend(inner.into_iter().map(|name| (name.as_str(), Link::Inner)));
    used
}

/// The classes and enums that a class holds in place, or may: its bases, and the types of its members.
pub fn parts<'a>(surface: &'a Surface, name: &str) -> Vec<&'a str> {
    match (surface.classes.get(name), surface.types.get(name)) {
        (Some(class), _) => {
            let members = class.members.iter().map(|member| surface.element(&member.type_name));
            class.bases.iter().map(|base| base.name.as_str()).chain(members).collect()
        }
        (_, Some(Type::Standard { arguments, .. })) => arguments.iter().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}

/// For each type, the types that use it.
pub struct Users<'a> {
    surface: &'a Surface,
    by_type: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> Users<'a> {
    pub fn of(surface: &'a Surface) -> Self {
        let mut by_type = BTreeMap::<_, Vec<_>>::new();
        for name in surface.classes.keys().chain(surface.types.keys()) {
            uses(surface, name).into_iter().for_each(|(used, _)| by_type.entry(used).or_default().push(name.as_str()));
        }
        Self { surface, by_type }
    }

    /// The promised exports that lead to any of these types.
    pub fn exports_reaching(&self, types: &[&'a str]) -> Vec<&'a String> {
        let leading = closure(types.iter().copied(), |name| self.by_type.get(name).cloned().unwrap_or_default());
        let reaches = |export: &Export| export.types().any(|name| leading.contains(name.as_str()));
        self.surface.promised_symbols().filter(|(_, export)| reaches(export)).map(|(key, _)| key).collect()
    }
}

/// The roots, and all that `next` leads to from them.
pub fn closure<'a>(roots: impl Iterator<Item = &'a str>, next: impl Fn(&str) -> Vec<&'a str>) -> BTreeSet<String> {
    let (mut pending, mut seen) = (roots.collect::<Vec<_>>(), BTreeSet::new());
    while let Some(name) = pending.pop() {
        if seen.insert(name.to_owned()) {
            pending.extend(next(name));
        }
    }
    seen
}
