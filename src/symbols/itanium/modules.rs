//! Takes the C++20 module out of a mangled name, since the demangler cannot read it and DWARF does not spell it.
//!
//! `W3geo` attaches the name after it to the module `geo`. Each part of a module's name is a substitution of its
//! own (ABI 5.1.2), so the later substitutions are renumbered.

use std::ops::Range;

/// `None` unless the symbol's own name, or that of its class, is attached to a module.
pub fn without_module(symbol: &str) -> Option<String> {
    let after_code = ["_ZTV", "_ZTT", "_ZTI", "_ZTS", "_Z"].iter().find_map(|code| symbol.strip_prefix(code))?;
    let mut rest =
        after_code.strip_prefix('N').map_or(after_code, |rest| rest.trim_start_matches(['r', 'V', 'K', 'R', 'O']));
    let mut namespaces = 0;
    while let Some(after) = after_source_name(rest) {
        (rest, namespaces) = (after, namespaces + 1);
    }
    let before = &symbol[..symbol.len() - rest.len()];

    let mut module = namespaces..namespaces;
    while let Some(part) = rest.strip_prefix('W') {
        rest = after_source_name(part.strip_prefix('P').unwrap_or(part))?;
        module.end += 1;
    }
    (!module.is_empty()).then(|| before.to_owned() + &renumbered(rest, &module))
}

fn after_source_name(text: &str) -> Option<&str> {
    let name = text.trim_start_matches(|c: char| c.is_ascii_digit());
    name.get(text[..text.len() - name.len()].parse().ok()?..)
}

fn renumbered(mut rest: &str, module: &Range<usize>) -> String {
    let mut text = String::new();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        match substitution_index(token) {
            Some(index) if module.contains(&index) => {}
            Some(index) if index >= module.end => text += &substitution(index - module.len()),
            _ => text += token,
        }
        rest = after;
    }
    text
}

/// Only as much of the grammar as it takes to keep names and numbers from being read as substitutions.
fn token_length(text: &str) -> usize {
    let through = |last: char, is_inside: fn(char) -> bool| {
        let after = text.get(1..)?.trim_start_matches(is_inside).strip_prefix(last)?;
        Some(text.len() - after.len())
    };
    let known = match text.as_bytes() {
        [b'S' | b'T' | b'A', ..] => through('_', |c| c.is_ascii_digit() || c.is_ascii_uppercase() && c != 'S'),
        [b'L', b'a'..=b'z', ..] => through('E', |c| c.is_ascii_digit() || c.is_ascii_lowercase()),
        [b'C' | b'D', b'0'..=b'5', ..] => Some(2),
        _ => after_source_name(text).map(|after| text.len() - after.len()),
    };
    known.unwrap_or_else(|| text.chars().next().map_or(0, char::len_utf8))
}

/// `S_` is the first, `S0_` the second.
fn substitution_index(token: &str) -> Option<usize> {
    match token.strip_prefix('S')?.strip_suffix('_')? {
        "" => Some(0),
        digits => usize::from_str_radix(digits, 36).ok()?.checked_add(1),
    }
}

fn substitution(index: usize) -> String {
    let shifted = std::iter::successors(index.checked_sub(1), |number| Some(number / 36).filter(|rest| *rest > 0));
    let digits: Vec<_> = shifted.filter_map(|number| char::from_digit((number % 36) as u32, 36)).collect();
    format!("S{}_", digits.iter().rev().collect::<String>().to_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use crate::symbols::itanium::demangle;

    /// The expected names are llvm-cxxfilt's, less each `@geo.core`.
    #[test]
    fn names_read_as_they_do_outside_a_module() {
        for (symbol, name) in [
            ("_ZTVW3geoW4core5Shape", "vtable for Shape"),
            ("_ZNKW3geoW4core5Shape4areaES0_5OtherN2nsS0_1PEPS1_", "Shape::area(Other, ns::P, Shape*) const"),
            (
                "_ZN2nsW3geoW4core3BoxIS1_5OtherE3putES3_PNS_S1_1PEPS4_",
                "ns::Box<Other>::put(Other, ns::P*, ns::Box<Other>*)",
            ),
        ] {
            assert_eq!(demangle(symbol).as_deref(), Some(name));
        }
    }
}
