//! What a symbol's name says, whichever ABI mangled it. Code that knows no ABI asks here.

pub mod itanium;
mod member;
pub mod msvc;
pub mod query;
mod runtime;

use itanium::{MangledName, NameKind, ScopeName};
pub use member::MemberFunction;
pub use msvc::in_full;
use msvc::{DecoratedMethod, TableSymbol, is_decorated};
pub use runtime::Runtime;
use rustc_hash::FxHashSet;

pub fn is_mangled(symbol: &str) -> bool {
    NameKind::of(symbol).is_mangled() || is_decorated(symbol)
}

/// A table, type information or a thunk.
pub fn is_made_by_compiler(symbol: &str) -> bool {
    NameKind::of(symbol).is_made_by_compiler() || msvc::is_made_by_compiler(symbol)
}

pub fn is_declared_in_source(symbol: &str) -> bool {
    NameKind::of(symbol).is_declared_in_source() && !msvc::is_made_by_compiler(symbol)
}

pub fn is_thunk(symbol: &str) -> bool {
    NameKind::of(symbol).is_thunk() || msvc::is_thunk(symbol)
}

/// The readable form of a symbol, or `None` if it is not a C++ name that we can read.
pub fn demangle(symbol: &str) -> Option<String> {
    itanium::demangle(symbol).or_else(|| msvc::demangle(symbol))
}

/// The readable form of a symbol, or the symbol itself.
pub fn readable(symbol: &str) -> String {
    demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// The class or namespace of a symbol.
pub fn owner(symbol: &str) -> Option<String> {
    match is_decorated(symbol) {
        true => class_of_table(symbol).or_else(|| Some(DecoratedMethod::parse(symbol)?.class)),
        false => itanium::owner(symbol),
    }
}

/// The mangled class of a table or of type information.
pub fn table_type(symbol: &str) -> Option<&str> {
    itanium::table_type(symbol).or_else(|| Some(TableSymbol::parse(symbol)?.class))
}

/// The class of such a symbol, as `nm` prints it: perhaps with a version or an optimiser's suffix.
pub fn class_of_table(symbol: &str) -> Option<String> {
    let mangled = table_type(symbol)?;
    Some(match is_decorated(symbol) {
        true => msvc::class_name(mangled),
        false => itanium::type_name(mangled.split(['@', '.']).next().unwrap_or(mangled)),
    })
}

/// A sieve for the symbols that may name a class with this identifier. It is quick, and lets too many through.
pub fn may_mention(stem: &str) -> impl Fn(&str) -> bool + use<> {
    let mut texts = itanium::mentions(stem);
    texts.push(format!("{stem}@"));
    move |symbol| texts.iter().any(|text| symbol.contains(text))
}

/// The bare identifiers of the classes that some symbols name, in their own names or among their parameters.
pub struct NamedClasses<'a>(FxHashSet<&'a str>);

impl<'a> NamedClasses<'a> {
    pub fn in_symbols(symbols: impl IntoIterator<Item = &'a str>) -> Self {
        let mut stems = FxHashSet::default();
        for symbol in symbols {
            match is_decorated(symbol) {
                true => stems.extend(msvc::possible_stems(symbol)),
                false => stems.extend(MangledName::parse(symbol).stems()),
            }
        }
        Self(stems)
    }

    pub fn contains(&self, stem: &str) -> bool {
        self.0.contains(if stem.starts_with('{') { itanium::NAMELESS } else { stem })
    }
}

/// The identifier of a variable in a class or a namespace.
pub fn member_identifier(symbol: &str) -> Option<&str> {
    if is_decorated(symbol) {
        return msvc::identifiers(symbol).next();
    }
    let name = (NameKind::of(symbol) == NameKind::Entity).then(|| MangledName::parse(symbol))?;
    name.identifier().filter(|_| name.scopes.len() > 1 && !name.is_local_to_function)
}

/// A typeinfo object, or the name in one.
pub fn is_typeinfo(symbol: &str) -> bool {
    matches!(NameKind::of(symbol), NameKind::Typeinfo | NameKind::TypeName)
}

