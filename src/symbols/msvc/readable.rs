//! Demangles names, and brings them and those of a PDB to the one spelling.

use undname::Flags;

use crate::base::limits;
use crate::names::{ANONYMOUS_NAMESPACE, canonical, is_word_byte, printable};

/// What Itanium's demangler does not print either.
const BARE: Flags = Flags::NO_CALLING_CONVENTION
    .union(Flags::NO_TAG_SPECIFIER)
    .union(Flags::NO_ACCESS_SPECIFIER)
    .union(Flags::NO_MEMBER_TYPE)
    .union(Flags::NO_RETURN_TYPE)
    .union(Flags::NO_VARIABLE_TYPE);

/// The demangler bounds neither its recursion nor its output, in which each back-reference repeats an earlier part.
///
/// Only templates and function types hold further parts, and a back-reference is a digit. So a name grows
/// most if its digits are spread evenly over that many levels.
fn is_within_limits(symbol: &str) -> bool {
    let references = symbol.bytes().filter(u8::is_ascii_digit).count() as f64;
    let levels = (1 + symbol.matches("?$").count() + symbol.matches(['6', '8']).count()) as f64;
    let levels = levels.min(references.max(1.0));
    let growth = (1.0 + references / levels).powf(levels);
    symbol.len() <= limits::DECORATED_BYTES && symbol.len() as f64 * growth <= limits::DECORATED_GROWTH_BYTES
}

/// The demangler leaves out the results of all function types or of none, and only the symbol's own is unwanted.
fn undecorated(symbol: &str, flags: Flags) -> Option<String> {
    let text = as_demangled(symbol, flags)?;
    let has_function_type = text.matches('(').count() > 1 || text.contains("<(") || text.contains(", (");
    if !(has_function_type && flags.contains(Flags::NO_RETURN_TYPE)) {
        return Some(text);
    }
    let with_results = as_demangled(symbol, flags.difference(Flags::NO_RETURN_TYPE))?;
    Some(without_own_result(&with_results, &text).unwrap_or(text))
}

/// The name starts at the last place from which all of `bare` follows, though with results in between.
fn without_own_result(with_results: &str, bare: &str) -> Option<String> {
    let name = ["[thunk]:", " ", "virtual ", "static "].iter().fold(bare, |rest, lead| rest.trim_start_matches(lead));
    let head = name.split_inclusive(['(', '<']).next()?;
    let holds_name = |text: &&str| {
        let mut found = text.chars();
        name.chars().all(|wanted| found.any(|character| character == wanted))
    };
    let own = with_results.rmatch_indices(head).map(|(start, _)| &with_results[start..]).find(holds_name)?;
    // A result that is a pointer to a function stands around the name.
    (own.matches('(').count() == own.matches(')').count()).then(|| [&bare[..bare.len() - name.len()], own].concat())
}

fn as_demangled(symbol: &str, flags: Flags) -> Option<String> {
    let text = (super::is_decorated(symbol) && is_within_limits(symbol)).then(|| undname::demangle(symbol, flags))?;
    text.ok().filter(|text| text.len() <= limits::NAME_BYTES).map(|text| printable(text.as_bytes()).into_owned())
}

/// With Microsoft's words for what the compiler made, such as `` `adjustor{8}' ``.
fn bare(symbol: &str) -> Option<String> {
    undecorated(symbol, BARE)
}

/// The same after `virtual` or `static`.
pub(super) fn with_member_kind(symbol: &str) -> Option<String> {
    undecorated(symbol, BARE.difference(Flags::NO_MEMBER_TYPE))
}

/// The readable form of a symbol, or `None` if it is not a C++ name that we can read.
pub fn demangle(symbol: &str) -> Option<String> {
    let text = bare(symbol)?;
    let is_special = text.replace("`anonymous namespace'", "").contains('`');
    Some(if is_special { text.trim_start_matches("const ").to_owned() } else { respelled(&text) })
}

/// With the access, the result and the calling convention, which are all part of the symbol.
pub fn in_full(symbol: &str) -> Option<String> {
    undecorated(symbol, Flags::default())
}

/// What a function returns a pointer or a reference to. A thunk has the result of its slot, not that of its target.
pub fn result_class(symbol: &str) -> Option<String> {
    let (whole, name) = (undecorated(symbol, BARE.difference(Flags::NO_RETURN_TYPE))?, bare(symbol)?);
    let result = whole.trim_start_matches("[thunk]:").strip_suffix(name.trim_start_matches("[thunk]:").trim_start())?;
    let pointee = result[..result.rfind(['*', '&'])?].trim_end_matches('&').trim();
    Some(respelled(pointee.trim_end_matches(" volatile").trim_end_matches(" const")))
}

