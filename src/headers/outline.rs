//! What one header mentions, declares and defines, as far as its tokens show.

use rustc_hash::FxHashSet;

use super::parts::{HeaderParts, Placed};
use super::tokens::Token::{self, *};
use crate::base::limits;
use crate::names::canonical;

#[derive(Debug, Default)]
pub struct HeaderOutline {
    /// Every identifier outside comments, in the parts that are for any client.
    pub words: FxHashSet<String>,
    /// Those in the parts that a client must unlock with a macro, as under `#ifdef ZSTD_STATIC_LINKING_ONLY`.
    pub locked_words: FxHashSet<String>,
    /// Those after `struct`, `class`, `union` or `enum`.
    pub tagged: FxHashSet<String>,
    /// Those of them that a body follows.
    pub defined: FxHashSet<String>,
    /// The definitions that any client gets: no templates, and under no condition. Macros may stand around a
    /// name, so each has all the words before its body.
    pub plain_definitions: Vec<Vec<String>>,
    /// The instances in its `extern template` declarations, as `Box<int>`, or as `put` where a call deduces them.
    pub instances: Vec<String>,
    /// Whether a macro joins words into names that it never spells out.
    pub pastes: bool,
}

impl HeaderOutline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let HeaderParts { code, directives, locked_words } = HeaderParts::of(text);
        outline.locked_words = locked_words;
        for Placed { token, .. } in code.iter().chain(&directives) {
            match token {
                // A string may be an `asm` label.
                Word(word) | Quoted(word) if !outline.words.contains(*word) => {
                    _ = outline.words.insert(word.to_string())
                }
                Mark("##") => outline.pastes = true,
                _ => {}
            }
        }
        outline.read_declarations(&code);
        outline.read_declarations(&directives);
        outline
    }

    fn read_declarations(&mut self, code: &[Placed]) {
        // The open braces that are not those of a namespace or of `extern "C"`.
        let (mut bodies, mut is_in_namespace_head) = (0usize, false);
        for (at, placed) in code.iter().enumerate() {
            let before = at.checked_sub(1).map(|at| code[at].token);
            let after = code[at + 1..].iter().take(limits::DECLARATION_TOKENS).map(|placed| placed.token);
            match placed.token {
                Word("namespace") => is_in_namespace_head = true,
                Mark(";") => is_in_namespace_head = false,
                Mark("{") if is_in_namespace_head || matches!(before, Some(Quoted(_))) => is_in_namespace_head = false,
                Mark("{") => bodies += 1,
                Mark("}") => bodies = bodies.saturating_sub(1),
                Word("template") if before == Some(Word("extern")) => self.instances.extend(instance(after)),
                Word("struct" | "class" | "union" | "enum") if before != Some(Word("enum")) => {
                    let is_plain = bodies == 0 && !placed.is_conditional && before != Some(Mark(">"));
                    let definition = self.read_head(after);
                    self.plain_definitions.extend(definition.filter(|_| is_plain));
                }
                _ => {}
            }
        }
    }

    /// Reads what follows `struct`, and gives the words of the name if a body follows.
    fn read_head<'a>(&mut self, head: impl Iterator<Item = Token<'a>>) -> Option<Vec<String>> {
        let (mut words, mut brackets, mut ends_in_name) = (Vec::new(), 0usize, false);
        let mut end = None;
        for token in head {
            match token {
                Mark("(" | "[") => (brackets, ends_in_name) = (brackets + 1, false),
                Mark(")" | "]") if brackets > 0 => brackets -= 1,
                _ if brackets > 0 => {}
                Word("class" | "struct" | "final") | Mark("::") => {}
                Word(word) => (ends_in_name, _) = (true, words.push(word.to_owned())),
                _ => {
                    end = Some(token);
                    break;
                }
            }
        }
        self.tagged.extend(words.iter().cloned());
        if ends_in_name && matches!(end, Some(Mark("{" | ":" | "<"))) {
            self.defined.extend(words.iter().cloned());
        }
        (ends_in_name && matches!(end, Some(Mark("{" | ":")))).then_some(words)
    }
}

/// What an `extern template` declaration names: all from its last name up to its parameters or its end.
fn instance<'a>(declaration: impl Iterator<Item = Token<'a>>) -> Option<String> {
    let (mut name, mut angles, mut before) = (String::new(), 0usize, Mark(";"));
    for token in declaration {
        match token {
            Mark("(" | ";") if angles == 0 => return Some(canonical(&name)).filter(|name| !name.is_empty()),
            Word(word) if angles == 0 && before != Mark("::") => name = word.to_owned(),
            Word(word) if matches!(before, Word(_)) => name += &format!(" {word}"),
            Word(text) | Mark(text) | Quoted(text) => name += text,
            LineEnd => {}
        }
        angles = (angles + usize::from(token == Mark("<"))).saturating_sub(usize::from(token == Mark(">")));
        before = token;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_is_told_from_a_declaration_and_a_use() {
        let outline = HeaderOutline::of(
            "struct handle; typedef struct __attribute__((packed)) wire { int a; } wire_t;
             class API Shape final : Base {}; struct handle open() { } // struct ghost {}",
        );
        assert!(["wire", "Shape"].iter().all(|name| outline.defined.contains(*name)));
        assert!(outline.tagged.contains("handle") && !outline.defined.contains("handle"));
        assert!(!outline.words.contains("ghost"));
    }

    #[test]
    fn plain_definitions_are_those_that_every_client_gets() {
        let outline = HeaderOutline::of(
            "#ifndef GUARD\n#define MAKE struct Made {}\nnamespace a::b { extern \"C\" { enum class Mode : int {}; }
             template <class T> struct Box { struct Node {}; };
             #ifdef _WIN32\nstruct Windows {};\n#endif\nstruct Last {}; }\n#endif",
        );
        assert_eq!(outline.plain_definitions, [["Mode"], ["Last"]]);
    }

    #[test]
    fn an_extern_template_names_its_instance() {
        let outline = HeaderOutline::of(
            "extern template class API geo::Box<long unsigned>; extern template Box<int> put<char>(char*);
             extern template void Box<int>::set(int); extern template int get(char);",
        );
        assert_eq!(outline.instances, ["geo::Box<unsigned long>", "put<char>", "Box<int>::set", "get"]);
    }
}
