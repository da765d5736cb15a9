//! Demangles names, and brings them to the spelling that DWARF's names get.

use std::fmt;

use cpp_demangle::{DemangleOptions, DemangleWrite, ParseOptions, Symbol};

use super::NameKind;
use super::grammar::{for_demangler, without_stand_ins};
use crate::base::limits;
use crate::names::{canonical, is_word_byte, printable};

/// Substitutions can double a name at each step, so the output is capped.
struct Bounded {
    text: String,
    limit: usize,
}

impl DemangleWrite for Bounded {
    fn write_string(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        if self.text.len() > self.limit { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The readable form of a symbol, or `None` if it is not a C++ name that we can read.
pub fn demangle(symbol: &str) -> Option<String> {
    let has_stand_ins = !symbol.is_ascii();
    let symbol = &*for_demangler(symbol)?;
    let parsed = Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(limits::DEMANGLER_FRAMES));

    let limit = symbol.len().saturating_mul(limits::DEMANGLED_GROWTH).min(limits::NAME_BYTES);
    let mut output = Bounded { text: String::new(), limit };
    let options = DemangleOptions::new().recursion_limit(limits::DEMANGLER_FRAMES);
    parsed.ok()?.structured_demangle(&mut output, &options).ok()?;
    let text = with_qualifiers_in_place(output.text);
    let text = if has_stand_ins { without_stand_ins(&text) } else { text };
    Some(printable(text.as_bytes()).into_owned())
}

/// Where a scope is a substitution, the demangler writes `A::B&::C` for `A::B::C&`.
fn with_qualifiers_in_place(mut name: String) -> String {
    const QUALIFIERS: [&str; 5] = ["&&", "&", "*", " const", " volatile"];
    let mut end = name.len();
    let mut moves = 0;
    while let Some(scope) = name[..end].rfind("::").filter(|_| moves < limits::TYPE_DEPTH) {
        end = scope;
        let mut start = scope;
        while let Some(rest) = QUALIFIERS.iter().find_map(|qualifier| name[..start].strip_suffix(qualifier)) {
            start = rest.len();
        }
        // `f() const::Local` is right as it is.
        if start == scope || name[..start].trim_end().ends_with(')') {
            continue;
        }
        let mut depth = 0;
        let ends_name = |byte: u8| {
            depth += i32::from(byte == b'<') - i32::from(byte == b'>');
            depth < 0 || depth == 0 && !(is_word_byte(byte) || b":>".contains(&byte))
        };
        let len = name[scope..].bytes().position(ends_name).unwrap_or(name.len() - scope);
        let moved = [&name[scope..scope + len], &name[start..scope]].concat();
        name.replace_range(start..scope + len, &moved);
        (end, moves) = (start, moves + 1);
    }
    name
}

/// The readable form of a symbol, or the symbol itself.
pub fn readable(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// The canonical name of a mangled type, such as the `2Td` of `_ZTV2Td`.
pub fn type_name(mangled: &str) -> String {
    let text = demangle(&NameKind::Vtable.symbol_for(mangled));
    match text.as_deref().and_then(|text| text.strip_prefix("vtable for ")) {
        Some(name) => spelled_out(name),
        None => mangled.to_owned(),
    }
}

/// Canonical, and without the abbreviations that mangling has and DWARF has not.
pub fn spelled_out(demangled: &str) -> String {
    const ABBREVIATIONS: [(&str, &str); 4] = [
        ("string", "basic_string<char, std::char_traits<char>, std::allocator<char>>"),
        ("istream", "basic_istream<char, std::char_traits<char>>"),
        ("ostream", "basic_ostream<char, std::char_traits<char>>"),
        ("iostream", "basic_iostream<char, std::char_traits<char>>"),
    ];
    let mut pieces = demangled.split("std::");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_std = !text.bytes().next_back().is_some_and(|b| is_word_byte(b) || b == b':');
        let expansion = ABBREVIATIONS.iter().find_map(|(short, long)| {
            let rest = piece.strip_prefix(short)?;
            (is_std && !rest.bytes().next().is_some_and(is_word_byte)).then_some((*long, rest))
        });
        let (long, rest) = expansion.unwrap_or(("", piece));
        text.extend(["std::", long, rest]);
    }
    canonical(&text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::itanium::Method;

    /// The expected names are c++filt's.
    #[test]
    fn qualifiers_follow_a_whole_name() {
        for (symbol, name) in [
            ("_ZN1Z1kEN1A1BERKNS1_1CE", "Z::k(A::B, A::B::C const&)"),
            ("_Z1fN1n1AERNS0_1BE", "f(n::A, n::A::B&)"),
            ("_Z1fN1n1AENS0_1BEPKNS1_1CE", "f(n::A, n::A::B, n::A::B::C const*)"),
            ("_ZZNK1A1fEvE1x", "A::f() const::x"),
        ] {
            assert_eq!(demangle(symbol).unwrap(), name);
        }
        assert_eq!(Method::parse("_ZN1Z1hE1AMNS0_1BEi").unwrap().signature, "h(A, int A::B::*)");
    }

    #[test]
    fn standard_abbreviations_are_spelled_out() {
        assert_eq!(type_name("So"), "std::basic_ostream<char, std::char_traits<char>>");
        assert_eq!(demangle("f"), None);
    }
}
