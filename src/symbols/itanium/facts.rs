//! The facts that one parse of a mangled name gives.

use std::ops::Range;

use super::mentions::ABBREVIATIONS;
use super::{NameKind, grammar};
use crate::model::{Destructor, Thunk};
use crate::names::{is_standard_library, is_standard_namespace};

/// Stands for the identifier of any lambda or unnamed type.
pub const NAMELESS: &str = "{}";

/// A symbol, as far as the grammar could follow it. A name that is not mangled has no facts but its kind.
#[derive(Debug, Clone, Default)]
pub struct MangledName<'a> {
    pub symbol: &'a str,
    pub kind: NameKind,
    /// The qualified name, outermost first. A table has that of its class, a thunk that of its target, and a guard
    /// that of its variable. What is local to a function starts with that function's.
    pub scopes: Vec<NameScope<'a>>,
    /// Whether the last of the scopes is the thing's own name, which it is not if the parse broke off before.
    pub has_whole_name: bool,
    /// A static variable of a function, a class in one, or a member of such a class.
    pub is_local_to_function: bool,
    /// It is `static`, or names something in an anonymous namespace.
    pub is_local_to_file: bool,
    /// Whether a lambda, an unnamed type or a function's own type stands anywhere in it.
    pub has_nameless_type: bool,
    /// Whether a class or an enum from outside the C and C++ libraries is among its arguments or parameters.
    pub names_users_type: bool,
    pub thunk: Option<ThunkTo<'a>>,
    /// Each that it spells, in the scopes, their arguments and the parameters.
    pub identifiers: Vec<&'a str>,
    /// The codes in it that stand for a class of `std`.
    pub(super) abbreviations: Vec<&'a str>,
    pub abi_tags: Vec<&'a str>,
}

#[derive(Debug, Clone)]
pub struct NameScope<'a> {
    pub name: ScopeName<'a>,
    pub last_abi_tag: Option<&'a str>,
    /// The template arguments, mangled.
    pub arguments: Option<&'a str>,
    /// Where the symbol has it, with its tags and arguments.
    pub(super) span: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScopeName<'a> {
    Std,
    /// A class of `std` that has a code of two letters, such as `Ss` for the string.
    Abbreviated(&'a str),
    Identifier(&'a str),
    Structor(Structor),
    /// By its code of two letters.
    Operator(&'a str),
    /// A lambda or an unnamed type.
    Nameless,
}

/// One of the functions that a constructor or a destructor is compiled to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Structor {
    pub is_destructor: bool,
    pub variant: StructorVariant,
    /// Where the symbol has the variant's digit.
    pub(super) digit_at: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StructorVariant {
    Deleting,
    Complete,
    Base,
    /// The allocating constructor, and g++'s names for all variants at once.
    Other,
}

#[derive(Debug, Clone)]
pub struct ThunkTo<'a> {
    pub adjustments: Thunk,
    /// The symbol of the function that it calls, without the `_Z`.
    pub(super) encoding: &'a str,
}

impl<'a> MangledName<'a> {
    pub fn parse(symbol: &'a str) -> Self {
        grammar::facts(symbol)
    }

    /// The last scope: that of the function, variable or class itself.
    pub fn own_scope(&self) -> Option<&NameScope<'a>> {
        self.scopes.last().filter(|_| self.has_whole_name)
    }

    pub fn identifier(&self) -> Option<&'a str> {
        match self.own_scope()?.name {
            ScopeName::Identifier(identifier) => Some(identifier),
            _ => None,
        }
    }

    /// If it is a constructor or a destructor, or a thunk to one.
    pub fn structor(&self) -> Option<Structor> {
        match self.own_scope()?.name {
            ScopeName::Structor(structor) => Some(structor),
            _ => None,
        }
    }

    pub fn destructor(&self) -> Option<Destructor> {
        let variant = self.structor().filter(|structor| structor.is_destructor)?.variant;
        Some(if variant == StructorVariant::Deleting { Destructor::Deleting } else { Destructor::Complete })
    }

    /// The same symbol with the constructor or destructor for a base in place of that for a complete object, or the
    /// other way round. A static variable in a constructor has both names too.
    pub fn other_variant(&self) -> Option<String> {
        self.scopes.iter().rev().find_map(|scope| {
            let ScopeName::Structor(Structor { variant, digit_at, .. }) = scope.name else { return None };
            let digit = match variant {
                StructorVariant::Complete => "2",
                StructorVariant::Base => "1",
                StructorVariant::Deleting | StructorVariant::Other => return None,
            };
            Some([&self.symbol[..digit_at], digit, &self.symbol[digit_at + 1..]].concat())
        })
    }

    /// Whether it is declared in a namespace of the C++ standard library.
    pub fn is_in_standard_namespace(&self) -> bool {
        self.scopes.first().is_some_and(|outermost| outermost.name.is_standard_namespace())
    }

    /// Whether the function or variable has template arguments of its own, and not only its class.
    pub fn is_template(&self) -> bool {
        self.kind == NameKind::Entity && self.own_scope().is_some_and(|own| own.arguments.is_some())
    }

    pub fn has_template_arguments(&self) -> bool {
        self.scopes.iter().any(|scope| scope.arguments.is_some())
    }

    /// Whether it is, or is a member of, an instance of a template that other units can name.
    pub fn is_shared_instance(&self) -> bool {
        let is_internal = self.is_local_to_file || self.is_local_to_function || self.has_nameless_type;
        self.kind == NameKind::Entity && self.has_template_arguments() && !is_internal
    }

    /// Whether it comes with an explicit instantiation of its class. An implicit constructor or destructor, or a
    /// member template, is emitted only where it is used.
    pub fn comes_with_its_class(&self) -> bool {
        self.structor().is_none() && self.own_scope().is_none_or(|own| own.arguments.is_none())
    }

    /// The mangled type of the class that it is a member of: `N2v12InE` for `_ZN2v12In1fEv`, but `1WImE` for
    /// `_ZN1WImE1fEv`. Nothing tells a namespace from a class.
    pub fn enclosing_type(&self) -> Option<String> {
        let (_, outer) = self.scopes.split_last().filter(|_| self.has_whole_name && !self.is_local_to_function)?;
        let text = self.text_of(outer)?;
        let is_unscoped = outer.len() == 1 || outer.len() == 2 && outer[0].name == ScopeName::Std;
        Some(if is_unscoped { text.to_owned() } else { format!("N{text}E") })
    }

    /// Whether it is a member of a mangled class, or of a class nested in that.
    pub fn is_member_of(&self, class: &str) -> bool {
        let is_member = self.kind == NameKind::Entity && !self.is_local_to_function;
        is_member && (1..self.scopes.len()).any(|count| self.text_of(&self.scopes[..count]) == Some(as_scope(class)))
    }

    /// The bare identifiers of all that it names, with [`NAMELESS`] for what has none.
    pub fn stems(self) -> impl Iterator<Item = &'a str> {
        let abbreviated = ABBREVIATIONS.iter().filter(move |(code, _)| self.abbreviations.contains(code));
        let nameless = self.has_nameless_type.then_some(NAMELESS);
        self.identifiers.into_iter().chain(abbreviated.map(|(_, stem)| *stem)).chain(nameless)
    }

    fn text_of(&self, scopes: &[NameScope]) -> Option<&'a str> {
        self.symbol.get(scopes.first()?.span.start..scopes.last()?.span.end)
    }
}

