//! Reads vtables and VTTs from a compiler's assembly, which names each target exactly.

use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub struct Table {
    pub word_size: i64,
    pub words: Vec<Word>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Word {
    Number(i64),
    /// With its addend, which only a VTT has.
    Symbol(String, i64),
}

pub fn parse(text: &str) -> BTreeMap<String, Table> {
    let mut tables = BTreeMap::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let label = line
            .split(['#', ';'])
            .next()
            .unwrap()
            .trim_end()
            .strip_suffix(':')
            .filter(|label| !label.contains(char::is_whitespace));
        let Some(symbol) = label.and_then(symbol_in) else {
            continue;
        };
        if !["_ZTV", "_ZTC", "_ZTT"].iter().any(|prefix| symbol.starts_with(prefix)) {
            continue;
        }
        let mut table = Table::default();
        let mut zero_bytes = 0;
        while let Some((directive, operand)) = lines.peek().and_then(|line| statement(line)) {
            match directive {
                ".quad" | ".xword" => table.push(8, operand),
                ".long" | ".word" => table.push(4, operand),
                // Only a table of nothing but zeros is written so.
                ".zero" | ".space" => zero_bytes = super::number(operand),
                _ => break,
            }
            lines.next();
        }
        if zero_bytes > 0 {
            assert!(table.words.is_empty(), "{symbol} mixes words and runs of zeros");
            // Zero typeinfo needs -fno-rtti, which is only tested on 64-bit targets.
            (0..zero_bytes / 8).for_each(|_| table.push(8, "0"));
        }
        tables.insert(symbol.to_owned(), table);
    }
    tables
}

impl Table {
    fn push(&mut self, word_size: i64, operand: &str) {
        self.word_size = word_size;
        self.words.push(match symbol_in(operand) {
            Some(symbol) => {
                let addend = operand.split_once('+').and_then(|(_, addend)| addend.parse().ok());
                Word::Symbol(symbol.to_owned(), addend.unwrap_or(0))
            }
            None => Word::Number(signed(operand, word_size)),
        });
    }
}

/// Compilers print some negative words as large unsigned numbers.
pub fn signed(text: &str, word_size: i64) -> i64 {
    let value: i128 = text.parse().unwrap_or_else(|_| panic!("{text:?} is not a number"));
    if word_size == 4 { i64::from(value as i32) } else { value as i64 }
}

fn statement(line: &str) -> Option<(&str, &str)> {
    let mut fields = line.split_whitespace();
    Some((fields.next()?, fields.next()?))
}

/// The first mangled name in an expression, without `.L`, `.local`, `@PLT` and the like.
fn symbol_in(text: &str) -> Option<&str> {
    text.trim_start_matches(".L")
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        // Mach-O's names have one more underscore.
        .map(|token| if token.starts_with("__Z") || token.starts_with("___cxa_") { &token[1..] } else { token })
        .find(|token| token.starts_with("_Z") || token.starts_with("__cxa_"))
}
