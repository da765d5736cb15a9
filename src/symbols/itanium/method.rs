//! What the symbol of a member function or a thunk says, including what the demangler drops.

use super::{MangledName, NameKind, demangle, spelled_out};
use crate::model::{Destructor, Thunk};
use crate::names::scopes;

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
        let facts = MangledName::parse(symbol);
        let name = match &facts.thunk {
            Some(thunk) => demangle(&NameKind::Entity.symbol_for(thunk.encoding)),
            None => demangle(symbol),
        };
        let name = spelled_out(&name?);
        let signature = scopes(&name).pop()?.to_owned();
        let class = name.strip_suffix(&signature)?.strip_suffix("::")?.to_owned();
        Some(Self { class, signature, destructor: facts.destructor(), thunk: facts.thunk.map(|to| to.adjustments) })
    }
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
}
