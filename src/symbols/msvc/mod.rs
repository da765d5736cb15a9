//! Microsoft's decorated names: what kind of thing each is for, and how it reads.

mod method;
mod readable;
mod sieves;

pub use method::DecoratedMethod;
pub use readable::{class_name, demangle, in_full, respelled, result_class, table_target};
pub use sieves::{ANY_NAME, MethodSieve, may_be_member};

use crate::names;

pub const PURE_CALL: &str = "_purecall";

pub fn is_decorated(symbol: &str) -> bool {
    symbol.starts_with('?')
}

/// The identifier in the x86 symbol of a C function: `_f`, `_f@8`, `@f@8` or `f@@8`.
pub fn c_name(symbol: &str) -> &str {
    let name = symbol.strip_prefix(['_', '@']).unwrap_or(symbol);
    name.split('@').next().unwrap_or(name)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PointerKind {
    Vfptr,
    Vbptr,
}

/// What the symbol of a vftable or a vbtable says.
pub struct TableSymbol<'a> {
    pub kind: PointerKind,
    /// The decorated name of the complete class.
    pub class: &'a str,
    /// The decorated names of the bases that tell this table from the class's others.
    pub path: &'a str,
}

impl<'a> TableSymbol<'a> {
    pub fn parse(symbol: &'a str) -> Option<Self> {
        let (kind, rest, [after_scope, after_reference]) = match symbol.split_at_checked(4)? {
            ("??_7", rest) => (PointerKind::Vfptr, rest, ["@@6B", "@6B"]),
            ("??_8", rest) => (PointerKind::Vbptr, rest, ["@@7B", "@7B"]),
            _ => return None,
        };
        let end = rest.find(after_scope).map(|at| at + 2).or_else(|| Some(rest.find(after_reference)? + 1))?;
        Some(Self { kind, class: &rest[..end], path: &rest[end + 2..] })
    }

    /// Whether its path starts with the identifier of the first of these bases, and goes on to those of the others.
    pub fn has_path(&self, bases: &[impl AsRef<str>]) -> bool {
        let mut stems = bases.iter().map(|base| names::stem(base.as_ref()));
        let Some(first) = stems.next() else { return self.path == "@" };
        let mut parts = identifiers(self.path).map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()));
        // A digit stands for a name that came before, as that of the class itself does.
        let is_repeat = self.path.starts_with(|c: char| c.is_ascii_digit());
        (parts.next() == Some(first) || is_repeat)
            && stems.all(|stem| self.path.ends_with("0@@") || parts.any(|part| part == stem))
    }
}

/// A table, RTTI, a thunk, or a helper around a constructor or a destructor.
pub fn is_made_by_compiler(symbol: &str) -> bool {
    let code = symbol.strip_prefix("??_").and_then(|rest| rest.chars().next());
    code.is_some_and(|code| "789BDEFGORS".contains(code)) || is_thunk(symbol)
}

pub fn is_destructor(symbol: &str) -> bool {
    symbol.starts_with("??1")
}

pub fn is_thunk(symbol: &str) -> bool {
    is_decorated(symbol) && DecoratedMethod::parse(symbol).is_some_and(|method| method.this.is_some())
}

/// The identifier of a decorated class that is local to a function.
pub fn stem_if_local(class: &str) -> Option<&str> {
    identifiers(class).next().filter(|_| class.split('@').skip(1).any(|scope| scope.starts_with('?')))
}

/// The identifiers in a symbol, with some codes among them.
pub fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    symbol.split('@').map(|part| part.trim_start_matches(['?', '$'])).filter(|part| !part.is_empty())
}

/// The identifiers in a symbol. That of a class may stand behind the code of a special member or of a class type, so
/// each rest of a part after such a code is given too.
pub fn possible_stems(symbol: &str) -> impl Iterator<Item = &str> {
    const CODE_ENDS: [char; 7] = ['$', '0', '1', '4', '7', 'U', 'V'];
    let parts = identifiers(symbol).filter(|part| part.len() <= crate::base::limits::DECORATED_BYTES);
    parts.flat_map(|part| part.match_indices(CODE_ENDS).map(move |(at, _)| &part[at + 1..]).chain([part]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_names_its_class_and_a_path() {
        let parts = |symbol| TableSymbol::parse(symbol).map(|table| (table.kind, table.class, table.path));
        assert_eq!(parts("??_7D@geo@@6BA@1@@"), Some((PointerKind::Vfptr, "D@geo@@", "A@1@@")));
        assert_eq!(parts("??_8D@0@7B@"), Some((PointerKind::Vbptr, "D@0@", "@")));
        assert_eq!(parts("??_R4D@@6B@"), None);
    }

    #[test]
    fn a_c_function_loses_its_convention() {
        assert_eq!(["_f", "_f@8", "@f@8", "f@@8"].map(c_name), ["f"; 4]);
    }
}
