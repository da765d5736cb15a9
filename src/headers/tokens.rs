//! Splits C and C++ text into tokens, without comments. Nothing is expanded or included.

use crate::names::is_word_byte;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    /// An identifier, a keyword or a number.
    Word(&'a str),
    /// What stands between quotes.
    Quoted(&'a str),
    /// `::`, `##`, or one character.
    Mark(&'a str),
    /// One that no backslash continues.
    LineEnd,
}

pub fn tokens(mut text: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        text = without_leading_space(text);
        let (token, len) = first_token(text)?;
        text = &text[len..];
        Some(token)
    })
}

fn without_leading_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c != '\n' && c.is_whitespace() || c == '\u{feff}');
        text = if let Some(rest) = text.strip_prefix("\\\n").or(text.strip_prefix("\\\r\n")) {
            rest
        } else if let Some(comment) = text.strip_prefix("/*") {
            comment.split_once("*/").map_or("", |(_, rest)| rest)
        } else if text.starts_with("//") {
            &text[text.find('\n').unwrap_or(text.len())..]
        } else {
            return text;
        };
    }
}

fn first_token(text: &str) -> Option<(Token<'_>, usize)> {
    let word = text.bytes().take_while(|byte| is_word_byte(*byte)).count();
    Some(match text.as_bytes() {
        [] => return None,
        _ if word > 0 => (Token::Word(&text[..word]), word),
        [b'\n', ..] => (Token::LineEnd, 1),
        [b':', b':', ..] | [b'#', b'#', ..] => (Token::Mark(&text[..2]), 2),
        [b'"' | b'\'', ..] => quoted(text),
        _ => (Token::Mark(&text[..1]), 1),
    })
}

/// A quote that its line does not close, as in `#error can't`, ends there.
fn quoted(text: &str) -> (Token<'_>, usize) {
    let (quote, mut is_escaped) = (text.as_bytes()[0], false);
    for (at, byte) in text.bytes().enumerate().skip(1) {
        if !is_escaped && (byte == quote || byte == b'\n') {
            return (Token::Quoted(&text[1..at]), at + usize::from(byte == quote));
        }
        is_escaped = !is_escaped && byte == b'\\';
    }
    (Token::Quoted(&text[1..]), text.len())
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    #[test]
    fn comments_and_continued_lines_are_space() {
        let found: Vec<_> = tokens("\u{feff}a/* b\n*/::\\\r\nc // d\r\n\"//\\\"\" can't\né").collect();
        let expected =
            [Word("a"), Mark("::"), Word("c"), LineEnd, Quoted("//\\\""), Word("can"), Quoted("t"), LineEnd, Word("é")];
        assert_eq!(found, expected);
    }
}
