//! What kind of thing a symbol names.

use super::{Method, is_thunk};

pub fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_Z")
}

/// A vtable, a VTT, a typeinfo or a thunk.
pub fn is_made_by_compiler(symbol: &str) -> bool {
    symbol.starts_with("_ZT")
}

/// The flag that says whether a static variable has been initialised, or a temporary that one is bound to.
pub fn is_guard(symbol: &str) -> bool {
    symbol.starts_with("_ZG")
}

pub fn is_declared_in_source(symbol: &str) -> bool {
    !is_made_by_compiler(symbol) && !is_guard(symbol)
}

/// A static variable of a function, or a member of a class in one.
pub fn is_local_to_function(symbol: &str) -> bool {
    symbol.starts_with("_ZZ")
}

/// It is `static`, or in an anonymous namespace.
pub fn is_local_to_file(symbol: &str) -> bool {
    symbol.starts_with("_ZL") || symbol.contains("_GLOBAL__")
}

/// The vtable group of a complete object.
pub fn is_vtable(symbol: &str) -> bool {
    symbol.starts_with("_ZTV")
}

pub fn is_construction_vtable(symbol: &str) -> bool {
    symbol.starts_with("_ZTC")
}

pub fn is_covariant_thunk(symbol: &str) -> bool {
    symbol.starts_with("_ZTc")
}

/// Whether two symbols differ at most as `C1` does from `C2`: the constructors of a complete object and of a base.
pub fn are_variants(first: &str, second: &str) -> bool {
    let mut pairs = first.bytes().zip(second.bytes());
    first.len() == second.len() && pairs.all(|pair| pair.0 == pair.1 || matches!(pair, (b'1', b'2') | (b'2', b'1')))
}

/// Whether a symbol is a member of a mangled class, or of a class nested in it.
pub fn is_member_of(symbol: &str, class: &str) -> bool {
    let nested = symbol.strip_prefix("_ZN").map(|nested| nested.trim_start_matches(['K', 'V', 'R', 'O']));
    nested.is_some_and(|nested| nested.starts_with(as_scope(class)))
}

pub fn deleting_destructor_of(class: &str) -> String {
    format!("_ZN{}D0Ev", as_scope(class))
}

fn as_scope(class: &str) -> &str {
    class.strip_prefix('N').and_then(|nested| nested.strip_suffix('E')).unwrap_or(class)
}

/// Whether it belongs to the C++ standard library.
pub fn is_standard(symbol: &str) -> bool {
    let Some(rest) = symbol.strip_prefix("_Z") else { return false };
    let rest = if is_thunk(symbol) { rest.trim_start_matches(|c| c != 'N') } else { rest };
    let rest =
        ["TV", "TT", "TI", "TS", "TC", "GV", "GTt"].iter().find_map(|prefix| rest.strip_prefix(prefix)).unwrap_or(rest);
    let name = rest.trim_start_matches(['Z', 'N', 'K', 'V', 'R', 'O']);
    ["St", "Sa", "Sb", "Ss", "Si", "So", "Sd", "9__gnu_cxx", "10__cxxabiv1", "11__gnu_debug"]
        .iter()
        .any(|start| name.starts_with(start))
}

pub fn is_function_template(symbol: &str) -> bool {
    // Template arguments end where the nested name does.
    symbol.contains("EE")
        && Method::parse(symbol).is_some_and(|method| {
            let name = method.signature.split('(').next().unwrap_or_default();
            name.ends_with('>') && name.contains('<')
        })
}

/// A constructor or a destructor.
pub fn is_structor(symbol: &str) -> bool {
    symbol
        .as_bytes()
        .windows(3)
        .any(|code| matches!(code, [b'C', b'1' | b'2', b'E' | b'I' | b'B'] | [b'D', b'0'..=b'2', b'E' | b'B']))
}

/// Whether it is, or is a member of, an instance of a template that other units can name.
pub fn is_template_instance(symbol: &str) -> bool {
    if !symbol.contains('I') || !is_mangled(symbol) || !is_declared_in_source(symbol) || is_local_to_function(symbol) {
        return false;
    }
    // The demangler does not know constraints, which only templates have.
    let Some(name) = super::demangle(symbol) else { return true };
    let has_arguments = |scope: &str| {
        let head = scope.split('(').next().unwrap_or(scope);
        head.contains('<') && (!head.starts_with("operator") || head.ends_with('>') && head != "operator<=>")
    };
    !crate::names::is_internal(&name) && crate::names::scopes(&name).into_iter().any(has_arguments)
}
