//! C++ names as text: one spelling for all compilers, and its scopes.

mod canonical;
pub mod conventions;

use std::borrow::Cow;

pub use canonical::canonical;

pub const ANONYMOUS_NAMESPACE: &str = "(anonymous namespace)";

/// Turns bytes from a file into text that cannot steer a terminal. Every name enters this way.
pub fn printable(bytes: &[u8]) -> Cow<'_, str> {
    let plain = bytes.iter().fold(true, |plain, byte| plain & (b' '..=b'~').contains(byte));
    if let (true, Ok(text)) = (plain, str::from_utf8(bytes)) {
        return Cow::Borrowed(text);
    }
    let text = String::from_utf8_lossy(bytes);
    let reorders_text = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || reorders_text(c) {
            escaped.extend(c.escape_unicode());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || byte >= 0x80
}

/// The length of `operator` and its symbol at the start of `text`, whose brackets do not nest.
fn operator_len(text: &str) -> Option<usize> {
    const BRACKETED: [&str; 13] = ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">"];
    let rest = text.strip_prefix("operator")?;
    if rest.bytes().next().is_none_or(is_word_byte) {
        return None;
    }
    let symbol = BRACKETED.iter().find(|symbol| rest.starts_with(**symbol));
    Some("operator".len() + symbol.map_or(0, |symbol| symbol.len()))
}

/// Splits a qualified name at each `::` outside brackets.
pub fn scopes(name: &str) -> Vec<&str> {
    let bytes = name.as_bytes();
    let (mut parts, mut start, mut depth, mut at) = (Vec::new(), 0, 0usize, 0);
    // The type in `operator std::string()` is part of the function's name.
    let mut in_operator = false;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' => {
                depth = depth.saturating_sub(1);
                in_operator &= depth > 0 || byte != b')';
            }
            b'\'' if bytes.get(at + 2) == Some(&b'\'') => at += 2,
            b'o' if at == 0 || !is_word_byte(bytes[at - 1]) => {
                if let Some(len) = operator_len(&name[at..]) {
                    in_operator |= depth == 0;
                    at += len - 1;
                }
            }
            b':' if depth == 0 && !in_operator && bytes.get(at + 1) == Some(&b':') => {
                parts.push(&name[start..at]);
                at += 1;
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    parts.push(&name[start..]);
    parts
}

/// The last scope of a name: `vector<int>` for `std::vector<int>`.
pub fn unqualified(name: &str) -> &str {
    scopes(name).pop().unwrap_or(name)
}

/// One scope without its template arguments.
pub fn without_arguments(scope: &str) -> &str {
    scope.split('<').next().unwrap_or(scope)
}

/// The template arguments of one scope: `int` and `a::B<c, d>` for `Map<int, a::B<c, d>>`.
pub fn arguments(scope: &str) -> Vec<&str> {
    let inside = scope.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
    let mut depth = 0;
    let parts_arguments = move |c: char| {
        depth += i32::from("<([{".contains(c)) - i32::from(">)]}".contains(c));
        c == ',' && depth == 0
    };
    inside.map_or_else(Vec::new, |inside| inside.split(parts_arguments).map(str::trim).collect())
}

/// The bare identifier of a class: `vector` for `std::vector<int>`.
pub fn stem(name: &str) -> &str {
    without_arguments(unqualified(name))
}

/// Whether the name belongs to the C or C++ implementation and not to the program.
pub fn is_standard_library(name: &str) -> bool {
    const FROM_C_HEADERS: [&str; 12] = [
        "tm",
        "timespec",
        "timeval",
        "timex",
        "lconv",
        "div_t",
        "ldiv_t",
        "lldiv_t",
        "imaxdiv_t",
        "max_align_t",
        "fenv_t",
        "sched_param",
    ];
    let outermost = name.split("::").next().unwrap_or(name);
    is_standard_namespace(outermost)
        || ["__", "_IO_", "_G_", "pthread_", "typedef __"].iter().any(|reserved| outermost.starts_with(reserved))
        || FROM_C_HEADERS.contains(&outermost)
}

/// The class that the standard makes a name mean, for a file without typedefs: `std::fstream`.
pub fn standard_typedef(name: &str) -> Option<String> {
    let short = name.strip_prefix("std::")?;
    let (narrow, character) = short.strip_prefix('w').map_or((short, "char"), |narrow| (narrow, "wchar_t"));
    let is_known = matches!(narrow, "string" | "ios") || narrow.ends_with("stream") || narrow.ends_with("buf");
    (is_known && !narrow.contains("basic_")).then(|| format!("std::basic_{narrow}<{character}>"))
}

