//! Lines of code that make the compiler describe what it leaves out of debug information: the functions and
//! variables that are only declared, and the instances of templates that are only named.
//!
//! The probe for a symbol defines a variable that points to something of the symbol's type.

use rustc_hash::FxHashMap;

use super::compiler::Language;
use super::vocabulary::Vocabulary;
use crate::names::{entity_name, is_word_byte, scopes};
use crate::symbols::itanium::{MangledName, NameKind, ScopeName, demangle, spelled_out};

/// The first probe of a unit in C++. The others use it.
const CXX_TOOLS: &str = "template <class T> T vtinspect_value(); \
    namespace vtinspect_absent { struct vtinspect_tag; } using namespace vtinspect_absent; \
    template <class T> struct vtinspect_pointer { typedef T* type; }; \
    template <class T> struct vtinspect_pointer<T&> { typedef T** type; }; \
    template <> struct vtinspect_pointer<void(vtinspect_tag)> { typedef char type; }; \
    template <int N> struct vtinspect_rank : vtinspect_rank<N - 1> {}; template <> struct vtinspect_rank<0> {}; \
    template <class T> char vtinspect_size(char (*)[sizeof(T)]); template <class T> char vtinspect_size(...); \
    template <class T> struct vtinspect_complete { enum { tried = sizeof(vtinspect_size<T>(0)) }; };";

/// The demangler's spelling of a `va_list` parameter on x86-64 and on AArch64, with one that a compiler takes.
const VA_LISTS: [(&str, &str); 2] =
    [("__va_list_tag*", "decltype(+*(__builtin_va_list*)0)"), ("std::__va_list", "__builtin_va_list")];

/// The calling conventions that an attribute can give a function outside any class.
const CONVENTIONS: [&str; 11] = [
    "stdcall",
    "fastcall",
    "thiscall",
    "pascal",
    "vectorcall",
    "regcall",
    "ms_abi",
    "sysv_abi",
    "swiftcall",
    "preserve_most",
    "preserve_all",
];
const VARIADIC_CONVENTIONS: [&str; 2] = ["ms_abi", "sysv_abi"];

/// The variable by which one unit answers for one symbol.
pub fn variable(unit: usize, symbol: usize) -> String {
    format!("vtinspect_{unit}_{symbol}")
}

/// For those of the symbols that are no members of a class, and whose identifiers the unit has.
pub fn for_symbols(symbols: &[String], unit: usize, language: Language, vocabulary: &Vocabulary) -> Vec<String> {
    let names: Vec<_> = symbols.iter().map(|symbol| FreeName::of(symbol, language, vocabulary)).collect();
    let mut overloads = FxHashMap::<_, usize>::default();
    names.iter().flatten().for_each(|name| *overloads.entry(name.qualified.as_str()).or_default() += 1);
    let conventions = conventions_in(vocabulary);

    let probe = |(index, name): (usize, &Option<FreeName>)| {
        let (name, variable) = (name.as_ref()?, variable(unit, index));
        Some(match (&name.parameters, language) {
            (Some(parameters), _) => {
                let is_all_declared =
                    name.identifier.is_none_or(|own| vocabulary.own_mentions(own) >= overloads[&*name.qualified]);
                let fit = if is_all_declared { OverloadFit::Callable } else { OverloadFit::Exact };
                name.call(parameters, &variable, fit, &conventions)
            }
            (None, Language::C) => format!("__typeof__({}) *{variable} = 0;", name.qualified),
            (None, Language::Cxx) => name.address(&variable),
        })
    };
    let tools = (language == Language::Cxx).then(|| CXX_TOOLS.to_owned());
    tools.into_iter().chain(names.iter().enumerate().filter_map(probe)).collect()
}

fn conventions_in(vocabulary: &Vocabulary) -> Vec<&'static str> {
    let spellings = |word: &str| [word.to_owned(), format!("__{word}"), format!("__{word}__")];
    CONVENTIONS
        .into_iter()
        .filter(|word| spellings(word).iter().any(|spelling| vocabulary.own_mentions(spelling) > 0))
        .collect()
}

/// It is no error if the template has no definition. An explicit instantiation may name a private class.
pub fn for_instance(class: &str) -> Option<String> {
    is_plain_code(class).then(|| format!("template struct vtinspect_complete<{class} >;"))
}

/// Whether the unit has each identifier of a symbol. The implementation's own may be built in.
pub fn is_spelled(name: &MangledName, vocabulary: &Vocabulary) -> bool {
    name.identifiers.iter().all(|word| word.starts_with("__") || name.abi_tags.contains(word) || vocabulary.has(word))
}

/// Whether all that stands around a symbol's own name is namespaces.
pub fn is_free(name: &MangledName, vocabulary: &Vocabulary) -> bool {
    let outer = &name.scopes[..name.scopes.len().saturating_sub(1)];
    outer.iter().all(|scope| match scope.name {
        ScopeName::Identifier(word) => scope.arguments.is_none() && vocabulary.is_namespace(word),
        other => other == ScopeName::Std,
    })
}

/// A name comes from a file, and must not bring a directive, a string or a statement of its own.
pub fn is_plain_code(text: &str) -> bool {
    text.bytes().all(|byte| is_word_byte(byte) || b" <>()[]:,*&.=!+-%^|~/".contains(&byte))
        && !["//", "/*", "%:", "<%", "%>"].iter().any(|digraph| text.contains(digraph))
}