impl ScopeName<'_> {
    fn is_standard_namespace(self) -> bool {
        match self {
            Self::Std => true,
            // C++ always writes `std` as `St`. Rust's library is spelled out.
            Self::Identifier(identifier) => identifier != "std" && is_standard_namespace(identifier),
            _ => false,
        }
    }

    /// For the outermost scope of a type. The C++ library also takes `struct stat`, which names like a user's.
    pub(super) fn is_users(self) -> bool {
        matches!(self, Self::Identifier(identifier) if !is_standard_library(identifier) && identifier != "stat")
    }
}

pub fn deleting_destructor_of(class: &str) -> String {
    format!("_ZN{}D0Ev", as_scope(class))
}

/// A mangled class as it stands before the name of a member.
fn as_scope(class: &str) -> &str {
    class.strip_prefix('N').and_then(|nested| nested.strip_suffix('E')).unwrap_or(class)
}

/// The symbols are g++'s and clang's.
#[cfg(test)]
mod tests {
    use super::*;

    fn parse(symbol: &str) -> MangledName<'_> {
        MangledName::parse(symbol)
    }

    #[test]
    fn letters_in_an_identifier_are_no_constructor() {
        for symbol in ["_ZN4PortI4ADC1E4readES0_", "_ZN2D11fEv", "_ZN3LED1Ev", "_ZZN1AC1EvE1x", "ADC1E"] {
            assert_eq!(parse(symbol).structor(), None, "{symbol}");
        }
        for symbol in ["_ZN4PortI4ADC1EC1Ev", "_ZN1AC2IiEET_", "_ZN1BCI21AEi", "_ZThn8_N1DD0Ev", "_ZN1AD1B2v2Ev@V1"] {
            assert!(parse(symbol).structor().is_some(), "{symbol}");
        }
        assert_eq!(parse("_ZN1AI3LD0ED1Ev").destructor(), Some(Destructor::Complete));
    }

    #[test]
    fn only_the_digit_of_the_constructor_tells_its_variants_apart() {
        assert_eq!(parse("_ZN2C1C1Ev").other_variant().as_deref(), Some("_ZN2C1C2Ev"));
        assert_eq!(parse("_ZN1BCI21AEi").other_variant().as_deref(), Some("_ZN1BCI11AEi"));
        assert_eq!(["_ZN2D11fEv", "_ZN1AD0Ev", "f1"].map(|symbol| parse(symbol).other_variant()), [None, None, None]);
    }

    #[test]
    fn the_outermost_scope_says_whether_it_is_standard() {
        for symbol in ["_ZSt4cout", "_ZNSs4sizeEv", "_ZTVSd", "_ZTv0_n24_NSoD0Ev", "_ZGVZNSt1A1fEvE1x", "_ZTWSt1x"] {
            assert!(parse(symbol).is_in_standard_namespace(), "{symbol}");
        }
        for symbol in ["_Z1fSt6vectorIiE", "_ZN3geo9__gnu_cxx1fEv", "_ZN3std2io5stdin17h0123456789abcdefE", "St"] {
            assert!(!parse(symbol).is_in_standard_namespace(), "{symbol}");
        }
    }

    #[test]
    fn arguments_belong_to_the_scope_that_they_follow() {
        let templates = ["_Z1fIiEvT_", "_ZN1A1fIiEEvv", "_ZN1AclIiEEvv", "_ZN2ns2piIdEE"];
        assert!(templates.iter().all(|symbol| parse(symbol).is_template()));
        let (member, plain) = (parse("_ZN1AIN1n1BEE1fEv"), parse("_ZN1AltERK1WIiE"));
        assert!(!member.is_template() && member.is_shared_instance());
        assert!(!plain.is_template() && !plain.is_shared_instance());
    }

    #[test]
    fn an_instance_over_a_type_without_a_name_is_not_shared() {
        let internal = ["_Z1fIZ1gvEUlvE_EvT_", "_Z1fIN12_GLOBAL__N_11AEEvT_", "_ZZ1fIiEvvE1x"];
        assert!(!internal.iter().any(|symbol| parse(symbol).is_shared_instance()));
        // `template <class T> auto f(const T& x) -> decltype(x.size())`, and one with a concept.
        assert!(parse("_Z1fI1AEDTcldtfp_4sizeEERKT_").is_shared_instance());
        assert!(parse("_ZN1A1fITkSt8integraliEEvT_").is_template());
    }

    #[test]
    fn a_users_type_shows_at_any_depth() {
        let users = ["_ZNKSt4hashI3KeyEclERKS0_", "_ZNKSt4hashISt4pairIiPN3geo3KeyEEEclEv", "_ZSt4swapR3KeyS0_"];
        assert!(users.iter().all(|symbol| parse(symbol).names_users_type));
        let runtimes = ["_ZNKSt4hashIeEclEe", "_ZNSt7codecvtIcc11__mbstate_tED0Ev", "_ZNSt1AIN9__gnu_cxx1BEE1fEP2tm"];
        assert!(!runtimes.iter().any(|symbol| parse(symbol).names_users_type));
    }

    #[test]
    fn a_member_gives_the_mangled_type_of_its_class() {
        for (symbol, class) in [
            ("_ZNK2v12In1fEv", "N2v12InE"),
            ("_ZN1WImiED4Ev", "1WImiE"),
            ("_ZN1f1fIiEEvN1fE", "1f"),
            ("_ZNSt6vectorIiEixEm", "St6vectorIiE"),
            ("_ZNSo3putEc", "So"),
            ("_ZNSaIcEC4Ev", "SaIcE"),
            ("_ZNSt8ios_base7failureB5cxx11D4Ev", "NSt8ios_base7failureB5cxx11E"),
        ] {
            assert_eq!(parse(symbol).enclosing_type().as_deref(), Some(class));
            assert!(parse(symbol).is_member_of(class));
        }
        assert_eq!(parse("_Z1fv").enclosing_type(), None);
        assert!(parse("_ZN1A1B1fEv").is_member_of("1A") && !parse("_ZN1AB2v21fEv").is_member_of("1A"));
    }

    #[test]
    fn a_number_that_is_no_length_gives_no_identifier() {
        assert_eq!(parse("_ZN3geo2v13BoxC1ERKS1_N1a1bE").identifiers, ["geo", "v1", "Box", "a", "b"]);
        assert_eq!(parse("_Z1fILi2EEvPA3_iii").identifiers, ["f"]);
        assert!(parse("_Z9f").identifiers.is_empty() && parse("main2ab").identifiers.is_empty());
    }
}