/// The name as source code may write it: without these inline namespaces, nor those of the standard libraries.
pub fn without_inline_namespaces(name: &str, inline: &[String]) -> String {
    const STANDARD: [&str; 6] = ["__cxx11", "_V2", "__8", "__1", "__2", "__ndk1"];
    let is_inline =
        |scope: &str| name.starts_with("std::") && STANDARD.contains(&scope) || inline.iter().any(|own| own == scope);
    let mut scopes = scopes(name);
    let own = scopes.pop();
    scopes.into_iter().filter(|scope| !is_inline(scope)).chain(own).collect::<Vec<_>>().join("::")
}

pub fn is_standard_namespace(name: &str) -> bool {
    ["std", "__gnu_cxx", "__gnu_debug", "__gnu_pbds", "__cxxabiv1", "__pstl"].contains(&name)
}

/// Whether it is `std::atomic` or one of its kin in C, Boost, TBB or Rust.
pub fn is_atomic_class(name: &str) -> bool {
    const CLASSES: [&str; 5] = ["atomic", "atomic_flag", "__atomic_base", "__atomic_flag_base", "ipc_atomic"];
    let scopes = scopes(name);
    match scopes[..] {
        ["atomic_flag"] => true,
        ["core", "sync", "atomic", own] => own.starts_with("Atomic"),
        ["std" | "boost" | "tbb", .., own] => CLASSES.contains(&without_arguments(own)),
        _ => false,
    }
}

/// Whether a name from Rust belongs to the language or its library, as tuples and slices do.
pub fn is_rust_library(name: &str) -> bool {
    match scopes(name)[..] {
        [outermost, _, ..] if outermost.bytes().all(is_word_byte) => ["core", "alloc", "std"].contains(&outermost),
        _ => true,
    }
}

/// Whether the class has no name of its own, like a lambda or the type in `struct {} x`.
pub fn is_unnamed(name: &str) -> bool {
    name.ends_with([')', '}'])
}

/// Microsoft's compiler describes its RTTI and its tables of exceptions as structs, one for each length.
pub fn is_made_for_rtti(name: &str) -> bool {
    name.starts_with("$_") && name.contains("$_extraBytes_")
}

/// Whether no other translation unit can name the class.
pub fn is_internal(name: &str) -> bool {
    name.contains(")::") || name.contains(" const::") || name.contains('{')
}

/// The `get` of `get<int>(long) const`.
pub fn function_identifier(signature: &str) -> &str {
    signature.find(['(', '<']).map_or(signature, |end| &signature[..end])
}

/// The qualified name in a demangled symbol, without what stands before and after it: `geo::put<char>` in
/// `int geo::put<char>(char*)`, and `Shape` in `vtable for Shape`.
pub fn entity_name(readable: &str) -> &str {
    let (mut start, mut depth) = (0, 0usize);
    for (at, byte) in readable.bytes().enumerate() {
        match byte {
            b'o' if depth == 0 && (at == start || readable[..at].ends_with("::")) => {
                if let Some(len) = operator_len(&readable[at..]) {
                    let end = readable[at + len..].find('(').map_or(readable.len(), |end| at + len + end);
                    return &readable[start..end];
                }
            }
            b'(' if depth == 0 && !readable[at..].starts_with(ANONYMOUS_NAMESPACE) => return &readable[start..at],
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b' ' if depth == 0 => start = at + 1,
            _ => {}
        }
    }
    &readable[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scopes_end_only_outside_brackets() {
        assert_eq!(scopes("a::W<b::X, '>'>::f(c::Y) const"), ["a", "W<b::X, '>'>", "f(c::Y) const"]);
        assert_eq!(scopes("A::operator<(A)::L"), ["A", "operator<(A)", "L"]);
        assert_eq!(scopes("A::operator b::T() const"), ["A", "operator b::T() const"]);
    }

    #[test]
    fn a_bare_identifier_has_no_scopes_or_arguments() {
        assert_eq!(stem("a::Map<b::K, int>::Node<c::V>"), "Node");
        assert_eq!(function_identifier("get<int>(long) const"), "get");
    }

    #[test]
    fn an_entity_has_no_result_and_no_parameters() {
        assert_eq!(entity_name("std::pair<int, int> geo::put<unsigned int>(char*) const"), "geo::put<unsigned int>");
        assert_eq!(entity_name("geo::Box::operator()(int)"), "geo::Box::operator()");
        assert_eq!(entity_name("vtable for geo::Shape"), "geo::Shape");
    }

    #[test]
    fn atomics_are_known_by_their_library_and_identifier() {
        let atomic = ["std::atomic<long>", "std::__1::atomic_flag", "core::sync::atomic::AtomicU32"];
        assert!(atomic.into_iter().all(is_atomic_class));
        assert!(!["my::atomic<int>", "std::atomic_ref<int>", "Box<std::atomic<int>>"].into_iter().any(is_atomic_class));
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(printable("a\x1b[2J\u{9b}é\n".as_bytes()), "a\\u{1b}[2J\\u{9b}é\\u{a}");
    }
}