/// A constructor or a destructor of the Itanium ABI.
pub fn is_structor(symbol: &str) -> bool {
    MangledName::parse(symbol).structor().is_some()
}

pub fn is_destructor(symbol: &str) -> bool {
    msvc::is_destructor(symbol) || MangledName::parse(symbol).destructor().is_some()
}

/// The other symbols of the same constructor or destructor: for a complete object, and for a base.
pub fn variants(symbol: &str) -> Vec<String> {
    Vec::from_iter(MangledName::parse(symbol).other_variant())
}

/// The names in a symbol, without demangling it.
pub fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    let of_microsoft = is_decorated(symbol).then(|| msvc::identifiers(symbol)).into_iter().flatten();
    of_microsoft.chain(MangledName::parse(symbol).identifiers)
}

/// The two layouts of libstdc++'s `std::string`, by the value of `_GLIBCXX_USE_CXX11_ABI`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StringAbi {
    Old = 0,
    Cxx11 = 1,
}

impl StringAbi {
    /// The ABI that a symbol was built for, if a string is in its signature.
    pub fn of(symbol: &str) -> Self {
        let name = MangledName::parse(symbol);
        if name.identifiers.contains(&"__cxx11") || name.abi_tags.contains(&"cxx11") { Self::Cxx11 } else { Self::Old }
    }

    /// Which string a symbol is a member of.
    pub fn of_member(symbol: &str) -> Option<Self> {
        use ScopeName::{Abbreviated, Identifier, Std};
        let name = Some(MangledName::parse(symbol)).filter(|name| name.kind == NameKind::Entity)?;
        match Vec::from_iter(name.scopes.iter().map(|scope| scope.name))[..] {
            [Std, Abbreviated("Ss"), ..] => Some(Self::Old),
            [Std, Identifier("__cxx11"), Identifier("basic_string"), ..] => Some(Self::Cxx11),
            _ => None,
        }
    }

    pub fn other(self) -> Self {
        if self == Self::Old { Self::Cxx11 } else { Self::Old }
    }

    pub fn flag(self) -> String {
        format!("_GLIBCXX_USE_CXX11_ABI={}", self as u8)
    }

    /// A readable name that is the same under both ABIs.
    pub fn neutral_name(symbol: &str) -> Option<String> {
        let name = itanium::spelled_out(&demangle(symbol)?);
        Some(crate::names::canonical(&name.replace("__cxx11::", "").replace("[abi:cxx11]", "")))
    }
}

/// What all members and instances of one template share: `geo::Box` for `geo::Box<int>::get()`.
pub fn template_of(symbol: &str) -> String {
    let name = readable(symbol);
    let before_arguments = crate::names::without_arguments(&name);
    // A function template's name starts with its result type.
    before_arguments.rsplit(' ').next().unwrap_or(before_arguments).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_names_its_class_despite_a_suffix() {
        for symbol in ["_ZTVN3geo5ShapeE", "_ZTIN3geo5ShapeE@@GEO_1", "_ZTVN3geo5ShapeE.lto_priv.0"] {
            assert_eq!(class_of_table(symbol).as_deref(), Some("geo::Shape"));
        }
        assert_eq!(class_of_table("_ZN3geo4areaEv"), None);
    }

    #[test]
    fn a_class_is_mentioned_only_by_its_whole_identifier() {
        let names_class = |symbol, stem| NamedClasses::in_symbols([symbol]).contains(stem);
        assert!(names_class("_Z1fP5Shape", "Shape") && names_class("?f@@YAXPEAUShape@@@Z", "Shape"));
        assert!(names_class("_Z1fRSo", "basic_ostream") && !names_class("_Z4Sortv", "basic_ostream"));
        assert!(!names_class("_Z9Big5Shapev", "Shape") && !names_class("?BigShape@@YAXXZ", "Shape"));
    }

    #[test]
    fn both_string_abis_have_one_neutral_name() {
        let (old, new) = ("_Z1fSs", "_Z1fNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
        assert_eq!((StringAbi::of(old), StringAbi::of(new)), (StringAbi::Old, StringAbi::Cxx11));
        assert_eq!(StringAbi::neutral_name(old).unwrap(), StringAbi::neutral_name(new).unwrap());
    }
}
