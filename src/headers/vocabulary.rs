//! The identifiers of preprocessed headers. They show what is not worth asking the compiler, and never that
//! something is declared. Words in strings count too, which can only make us ask more.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::limits;
use crate::names::{canonical, is_word_byte};

/// These have parentheses after them, and are not the name that a declaration declares.
const SPECIFIERS: [&str; 7] =
    ["__attribute__", "__attribute", "__typeof__", "typeof", "decltype", "alignas", "_Alignas"];
const ASM: [&str; 3] = ["asm", "__asm", "__asm__"];

#[derive(Default)]
pub struct Vocabulary {
    /// Of all the code, the system's too.
    words: FxHashSet<String>,
    namespaces: FxHashSet<String>,
    /// How often each stands in the library's own code and macros.
    own_mentions: FxHashMap<String, usize>,
    /// Those of them that a parenthesis follows.
    called: FxHashSet<String>,
    /// The function for each symbol that an `asm` label gives it.
    labels: FxHashMap<String, String>,
    /// What `extern template` declares, as `Box<int>`, or as `put` where a call deduces the arguments.
    pub instances: BTreeSet<String>,
    /// The library's own code has `#pragma pack`.
    has_pack_pragma: bool,
    /// The own files that have been counted, since several units may hold one.
    counted: FxHashSet<String>,
}

impl Vocabulary {
    /// `text` is the output of `-E -dD`.
    pub fn add(&mut self, text: &str, is_own: impl Fn(&Path) -> bool) {
        let (mut code, mut own_code, mut own_macros) = (Vec::new(), Vec::new(), Vec::new());
        let (mut files, mut is_counted) = (FxHashMap::default(), false);
        for line in text.lines() {
            if let Some(file) = marked_file(line) {
                is_counted =
                    *files.entry(file).or_insert_with(|| is_own(Path::new(file)) && !self.counted.contains(file));
            } else if !line.starts_with('#') {
                code.push(line);
                own_code.extend(is_counted.then_some(line));
            } else if is_counted {
                own_macros.extend(line.strip_prefix("#define "));
                self.has_pack_pragma |= line.starts_with("#pragma pack");
            }
        }
        self.counted.extend(files.into_iter().filter(|(_, is_own)| *is_own).map(|(file, _)| file.to_owned()));

        self.note_words(code.into_iter().flat_map(tokens));
        let own_code: Vec<_> = own_code.into_iter().flat_map(tokens).collect();
        self.note_declarations(&own_code);
        self.note_mentions(&own_code);
        self.note_mentions(&Vec::from_iter(own_macros.into_iter().flat_map(tokens)));
    }

    fn note_words<'a>(&mut self, tokens: impl Iterator<Item = &'a str>) {
        let mut is_in_namespace_head = false;
        for token in tokens {
            if is_word(token) && !self.words.contains(token) {
                self.words.insert(token.to_owned());
            }
            match token {
                "namespace" => is_in_namespace_head = true,
                "{" | ";" | "=" => is_in_namespace_head = false,
                _ if is_in_namespace_head => _ = self.namespaces.insert(token.to_owned()),
                _ => {}
            }
        }
    }

    fn note_mentions(&mut self, tokens: &[&str]) {
        for (at, word) in tokens.iter().enumerate().filter(|(_, token)| is_word(token)) {
            *self.own_mentions.entry(word.to_string()).or_default() += 1;
            self.called.extend((tokens.get(at + 1) == Some(&"(")).then(|| word.to_string()));
        }
    }

    fn note_declarations(&mut self, tokens: &[&str]) {
        for statement in tokens.split(|token| [";", "{", "}"].contains(token)) {
            if let ["extern", "template", declaration @ ..] = statement {
                self.instances.extend(instance(&declaration[..declaration.len().min(limits::DECLARATION_TOKENS)]));
            }
            if let Some(at) = statement.iter().position(|token| ASM.contains(token)) {
                let label = statement[at + 1..].iter().find(|token| is_word(token));
                self.labels.extend(label.zip(declarator(&statement[..at])).map(|(a, b)| (a.to_string(), b.to_owned())));
            }
        }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn is_namespace(&self, word: &str) -> bool {
        self.namespaces.contains(word)
    }

    pub fn own_mentions(&self, word: &str) -> usize {
        self.own_mentions.get(word).copied().unwrap_or(0)
    }

    pub fn may_pack(&self) -> bool {
        self.has_pack_pragma || self.own_mentions("packed") + self.own_mentions("__packed__") > 0
    }

    /// Whether it is written as a function's name, as in a macro's body or in a namespace with C linkage.
    pub fn is_called(&self, word: &str) -> bool {
        self.called.contains(word)
    }

    /// The name that source code uses for a symbol of C.
    pub fn name_of<'a>(&'a self, symbol: &'a str) -> &'a str {
        self.labels.get(symbol).map_or(symbol, String::as_str)
    }
}

