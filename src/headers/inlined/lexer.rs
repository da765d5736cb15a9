//! The tokens of preprocessed C and C++, and their spelling without the spacing of the source.

use sha2::{Digest, Sha256};

use crate::base::limits;
use crate::base::prose::hex;
use crate::model::surface::Constant;

/// A word, a literal, or one character of an operator.
#[derive(Debug, Clone, Copy)]
pub struct Lexeme<'a> {
    pub text: &'a str,
    /// Whether white space comes before it, which tells `- -` from `--`.
    pub follows_space: bool,
    /// Whether it comes from a macro such as `GEO_VERSION` or `__LINE__`, which changes in every release.
    pub is_volatile: bool,
}

impl Lexeme<'_> {
    pub fn is_number(&self) -> bool {
        self.text.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_literal(&self) -> bool {
        self.is_number() || self.text.ends_with(['"', '\'']) || ["true", "false", "nullptr"].contains(&self.text)
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// Takes the lexemes up to the end of the line from `text`. A raw string may go on over several lines.
pub fn take_line<'a>(text: &mut &'a str) -> Vec<Lexeme<'a>> {
    let mut lexemes = Vec::new();
    loop {
        let rest = text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
        if rest.is_empty() || rest.starts_with('\n') {
            *text = rest.strip_prefix('\n').unwrap_or(rest);
            return lexemes;
        }
        let (lexeme, after) = rest.split_at(lexeme_length(rest));
        let follows_space = rest.len() < text.len() || lexemes.is_empty();
        lexemes.push(Lexeme { text: lexeme, follows_space, is_volatile: false });
        *text = after;
    }
}

pub fn lexemes_of(mut line: &str) -> Vec<Lexeme<'_>> {
    take_line(&mut line)
}

fn lexeme_length(text: &str) -> usize {
    if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
        return number_length(text);
    }
    let word = text.find(|c| !is_in_word(c)).unwrap_or(text.len());
    let (prefix, rest) = text.split_at(word);
    let is_encoding = |prefix: &str| ["", "L", "u", "U", "u8"].contains(&prefix);
    let literal = match rest.chars().next() {
        Some('"') if prefix.strip_suffix('R').is_some_and(is_encoding) => raw_string_length(rest),
        Some(quote @ ('"' | '\'')) if is_encoding(prefix) => quoted_length(rest, quote),
        _ => 0,
    };
    (word + literal).max(text.chars().next().map_or(0, char::len_utf8))
}

/// A preprocessing number: `1'000`, `0x1p-3f`.
fn number_length(text: &str) -> usize {
    let mut before = ' ';
    let is_outside = |character: char| {
        let is_sign =
            matches!((std::mem::replace(&mut before, character), character), ('e' | 'E' | 'p' | 'P', '+' | '-'));
        !(is_in_word(character) || is_sign || character == '.' || character == '\'')
    };
    text.find(is_outside).unwrap_or(text.len())
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '\n' => return at,
            _ if character == quote => return at + 1,
            _ => {}
        }
    }
    text.len()
}

/// `"tag(…)tag"`.
fn raw_string_length(text: &str) -> usize {
    let end = text.find('(').and_then(|open| {
        let closing = format!("){}\"", &text[1..open]);
        Some(open + text[open..].find(&closing)? + closing.len())
    });
    end.unwrap_or(text.len())
}

/// Source text again, for the parser.
pub fn push_source(source: &mut String, lexeme: &Lexeme) {
    source.extend([if lexeme.follows_space { " " } else { "" }, lexeme.text]);
}

/// With a space only between words, and after a comma or a semicolon.
pub fn spelled<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut spelling = String::new();
    for text in texts {
        if spelling.ends_with([',', ';']) || spelling.ends_with(is_in_word) && text.starts_with(is_in_word) {
            spelling.push(' ');
        }
        spelling.push_str(text);
    }
    spelling
}

/// As [`spelled`], for code that is compared: each volatile lexeme is `…`.
pub fn comparable(lexemes: &[Lexeme]) -> String {
    let text = |lexeme: &Lexeme| match lexeme.text {
        _ if lexeme.is_volatile => Constant::VOLATILE.to_owned(),
        // `0xFFLLU` and `0xffull` are one number.
        number if lexeme.is_number() => number.to_ascii_lowercase().replace("llu", "ull").replace("lu", "ul"),
        other => other.to_owned(),
    };
    spelled(Vec::from_iter(lexemes.iter().map(text)).iter().map(String::as_str))
}

pub fn digest(text: &str) -> String {
    hex(&Sha256::digest(text)[..8])
}

/// The start of a long text, with a digest for the rest.
pub fn abridged(text: String) -> String {
    match text.char_indices().nth(limits::INLINE_CHARACTERS) {
        Some((cut, _)) => format!("{} ... {}", &text[..cut], digest(&text[cut..])),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_is_one_lexeme_whatever_it_holds() {
        let mut text = "f(1'000, 0x1p-3f, '\\'', u8\"a \\\" b\", R\"x(\n#define )\"\n)x\")<<é\nnext";
        let texts: Vec<_> = take_line(&mut text).iter().map(|lexeme| lexeme.text).filter(|text| *text != ",").collect();
        let raw = "R\"x(\n#define )\"\n)x\"";
        assert_eq!(texts, ["f", "(", "1'000", "0x1p-3f", "'\\''", "u8\"a \\\" b\"", raw, ")", "<", "<", "é"]);
        assert_eq!(text, "next");
    }
}