/// The name of a class from its decorated one, such as `Shape@geo@@`.
pub fn class_name(decorated: &str) -> String {
    let table = bare(&format!("??_7{decorated}6B@"));
    let name = table.as_deref().and_then(|table| table.trim_start_matches("const ").strip_suffix("::`vftable'"));
    name.map_or_else(|| decorated.to_owned(), respelled)
}

/// The first base in the symbol of a table. The demangler drops the others.
pub fn table_target(symbol: &str) -> Option<String> {
    Some(respelled(bare(symbol)?.split_once("table'{for `")?.1.strip_suffix("'}")?))
}

/// A name in the spelling of the other platforms: `a::W<long long, const char*>` for `a::W<__int64,char const *>`.
pub fn respelled(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b':') {
        return name.to_owned();
    }
    let (mut text, mut rest) = (String::with_capacity(name.len()), name);
    while let Some(first) = rest.chars().next() {
        let word = rest.bytes().take_while(|byte| is_word_byte(*byte)).count();
        let (length, replacement) = replacement(rest, word).unwrap_or((word.max(first.len_utf8()), None));
        text += replacement.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    canonical(&text).replace("(void)", "()")
}

/// How much of the start of `text` to replace, and by what. Its first word is so long.
fn replacement(text: &str, word: usize) -> Option<(usize, Option<&'static str>)> {
    let through = |end: char| text.find(end).map_or(text.len(), |at| at + 1);
    let (length, with) = match &text[..word] {
        "__int64" => (word, "long long"),
        "__cdecl" | "__thiscall" | "__ptr64" => (word, ""),
        "class" | "struct" | "union" | "enum" if text[word..].starts_with(' ') => (word, ""),
        "" if text.starts_with("`anonymous") => (through('\''), ANONYMOUS_NAMESPACE),
        "" if text.starts_with("<unnamed-") || text.starts_with("<anonymous-") => (through('>'), "{unnamed}"),
        _ => return None,
    };
    Some((length, Some(with)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn microsofts_spellings_become_the_usual_ones() {
        assert_eq!(respelled("W<unsigned __int64,char const *,enum E>"), "W<unsigned long long, const char*, E>");
        assert_eq!(respelled("`anonymous-namespace'::A::<unnamed-type-x>"), "(anonymous namespace)::A::{unnamed}");
        assert_eq!(respelled("F<void (__cdecl*)(void)>"), "F<void (*)()>");
    }

    /// The symbols are clang's.
    #[test]
    fn a_symbol_reads_like_one_of_itaniums() {
        assert_eq!(demangle("?area@Box@geo@@UEBANPEBD@Z").unwrap(), "geo::Box::area(const char*) const");
        assert_eq!(demangle("?count@Box@@2HA").unwrap(), "Box::count");
        assert_eq!(class_name("?$Box@H@geo@@"), "geo::Box<int>");
        assert_eq!(demangle("?call@@YAXP6AH_N@Z@Z").unwrap(), "call(int (*)(bool))");
        assert_eq!(demangle("?o@@YAXP6AXXZ@Z").unwrap(), "o(void (*)())");
        assert_eq!(class_name("?$Slot@$$A6AXH@Z@@"), canonical("Slot<void (int)>"));
        assert_eq!(table_target("??_8D@@7BA@@B@@@").unwrap(), "A");
    }

    #[test]
    fn a_symbol_tells_the_class_of_its_result() {
        assert_eq!(result_class("?self@D@@$4PPPPPPPM@A@EAAPEBUB@@XZ").unwrap(), "B");
        assert_eq!(result_class("?self@D@@$4PPPPPPPM@A@EAAPEBU1@XZ").unwrap(), "D");
        assert_eq!(result_class("?get@D@@UEAAAEAV?$Box@PEAH@geo@@XZ").unwrap(), "geo::Box<int*>");
        assert_eq!(result_class("?area@Box@geo@@UEBANPEBD@Z"), None);
    }

    #[test]
    fn a_name_that_doubles_at_each_level_is_left_as_it_is() {
        let nested = |levels| (0..levels).fold("A@@".to_owned(), |inner, _| format!("?$P@V{inner}V1@@@"));
        assert_eq!(class_name(&nested(2)), "P<P<A, A>, P<A, A>>");
        assert_eq!(class_name(&nested(60)), nested(60));
    }
}
