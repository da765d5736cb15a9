//! What the symbol of a function says of the object that it works on, whichever ABI mangled it.

use super::itanium::{self, MangledName, Method, NameKind};
use super::msvc::{DecoratedMethod, is_decorated};
use crate::names;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemberFunction {
    Constructor,
    Destructor,
    Const,
    /// It is not static, or else it has no pointer where `this` would be.
    Plain,
    /// Itanium mangles a static method as any other. If it is one, it has just this many words of arguments.
    PerhapsStatic {
        parameters: u32,
    },
}

/// The class or namespace of a function, in a form that is quick to get.
#[derive(PartialEq, Eq, Hash)]
pub enum FunctionScope {
    Mangled(String),
    Named(String),
}

impl FunctionScope {
    pub fn name(self) -> String {
        match self {
            Self::Mangled(mangled) => itanium::type_name(&mangled),
            Self::Named(name) => name,
        }
    }
}

const WORD_TYPES: [&str; 8] = ["bool", "char", "short", "int", "long", "signed", "unsigned", "wchar_t"];
const WIDE_TYPES: [&str; 4] = ["float", "double", "long long", "long double"];

impl MemberFunction {
    pub fn scope(symbol: &str) -> Option<FunctionScope> {
        if is_decorated(symbol) {
            return DecoratedMethod::parse(symbol)
                .filter(|method| method.this.is_none())
                .map(|it| FunctionScope::Named(it.class));
        }
        let name = (NameKind::of(symbol) == NameKind::Entity).then(|| MangledName::parse(symbol))?;
        name.enclosing_type().map(FunctionScope::Mangled)
    }

    pub fn is_constructor(symbol: &str) -> bool {
        symbol.starts_with("??0")
            || MangledName::parse(symbol).structor().is_some_and(|structor| !structor.is_destructor)
    }

    /// Whether it surely belongs to a class, and not to a namespace.
    pub fn needs_object(symbol: &str) -> bool {
        symbol.starts_with("_ZNK") || Self::is_constructor(symbol) || super::is_destructor(symbol)
    }

    /// `None` where its first argument may be something other than the start of the object.
    pub fn of(symbol: &str) -> Option<Self> {
        match () {
            () if Self::is_constructor(symbol) => Some(Self::Constructor),
            // Under Microsoft's ABI a virtual function gets the base that introduced it.
            () if is_decorated(symbol) => DecoratedMethod::parse(symbol)
                .filter(|method| !method.is_virtual && !method.is_static)
                .map(|_| Self::Plain),
            () if super::is_destructor(symbol) => Some(Self::Destructor),
            () if symbol.starts_with("_ZNK") => Some(Self::Const),
            () => Self::by_parameters(&Method::parse(symbol)?.signature),
        }
    }

    fn by_parameters(signature: &str) -> Option<Self> {
        let list = signature.strip_suffix(')')?.split_once('(')?.1;
        let bracketed = format!("f<{list}>");
        let parameters = if list.is_empty() { Vec::new() } else { names::arguments(&bracketed) };
        let is_pointer = |ty: &str| ty.ends_with(['*', '&']);
        let is_wide = |ty: &str| !is_pointer(ty) && WIDE_TYPES.iter().any(|wide| ty.ends_with(wide));
        let is_word = |ty: &str| !is_wide(ty) && ty.split(' ').all(|word| WORD_TYPES.contains(&word));

        // A `double` leaves the first general register to a later parameter.
        if parameters.first().is_none_or(|ty| is_word(ty)) || parameters.iter().all(|ty| is_wide(ty) || is_word(ty)) {
            return Some(Self::Plain);
        }
        let are_words = parameters.iter().all(|ty| is_pointer(ty) || is_word(ty));
        are_words.then_some(Self::PerhapsStatic { parameters: parameters.len() as u32 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The symbols are clang's.
    #[test]
    fn a_method_may_be_static_only_where_that_would_put_a_pointer_first() {
        for plain in ["_ZN1A5clearEv", "_ZN1A3setEiPKc", "_ZN1A5scaleEdd", "?set@A@@QEAAXPEBD@Z"] {
            assert_eq!(MemberFunction::of(plain), Some(MemberFunction::Plain), "{plain}");
        }
        assert_eq!(MemberFunction::of("_ZN1A3setEPKci"), Some(MemberFunction::PerhapsStatic { parameters: 2 }));
        for unknown in ["_ZN1A3setE1B", "_ZN1A3setEdPi", "?make@A@@SAXPEBD@Z"] {
            assert_eq!(MemberFunction::of(unknown), None, "{unknown}");
        }
    }
}