/// The file in `# 12 "a.h" 2`.
fn marked_file(line: &str) -> Option<&str> {
    let after_number = line.strip_prefix("# ")?.trim_start_matches(|c: char| c.is_ascii_digit());
    Some(after_number.strip_prefix(" \"")?.rsplit_once('"')?.0)
}

fn is_word(token: &str) -> bool {
    token.bytes().next().is_some_and(is_word_byte)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|token| is_word(token))
}

/// Words, `::` and single characters.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        let word = text.bytes().take_while(|byte| is_word_byte(*byte)).count();
        let (token, rest) = text.split_at_checked(if text.starts_with("::") { 2 } else { word.max(1) })?;
        text = rest;
        Some(token)
    })
}

/// `open` in `extern int open(const char*)`, and `errors` in `extern int errors`.
fn declarator<'a>(declaration: &[&'a str]) -> Option<&'a str> {
    let mut depth = 0usize;
    for pair in declaration.windows(2) {
        if depth == 0 && pair[1] == "(" && is_word(pair[0]) && !SPECIFIERS.contains(&pair[0]) {
            return Some(pair[0]);
        }
        depth = (depth + usize::from(pair[0] == "(")).saturating_sub(usize::from(pair[0] == ")"));
    }
    declaration.last().copied().filter(|token| is_word(token))
}

/// What an `extern template` declaration names: all from its last name up to its parameters or its end.
fn instance(declaration: &[&str]) -> Option<String> {
    let (mut name, mut angles, mut parentheses, mut before) = (String::new(), 0usize, 0usize, "");
    for &token in declaration {
        match token {
            "(" if parentheses > 0 || SPECIFIERS.contains(&before) => parentheses += 1,
            ")" if parentheses > 0 => parentheses -= 1,
            _ if parentheses > 0 => {}
            "(" if angles == 0 => break,
            _ if is_word(token) && angles == 0 && before != "::" => name = token.to_owned(),
            _ if is_word(token) && is_word(before) => name.extend([" ", token]),
            _ => name += token,
        }
        angles = (angles + usize::from(token == "<")).saturating_sub(usize::from(token == ">"));
        before = token;
    }
    Some(canonical(&name)).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        vocabulary.add(&format!("# 1 \"own.h\"\n{text}"), |file| file == Path::new("own.h"));
        vocabulary
    }

    #[test]
    fn only_own_code_and_macros_count_as_mentions() {
        let vocabulary = of("namespace a::b { int f(); }\n#define G f()\n# 1 \"system.h\" 3\nint f(), g;");
        assert_eq!((vocabulary.own_mentions("f"), vocabulary.own_mentions("g")), (2, 0));
        assert!(vocabulary.has("g") && !vocabulary.has("G") && vocabulary.is_namespace("b"));
    }

    #[test]
    fn a_label_leads_to_the_name_in_the_source() {
        let vocabulary =
            of(r#"__attribute__((visibility("default"))) int seek(long) __asm__("" "seek64"); int n asm("n2");"#);
        assert_eq!(["seek64", "n2", "other"].map(|symbol| vocabulary.name_of(symbol)), ["seek", "n", "other"]);
    }

    #[test]
    fn an_extern_template_names_its_instance() {
        let vocabulary = of("extern template class __attribute__((visibility(\"default\"))) geo::Box<long unsigned>;
             extern template Box<int> put<char>(char*); extern template void Box<int>::set(int);
             extern template int get(char);");
        assert_eq!(
            Vec::from_iter(vocabulary.instances),
            ["Box<int>::set", "geo::Box<unsigned long>", "get", "put<char>"]
        );
    }
}
