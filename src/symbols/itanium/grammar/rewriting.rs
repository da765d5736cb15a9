//! Rewrites the two things in a name that the demangler cannot read: C++20 modules, and letters outside ASCII.
//!
//! `W3geo` attaches the name after it to the module `geo`, which DWARF does not spell. Each part of a module's name is
//! a substitution of its own (ABI 5.1.2), so the later substitutions are renumbered.

use std::ops::Range;

use super::{Skimmer, Step};

/// Starts an identifier that stands in for another. That one's bytes follow in hexadecimal, and then a `$`.
const STAND_IN: &str = "$utf8_";

#[derive(Clone)]
pub struct Rewrite {
    span: Range<usize>,
    text: String,
}

impl Skimmer<'_> {
    /// Replaces what was read since `start`.
    fn rewrite_from(&mut self, start: usize, text: String) {
        self.rewrites.push(Rewrite { span: start..self.position(), text });
    }

    pub(super) fn rewritten(&self) -> Option<String> {
        let (mut text, mut done) = (String::new(), 0);
        for rewrite in &self.rewrites {
            text.extend([self.facts.symbol.get(done..rewrite.span.start)?, &rewrite.text]);
            done = rewrite.span.end;
        }
        Some(text + self.facts.symbol.get(done..)?)
    }

    /// The length of a substitution that comes next and stands for a module.
    fn module_substitution(&self) -> Option<usize> {
        let after = self.rest.strip_prefix(b"S").filter(|_| !self.modules.is_empty())?;
        let mut ahead = Skimmer { rest: after, ..Skimmer::default() };
        self.modules.binary_search(&ahead.substitution_index()?).ok()?;
        Some(self.rest.len() - ahead.rest.len())
    }

    pub(super) fn is_at_module(&self) -> bool {
        self.peek() == Some(b'W') || self.module_substitution().is_some()
    }

    pub(super) fn module_name(&mut self) -> Step {
        let start = self.position();
        self.skip(self.module_substitution().unwrap_or(0))?;
        while self.eat("W") {
            self.eat("P");
            self.number().and_then(|length| self.skip(length))?;
            self.modules.push(self.substitutions);
            self.substitutions += 1;
        }
        self.rewrite_from(start, String::new());
        Some(())
    }

    /// For the substitution that was read since `start`.
    pub(super) fn renumber(&mut self, start: usize, index: usize) {
        let modules_before = self.modules.partition_point(|module| *module < index);
        if modules_before > 0 {
            self.rewrite_from(start, substitution(index - modules_before));
        }
    }

    /// For the source name that was read since `start`.
    pub(super) fn stand_in_for(&mut self, start: usize, identifier: &str) {
        let digits: String = identifier.bytes().map(|byte| format!("{byte:02x}")).collect();
        let stand_in = format!("{STAND_IN}{digits}$");
        self.rewrite_from(start, format!("{}{stand_in}", stand_in.len()));
    }
}

/// `S_` is the first, `S0_` the second.
fn substitution(index: usize) -> String {
    let shifted = std::iter::successors(index.checked_sub(1), |number| Some(number / 36).filter(|rest| *rest > 0));
    let digits: Vec<_> = shifted.filter_map(|number| char::from_digit((number % 36) as u32, 36)).collect();
    format!("S{}_", digits.iter().rev().collect::<String>().to_ascii_uppercase())
}

/// The demangled form of a rewritten name, with each identifier back in the place of its stand-in.
pub fn without_stand_ins(demangled: &str) -> String {
    let restored = |piece: &str| {
        let (digits, rest) = piece.split_once('$')?;
        let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
        let bytes = digits.as_bytes().chunks(2).map(byte).collect::<Option<_>>()?;
        Some(String::from_utf8(bytes).ok()? + rest)
    };
    let mut pieces = demangled.split(STAND_IN);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + &restored(piece).unwrap_or_else(|| [STAND_IN, piece].concat()))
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
            ("_Z1fW3geo5ShapePS0_", "f(Shape, Shape*)"),
        ] {
            assert_eq!(demangle(symbol).as_deref(), Some(name));
        }
    }

    /// The expected names are c++filt's.
    #[test]
    fn an_identifier_may_have_letters_outside_ascii() {
        assert_eq!(demangle("_ZTV7Größe").as_deref(), Some("vtable for Größe"));
        assert_eq!(demangle("_ZN7GrößeC1ERKS_6尺寸").as_deref(), Some("Größe::Größe(Größe const&, 尺寸)"));
        assert_eq!(demangle("_ZTV3Größe"), None);
    }
}
