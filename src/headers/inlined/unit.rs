//! Takes the library's own code and macros from the output of `-E -dD`.

use std::mem::replace;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::OwnHeader;
use super::lexer::{Lexeme, lexemes_of, take_line};
use super::macros::Macros;
use crate::model::Source;

/// They change no value and no code, and the parser does not know them in every place that compilers allow.
const WITH_ARGUMENTS: [&str; 4] = ["__attribute__", "__attribute", "__declspec", "_Pragma"];
const BARE: [&str; 8] =
    ["inline", "__inline", "__inline__", "__extension__", "__restrict", "__restrict__", "_Nonnull", "_Nullable"];

/// A line of one of [`OwnCode::headers`].
#[derive(Debug, Clone, Copy)]
pub struct HeaderLine {
    header: usize,
    line: usize,
}

#[derive(Default)]
pub struct OwnCode<'a> {
    pub headers: Vec<OwnHeader>,
    pub macros: Macros<'a>,
    pub volatile_macros: FxHashSet<&'a str>,
    pub lexemes: Vec<Lexeme<'a>>,
    /// One for each lexeme.
    pub places: Vec<HeaderLine>,
}

impl<'a> OwnCode<'a> {
    pub fn of(preprocessed: &'a str, own_header: &dyn Fn(&Path) -> Option<OwnHeader>) -> Self {
        let mut code = Self::default();
        let mut lines = code.own_lines(preprocessed, own_header);
        code.volatile_macros = code.macros.volatile();

        let written: Vec<Vec<_>> = code.headers.iter().map(|header| header.text.lines().collect()).collect();
        for (place, lexemes) in &mut lines {
            let as_written = written[place.header].get(place.line.wrapping_sub(1)).copied().unwrap_or_default();
            code.mark_volatile(lexemes, as_written);
        }
        let placed =
            lines.into_iter().flat_map(|(place, lexemes)| lexemes.into_iter().map(move |lexeme| (lexeme, place)));
        (code.lexemes, code.places) = without_attributes(placed).into_iter().unzip();
        code
    }

    /// Notes the headers and the macros on the way.
    fn own_lines(
        &mut self,
        mut text: &'a str,
        own_header: &dyn Fn(&Path) -> Option<OwnHeader>,
    ) -> Vec<(HeaderLine, Vec<Lexeme<'a>>)> {
        let (mut lines, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut place = None::<HeaderLine>;
        while !text.is_empty() {
            let before = text;
            match place {
                Some(place) if !text.starts_with('#') => lines.push((place, take_line(&mut text))),
                _ => text = text.split_once('\n').map_or("", |(_, rest)| rest),
            }
            let taken = &before[..before.len() - text.len()];

            if let Some((line, file)) = line_marker(taken.trim_end()) {
                let header = *numbers.entry(file).or_insert_with(|| {
                    self.headers.push(own_header(Path::new(file))?);
                    Some(self.headers.len() - 1)
                });
                place = header.map(|header| HeaderLine { header, line });
                continue;
            }
            if let Some(definition) = taken.strip_prefix("#define ") {
                self.macros.define(definition.trim_end(), place);
            } else if let Some(name) = taken.strip_prefix("#undef ") {
                self.macros.undefine(name.trim());
            }
            place.iter_mut().for_each(|place| place.line = place.line.saturating_add(taken.lines().count()));
        }
        lines
    }

    /// On a line that names a volatile macro, a literal or a numbered name is taken to come from it, unless the source
    /// has it after the same lexeme. So of `GEO_MINOR + 1`, which became `1 + 1`, only the first number is volatile.
    fn mark_volatile(&self, lexemes: &mut [Lexeme], as_written: &str) {
        let is_volatile = |lexeme: &Lexeme| self.volatile_macros.contains(lexeme.text);
        let written = lexemes_of(as_written);
        if !written.iter().any(is_volatile) {
            return;
        }
        let expanded = written.into_iter().flat_map(|lexeme| {
            self.macros.expansion(lexeme.text).filter(|_| !is_volatile(&lexeme)).unwrap_or_else(|| vec![lexeme])
        });
        let mut before = "";
        let explained: FxHashSet<_> = expanded.map(|lexeme| [replace(&mut before, lexeme.text), lexeme.text]).collect();

        before = "";
        for lexeme in lexemes {
            let may_vary = lexeme.is_literal() || lexeme.text.contains(|c: char| c.is_ascii_digit());
            lexeme.is_volatile = !explained.contains(&[replace(&mut before, lexeme.text), lexeme.text]) && may_vary;
        }
    }

    pub fn source(&self, place: HeaderLine) -> Source {
        Source { file: self.headers[place.header].name.clone(), line: place.line as u64 }
    }
}

/// `# 12 "a.h" 2`.
pub fn line_marker(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest.rsplit_once('"')?.0))
}

fn without_attributes<'a>(placed: impl Iterator<Item = (Lexeme<'a>, HeaderLine)>) -> Vec<(Lexeme<'a>, HeaderLine)> {
    let (mut placed, mut kept) = (placed.peekable(), Vec::new());
    while let Some((lexeme, place)) = placed.next() {
        let mut depth = match (lexeme.text, placed.peek().map(|(next, _)| next.text)) {
            ("[", Some("[")) => 1,
            (word, Some("(")) if WITH_ARGUMENTS.contains(&word) => 0,
            (word, _) if BARE.contains(&word) => continue,
            _ => {
                kept.push((lexeme, place));
                continue;
            }
        };
        for (inner, _) in placed.by_ref() {
            depth += i64::from(["(", "["].contains(&inner.text)) - i64::from([")", "]"].contains(&inner.text));
            if depth == 0 {
                break;
            }
        }
        placed.peek_mut().into_iter().for_each(|(next, _)| next.follows_space = true);
    }
    kept
}
