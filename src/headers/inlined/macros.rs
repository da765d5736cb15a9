//! The macros that are defined at the end of a unit.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Lexeme, lexemes_of};
use super::unit::HeaderLine;
use crate::base::limits;
use crate::names::conventions::is_version_macro;

/// The compiler's own macros that change though the code does not.
const VOLATILE: [&str; 7] =
    ["__LINE__", "__FILE__", "__FILE_NAME__", "__COUNTER__", "__DATE__", "__TIME__", "__TIMESTAMP__"];

pub struct MacroDefinition<'a> {
    /// With the parameters, if it has any.
    rest: &'a str,
    /// `None` unless one of the library's own headers defines it.
    pub place: Option<HeaderLine>,
}

#[derive(Default)]
pub struct Macros<'a>(FxHashMap<&'a str, MacroDefinition<'a>>);

impl<'a> Macros<'a> {
    /// `line` is what follows `#define `.
    pub fn define(&mut self, line: &'a str, place: Option<HeaderLine>) {
        let (name, rest) = line.split_at(line.find([' ', '(']).unwrap_or(line.len()));
        self.0.insert(name, MacroDefinition { rest, place });
    }

    pub fn undefine(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn own(&self) -> impl Iterator<Item = (&'a str, HeaderLine)> {
        self.0.iter().filter_map(|(name, definition)| Some((*name, definition.place?)))
    }

    /// The library's version macros, the compiler's volatile ones, and all that use any of these.
    pub fn volatile(&self) -> FxHashSet<&'a str> {
        let mut users = FxHashMap::<_, Vec<_>>::default();
        for (name, definition) in &self.0 {
            lexemes_of(definition.rest).iter().for_each(|used| users.entry(used.text).or_default().push(*name));
        }
        let is_version =
            |name: &&str| is_version_macro(name, |part| self.has(part)) || holds_dotted_version(self.0[name].rest);
        let mut pending: Vec<_> = self.own().map(|(name, _)| name).filter(is_version).chain(VOLATILE).collect();
        let mut volatile = FxHashSet::default();
        while let Some(name) = pending.pop() {
            volatile.insert(name);
            pending.extend(users.remove(name).into_iter().flatten());
        }
        volatile
    }

    /// What an object-like macro stands for, with those in it replaced too. `None` for any other, and past the limit.
    pub fn expansion(&self, name: &str) -> Option<Vec<Lexeme<'a>>> {
        let (mut expanded, mut steps) = (Vec::new(), 0);
        // The macros that are being replaced, each with what is left of it. None is replaced within itself.
        let mut open = vec![(name, self.replacement(name)?.into_iter())];
        while let Some((_, rest)) = open.last_mut() {
            steps += 1;
            if steps > limits::MACRO_STEPS {
                return None;
            }
            let Some(lexeme) = rest.next() else {
                open.pop();
                continue;
            };
            match self.replacement(lexeme.text).filter(|_| open.iter().all(|(outer, _)| *outer != lexeme.text)) {
                Some(replacement) => open.push((lexeme.text, replacement.into_iter())),
                None => expanded.push(lexeme),
            }
        }
        Some(expanded)
    }

    fn replacement(&self, name: &str) -> Option<Vec<Lexeme<'a>>> {
        self.0
            .get(name)
            .filter(|definition| !definition.rest.starts_with('('))
            .map(|definition| lexemes_of(definition.rest))
    }
}

/// As `"geo 1.4.2"` does.
fn holds_dotted_version(replacement: &str) -> bool {
    let is_dotted = |run: &str| run.split('.').filter(|number| !number.is_empty()).count() == 3;
    replacement.trim_start().starts_with('"')
        && replacement.split(|c: char| !c.is_ascii_digit() && c != '.').any(is_dotted)
}
