//! Sorts a header's tokens by the conditions that they stand under. None is evaluated.

use rustc_hash::FxHashSet;

use super::tokens::Token::{self, *};
use super::tokens::tokens;

/// How the macros end that unlock what is no promise to clients.
const UNLOCKING: [&str; 4] = ["STATIC_LINKING_ONLY", "_INTERNAL", "_PRIVATE", "_IMPLEMENTATION"];

/// A token of the code, or of a macro's body.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub token: Token<'a>,
    pub is_conditional: bool,
}

#[derive(Default)]
pub struct HeaderParts<'a> {
    pub code: Vec<Placed<'a>>,
    /// With a `;` after each.
    pub directives: Vec<Placed<'a>>,
    /// The identifiers of the parts that a macro must unlock, which the other two leave out.
    pub locked_words: FxHashSet<String>,
}

impl<'a> HeaderParts<'a> {
    /// An include guard is no condition.
    pub fn of(text: &'a str) -> Self {
        let all: Vec<_> = tokens(text).collect();
        let mut lines = all.split(|token| *token == LineEnd).filter(|line| !line.is_empty()).peekable();
        let guard = usize::from(matches!(lines.peek(), Some([Mark("#"), Word("ifndef"), ..])));

        // The depth of the outermost condition that locks.
        let (mut parts, mut depth, mut lock) = (Self::default(), 0usize, None);
        for line in lines {
            match line {
                [Mark("#"), Word(keyword @ ("if" | "ifdef" | "ifndef")), condition @ ..] => {
                    depth += 1;
                    lock = lock.or((*keyword != "ifndef" && is_locking(condition)).then_some(depth));
                }
                [Mark("#"), Word(keyword @ ("else" | "elif" | "endif")), ..] => {
                    lock = lock.filter(|locked| *locked < depth);
                    depth = depth.saturating_sub(usize::from(*keyword == "endif"));
                }
                _ if lock.is_some() => parts.locked_words.extend(words(line).map(str::to_owned)),
                [Mark("#"), rest @ ..] => {
                    let tokens = rest.iter().chain([&Mark(";")]);
                    parts.directives.extend(tokens.map(|&token| Placed { token, is_conditional: true }));
                }
                _ => parts.code.extend(line.iter().map(|&token| Placed { token, is_conditional: depth > guard })),
            }
        }
        parts
    }
}

fn words<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| if let Word(word) = token { Some(*word) } else { None })
}

/// Whether it asks for such a macro before it negates anything.
fn is_locking(condition: &[Token]) -> bool {
    let plain = condition.split(|token| *token == Mark("!")).next().unwrap_or_default();
    words(plain).any(|word| UNLOCKING.iter().any(|end| word.ends_with(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_branch_that_asks_for_the_macro_is_locked() {
        let text = "#ifndef A_INTERNAL\nopen\n#if defined(A_PRIVATE) && !defined(B)\n#if C\n#else\n#endif\nshut\n#else\nfree\n#endif\n#endif";
        assert_eq!(Vec::from_iter(HeaderParts::of(text).locked_words), ["shut"]);
    }
}
