//! Chooses the name of what a slot points to. Compilers and linkers give one address many names.

use rustc_hash::FxHashSet;

use super::Tables;
use super::folded::{FoldedNames, TargetNames};
use crate::base::limits;
use crate::loader::{Image, Pointee, Word};
use crate::model::{Adjustment, Destructor};
use crate::names;
use crate::symbols::itanium::Method;

pub const PURE: &str = "__cxa_pure_virtual";
pub const DELETED: &str = "__cxa_deleted_virtual";

/// What the class's definition says the slot holds.
pub struct Expected<'a> {
    pub class: &'a str,
    pub signature: &'a str,
    pub destructor: Option<Destructor>,
    pub this: Option<Adjustment>,
    pub is_covariant: bool,
    pub is_pure: bool,
}

#[derive(Default)]
pub struct Choice<'a> {
    pub symbol: Option<&'a str>,
    /// What the symbol says, if it is that of a function which can be in this table.
    pub method: Option<Method>,
    /// The symbols that fit equally well, where there is no telling.
    pub aliases: Vec<String>,
}

/// A symbol, with what it says.
type Named<'a> = (&'a str, &'a Method);

pub struct Namer<'a> {
    image: &'a Image,
    folded: &'a FoldedNames,
    /// The class of the group, whose destructors all its tables hold.
    class: &'a str,
    /// The bare identifiers of its bases and itself; `None` if some bases are unknown.
    hierarchy: Option<FxHashSet<&'a str>>,
}

impl<'a> Namer<'a> {
    pub fn new(tables: &Tables<'a>, class: &'a str, hierarchy: Option<impl Iterator<Item = &'a str>>) -> Self {
        let hierarchy = hierarchy.map(|classes| classes.map(names::stem).collect());
        Self { image: tables.image, folded: tables.folded, class, hierarchy }
    }

    /// The symbols that can be the function in a slot, unless there is only one anyway.
    fn methods(&self, target: &'a TargetNames, class: Option<&str>) -> Vec<Named<'a>> {
        let likely = match (class, &self.hierarchy) {
            (Some(class), _) if target.names.len() > 2 => target.names.mentioning([names::stem(class)]),
            (None, Some(stems)) if target.names.len() > 2 => target.names.mentioning(stems.iter().copied()),
            _ => (0..target.names.len()).collect(),
        };
        let is_related = |(_, method): &Named| {
            self.hierarchy.as_ref().is_none_or(|stems| stems.contains(names::stem(&method.class)))
        };
        likely.into_iter().filter_map(|position| target.method(position)).filter(is_related).collect()
    }

    /// The names for all slots of a table. `could_hold` rules functions out of a slot that has no `expected`.
    pub fn choose_all(
        &self,
        words: &[Word],
        expected: &[Option<Expected>],
        could_hold: impl Fn(usize, &Method) -> bool,
    ) -> Vec<Choice<'a>> {
        let choose = |number: usize, taken: &FxHashSet<&str>| {
            let next = words.get(number + 1).and_then(|next| next.target());
            let fits = |name: &str, method: &Method| !taken.contains(name) && could_hold(number, method);
            words[number]
                .target()
                .map(|target| self.choose(target, expected[number].as_ref(), next, fits))
                .unwrap_or_default()
        };
        let mut choices: Vec<_> = (0..words.len()).map(|number| choose(number, &FxHashSet::default())).collect();
        // A function has one slot in a table, so a name that one slot needs is no other's.
        let taken = choices.iter().filter_map(|choice| choice.symbol).collect();
        for (number, choice) in choices.iter_mut().enumerate().filter(|(_, choice)| !choice.aliases.is_empty()) {
            *choice = choose(number, &taken);
        }
        choices
    }

    /// `next` is the target of the slot after this one.
    fn choose(
        &self,
        target: Pointee,
        expected: Option<&Expected>,
        next: Option<Pointee>,
        fits: impl Fn(&str, &Method) -> bool,
    ) -> Choice<'a> {
        let target = self.folded.of(self.image, target);
        let (names, stand_in) = (&target.names, target.stand_in);
        if stand_in.is_some() && (names.len() == 1 || expected.is_none_or(|expected| expected.is_pure)) {
            return Choice { symbol: stand_in, ..Choice::default() };
        }

