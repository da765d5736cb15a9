//! Itanium mangled names: demangling, and the facts that the demangler drops.

mod parser;
pub mod symbols;

use std::fmt;

use cpp_demangle::{DemangleOptions, DemangleWrite};

use crate::limits;
use crate::model::{Adjustment, Destructor, Thunk};
use crate::names::{canonical, is_word_byte, printable, scopes, without_arguments};
use parser::parse;

/// Substitutions can double a name at each step, so the output is capped.
struct Bounded(String);

impl DemangleWrite for Bounded {
    fn write_string(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The readable form of a symbol, or `None` if it is not a C++ name that we can read.
pub fn demangle(symbol: &str) -> Option<String> {
    // The demangler also takes bare types, and would turn the C function `f` into `float`.
    symbol.strip_prefix("_Z")?;
    let mut text = Bounded(String::new());
    let options = DemangleOptions::new().recursion_limit(limits::DEMANGLER_FRAMES);
    parse(symbol)?.structured_demangle(&mut text, &options).ok()?;
    Some(printable(with_qualifiers_in_place(text.0).as_bytes()).into_owned())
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
    let text = demangle(&format!("_ZTV{mangled}"));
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

/// What a function's symbol says about it.
#[derive(Debug, Clone)]
pub struct Method {
    /// The class that defines it.
    pub class: String,
    /// Its name, parameters and qualifiers.
    pub signature: String,
    pub destructor: Option<Destructor>,
    pub thunk: Option<Thunk>,
}

impl Method {
    pub fn parse(symbol: &str) -> Option<Self> {
        let (thunk, target) = match split_thunk(symbol) {
            Some((thunk, target)) => (Some(thunk), format!("_Z{target}")),
            None => (None, symbol.to_owned()),
        };
        let name = spelled_out(&demangle(&target)?);
        let signature = scopes(&name).pop()?.to_owned();
        let class = name.strip_suffix(&signature)?.strip_suffix("::")?.to_owned();
        let destructor = signature.starts_with('~').then(|| {
            // A local class's discriminator or an ABI tag may follow the variant.
            let variant = target.rmatch_indices('D').find_map(|(at, _)| {
                target.get(at + 1..at + 3).filter(|v| matches!(*v, "0E" | "1E" | "2E" | "0B" | "1B" | "2B"))
            });
            match variant {
                Some("0E" | "0B") => Destructor::Deleting,
                _ => Destructor::Complete,
            }
        });
        Some(Self { class, signature, destructor, thunk })
    }
}

/// The mangled class of a vtable, VTT, typeinfo or type name.
pub fn table_type(symbol: &str) -> Option<&str> {
    ["_ZTV", "_ZTT", "_ZTI", "_ZTS"].iter().find_map(|prefix| symbol.strip_prefix(prefix))
}

/// The class or namespace of a symbol.
pub fn owner(symbol: &str) -> Option<String> {
    table_type(symbol).map(type_name).or_else(|| Some(Method::parse(symbol)?.class))
}

pub fn is_thunk(symbol: &str) -> bool {
    ["_ZTh", "_ZTv", "_ZTc"].iter().any(|prefix| symbol.starts_with(prefix))
}

/// The `[abi:cxx11]` that ends a mangled type's name, which [`type_name`] drops.
pub fn abi_tag(mangled: &str) -> Option<String> {
    let name = demangle(&format!("_ZTV{mangled}")).filter(|name| name.ends_with(']'))?;
    Some(name[name.rfind("[abi:")?..].to_owned())
}

/// Reads a thunk's adjustments, and gives the encoding of the function that it calls.
fn split_thunk(symbol: &str) -> Option<(Thunk, &str)> {
    let rest = symbol.strip_prefix("_ZT")?;
    let Some(rest) = rest.strip_prefix('c') else {
        let (this, rest) = call_offset(rest)?;
        return Some((Thunk { this, result: None }, rest));
    };
    let (this, rest) = call_offset(rest)?;
    let (result, rest) = call_offset(rest)?;
    Some((Thunk { this, result: Some(result) }, rest))
}

fn call_offset(text: &str) -> Option<(Adjustment, &str)> {
    fn number(text: &str) -> Option<(i64, &str)> {
        let (digits, rest) = text.split_once('_')?;
        Some((digits.replacen('n', "-", 1).parse().ok()?, rest))
    }
    if let Some(rest) = text.strip_prefix('h') {
        let (fixed, rest) = number(rest)?;
        return Some((Adjustment { fixed, vtable_offset: None }, rest));
    }
    let (fixed, rest) = number(text.strip_prefix('v')?)?;
    let (offset, rest) = number(rest)?;
    Some((Adjustment { fixed, vtable_offset: Some(offset) }, rest))
}

/// The offset in `_ZTC<derived><offset>_<base>`, if the symbol belongs to that derived class.
pub fn construction_offset(symbol: &str, derived: &str) -> Option<u64> {
    symbol.strip_prefix("_ZTC")?.strip_prefix(derived)?.split_once('_')?.0.parse().ok()
}

/// The base in `_ZTC<derived><offset>_<base>`.
pub fn base_under_construction(symbol: &str) -> Option<String> {
    Some(spelled_out(demangle(symbol)?.strip_prefix("construction vtable for ")?.split_once("-in-")?.0))
}

/// Texts of which a mangled name holds one if it mentions a class with this bare identifier.
pub fn mentions(stem: &str) -> Vec<String> {
    let abbreviations: &[&str] = match stem {
        "basic_string" => &["Ss", "Sb"],
        "basic_istream" => &["Si"],
        "basic_ostream" => &["So"],
        "basic_iostream" => &["Sd"],
        "allocator" => &["Sa"],
        _ if stem.starts_with('{') => &["Ul", "Ut"],
        _ => &[],
    };
    abbreviations.iter().map(|short| (*short).to_owned()).chain([format!("{}{stem}", stem.len())]).collect()
}

/// The mangled types that may be the class of a member with this name and linkage name.
///
/// `_ZN2v12In1fEv` gives `N2v12InE`, but `_ZN1WImiE1fEv` gives `1WImiE`. Both forms are offered
/// for each place where the member's name occurs; only the right one names a symbol.
pub fn enclosing_types(linkage_name: &str, class: &str, member: &str) -> Vec<String> {
    let Some(nested) = linkage_name.strip_prefix("_ZN") else { return Vec::new() };
    let nested = nested.trim_start_matches(['r', 'V', 'K', 'R', 'O']);
    let own = format!("{}{member}", member.len());
    let marker = match member.strip_prefix('~') {
        Some(_) => "D4",
        None if without_arguments(member) == class => "C4",
        None => &own,
    };
    let mentions = mentions(class);
    let prefixes = nested.rmatch_indices(marker).take(4).map(|(at, _)| &nested[..at]);
    let prefixes = prefixes.filter(|prefix| mentions.iter().any(|mention| prefix.contains(mention)));
    prefixes.flat_map(|prefix| [prefix.to_owned(), format!("N{prefix}E")]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thunks_follow_the_abi_grammar() {
        let method = Method::parse("_ZTcv0_n24_h16_NK1D1fEi").unwrap();
        assert_eq!((method.class.as_str(), method.signature.as_str()), ("D", "f(int) const"));
        let thunk = method.thunk.unwrap();
        assert_eq!((thunk.this.fixed, thunk.this.vtable_offset), (0, Some(-24)));
        assert_eq!(thunk.result.map(|result| result.fixed), Some(16));
        let method = Method::parse("_ZThn16_N2D1D0Ev").unwrap();
        assert_eq!(method.destructor, Some(Destructor::Deleting));
        assert_eq!(method.thunk.unwrap().this.fixed, -16);
    }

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