/// Which declaration counts as that of a function.
#[derive(PartialEq, Eq)]
enum OverloadFit {
    /// The one that a call with its parameters reaches. That also finds a friend, which has no qualified name.
    Callable,
    /// Only one with its very parameters, since the headers have fewer overloads than the binary.
    Exact,
}

/// A function or a variable outside any class.
struct FreeName<'a> {
    qualified: String,
    /// An operator has none.
    identifier: Option<&'a str>,
    /// Of a function with a mangled name.
    parameters: Option<String>,
}

impl<'a> FreeName<'a> {
    fn of(symbol: &'a str, language: Language, vocabulary: &Vocabulary) -> Option<Self> {
        if !NameKind::of(symbol).is_mangled() {
            let qualified = vocabulary.name_of(symbol).to_owned();
            return vocabulary.has(symbol).then_some(Self { qualified, identifier: Some(symbol), parameters: None });
        }
        let facts = MangledName::parse(symbol);
        let is_nameable = language == Language::Cxx
            && facts.kind == NameKind::Entity
            && !(facts.is_local_to_function || facts.has_nameless_type || facts.is_in_standard_namespace());
        if !(is_nameable && is_free(&facts, vocabulary) && is_spelled(&facts, vocabulary)) {
            return None;
        }

        let text = Some(spelled_out(&demangle(symbol)?)).filter(|text| is_plain_code(text))?;
        let qualified = entity_name(&text);
        let parameters = match text.split_once(&format!("{qualified}(")) {
            Some((_, rest)) => Some(rest.strip_suffix(')')?.to_owned()),
            None => None,
        };
        Some(Self { qualified: qualified.to_owned(), identifier: facts.identifier(), parameters })
    }

    /// `::name` looks in a namespace of a using-directive only if there is no such global name. The variable is
    /// then a `char`, and the unit still compiles.
    fn address(&self, variable: &str) -> String {
        let name = &self.qualified;
        let stand_in = match name.contains([':', '<']) {
            true => String::new(),
            false => format!("namespace vtinspect_absent {{ void {name}(vtinspect_tag); }} "),
        };
        format!("{stand_in}extern \"C\" {{ vtinspect_pointer<decltype(::{name})>::type {variable}; }}")
    }

    /// Where no declaration fits, the variable is a `char`, and the unit still compiles.
    fn call(&self, parameters: &str, variable: &str, fit: OverloadFit, conventions: &[&str]) -> String {
        let own = scopes(&self.qualified).pop().unwrap_or_default();
        let namespace = self.qualified.strip_suffix(own).and_then(|outer| outer.strip_suffix("::"));
        let mut using = namespace.map(|namespace| format!("using namespace ::{namespace};")).unwrap_or_default();

        let fixed = parameters.trim_end_matches("...").trim_end_matches([',', ' ']);
        let types = VA_LISTS.iter().fold(fixed.to_owned(), |types, (named, written)| types.replace(named, written));
        let pointers = pointer_types(own, fixed != parameters, fit, conventions);
        let overload = |(rank, pointer)| {
            format!("template <class... vtinspect_A> auto vtinspect_call(vtinspect_rank<{rank}>) -> {pointer}; ")
        };
        let overloads: String = pointers.iter().enumerate().map(overload).collect();

        // A cast takes `&name`, which does not find a friend. So it gets a namesake that nothing can choose.
        let mut stand_in = String::new();
        if !conventions.is_empty() && self.may_be_friend(own) {
            stand_in = format!("namespace {variable}_absent {{ template <class> void {own}({types}); }} ");
            using += &format!(" using namespace ::{variable}_absent;");
        }
        format!(
            "{stand_in}namespace {variable}_scope {{ {using} {overloads} template <class...> char vtinspect_call(...); }} \
             extern \"C\" {{ decltype({variable}_scope::vtinspect_call<{types} >(vtinspect_rank<{}>())) {variable}; }}",
            pointers.len() - 1
        )
    }

    /// A plain name or an operator's sign, without template arguments.
    fn may_be_friend(&self, own: &str) -> bool {
        let is_sign = |sign: &str| sign.bytes().all(|byte| byte.is_ascii_punctuation());
        self.identifier == Some(own) || own.strip_prefix("operator").is_some_and(is_sign)
    }
}

/// The types that a pointer to the function may have. The last one that compiles is its own: a call does not show
/// the convention, but a cast to the wrong one fails.
fn pointer_types(name: &str, is_variadic: bool, fit: OverloadFit, conventions: &[&str]) -> Vec<String> {
    let result = format!("decltype({name}(vtinspect_value<vtinspect_A>()...))");
    let ellipsis = if is_variadic { ", ..." } else { "" };
    let cast =
        |attribute: &str| format!("decltype(static_cast<{result} ({attribute} *)(vtinspect_A...{ellipsis})>(&{name}))");
    let usual = match fit == OverloadFit::Exact && !is_variadic {
        true => cast(""),
        false => format!("{result} (*)(vtinspect_A...)"),
    };
    let possible = conventions.iter().filter(|word| !is_variadic || VARIADIC_CONVENTIONS.contains(word));
    std::iter::once(usual).chain(possible.map(|word| cast(&format!("__attribute__((__{word}__))")))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_a_file_brings_no_code_of_its_own() {
        assert!(for_instance("Box<int (*)(char), 3>").is_some());
        assert!(
            ["A\n#include <x>", "_Pragma(\"x\")", "A; int b", "A /*"].iter().all(|name| for_instance(name).is_none())
        );
    }
}