        let mut methods = self.methods(target, expected.map(|expected| expected.class));
        if methods.is_empty() {
            methods = self.methods(target, None);
        }
        if methods.len() > 1 {
            match expected {
                Some(expected) => keep_best(&mut methods, |method| Resemblance::of(method, expected)),
                None => {
                    self.narrow_by_position(&mut methods, next);
                    if methods.iter().any(|(name, method)| fits(name, method)) {
                        methods.retain(|(name, method)| fits(name, method));
                    }
                }
            }
        }

        match (&methods[..], names.len()) {
            // Of the twins `D1` and `D2`, the complete destructor sorts first.
            ([(name, first), rest @ ..], _) if rest.iter().all(|(_, other)| is_same_function(first, other)) => {
                Choice { symbol: Some(name), method: Some((*first).clone()), aliases: Vec::new() }
            }
            ([], 1) => Choice { symbol: Some(names.get(0)), ..Choice::default() },
            ([], _) if stand_in.is_some() => Choice { symbol: stand_in, ..Choice::default() },
            ([], _) => Choice::undecided(names.iter()),
            _ => Choice::undecided(methods.iter().map(|(name, _)| *name)),
        }
    }

    /// Without a definition: a complete destructor comes right before a deleting one, and both are the class's own.
    fn narrow_by_position(&self, methods: &mut Vec<Named<'a>>, next: Option<Pointee>) {
        let is_deleting = |method: &Method| method.destructor == Some(Destructor::Deleting);
        let following =
            next.map(|next| self.methods(self.folded.of(self.image, next), Some(self.class))).unwrap_or_default();
        let partner = following.iter().map(|(_, method)| method).find(|method| is_deleting(method));

        let role = if methods.iter().any(|(_, method)| is_deleting(method)) {
            Some(Destructor::Deleting)
        } else {
            partner.map(|_| Destructor::Complete)
        };
        keep_best(methods, |method| PositionFit {
            has_role: method.destructor == role,
            is_own_destructor: role.is_some() && method.class == self.class,
            adjusts_like_partner: partner.is_some_and(|partner| partner.thunk == method.thunk),
        });
    }
}

impl<'a> Choice<'a> {
    fn undecided(names: impl Iterator<Item = &'a str>) -> Self {
        Self { aliases: names.take(limits::SLOT_ALIASES).map(str::to_owned).collect(), ..Self::default() }
    }
}

fn is_same_function(a: &Method, b: &Method) -> bool {
    a.class == b.class && a.signature == b.signature && a.thunk == b.thunk && a.destructor == b.destructor
}

fn keep_best<K: Ord>(methods: &mut Vec<Named>, score: impl Fn(&Method) -> K) {
    let best = methods.iter().map(|(_, method)| score(method)).max();
    methods.retain(|(_, method)| Some(score(method)) == best);
}

/// How well a symbol suits a slot that no definition describes. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PositionFit {
    has_role: bool,
    is_own_destructor: bool,
    adjusts_like_partner: bool,
}

/// What a symbol shares with the function that a definition puts in the slot. Earlier fields weigh more.
///
/// The loose tests come first, since DWARF and the demangler may spell template arguments differently.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Resemblance {
    destructor_role: bool,
    identifier: bool,
    class_stem: bool,
    class: bool,
    signature: bool,
    this_adjustment: bool,
    covariance: bool,
}

impl Resemblance {
    fn of(method: &Method, expected: &Expected) -> Self {
        Self {
            destructor_role: method.destructor == expected.destructor,
            identifier: expected.destructor.is_some()
                || names::function_identifier(&method.signature) == names::function_identifier(expected.signature),
            class_stem: names::stem(&method.class) == names::stem(expected.class),
            class: method.class == expected.class,
            signature: method.signature == expected.signature,
            this_adjustment: Some(method.thunk.map(|thunk| thunk.this).unwrap_or_default()) == expected.this,
            covariance: method.thunk.is_some_and(|thunk| thunk.result.is_some()) == expected.is_covariant,
        }
    }
}
