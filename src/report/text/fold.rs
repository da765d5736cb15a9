//! Colours a phrase and folds it into lines, breaking where C++ reads best.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::report::phrase::{Phrase, Tone};

/// Columns by which a folded line hangs.
const HANG: usize = 4;
/// The least room for text, however narrow the screen or deep the nesting.
const LEAST_ROOM: usize = 24;

pub fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Heading => Style::new().bold(),
        Tone::Class | Tone::Mention => AnsiColor::Cyan.on_default(),
        Tone::Function => AnsiColor::Green.on_default(),
        Tone::Pointer => AnsiColor::Magenta.on_default(),
        Tone::Quiet => Style::new().dimmed(),
        Tone::Waste => AnsiColor::Red.on_default(),
        Tone::Caution => AnsiColor::Yellow.on_default(),
    }
}

pub fn paint(out: &mut String, tone: Tone, text: &str) {
    match tone {
        _ if text.is_empty() => {}
        Tone::Plain => out.push_str(text),
        _ => write!(out, "{0}{text}{0:#}", style(tone)).unwrap_or_default(),
    }
}

pub fn pad(out: &mut String, columns: usize) {
    out.extend(std::iter::repeat_n(' ', columns));
}

pub fn width(phrase: &Phrase) -> usize {
    phrase.pieces.iter().map(|(_, text)| text.chars().count()).sum()
}

/// Appends a phrase to a line that has reached `column`, folding it at `limit`.
pub fn fold(out: &mut String, phrase: &Phrase, column: usize, limit: usize) {
    let room = limit.saturating_sub(column).max(LEAST_ROOM);
    if width(phrase) <= room {
        return phrase.pieces.iter().for_each(|(tone, text)| paint(out, *tone, text));
    }
    let letters: Vec<_> = phrase.pieces.iter().flat_map(|(tone, text)| text.chars().map(|c| (*tone, c))).collect();
    let (mut rest, mut line_room) = (&letters[..], room);
    loop {
        let (mut line, after) = rest.split_at(break_point(rest, line_room));
        while let [start @ .., (_, ' ')] = line {
            line = start;
        }
        for run in line.chunk_by(|a, b| a.0 == b.0) {
            paint(out, run[0].0, &run.iter().map(|(_, c)| c).collect::<String>());
        }
        if after.is_empty() {
            return;
        }
        out.push('\n');
        pad(out, column + HANG);
        (rest, line_room) = (after, room - HANG);
    }
}

/// How many letters go on a line: up to a space if one is near the end, else to a bracket or scope.
fn break_point(letters: &[(Tone, char)], room: usize) -> usize {
    if letters.len() <= room {
        return letters.len();
    }
    let letter = |at: usize| letters[at].1;
    let last = |fits: &dyn Fn(usize) -> bool| (room / 2..=room).rev().find(|&at| fits(at));
    last(&|at| letter(at) == ' ')
        .map(|space| space + 1)
        .or_else(|| last(&|at| matches!(letter(at - 1), '<' | '(') && letter(at) != ')'))
        .or_else(|| last(&|at| letter(at - 1) == ':' && letter(at) != ':'))
        .unwrap_or(room)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(text: &str, limit: usize) -> String {
        let mut out = String::new();
        fold(&mut out, &Phrase::of(Tone::Plain, text), 0, limit);
        out
    }

    #[test]
    fn long_names_break_after_an_argument() {
        assert_eq!(
            folded("std::map<std::string, std::vector<int>> m", 30),
            "std::map<std::string,\n    std::vector<int>> m"
        );
    }

    #[test]
    fn a_word_without_breaks_is_cut_and_loses_nothing() {
        let word = "é".repeat(100);
        let lines = folded(&word, 30);
        assert!(lines.lines().all(|line| line.chars().count() <= 30));
        assert_eq!(lines.split_whitespace().collect::<String>(), word);
    }
}
